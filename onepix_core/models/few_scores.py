"""Models that give only a label, or only their top few scores, as services do."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from onepix_core.arrays import Floats
from onepix_core.errors import OnepixError
from onepix_core.models.answers import Gives
from onepix_core.models.spec import ModelSpec

LABEL_LEAD = 20.0
"""How far a lone label's logit is put above the others, so that its probability rounds to 1."""
LEAST_SHARE = 1e-9
ClassIndex = Callable[[str | int], int]


def as_rows(given: Any, count: int, spec: ModelSpec, class_index: ClassIndex) -> Floats:
    """What a model returned for `count` images as probabilities (count, classes), with 0 for a class not named."""
    answers = _plain(given)
    if not isinstance(answers, list | tuple) or len(answers) != count:
        raise OnepixError(f"The model must return one answer for each image, {count} here, not {given!r:.80}.")
    rows = np.zeros((count, len(spec.labels)))
    for row, answer in zip(rows, map(_plain, answers), strict=True):
        for name, score in [(_label(answer), 1)] if spec.outputs == "label" else _top_few(answer, len(row)):
            row[_index(name, class_index)] = score
    if not ((rows >= 0) & (rows <= 1 + 1e-3)).all():
        raise OnepixError("The top scores must be probabilities, from 0 to 1; divide percentages by 100.")
    if not rows.any(axis=1).all():
        raise OnepixError("The model named no class for an image; add a label such as 'nothing', and return that.")
    return rows


def stand_in_logits(rows: Floats, gives: Gives) -> Floats:
    """Logits (n, classes) for probabilities in which the classes that the model did not name are 0.

    Those share what is left of 1. So they rise as the named scores fall, which gives a search a slope to climb.
    """
    if rows.shape[1] == 1:
        rows = np.hstack([1 - rows, rows])
    if gives == "label":  # a model that was only very sure of every probe keeps its probabilities
        logits: Floats = np.log(np.maximum(rows, np.exp(-LABEL_LEAD)))
        return logits
    named = rows > 0
    left = (1 - rows.sum(axis=1)) / np.maximum(1, (~named).sum(axis=1))
    share = np.minimum(np.maximum(left, LEAST_SHARE), rows.min(axis=1, where=named, initial=1) / 2)
    return np.log(np.where(named, rows, share[:, None]))


def _plain(value: Any) -> Any:
    """Python's own lists and numbers in place of NumPy's or PyTorch's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _label(answer: Any) -> Any:
    return answer[0] if isinstance(answer, list | tuple) and len(answer) == 1 else answer


def _top_few(answer: Any, classes: int) -> list[tuple[Any, Any]]:
    """Pairs of a class and its score, from a mapping, a list of pairs or records, one of those, or a whole row."""
    if _is_record(answer):
        return [_pair(answer)]
    if isinstance(answer, Mapping):
        return list(answer.items())
    if not isinstance(answer, list | tuple):
        raise _not_top(answer)
    if len(answer) == classes and all(score is None or isinstance(score, Real) for score in answer):
        return [(index, score) for index, score in enumerate(answer) if score and not np.isnan(score)]
    return [_pair(entry) for entry in answer]


def _is_record(entry: Any) -> bool:
    """Such as ("cat", 0.9) or {"label": "cat", "score": 0.9}."""
    values = list(entry.values()) if isinstance(entry, Mapping) else entry
    return isinstance(values, list | tuple) and any(isinstance(value, str) for value in values)


def _pair(entry: Any) -> tuple[Any, Any]:
    values = _plain(entry)
    if isinstance(entry, Mapping):
        fields = {str(key).lower(): value for key, value in entry.items()}
        wanted = (("label", "name", "class", "description"), ("score", "confidence", "probability"))
        values = [next((fields[key] for key in keys if key in fields), None) for keys in wanted]
    if not isinstance(values, list | tuple) or len(values) != 2 or not isinstance(_plain(values[1]), Real):
        raise _not_top(entry)
    return values[0], values[1]


def _not_top(answer: Any) -> OnepixError:
    return OnepixError(
        f'With outputs="top", an answer is {{label: score}} or a list of (label, score), not {answer!r:.80}.'
    )


def _index(name: Any, class_index: ClassIndex) -> int:
    name = _plain(name)
    if not isinstance(name, str) and not (isinstance(name, int | float) and name % 1 == 0):
        raise OnepixError(f"The model answered {name!r:.80}, which is neither a class's name nor its index.")
    try:
        return class_index(name if isinstance(name, str) else int(name))
    except OnepixError as error:
        raise OnepixError(f"The model answered {name!r:.80}, which does not fit its labels. {error}") from None
