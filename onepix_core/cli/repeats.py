"""An option that takes one value is refused if it is given twice. Typer itself would keep the last in silence."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand


class _NoRepeats(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                ctx.fail(f"{' / '.join(option.opts + option.secondary_opts)} is given {times} times; give it once.")
        return super().parse_args(ctx, args)


def refuse_repeats(commands: typer.Typer) -> None:
    """In every command, at any depth."""
    for command in commands.registered_commands:
        command.cls = _NoRepeats
    for group in commands.registered_groups:
        assert group.typer_instance
        refuse_repeats(group.typer_instance)
