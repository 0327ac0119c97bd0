"""A study's records, which are also its file: a line for the plan and the images, then a line an attack."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from onepix_core.images.collection import Skipped
from onepix_core.search.threat import Edit, Threat
from onepix_core.studies.fewest import PixelsSetting, threat_of
from onepix_core.studies.plan import IF_SET, Cell, Plan
from onepix_core.studies.rates import Rate
from onepix_core.studies.version_1 import Id

Status = Literal["right", "already-wrong", "rejected", "already-target"]
"""Only an image that is "right" is attacked."""


class Clean(BaseModel, frozen=True):
    """What one model makes of one untouched image."""

    image: str
    model: str
    digest: str
    """Of the file's bytes, so that a changed image is noticed."""
    true_class: int
    label: str
    labelled: bool
    """False if the model's own answer stands in for the truth."""
    answer: str | None
    """None if a censor rejects the image."""
    confidence: float
    lead: float
    """The clean margin: the true class's logit minus the best other's."""
    status: Annotated[Status, Id]
    proved: Annotated[bool | None, Field(exclude_if=lambda proved: proved is None)] = None
    """Whether the answer is right, and no single pixel can change it. None for a model that allows no proof."""


class Checks(BaseModel, frozen=True):
    random_hits: int
    random_trials: int
    survives_jpeg: bool | None
    survives_resize: bool | None
    """None without a success, for a robust attack, or if the clean image fails the same handling."""


class UploadCheck(BaseModel, frozen=True):
    """How a robust attack's saved file fared."""

    survival: float
    """The share of the handled copies that still fool the model."""
    area: float
    """The share of the photo that was changed."""


class Row(BaseModel, frozen=True):
    image: str
    model: str
    optimizer: str
    pixels: PixelsSetting
    size: int
    seed: int
    success: bool
    queries: int
    found_at: int | None = None
    """The try that first met the goal. None without a success, and in version 1."""
    adapted: dict[str, int] = {}
    """The optimizer's settings that were chosen for the model's defence, where they change the attack."""
    seconds: float
    margin: float
    """The logarithm of the final fitness."""
    answer: str | None
    """None if a censor rejects the image."""
    confidence: float
    edits: list[Edit]
    checks: Checks | None = None
    upload: Annotated[UploadCheck | None, IF_SET] = None
    calls: Annotated[int, IF_SET] = 0
    """The images sent to a model whose calls are counted: the tries, and every check."""

    @property
    def cell(self) -> Cell:
        return Cell(self.image, self.model, self.optimizer, self.pixels, self.size, self.seed)

    @property
    def tries(self) -> int:
        """Those that the success took, or else all that were spent."""
        return self.found_at or self.queries

    @property
    def threat(self) -> Threat:
        return threat_of(self.pixels, self.size)

    @property
    def needed(self) -> int | None:
        """The fewest edits found to work. None without a success, and with fixed pixels, where no fewer are sought."""
        return len(self.edits) if self.success and self.pixels == "auto" else None


class Header(BaseModel, frozen=True):
    format: Literal["onepix-study"] = "onepix-study"
    version: Literal[1, 2, 3] = 3
    plan: Plan
    clean: list[Clean]
    skipped: list[Skipped]


@dataclass(repr=False)
class Study:
    header: Header
    rows: list[Row] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Study({len(self.images):,} images, {len(self.rows):,} of {self.total:,} attacks)"

    @property
    def plan(self) -> Plan:
        return self.header.plan

    @cached_property
    def clean(self) -> dict[tuple[str, str], Clean]:
        """By (image, model)."""
        return {(clean.image, clean.model): clean for clean in self.header.clean}

    @cached_property
    def attackable(self) -> list[Clean]:
        right = [clean for clean in self.header.clean if clean.status == "right"]
        if not self.plan.shared_images_only:
            return right
        left_out = {clean.image for clean in self.header.clean if clean.status != "right"}
        return [clean for clean in right if clean.image not in left_out]

    @cached_property
    def images(self) -> list[str]:
        return list(dict.fromkeys(clean.image for clean in self.attackable))

    def cells(self) -> Iterator[Cell]:
        return (cell for clean in self.attackable for cell in self.plan.cells(clean.image, clean.model))

    @cached_property
    def total(self) -> int:
        return sum(1 for _ in self.cells())

    def in_order(self) -> list[Row]:
        """The rows as planned, whichever worker finished first."""
        done = {row.cell: row for row in self.rows}
        return [done[cell] for cell in self.cells() if cell in done]

    def finished_rows(self) -> list[Row]:
        """Those of the images whose attacks have all ended, so that a study cut short compares like with like."""
        rows = self.in_order()
        missing = Counter(cell.image for cell in self.cells()) - Counter(row.image for row in rows)
        return [row for row in rows if row.image not in missing]

    def accuracy(self, model: str) -> Rate:
        """On the labelled images."""
        labelled = [clean for clean in self.header.clean if clean.model == model and clean.labelled]
        return Rate(sum(clean.status in ("right", "already-target") for clean in labelled), len(labelled))

    def proved(self, model: str) -> Rate:
        """Of all the images, those that are right and proved. It counts none for a model that allows no proof."""
        proofs = [clean.proved for clean in self.header.clean if clean.model == model and clean.proved is not None]
        return Rate(sum(proofs), len(proofs))
