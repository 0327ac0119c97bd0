"""`onepix attack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit
from onepix_core.cli.own_model import ModelOptions
from onepix_core.cli.search import SearchOptions
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.attacks.result import Result


@with_groups
def attack(
    image: Annotated[Path, typer.Argument(help="The picture to attack.")],
    *,
    model: ModelOptions,
    search: SearchOptions,
    time_limit: Annotated[float | None, typer.Option(help="Seconds to search for.")] = None,
    fewest: Annotated[bool, typer.Option("--fewest", help="As --pixels auto, but within --pixels.")] = False,
    robust: Annotated[
        bool, typer.Option("--robust", help="Put dots on the photo itself, as few as survive an upload.")
    ] = False,
    preset: Annotated[str, typer.Option(help="The optimizer's settings: default or study.")] = "default",
    setting: Annotated[
        list[str] | None, typer.Option("--set", help="One optimizer setting, as population=100. Repeatable.")
    ] = None,
    defence: inputs.DefenceOptions,
    device: inputs.DeviceOption = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the best image: a PNG, or with --robust a JPEG.")] = None,
    save_run: Annotated[Path | None, typer.Option(help="Write the run as JSON that the app can replay.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Search for a few pixels that change the model's answer. Exits 0 whether or not the model held."""
    from onepix_core.files import write_whole
    from onepix_core.images.encoding import jpeg_bytes, png_bytes
    from onepix_core.images.reading import load_image
    from onepix_core.reporting.verdict import caveat, verdict

    settings = _settings(setting or [])
    picture = load_image(image)
    inputs.prepare_output(out, (".jpg", ".jpeg") if robust else (".png",), image)
    inputs.prepare_output(save_run, (".json",), image)
    classifier = defence.put_round(model.open())
    more = {"time_limit": time_limit, "fewest": fewest, "robust": robust, "device": device}
    result = search.run(classifier, picture, preset, settings, **more)
    if out and robust:
        write_whole(out, jpeg_bytes(picture if result.photo is None else result.photo))
    elif out:
        write_whole(out, png_bytes(result.image))
    if save_run:
        write_whole(save_run, result.to_json())
    edits = [f"  x={edit.x} y={edit.y} rgb={edit.r},{edit.g},{edit.b}" for edit in result.edits]
    from onepix_core.defences.defended import suspects
    from onepix_core.reporting.defences import description, disguise, pointing

    known, found = classifier.spec.defence, suspects(classifier, result.image)
    defended = {"defence": description(known), "suspects": found} if known else {}
    guarded = " ".join(filter(None, (description(known), disguise(result), pointing(found)))) if known else ""
    held = not (result.success or result.already_wrong or result.settings.pixels == "auto")
    hint = "To find how many pixels it does take, add --pixels auto." if held else ""
    text = "\n".join(line for line in (verdict(result), caveat(result), *edits, guarded, hint) if line)
    emit(
        as_json,
        {"image": str(image), **_summary(result), **defended, "verdict": verdict(result), "caveat": caveat(result)},
        text,
    )


def _settings(given: list[str]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for setting in given:
        key, equals, value = setting.partition("=")
        if not equals:
            raise OnepixError(f"--set takes NAME=VALUE, such as population=100, not '{setting}'.")
        if (key := key.strip().replace("-", "_")) in settings:
            raise OnepixError(f"--set gives {key} more than once.")
        settings[key] = value.strip()
    return settings


def _summary(result: "Result") -> dict[str, Any]:
    answers = {
        when: {
            "label": answer.label(result.labels),
            "confidence": None if answer.rejected or result.gives == "label" else answer.confidences.max(),
        }
        for when, answer in (("before", result.clean), ("after", result.attacked))
    }
    contenders = result.goal.contenders(result.attacked)
    return {
        "model": result.model,
        "optimizer": result.settings.optimizer.name,
        **result.settings.model_dump(include={"pixels", "size", "budget", "seed", "robust"}),
        **result.model_dump(mode="json", include={"queries", "found_at", "seconds", "stop_reason", "edits"}),
        "settings": result.settings.optimizer.model_dump(exclude={"name"}),
        "white_box": result.settings.optimizer.white_box,
        "gives": result.gives,
        "success": result.success,
        "outcome": result.outcome,
        "already_wrong": result.already_wrong,
        "margin": result.margin if all(map(result.attacked.has_score, contenders)) else None,
        "survival": result.survival,
        "area": result.upload and result.upload.area,
        **answers,
    }
