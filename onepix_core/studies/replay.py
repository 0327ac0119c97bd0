"""Show a defended model the attacks that were found for the plain one: the test that flatters a defence."""

from collections.abc import Callable, Collection, Sequence

from onepix_core.arrays import Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.rates import Rate
from onepix_core.scoring.edits import with_edits
from onepix_core.search.goal import Goal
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
    answers = {
        row.cell: int(model.logits(with_edits(original(row.image), row.edits, row.size)[None]).argmax())
        for row in rows
        if row.success
    }

    def still_fools(row: Row) -> bool:
        goal = Goal(true_class=study.clean[row.image, row.model].true_class, target=target, alarm=model.alarm_class)
        return row.success and goal.met_by(answers[row.cell])

    shares = by_image((row for row in rows if row.image in right), still_fools)
    flagged = Rate(sum(answer == model.alarm_class for answer in answers.values()), len(answers))
    return Rate(sum(shares.values()), len(shares)), None if model.alarm_class is None else flagged
