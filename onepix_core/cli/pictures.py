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

    def answers(batch: Sequence[Path]) -> list[T | OnepixError]:
        try:
            return list(answer(list(map(read, batch))))
        except OnepixError as error:
            return [error] if len(batch) == 1 else [each for path in batch for each in answers([path])]

    failures = []
    for start in range(0, len(paths), BATCH):
        batch = paths[start : start + BATCH]
        for path, each in zip(batch, answers(batch), strict=True):
            if isinstance(each, OnepixError):
                failures.append(str(each))
            yield path, each
    if failures:
        raise OnepixError("\nError: ".join(failures))
