"""The home page's real photograph: a recorded robust attack, painted again from its dots."""

from functools import cache

from PIL import Image

from onepix_core.arrays import Pixels
from onepix_core.attacks.examples import photo_story
from onepix_core.images.encoding import jpeg_uri
from onepix_core.images.gallery import find_sample
from onepix_core.images.reading import load_image
from onepix_core.reporting.handling import describe
from onepix_core.reporting.names import model_title
from onepix_core.reporting.verdict import attacker_note
from onepix_core.reporting.wording import count, percent
from onepix_core.search.threat import Threat
from onepix_core.ui.parts.markup import ringed_figure


def clean_and_dotted() -> tuple[Pixels, Pixels]:
    told = photo_story()
    photo = load_image(find_sample(told.sample).path)
    return photo, Threat(len(told.edits), told.size).on_photo(photo, told.resize, told.edits)


@cache
def photos_html() -> str:
    told, (photo, dotted) = photo_story(), clean_and_dotted()
    steps = {
        "The photo": photo,
        f"With {count(len(told.edits), 'dot')}": dotted,
        "Sent as a message": told.message(Image.fromarray(dotted)),
    }
    figures = (
        ringed_figure(jpeg_uri(picture), title, f"{title}: “{label}” ({percent(confidence)})")
        for (title, picture), (label, confidence) in zip(steps.items(), told.answers, strict=True)
    )
    return f'<div class="saliency photo-story">{"".join(figures)}</div>'


def photos_caption() -> str:
    told = photo_story()
    return (
        f"A recorded white-box attack on {model_title(told.model)}, picked because it succeeds. The message is "
        f"imitated: trimmed a little, {describe(told.message)}. Of {told.copies} such copies, {told.survived} fooled "
        f"it. {attacker_note(robust=True)} {find_sample(told.sample).credit}."
    )
