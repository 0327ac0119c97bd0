"""Answer for many pictures, in batches. One that cannot be read or answered holds up no other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.arrays import Pixels

T = TypeVar("T")
BATCH = 64


def answer_each(
    paths: Sequence[Path], read: Callable[[Path], "Pixels"], answer: Callable[[list["Pixels"]], Iterable[T]]
) -> Iterator[tuple[Path, T | OnepixError]]:
    """In the order given. After the last, it raises the errors once more, so that the command fails."""
    failures = []
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        for path, each in zip(batch, _answers([_attempt(read, path) for path in batch], answer), strict=True):
            if isinstance(each, OnepixError):
                failures.append(str(each))
            yield path, each
    if failures:
        raise OnepixError("\nError: ".join(failures))


def _attempt(read: Callable[[Path], "Pixels"], path: Path) -> "Pixels | OnepixError":
    try:
        return read(path)
    except OnepixError as error:
        return error


def _answers(
    pictures: list["Pixels | OnepixError"], answer: Callable[[list["Pixels"]], Iterable[T]]
) -> list[T | OnepixError]:
    """If the model fails on a batch, each picture is tried alone."""
    try:
        answers = iter(answer([each for each in pictures if not isinstance(each, OnepixError)]))
        return [each if isinstance(each, OnepixError) else next(answers) for each in pictures]
    except OnepixError as error:
        return [error] if len(pictures) == 1 else [_answers([each], answer)[0] for each in pictures]
