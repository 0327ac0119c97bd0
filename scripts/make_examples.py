"""Find a suggested attack that works for each model, and record the home page's run and photo.

Usage: python scripts/make_examples.py [MODEL ...] [photo-story]

Images are picked for success, so nothing here says how often attacks work. A model that cannot be
downloaded keeps what it had. Run this again after any change to hotspot or to the bundled weights.
"""

import sys
from collections.abc import Iterator

import numpy as np

from onepix_core import Classifier, OnepixError, Result, attack, load_image, load_model
from onepix_core.attacks.examples import (
    EXAMPLE_TABLE,
    EXAMPLES_FILE,
    OPENING_RUN_FILE,
    PHOTO_STORY_FILE,
    Example,
    PhotoStory,
    examples,
)
from onepix_core.images.gallery import Sample, cifar_sample, photographs
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, is_bundled
from onepix_core.reporting.verdict import verdict

OPENING_SAMPLE = "00010"  # the model is sure of it, and people recognise it at 32 px
WORTH_WATCHING = range(100, 400)
PHOTO_EDITS = ((3, 3), (10, 3), (10, 6), (20, 10))
PHOTOS_TRIED = 3
PHOTO_STORY, STORY_MODEL = "photo-story", "resnet18"
STORY_PHOTOS = ("goldfish", "koala", "golden_retriever", "giant_panda")
A_FEW_DOTS = 25


def run(model: Classifier, sample: Sample, **settings: int) -> tuple[Example, Result]:
    example = Example(sample=sample.key, optimizer="hotspot", **settings)
    options = example.model_dump(exclude={"sample"})
    return example, attack(model, load_image(sample.path), label=sample.label, **options)


def opening_candidates(model: Classifier) -> Iterator[tuple[Example, Result]]:
    """A seed with which one pixel gives a clear wrong answer, though not at once."""
    for seed in range(200):
        example, result = run(model, cifar_sample()[OPENING_SAMPLE], pixels=1, size=1, budget=500, seed=seed)
        if result.queries in WORTH_WATCHING and result.margin > 0.3:
            yield example, result


def photo_candidates(model: Classifier) -> Iterator[tuple[Example, Result]]:
    """Of the photos that the model names right and surely, the least sure, with ever more edits."""
    samples = list(photographs().values())
    shares = model.predict([load_image(sample.path) for sample in samples])
    right = [
        samples[index]
        for index in np.argsort(shares.max(axis=1))
        if shares[index].max() > 0.85 and samples[index].subject.lower() in model.labels[shares[index].argmax()].lower()
    ]
    for pixels, size in PHOTO_EDITS:
        for sample in right[:PHOTOS_TRIED]:
            example, result = run(model, sample, pixels=pixels, size=size, budget=300, seed=0)
            if result.queries > 60:
                yield example, result


def photo_stories(model: Classifier) -> Iterator[PhotoStory]:
    """Photos that everyone and the model can name, on which a few dots survive even the harshest of their handlings."""
    for sample in STORY_PHOTOS:
        result = attack(model, load_image(photographs()[sample].path), robust=True)
        print(f"{sample}: {verdict(result)}", flush=True)
        if not (result.success and result.upload and len(result.edits) <= A_FEW_DOTS):
            continue
        message = min(result.upload.copies, key=lambda copy: copy.handling.quality)
        answers = [(each.label(model.labels), each.confidences.max()) for each in (result.clean, result.attacked)]
        if message.answer == result.attacked.classes and result.clean.confidences.max() > 0.85:
            yield PhotoStory(
                model=model.name,
                sample=sample,
                resize=model.resize,
                size=result.settings.size,
                edits=result.edits,
                message=message.handling,
                answers=(*answers, (model.labels[message.answer], message.confidence)),
                survived=result.upload.survived,
                copies=len(result.upload.copies),
            )


def main(names: list[str]) -> None:
    table = examples() if EXAMPLES_FILE.exists() else {}
    for name in names or [*(name for name in MODELS if name == DEFAULT_MODEL or not is_bundled(name)), PHOTO_STORY]:
        try:
            model = load_model(STORY_MODEL if name == PHOTO_STORY else name)
        except OnepixError as error:
            print(f"{name}: {error}")
            continue
        if name == PHOTO_STORY:
            PHOTO_STORY_FILE.write_text(next(photo_stories(model)).model_dump_json(), encoding="utf-8")
            continue
        candidates = opening_candidates(model) if name == DEFAULT_MODEL else photo_candidates(model)
        table[name], result = next(pair for pair in candidates if pair[1].success)
        print(f"{name}: {table[name]}\n  {verdict(result)}", flush=True)
        EXAMPLES_FILE.write_bytes(EXAMPLE_TABLE.dump_json(table, indent=2) + b"\n")
        if name == DEFAULT_MODEL:
            OPENING_RUN_FILE.write_text(result.to_json(), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
