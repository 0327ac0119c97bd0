"""`harden`: fine-tune a model against stray pixels, attack it afresh, and write its weights and a report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onepix_core.arrays import TitledProgress
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.hardening.defaults import DEFAULT_MAX_LOSS, DEFAULT_MINUTES
from onepix_core.hardening.images import Split
from onepix_core.hardening.running import PIXELS_FILE, REPORT_FILE, UPLOADS_FILE, Hardening
from onepix_core.hardening.settings import Settings
from onepix_core.models.card import WEIGHTS_FILE, CardSpec
from onepix_core.models.classifier import Classifier, check_is_classifier
from onepix_core.models.loading import load_model
from onepix_core.models.masked import Masked
from onepix_core.reporting.hardening.findings import Findings
from onepix_core.reporting.hardening.report import how_to_use, report_html, schedule_in_words
from onepix_core.studies.audit import PathLike, collect_images
from onepix_core.studies.journal import Journal


@dataclass(frozen=True)
class Hardened:
    weights: Path
    report: Path
    findings: Findings
    how_to_use: str

    @property
    def passed(self) -> bool:
        """Whether it became harder to fool, and lost no more accuracy than was allowed."""
        return not self.findings.failures


def harden(
    model: Classifier | str | Path,
    folder: Any,
    *,
    out: PathLike,
    csv: PathLike | None = None,
    minutes: float = DEFAULT_MINUTES,
    steps: int | None = None,
    attacked: int | None = None,
    max_loss: float = DEFAULT_MAX_LOSS,
    certify: bool = False,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    on_estimate: Callable[[str], object] = lambda _: None,
    on_progress: TitledProgress = lambda *_: None,
) -> Hardened:
    """Fine-tune a copy of `model` so that it takes more pixels to fool. Run again with the same `out`, it resumes.

    Args:
        model: A PyTorch classifier, or anything that `load_model` takes. It is never changed.
        folder, csv: The images and their labels, as for `audit`. Without labels, the model's answers stand in for them.
        out: The folder for the report, and for weights.safetensors, which has the keys of the model's own weights.
        minutes: About how long it may all take. Three quarters go to training.
        steps: Train for this many steps whatever the time, so that a seed repeats the weights on one machine.
        attacked: How many held-out images to attack; by default as many as the time allows, from 12 to 200.
        max_loss: The points of accuracy that it may lose and still have `passed`.
        certify: Train under the masks, so that `certify` can prove more images. The new model is judged with them on.
        workers: The number of processes for the attacks; by default one a core.
        on_estimate: Gets a sentence on how long it will take, before the work starts.
        on_progress: Called with (what is being done, done, total).

    Example:
        `harden(load_model("cifar-cnn"), "photos", out="hardened", minutes=5).passed`
    """
    model = load_model(model) if isinstance(model, str | Path) else model
    _check_can_be_trained(model)
    certify = certify or isinstance(model, Masked)
    settings = Settings(minutes=minutes, steps=steps, attacked=attacked, max_loss=max_loss, certify=certify, seed=seed)
    out, data = Path(out).expanduser(), Path(folder).resolve().name if isinstance(folder, str | Path) else "images"
    with TemporaryDirectory() as scratch:
        split = Split.of(collect_images(folder, csv, model, out, Path(scratch)))
        hardening = Hardening(model, split, data, settings, out, device, workers, on_progress)
        record = hardening.run(lambda record: on_estimate(schedule_in_words(record)))
    findings = Findings(record, Journal(out / PIXELS_FILE).read(), Journal(out / UPLOADS_FILE).read(), max_loss)
    usage = how_to_use(out, certify=certify, is_model_folder=isinstance(model.spec, CardSpec))
    write_whole(out / REPORT_FILE, report_html(findings, usage))
    return Hardened(out / WEIGHTS_FILE, out / REPORT_FILE, findings, usage)


def _check_can_be_trained(model: Classifier) -> None:
    check_is_classifier(model)
    if model.spec.defence and not isinstance(model, Masked):
        raise OnepixError(f"Harden {model.undefended.name} itself, and then put the defence round the new model.")
    network = model.undefended.network
    if not network or not any(weight.is_floating_point() for weight in network.parameters()):
        raise OnepixError(
            f"{model.name} gives no gradients, so it cannot be trained. Harden the PyTorch model that it was made "
            "from, or put a defence round it."
        )
    model.check()
