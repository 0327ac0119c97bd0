"""Measure a recogniser on the validation cars, beside baselines that have no network."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import auc, roc_curve

from onepix_core.arrays import Floats, Mask
from onepix_core.colour import figures
from onepix_core.colour.cars import Cars, CarSample, over_exposed, two_tone
from onepix_core.colour.figures import COMMONEST, MEAN, MEDIAN, NETWORK, Errors, Evaluation, Roc
from onepix_core.colour.lab_space import distance, mean_colour, median_colour, to_lab
from onepix_core.colour.reading import Reading
from onepix_core.colour.recogniser import Recogniser
from onepix_core.colour.schemes import SCHEMES, Scheme
from onepix_core.colour.weightings import gaussian, loss_targets
from onepix_core.errors import OnepixError
from onepix_core.studies.rates import Rate

CURVE_POINTS = 80
BASELINE_WIDTH = 20.9


def evaluate(model: Recogniser, cars: Cars) -> Evaluation:
    experiment, scheme = model.card.experiment, SCHEMES[model.card.experiment.scheme]
    boxed = [sample for sample in cars.val if len(sample.truths)]
    if not boxed:
        raise OnepixError("There is no validation car with a colour box.")
    every = model.read([sample.pixels for sample in cars.val])
    readings = [reading for reading, sample in zip(every, cars.val, strict=True) if len(sample.truths)]
    truth = np.array([loss_targets(scheme, sample.truths) for sample in boxed]) > 0
    counts = np.array(model.card.class_counts)
    guesses = {MEAN: [sample.mean for sample in boxed], MEDIAN: [sample.median for sample in boxed]}
    scores = {
        NETWORK: np.array([reading.scores for reading in readings]),
        **{name: _by_nearness(scheme, np.array(colours)) for name, colours in guesses.items()},
        COMMONEST: np.tile(counts / counts.sum(), (len(boxed), 1)),
    }
    guesses |= {NETWORK: [r.colours[0] for r in readings], COMMONEST: [scheme.centres[counts.argmax()]] * len(boxed)}
    rng = np.random.default_rng(0)
    tones, bright = two_tone(boxed, rng), over_exposed(boxed, rng)
    bright_readings = model.read([sample.pixels for sample in bright])
    trained_on = (loss_targets(scheme, s.truths, experiment.soft) for s in cars.train if len(s.truths))
    like_the_mean, like_the_median = _likeness(boxed)
    return Evaluation(
        experiment=experiment,
        derived_labels=cars.derived,
        cars=len(cars.val),
        boxed=len(boxed),
        names=_named_right(cars.val, every),
        roc={name: roc(truth, each) for name, each in scores.items()},
        floored={name: roc(truth, np.where(each < figures.FLOOR, 0, each)) for name, each in scores.items()},
        errors={name: _errors(boxed, guesses[name]) for name in scores},
        confusion=_confusion(scheme, boxed, scores[NETWORK]),
        spread=np.sort(sum(trained_on, np.zeros(len(scheme.centres))))[::-1].round(2).tolist(),
        like_the_mean=like_the_mean,
        like_the_median=like_the_median,
        unsure=Rate(sum(reading.unsure for reading in every), len(every)),
        two_tone=Rate(sum(map(both_found, tones, model.read([sample.pixels for sample in tones]))), len(tones)),
        over_exposed_names=_named_right(bright, bright_readings),
        over_exposed_error=_errors(bright, [reading.colours[0] for reading in bright_readings]).median,
    )


def roc(truth: Mask, scores: Floats) -> Roc:
    """The ROC curve and its areas, for true classes and scores that are both (cars, classes)."""
    false, true, _ = roc_curve(truth.ravel(), scores.ravel())
    shown = np.unique(np.searchsorted(false + true, np.linspace(0, 2, CURVE_POINTS)).clip(0, len(true) - 1))
    occurs = truth.any(axis=0) & ~truth.all(axis=0)
    present, ranks = truth[:, occurs].sum(axis=0), rankdata(scores[:, occurs], axis=0)
    # Mann and Whitney's form does all the classes at once.
    each = ((ranks * truth[:, occurs]).sum(axis=0) - present * (present + 1) / 2) / (present * (len(truth) - present))
    curve = np.column_stack([false, true])[shown].round(4).tolist()
    return Roc(pooled=auc(false, true), averaged=each.mean() if occurs.any() else None, curve=curve)


def both_found(sample: CarSample, reading: Reading) -> bool:
    return bool((distance(sample.truths[:, None], reading.colours).min(axis=1) <= figures.FOUND_WITHIN).all())


def _by_nearness(scheme: Scheme, colours: Floats) -> Floats:
    """Score every class by its nearness to a colour, so that a baseline's one guess gets a fair ROC curve."""
    gaps = (colours[:, None] - scheme.centres) * (scheme.has_lightness, 1, 1)
    return gaussian(np.linalg.norm(gaps, axis=-1), BASELINE_WIDTH)


def _named_right(samples: Sequence[CarSample], readings: Sequence[Reading]) -> Rate:
    right = [sample.name == reading.name for sample, reading in zip(samples, readings, strict=True) if sample.name]
    return Rate(sum(right), len(right))


def _errors(samples: Sequence[CarSample], colours: Sequence[Floats]) -> Errors:
    gaps = np.array([distance(sample.truths, colour).min() for sample, colour in zip(samples, colours, strict=True)])
    histogram = np.histogram(gaps.clip(0, figures.ERROR_BINS[-1]), figures.ERROR_BINS)[0]
    return Errors(median=np.median(gaps), histogram=histogram.tolist())


def _confusion(scheme: Scheme, samples: Sequence[CarSample], scores: Floats) -> list[list[int]]:
    """The RGB-8 confusion matrix. A finer scheme's class counts for the RGB-8 class that its centre lies in."""
    coarse, table = SCHEMES["rgb8"], np.zeros((8, 9), int)
    for sample, row in zip(samples, scores, strict=True):
        colours = scheme.centres[row > figures.THRESHOLD]
        if not scheme.has_lightness:
            colours[:, 0] = sample.mean[0]
        said = np.unique(coarse.classify(colours)) if len(colours) else np.array([8])
        table[np.ix_(np.unique(coarse.classify(sample.truths)), said)] += 1
    confusion: list[list[int]] = table.tolist()
    return confusion


def _likeness(samples: Sequence[CarSample]) -> list[float]:
    shares = []
    for patch in (patch for sample in samples for patch in sample.patches):
        colours = np.vstack([mean_colour(patch), median_colour(patch), to_lab(patch.reshape(-1, 3))])
        classes = SCHEMES["rgb8"].classify(colours)
        shares.append((classes[2:] == classes[:2, None]).mean(axis=1))
    means: list[float] = np.mean(shares, axis=0).tolist()
    return means
