"""Show a defended model the attacks that were found for the plain one: the test that flatters a defence."""

from collections.abc import Callable, Collection, Sequence

from onepix_core.arrays import Pixels
from onepix_core.defences.defended import Censored
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Goal
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import rate_of
from onepix_core.studies.study import Row, Study
from onepix_core.studies.work import target_class


def replay(
    model: Classifier,
    study: Study,
    rows: Sequence[Row],
    original: Callable[[Row], Pixels],
    right: Collection[str],
) -> tuple[Rate, Rate | None]:
    """The images still fooled, of those in `right`; and for a censor, the successful attacks that it flags."""
    target = target_class(study.plan, model)
    answers = {row.cell: model.answer(row.threat.image(original(row), row.edits)) for row in rows if row.success}

    def still_fools(row: Row) -> bool:
        goal = Goal(true_class=study.clean[row.image, row.model].true_class, target=target)
        return row.success and goal.outcome(answers[row.cell]) == "fooled"

    fooled = rate_of((row for row in rows if row.image in right), still_fools)
    flagged = Rate(sum(bool(answer.rejected) for answer in answers.values()), len(answers))
    return fooled, flagged if isinstance(model, Censored) else None
