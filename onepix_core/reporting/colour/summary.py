"""An evaluation in words and in tables, the same on the page, in the report and on the command line."""

from onepix_core.colour.experiments import ROWS
from onepix_core.colour.figures import COMMONEST, FLOOR, FOUND_WITHIN, MEDIAN, NETWORK, ColourStudy, Evaluation, Roc
from onepix_core.colour.lab_space import to_hex
from onepix_core.colour.reading import Reading
from onepix_core.reporting.wording import percent

Table = tuple[list[str], list[list[str]]]


def sentences(found: Evaluation) -> list[str]:
    truth = "derived colour boxes" if found.derived_labels else "colour boxes"
    named = [f"Names right: {found.names}."] if found.names.total else []
    return [
        *named,
        f"Median colour error against the {truth} of {found.boxed:,} cars: {found.errors[NETWORK].median:.1f} in "
        f"CIELAB; the car box’s median is off by {found.errors[MEDIAN].median:.1f}.",
        f"Pooled AUC: {found.roc[NETWORK].pooled:.3f}; always predicting the commonest colours gets "
        f"{found.roc[COMMONEST].pooled:.3f}.",
        f"Synthetic two-tone cars with both colours among the top three, within {FOUND_WITHIN}: {found.two_tone}.",
        f"Synthetic over-exposed cars: a median error of {found.over_exposed_error:.1f}"
        + (f", and {found.over_exposed_names.percent} of names right." if named else "."),
        f"Of a colour box’s pixels, {found.like_the_median:.0%} are in its median’s RGB-8 class, and "
        f"{found.like_the_mean:.0%} in its mean’s. The model is unsure of {found.unsure.counted} cars.",
    ]


def _aucs(roc: Roc) -> list[str]:
    return [f"{roc.pooled:.3f}", "" if roc.averaged is None else f"{roc.averaged:.3f}"]


def against_baselines(found: Evaluation) -> Table:
    floor = f"floor {FLOOR:g}"
    headings = [
        "Predictor",
        "Pooled AUC",
        "Mean over classes",
        f"Pooled, {floor}",
        f"Mean, {floor}",
        "Median colour error",
    ]
    return headings, [
        [name, *_aucs(roc), *_aucs(found.floored[name]), f"{found.errors[name].median:.1f}"]
        for name, roc in found.roc.items()
    ]


def against_the_study(study: ColourStudy) -> Table:
    headings = ["Experiment", "The study’s AUC", "Ours, pooled", "Mean over classes", "Commonest colours"]
    return [*headings, "Colour error", "Names right"], [
        [
            ROWS[key].title,
            f"{ROWS[key].reported or ''}",
            *_aucs(found.roc[NETWORK]),
            f"{found.roc[COMMONEST].pooled:.3f}",
            f"{found.errors[NETWORK].median:.1f}",
            f"{found.names.share:.1%}" if found.names.total else "",
        ]
        for key, found in study.rows.items()
    ]


def reading_in_words(reading: Reading) -> str:
    named = f"{reading.name} ({percent(reading.confidence)})" if reading.name else to_hex(reading.colours[0])
    return f"unsure: every colour scores low; the best guess is {named}" if reading.unsure else named
