"""A finished run, made up from blobs."""

import numpy as np
from scipy.special import softmax

from fewlabel.clustering.clusters import Clusters
from fewlabel.matching.matched import Matched
from fewlabel.model.answers import Answers
from fewlabel.review.findings import Findings
from fewlabel.review.split import Split
from fewlabel.review.truth import Truth

NO_TRUTH = Truth.named(np.empty(0, np.int64), [], [])
CURVES = ("supervised_loss", "pseudo_label_loss", "consistency_loss", "mask_rate")
THRESHOLDS = ("threshold", "lowest_threshold", "highest_threshold")


def split(images, classes, side, truth):
    """Image `i` is of class `i % classes`. The last image is unknown, and the two before it are mistaken."""
    random, true = np.random.default_rng(0), np.arange(images) % classes
    labels = true.copy()
    labels[-3:-1] = (labels[-3:-1] + 1) % classes
    logits = random.random((images, classes), np.float32)
    logits[np.arange(images), labels] += 3
    answers = Answers(softmax(logits, axis=1), np.arange(images) == images - 1)
    return Split(
        [f"{row}.png" for row in range(images)],
        random.integers(256, size=(images, side, side, 3), dtype=np.uint8),
        Truth(np.arange(images), true) if truth else NO_TRUTH,
        {"probe": np.zeros(images, np.int64), "dam": true, "match": labels},
        answers,
    )


def finished_run(images=24, classes=("a", "b", "c"), *, labelled=6, test=True, truth=True, steps=5, side=8):
    """The first `labelled` images are given, and the first of them looks wrong."""
    count, rows = len(classes), np.arange(images)
    given = np.where(rows < labelled, rows % count, -1)
    pool = split(images, count, side, truth)
    held_out = softmax(20 * np.eye(count, dtype=np.float32)[[1, *given[1:labelled]][:labelled]], axis=1)
    random = np.random.default_rng(0)
    embedding = random.normal(size=(count, 8))[rows % count] + 0.05 * random.normal(size=(images, 8))
    nothing, accuracy = np.empty(0), (np.array(0.9), np.array([0.8, 0.95]))
    return Findings(
        classes=list(classes),
        given=given,
        pool=Split(pool.names, pool.pixels, pool.truth.hidden(given), pool.earlier, pool.answers),
        test=split(4 * count, count, 1, True) if test else None,
        clusters=Clusters.ranked(np.eye(count), rows % count, rows),
        k=4,
        matched=Matched(nothing, accuracy[0], nothing, pool.answers.unknown, nothing, held_out, accuracy[1]),
        history={"step": np.arange(1.0, steps + 1)} | dict.fromkeys(CURVES + THRESHOLDS, np.linspace(0, 1, steps))
        if steps
        else {},
        embedding=embedding.astype(np.float32),
    )
