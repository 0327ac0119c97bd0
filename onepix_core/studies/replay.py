"""Show a defended model the attacks that were found for the plain one: the test that flatters a defence."""

from collections.abc import Callable, Collection, Sequence

from onepix_core.arrays import Pixels
from onepix_core.defences.defended import Censored
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Goal
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import by_image
from onepix_core.studies.study import Row, Study


def replay(
    model: Classifier,
    study: Study,
    rows: Sequence[Row],
    original: Callable[[str], Pixels],
    right: Collection[str],
    target: int | None = None,
) -> tuple[Rate, Rate | None]:
    """The images still fooled, of those in `right`; and for a censor, the successful attacks that it flags."""
    answers = {row.cell: model.answer(row.threat.image(original(row.image), row.edits)) for row in rows if row.success}

    def still_fools(row: Row) -> bool:
        goal = Goal(true_class=study.clean[row.image, row.model].true_class, target=target)
        return row.success and goal.outcome(answers[row.cell]) == "fooled"

    shares = by_image((row for row in rows if row.image in right), still_fools)
    flagged = Rate(sum(bool(answer.rejected) for answer in answers.values()), len(answers))
    return Rate(sum(shares.values()), len(shares)), flagged if isinstance(model, Censored) else None
