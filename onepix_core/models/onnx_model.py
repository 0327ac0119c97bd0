"""An ONNX file as a black box, on onnxruntime."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from torch import nn

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError, unknown
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import Network
from onepix_core.models.spec import ModelSpec

NUMBER_TYPES = {
    "tensor(float)": "float32",
    "tensor(float16)": "float16",
    "tensor(double)": "float64",
    "tensor(uint8)": "uint8",
    "tensor(int8)": "int8",
}
"""A quantised model takes or gives 8-bit numbers."""
LABEL_TYPES = ("tensor(int32)", "tensor(int64)", "tensor(bool)", "tensor(string)")


@dataclass(frozen=True)
class OnnxInput:
    """What a file says of its input. It may leave any length open, which is None here."""

    name: str
    dtype: str
    batch: int | None
    size: tuple[int, int] | None
    channels: int | None
    channel_axis: int | None
    """1 or 3, or None for grey images (n, h, w)."""

    @classmethod
    def of(cls, path: Path) -> Self:
        first, *others = _open(path).get_inputs()
        if others or len(first.shape) not in (3, 4) or first.type not in NUMBER_TYPES:
            raise OnepixError(f"'{path.name}' must take one batch of images, as floating-point or 8-bit numbers.")
        shape = [side if isinstance(side, int) else None for side in first.shape]
        axis = None if len(shape) == 3 else 3 if shape[1] not in (1, 3) and shape[3] in (1, 3) else 1
        channels = shape.pop(axis) if axis else 1
        batch, height, width = shape
        size = (height, width) if height and width else None
        return cls(first.name, NUMBER_TYPES[first.type], batch, size, channels, axis)

    def completed(self, stated: dict[str, Any]) -> dict[str, Any]:
        """`stated`, with what the file settles: its size, its channels, and that it takes bytes as they are."""
        settled: dict[str, Any] = {"channels": 1} if self.channels == 1 else {}
        if "preprocess" not in stated:
            settled |= {"input_size": self.size} if self.size else {}
            unscaled = np.all(np.equal(stated.get("mean", 0), 0)) and np.all(np.equal(stated.get("std", 1), 1))
            settled |= {"input_range": 255} if self.dtype == "uint8" and unscaled else {}
        return settled | stated


def onnx_classifier(path: Path, expected: OnnxInput, spec: ModelSpec) -> Classifier:
    scaling = Network(nn.Identity(), spec)
    if np.dtype(expected.dtype).kind != "f":
        ends = scaling.scores(np.array([0, 255], np.uint8).repeat(3).reshape(2, 1, 1, 3)).round()
        limits = np.iinfo(expected.dtype)
        if ends.min() < limits.min or ends.max() > limits.max or ends.diff(dim=0).min() < 64:
            fitting = "leave out --mean and --std" if limits.min == 0 else "try --input-range 255 --mean 128"
            raise OnepixError(
                f"'{path.name}' takes whole numbers from {limits.min} to {limits.max}, but the stated preprocessing "
                f"gives {ends.min():g} to {ends.max():g}; {fitting}."
            )
    return Classifier(spec, _OnnxFile(path.resolve(), expected, scaling))


@dataclass(frozen=True)
class _OnnxFile:
    path: Path
    expected: OnnxInput
    scaling: Network
    """An empty network, for its normalisation and its order of colours."""

    def __call__(self, images: Pixels) -> Any:
        """Score uint8 images (n, h, w, 3), in the layout and the batch length that the file asks for."""
        expected, batch = self.expected, self.scaling.scores(images).numpy()
        batch = np.moveaxis(batch, 1, expected.channel_axis) if expected.channel_axis else batch[:, 0]
        batch = (batch if np.dtype(expected.dtype).kind == "f" else batch.round()).astype(expected.dtype)
        step = expected.batch or len(batch)
        parts = (
            np.resize(batch[start : start + step], (step, *batch.shape[1:])) for start in range(0, len(batch), step)
        )
        scores = [self._scores(self._session.run(None, {expected.name: part}), step) for part in parts]
        return np.concatenate(scores)[: len(batch)]

    def _scores(self, outputs: list[Any], images: int) -> Any:
        """Of a file's outputs, such as a label, features and scores, the first with a score for each class."""
        spec, described = self.scaling.spec, self._session.get_outputs()
        types, classes = [output.type for output in described], len(spec.labels)
        if spec.scores_key is not None:
            named = {output.name: each for output, each in zip(described, outputs, strict=True)}
            if spec.scores_key not in named:
                raise unknown("output", spec.scores_key, named)
            return named[spec.scores_key]
        labels = [each for each, kind in zip(outputs, types, strict=True) if kind in LABEL_TYPES]
        if spec.outputs == "label":
            return (labels or outputs)[0]
        numbers = [output for output, kind in zip(outputs, types, strict=True) if kind in NUMBER_TYPES]
        if not numbers:
            raise OnepixError(
                f"'{self.path.name}' gives {' and '.join(types)} but no tensor of scores; "
                "export it with its logits or probabilities as an output, or pass --outputs label."
            )
        if (full := next((each for each in numbers if each.size == images * classes), None)) is not None:
            return full
        singles = [each for each in numbers if each.size == images]
        if classes != 2 or not singles:
            return numbers[0]  # checked_scores says how its shape is wrong
        # One score speaks for the second class, so a high one beside the label 0 is the winner's own score.
        against = (each.size == images and (singles[0].ravel()[each.ravel() == 0] > 0.5).any() for each in labels)
        if len(singles) > 1 or any(against):
            raise OnepixError(
                f"It is not clear which output of '{self.path.name}' is the second class’s score; "
                "export it with one score for each class."
            )
        return singles[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be sent to another process, so each worker opens the file itself."""
        return type(self), (self.path, self.expected, self.scaling)

    @cached_property
    def _session(self) -> Any:
        return _open(self.path)


def _open(path: Path) -> Any:
    if not path.is_file():
        raise OnepixError(f"There is no file '{path}'.")
    try:
        import onnxruntime
    except ImportError:
        raise OnepixError('ONNX files need onnxruntime; in the checkout, run: pip install ".[onnx]"') from None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a study runs one attack on each core
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base
        raise OnepixError(f"'{path.name}' is not an ONNX model that onnxruntime can run.") from error
