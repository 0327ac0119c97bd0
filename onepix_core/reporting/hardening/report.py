"""A hardening's report, one HTML file that needs no network, and the other sentences round a hardening."""

from pathlib import Path

from onepix_core.hardening.record import Record
from onepix_core.models.card import WEIGHTS_FILE
from onepix_core.reporting.audit.summary_chart import chart_uri
from onepix_core.reporting.hardening.findings import SIDES, Findings, median_in_words, strongest
from onepix_core.reporting.proof import EXTENT
from onepix_core.reporting.templates import render
from onepix_core.reporting.wording import count
from onepix_core.studies.study import Study

SEARCH_TITLES = {
    "guided": "Guided, white-box",
    "hotspot": "Hotspot, black-box",
    "mild": "Hotspot in mild colours, black-box",
}
FEW_STEPS = 300
FEW_HELD_OUT = 1000
LISTED = 25


def schedule_in_words(record: Record) -> str:
    schedule = record.schedule
    words = (
        f"Training takes about {_duration(schedule.training_seconds)}: {count(schedule.steps, 'step')} on "
        f"{schedule.training_images:,} images. Judging both models takes up to "
        f"{_duration(schedule.measuring_seconds)}: {schedule.held_out:,} held-out images, "
        f"of which {schedule.attacked:,} are attacked."
    )
    if schedule.steps < FEW_STEPS:
        words += " So few steps seldom do much; more minutes or images, or a GPU, would help."
    return words


def _duration(seconds: float) -> str:
    return f"{max(1, round(seconds))} s" if seconds < 90 else f"{round(seconds / 60):,} minutes"


def how_to_use(out: Path, *, certify: bool, is_model_folder: bool) -> str:
    if is_model_folder:
        return f"Use it with --model {out}" + "; it comes with its masking on." * certify
    words = f"Load {out / WEIGHTS_FILE} in place of your weights, or add it to your command as --weights."
    return words + " The figures hold only through the masks, so add --defence masking too." * certify


def report_html(findings: Findings, usage: str) -> str:
    study = findings.pixels

    def medians(search: str) -> list[str]:
        alone = Study(study.header, [row for row in study.rows if row.optimizer == search])
        return [median_in_words(strongest(alone, side)) for side in SIDES]

    return render(
        "hardening/report.html",
        findings=findings,
        record=findings.record,
        results=findings.results,
        chart=chart_uri({side.capitalize(): strongest(study, side) for side in SIDES}) if study.rows else "",
        searches=[
            (SEARCH_TITLES[search.optimizer], f"{search.budget:,}", *medians(search.optimizer))
            for search in study.plan.searches
            if search.model == SIDES[0]
        ],
        usage=usage,
        proof_extent=EXTENT,
        few_held_out=FEW_HELD_OUT,
        listed=LISTED,
    )
