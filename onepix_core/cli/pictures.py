"""Answer for many pictures, in batches. One that cannot be read holds up no other."""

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
    failures: dict[int, OnepixError] = {}
    for start in range(0, len(paths), BATCH):
        batch, pictures = list(enumerate(paths[start : start + BATCH], start)), []
        for index, path in batch:
            try:
                pictures.append(read(path))
            except OnepixError as error:
                failures[index] = error
        answers = iter(answer(pictures))
        for index, path in batch:
            yield path, failures.get(index) or next(answers)
    if failures:
        raise OnepixError("\nError: ".join(map(str, failures.values())))
