"""The HTML templates under reporting/, which all escape users' text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)


def render(template_name: str, /, **values: object) -> str:
    """Fill in a template, named by its path from reporting/."""
    return _TEMPLATES.get_template(template_name).render(values)
