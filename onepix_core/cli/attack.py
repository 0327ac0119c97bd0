"""`onepix attack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit
from onepix_core.cli.search import SearchOptions
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL

if TYPE_CHECKING:
    from onepix_core.search.result import Result


@with_groups
def attack(
    image: Annotated[Path, typer.Argument(help="The picture to attack.")],
    *,
    model: inputs.ModelOption = DEFAULT_MODEL,
    search: SearchOptions,
    time_limit: Annotated[float | None, typer.Option(help="Seconds to search for.")] = None,
    fewest: Annotated[bool, typer.Option("--fewest", help="After a success, look for fewer edits.")] = False,
    preset: Annotated[str, typer.Option(help="The optimizer's settings: default or study.")] = "default",
    setting: Annotated[
        list[str] | None, typer.Option("--set", help="One optimizer setting, as population=100. Repeatable.")
    ] = None,
    defence: inputs.DefenceOptions,
    device: inputs.DeviceOption = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the best image found, as a PNG.")] = None,
    save_run: Annotated[Path | None, typer.Option(help="Write the run as JSON that the app can replay.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Search for a few pixels that change the model's answer. Exits 0 whether or not the model held."""
    from onepix_core.images.encoding import png_bytes
    from onepix_core.images.reading import load_image
    from onepix_core.optimizers.table import make_optimizer
    from onepix_core.search.verdict import caveat, verdict
    from onepix_core.writing import write_whole

    chosen = make_optimizer(search.optimizer, dict(map(_key_and_value, setting or [])), preset)
    picture = load_image(image)
    inputs.prepare_output(out, (".png",), image)
    inputs.prepare_output(save_run, (".json",), image)
    classifier = defence.put_round(inputs.open_model(model))
    result = search.run(classifier, picture, optimizer=chosen, time_limit=time_limit, fewest=fewest, device=device)
    if out:
        write_whole(out, png_bytes(result.image))
    if save_run:
        write_whole(save_run, result.to_json())
    edits = [f"  x={edit.x} y={edit.y} rgb={edit.r},{edit.g},{edit.b}" for edit in result.edits]
    from onepix_core.defences.defend import pointing, suspects

    guard, found = classifier.guard, suspects(classifier, result.image)
    defended = {"defence": guard.description, "suspects": found} if guard else {}
    guarded = f"{guard.description} {pointing(found)}".rstrip() if guard else ""
    text = "\n".join(line for line in (verdict(result), caveat(result), *edits, guarded) if line)
    emit(
        as_json,
        {"image": str(image), **_summary(result), **defended, "verdict": verdict(result), "caveat": caveat(result)},
        text,
    )


def _key_and_value(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise OnepixError(f"--set takes NAME=VALUE, such as population=100, not '{setting}'.")
    return key.strip().replace("-", "_"), value.strip()


def _summary(result: "Result") -> dict[str, Any]:
    from onepix_core.search.goal import confidences

    answers = {
        when: {"label": result.labels[logits.argmax()], "confidence": float(confidences(logits).max())}
        for when, logits in (("before", result.before), ("after", result.after))
    }
    return {
        "model": result.model,
        "optimizer": result.settings.optimizer.name,
        **result.settings.model_dump(include={"pixels", "size", "budget", "seed"}),
        **result.model_dump(mode="json", include={"queries", "found_at", "seconds", "stop_reason", "edits"}),
        "white_box": result.settings.optimizer.white_box,
        "success": result.success,
        "outcome": result.outcome,
        "already_wrong": result.already_wrong,
        "margin": result.margin,
        **answers,
    }
