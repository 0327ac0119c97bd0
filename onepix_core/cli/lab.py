"""`onepix lab variants` and `onepix lab defences`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, titled_progress_bar
from onepix_core.cli.train import AttributeOption, DataArgument, EpochsOption, SideOption
from onepix_core.models.registry import DEFAULT_MODEL, HARDENED_MODEL
from onepix_core.models.variants import STUDY_VARIANTS

if TYPE_CHECKING:
    from onepix_core.studies.lab.results import Lab

OutOption = Annotated[Path, typer.Option(help="The folder for the models, the attacks and lab.json.")]
lab = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Compare variants or defences under attack.")


@dataclass(frozen=True)
class Effort:
    images: Annotated[
        int, typer.Option(min=1, help="Attack the first this many test images that a model gets right.")
    ] = 300
    budget: Annotated[int, typer.Option(min=1, help="The most candidates to try.")] = 500
    workers: inputs.WorkersOption = None
    device: inputs.DeviceOption = "auto"


@lab.command()
@with_groups
def variants(
    *,
    out: OutOption,
    data: DataArgument = "cifar10",
    variant: Annotated[list[str], typer.Option(help="Repeatable.")] = [*STUDY_VARIANTS],
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Train each variant this many times.")] = 1,
    attribute: AttributeOption = None,
    input_size: SideOption = None,
    epochs: EpochsOption = None,
    effort: Effort,
    as_json: JsonOption = False,
) -> None:
    """Train the study's variants and attack them. The same --out resumes, and takes further variants or seeds."""
    from onepix_core.images.datasets import DataSet
    from onepix_core.studies.lab.running import run_variants

    with titled_progress_bar() as advance:
        results = run_variants(
            DataSet(data, attribute),
            out,
            variant,
            seeds=seeds,
            input_size=input_size,
            epochs=epochs,
            **asdict(effort),
            on_progress=advance,
        )
    _print(results, as_json)


@lab.command()
@with_groups
def defences(
    *,
    out: OutOption,
    data: DataArgument = "cifar10",
    model: Annotated[list[str], typer.Option(help="The plain model, then any to compare with it. Repeatable.")] = [
        DEFAULT_MODEL,
        HARDENED_MODEL,
    ],
    defence: Annotated[
        list[str] | None, typer.Option(help="By default all but masking, which takes five times as long. Repeatable.")
    ] = None,
    attribute: AttributeOption = None,
    effort: Effort,
    as_json: JsonOption = False,
) -> None:
    """Attack a model with and without each defence. After a kill, the same command resumes."""
    from onepix_core.defences.table import DEFENCES
    from onepix_core.images.datasets import DataSet
    from onepix_core.studies.lab.running import run_defences

    models = [inputs.open_model(name) for name in model]
    with titled_progress_bar() as advance:
        results = run_defences(
            DataSet(data, attribute),
            out,
            models,
            defence or [name for name in DEFENCES if name != "masking"],
            **asdict(effort),
            on_progress=advance,
        )
    _print(results, as_json)


def _print(results: "Lab", as_json: bool) -> None:
    from onepix_core.reporting import claims
    from onepix_core.reporting.lab.summary import further_rates, problem_in_words
    from onepix_core.studies.lab.claims import judge_claims

    for model in results.models:
        fooled = {str(threat): model.fooled(threat) for threat in results.threats if model.attacked}
        accuracy = model.accuracy.share if model.accuracy.total else None
        problem, further = problem_in_words(model), further_rates(model)
        text = [f"{model.name}:{'' if accuracy is None else f' {accuracy:.1%} right.'} {problem}".rstrip()]
        text += [f"  {threat}: fooled on {rate}" for threat, rate in fooled.items()]
        text += [f"  {title}: {rate}" for title, rate in further.items()]
        record = {"model": model.name, "runs": len(model.runs), "accuracy": accuracy, "problem": problem}
        record |= {title: rate.share for title, rate in further.items()}
        emit(as_json, record | {"fooled": {threat: rate.share for threat, rate in fooled.items()}}, "\n".join(text))
    for claim in judge_claims(results):
        statement = claims.STATEMENTS[claim.id]
        record = {"text": statement, "verdicts": claims.verdicts(claim), "evidence": list(claims.evidence(claim))}
        emit(as_json, record, f"“{statement}” {claims.verdict_in_words(claim)}.")
