"""Hugging Face image classifiers, by name or from a folder. Code that comes with a model is never run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import nn

from onepix_core.arrays import Pixels, Progress
from onepix_core.errors import OnepixError
from onepix_core.images.resizing import Resize
from onepix_core.models import download
from onepix_core.models.checkpoint import Checkpoint, DoesNotFit
from onepix_core.models.class_names import is_imagenet
from onepix_core.models.preprocess import Preprocessing, follow_compose, measured, probe_shapes
from onepix_core.models.probes import probe_photo


def load_network(source: str, on_progress: Progress | None) -> nn.Module:
    """`source` is a name on the hub, or a folder."""
    with _transformers(source) as library:
        config = _pretrained(library.AutoConfig, source)
        if config.problem_type in ("multi_label_classification", "regression"):
            raise OnepixError(f"{source} is for {config.problem_type.replace('_', ' ')}, so it has no one answer.")
        if not Path(source).is_dir():
            with suppress(download.NotDownloaded):  # for the progress bar; transformers knows of other file names too
                download.from_hub(source, source, on_progress)
        body, missing = _built(library.AutoModelForImageClassification, source)
    if missing:
        raise OnepixError(f"{source} is not a trained image classifier: its weights lack {missing[0]}.")
    return body


def with_weights(body: Any, checkpoint: Checkpoint, name: str, within: str) -> tuple[nn.Module, str | None]:
    """The network with other weights, and their prefix; None if they have the keys that `save_pretrained` writes."""
    try:
        return body, checkpoint.put_into(body, name, within)
    except DoesNotFit:
        with suppress(OnepixError), _transformers(name):
            renamed, missing = _built(type(body), None, config=body.config, state_dict=checkpoint.under(""))
            if not missing:
                return renamed, None
        raise


def labels_of(body: Any) -> tuple[str, ...]:
    """Of ImageNet's "tench, Tinca tinca", only the first name is kept."""
    labels = tuple(str(name) for _, name in sorted(body.config.id2label.items()))
    short = tuple(label.partition(",")[0] for label in labels)
    return short if is_imagenet(short) else labels


def preprocessing_of(source: str) -> Preprocessing:
    """Processors use their sizes in different ways, so each reading of them is tried on a photo."""
    advice = "State its preprocessing with --input-size, --mean and --std, or with --preprocess."
    if Path(source).is_dir() and not any(Path(source).glob("*processor_config.json")):
        raise OnepixError(f"'{source}' has no preprocessor_config.json. {advice}")
    with _transformers(source) as library:
        processor = _pretrained(library.AutoImageProcessor, source)
        if hasattr(processor, "val_transforms"):  # one of timm's models
            return follow_compose(processor.val_transforms, None, 3)

        def pipeline(picture: Pixels) -> Any:
            return processor(Image.fromarray(picture), return_tensors="pt")["pixel_values"][0]

        for resize in _readings(processor, tuple(pipeline(probe_photo()).shape[1:])):
            if found := measured(pipeline, resize, probe_shapes(resize)):
                return found
    raise OnepixError(f"The {type(processor).__name__} of {source} does more than resize and normalise. {advice}")


def _readings(processor: Any, size: tuple[int, int]) -> Iterator[Resize]:
    stated = processor.size.get("shortest_edge") or processor.size.get("height") or size[0]
    sides = dict.fromkeys([int(stated / (getattr(processor, "crop_pct", None) or 1)), stated, int(stated * 256 / 224)])
    interpolation = Image.Resampling(processor.resample).name.lower()
    for side, squash, round_down in product(sides, (False, True), (True, False)):
        yield Resize(size, size[0] / side, interpolation, squash, round_down=round_down)


def _built(kind: Any, source: str | None, **options: Any) -> tuple[nn.Module, list[str]]:
    """The network, and the weights that it lacks. Its attention is named, since a config may ask to download one."""
    options |= {"dtype": torch.float32, "attn_implementation": "eager", "weights_only": True}
    body, report = _pretrained(kind, source, output_loading_info=True, **options)
    return body, sorted(report["missing_keys"])


def _pretrained(kind: Any, source: str | None, **options: Any) -> Any:
    """A cached copy is used without asking the network."""
    try:
        return kind.from_pretrained(source, trust_remote_code=False, local_files_only=True, **options)
    except OSError:
        return kind.from_pretrained(source, trust_remote_code=False, **options)


@contextmanager
def _transformers(source: str) -> Iterator[Any]:
    """The library, kept quiet, and with its errors as one sentence."""
    try:
        import transformers
    except ImportError:
        raise OnepixError('Hugging Face models need transformers; in the checkout, run: pip install ".[hf]"') from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except OnepixError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise OnepixError(
                f"{source} needs code of its own, which onepix does not run. "
                "If you trust it, load it in a function, and pass --model FILE.py:FUNCTION."
            ) from error
        reason = str(error).strip().partition("\n")[0][:300]
        raise OnepixError(f"{source} could not be loaded as an image classifier: {reason}") from error
