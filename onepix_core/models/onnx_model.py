"""An ONNX file as a black box, on onnxruntime."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import Network
from onepix_core.models.spec import ModelSpec

INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
SCORE_TYPES = (*INPUT_TYPES, "tensor(int8)", "tensor(uint8)")
"""A quantised model has 8-bit scores."""
LABEL_TYPES = ("tensor(int32)", "tensor(int64)", "tensor(bool)")


def onnx_classifier(path: Path, spec: ModelSpec) -> Classifier:
    if not path.is_file():
        raise OnepixError(f"There is no file '{path}'.")
    forward = _OnnxFile(path.resolve(), Network(nn.Identity(), spec), len(spec.labels))
    inputs = forward._session.get_inputs()
    if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in INPUT_TYPES:
        raise OnepixError(f"'{path.name}' must take one batch of RGB images, as floating-point numbers.")
    return Classifier(spec, forward)


@dataclass(frozen=True)
class _OnnxFile:
    path: Path
    scaling: Network
    """An empty network, for its normalisation."""
    classes: int

    def __call__(self, images: Pixels) -> Any:
        """Score uint8 images (n, h, w, 3), in the channel order and the batch length that the file asks for."""
        (expected,) = self._session.get_inputs()
        batch = self.scaling.normalise(images).numpy().astype(INPUT_TYPES[expected.type])
        if expected.shape[1] != 3 and expected.shape[3] == 3:
            batch = batch.transpose(0, 2, 3, 1)
        step = expected.shape[0] if isinstance(expected.shape[0], int) else len(batch)
        parts = (
            np.resize(batch[start : start + step], (step, *batch.shape[1:])) for start in range(0, len(batch), step)
        )
        scores = [self._scores(self._session.run(None, {expected.name: part}), step) for part in parts]
        return np.concatenate(scores)[: len(batch)]

    def _scores(self, outputs: list[Any], images: int) -> Any:
        """Of a file's outputs, such as a label, features and scores, the first with a score for each class."""
        types = [output.type for output in self._session.get_outputs()]
        numbers = [output for output, kind in zip(outputs, types, strict=True) if kind in SCORE_TYPES]
        if not numbers:
            raise OnepixError(
                f"'{self.path.name}' gives {' and '.join(types)} but no tensor of scores; "
                "export it with its logits or probabilities as an output."
            )
        if (full := next((each for each in numbers if each.size == images * self.classes), None)) is not None:
            return full
        singles = [each for each in numbers if each.size == images]
        if self.classes != 2 or not singles:
            return numbers[0]  # checked_scores says how its shape is wrong
        # One score speaks for the second class, so a high one beside the label 0 is the winner's own score.
        labels = [each for each, kind in zip(outputs, types, strict=True) if kind in LABEL_TYPES]
        against = (each.size == images and (singles[0].ravel()[each.ravel() == 0] > 0.5).any() for each in labels)
        if len(singles) > 1 or any(against):
            raise OnepixError(
                f"It is not clear which output of '{self.path.name}' is the second class’s score; "
                "export it with one score for each class."
            )
        return singles[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be sent to another process, so each worker opens the file itself."""
        return type(self), (self.path, self.scaling, self.classes)

    @cached_property
    def _session(self) -> Any:
        try:
            import onnxruntime
        except ImportError:
            raise OnepixError('ONNX files need onnxruntime; in the checkout, run: pip install ".[onnx]"') from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a study runs one attack on each core
        try:
            return onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base
            raise OnepixError(f"'{self.path.name}' is not an ONNX model that onnxruntime can run.") from error
