"""One draw of each table's figures for one set, in % unless they count labels."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from labelled_sets import LabelledSet, best, probe
from sklearn.metrics import balanced_accuracy_score

from fewlabel import Result
from fewlabel.pipeline.look import text_vectors
from fewlabel.review.scores import calibration_error
from fewlabel.review.suggest import margins

warnings.filterwarnings("ignore", "The number of unique classes")
MANY_CLASSES = 20
"""Sets with more are too slow for the trials that fit many times."""

Figures = dict[str, float]
Step = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]
"""From the labels so far: every image's class, and so many rows to label next."""


def accuracy(job: LabelledSet, draw: int) -> Figures:
    given = job.draw(4, draw)
    result = job.default(given)
    return {
        "Probe": job.right(probe(job.objects, given), given),
        "SigLIP probe": job.right(probe(job.siglip, given), given),
        "SigLIP zero-shot": job.right(_zero_shot(job), given),
        "fast": job.right(job.fast(given), given),
        "default": job.right(result, given),
        "Share seen": 100 * len(result.pool.seen.rows) / len(given),
    }


def other_numbers_of_labels(job: LabelledSet, draw: int) -> Figures:
    figures = {}
    for each in (1, 25, "unequal"):
        given = job.draw(each, draw)
        runs = {"probe": probe(job.objects, given), "fast": job.fast(given), "default": job.default(given)}
        figures |= {f"{each}, {name}": job.right(run, given) for name, run in runs.items()}
    return figures


def names(job: LabelledSet, draw: int) -> Figures:
    given, none = job.draw(4, draw), np.full(len(job.truth), -1)
    renamings = {
        "All the same": ["thing" + "_" * label for label in range(len(job.classes))],
        "Meaningless": [f"n{label}" for label in range(len(job.classes))],
        "Misleading": job.classes[1:] + job.classes[:1],
    }
    figures = {name: job.right(job.renamed(classes).default(given), given) for name, classes in renamings.items()}
    if not draw:
        figures["No labels: zero-shot"] = job.right(_zero_shot(job), none)
        figures["No labels: default"] = job.right(job.default(none), none)
    return figures


def rare_classes(job: LabelledSet, draw: int) -> Figures:
    if not (job := _with_rare_classes(job, draw)):
        return {}
    given, figures = job.draw(4, draw), {}
    for name, run in (("probe", probe(job.objects, given)), ("fast", job.fast(given)), ("default", job.default(given))):
        figures[f"Accuracy, {name}"] = job.right(run, given)
        figures[f"Balanced, {name}"] = 100 * balanced_accuracy_score(job.truth[given < 0], best(run)[given < 0])
    *_, (given, labels) = _rounds(job, partial(_suggested, job, job.fast), job.draw(2, draw), 100)
    ratios = np.bincount(np.where(given < 0, labels, given)) / (counts := np.bincount(job.truth))
    return figures | {
        "Shares within half at 100 labels": 100 * float(np.mean(abs(ratios - 1)[counts < counts.max()] <= 0.5))
    }


def trust(job: LabelledSet, draw: int) -> Figures:
    seed, figures = 100 + draw, {}  # Other draws than those that the estimate was fitted to.
    random = np.random.default_rng(seed)
    jobs = {f"{each} each": (job, job.draw(each, seed)) for each in (1, 4, 25)}
    if rare := _with_rare_classes(job, seed):
        jobs["Rare"] = rare, rare.draw(4, seed)
    if len(job.classes) <= MANY_CLASSES:
        classes, each = ((2, 4), (10, 4), (50, 1))[draw % 3]
        hopeless = LabelledSet(job.name, job.pool, random.permutation(len(job.truth)) % classes, [""] * classes)
        *_, (picked, _) = _rounds(job, partial(_suggested, job, job.fast), job.draw(2, seed), (40, 80, 150)[draw % 3])
        jobs |= {"Hopeless": (hopeless, hopeless.draw(each, seed)), "Suggested": (job, picked)}
    results = {kind: (each, each.fast(given)) for kind, (each, given) in jobs.items()}
    results |= {
        f"{kind}, default": (each, each.default(given))
        for kind, (each, given) in jobs.items()
        if kind in ("4 each", "Rare", "Suggested")
    }
    for kind, (each, result) in results.items():
        (low, high), guessed = result.expected_range, result.given < 0
        right = (best(result) == each.truth)[guessed]
        figures |= {
            f"{kind}: covered": 100.0 * (low <= right.mean() <= high),
            f"{kind}: width": 100 * (high - low),
            f"{kind}: calibration error": 100 * calibration_error(result.guesses.confidences[guessed], right),
            f"{kind}: called hopeless": 100.0 * result.matching.matched.estimate.hopeless,
            f"{kind}: suspect": 100 * len(_suspects(result)) / (~guessed).sum(),
        }
    given = job.draw(25, seed)
    flipped = random.choice(np.flatnonzero(given >= 0), (given >= 0).sum() // 10, replace=False)
    given[flipped] = (given[flipped] + random.integers(1, len(job.classes), len(flipped))) % len(job.classes)
    return figures | {"Flips found": 100 * float(np.isin(flipped, _suspects(job.fast(given))).mean())}


def unknown_images(job: LabelledSet, draw: int) -> Figures:
    """A sixteenth as many strangers join the pool: of one class in odd draws, and of any in even ones."""
    other, figures = job.strangers, {}
    strangers = np.flatnonzero((other.truth == 0) | (draw % 2 == 0))[: len(job.truth) // 16]
    mixed = job.joined_by(other, strangers)
    for name, fit, each in (("fast", mixed.fast, 2), ("fast", mixed.fast, 25), ("default", mixed.default, 2)):
        unknown = fit(mixed.draw(each, draw)).unknown
        figures[f"{each} each, {name}: found"] = 100 * unknown[mixed.truth < 0].mean()
        figures[f"{each} each, {name}: false alarms"] = 100 * unknown[mixed.truth >= 0].mean()
    if 2 < len(job.classes) <= MANY_CLASSES:
        missing = np.random.default_rng(draw).choice(np.flatnonzero(np.bincount(job.truth) >= 0.03 * len(job.truth)))
        truth = np.where(job.truth == missing, -1, job.truth - (job.truth > missing))
        fewer = LabelledSet(job.name, job.pool, truth, job.classes[1:])
        result = fewer.fast(fewer.draw(4, draw))
        figures["Missing class: suggested"] = 100.0 * (truth[_rows(job, result.suggest(20))] < 0).any()
        figures["Missing class: shown"] = 100.0 * any(
            (truth[group.rows] < 0).mean() > 0.5 for group in result.unreached
        )
    return figures


def labels_needed(job: LabelledSet, draw: int) -> Figures:
    """Until 95% of the pool is right, given labels included, from two of each class."""
    if len(job.classes) > MANY_CLASSES:
        return {}
    random = np.random.default_rng(draw)

    def by_probe(given: np.ndarray, count: int, doubt: bool) -> tuple[np.ndarray, np.ndarray]:
        scores = probe(job.objects, given)
        order = np.argsort(margins(scores)) if doubt else random.permutation(len(given))
        return best(scores), order[given[order] < 0][:count]

    steps = {
        "Probe, at random": partial(by_probe, doubt=False),
        "Probe, smallest margin": partial(by_probe, doubt=True),
        "fast": partial(_suggested, job, job.fast),
        "default": partial(_suggested, job, job.default),
    }
    return {
        name: next(
            int((given >= 0).sum())
            for given, labels in _rounds(job, step, job.draw(2, draw), len(job.truth))
            if np.mean(np.where(given < 0, labels, given) == job.truth) >= 0.95
        )
        for name, step in steps.items()
    }


def _rounds(job: LabelledSet, step: Step, given: np.ndarray, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The labels and the guesses, in rounds of a quarter more labels."""
    while True:
        count = int((given >= 0).sum())
        labels, rows = step(given, max(1, min(max(5, count // 4), most - count)))
        yield given, labels
        if count >= most:
            return
        given = given.copy()
        given[rows] = job.truth[rows]


def _suggested(job: LabelledSet, fit: Callable, given: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    result = fit(given)
    return best(result), _rows(job, result.suggest(count))


def _with_rare_classes(job: LabelledSet, seed: int) -> LabelledSet | None:
    """The largest class, if it has 170 images, and a twenty-fifth as many of two others."""
    random, counts = np.random.default_rng(seed), np.bincount(job.truth)
    if counts.max() < 170:
        return None
    others = random.permutation(np.delete(np.arange(len(counts)), counts.argmax()))[:2]
    parts = [random.permutation(np.flatnonzero(job.truth == label))[: max(8, counts.max() // 25)] for label in others]
    return job.part(np.concatenate([np.flatnonzero(job.truth == counts.argmax()), *parts]))


def _zero_shot(job: LabelledSet) -> np.ndarray:
    return job.siglip @ text_vectors(job.classes, job.pool.resources.second, job.pool.resources.cache).T


def _suspects(result: Result) -> np.ndarray:
    return result.matching.matched.suspects(result.given).rows


def _rows(job: LabelledSet, paths: list[str]) -> np.ndarray:
    return np.array([job.pool.manifest.row_of[path] for path in paths], np.int64)
