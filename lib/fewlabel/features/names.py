"""What the classes' names say about each image: Eq. 10 of docs/method.md."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import constants
from ..errors import UserError
from ..inputs.answers import UNLABELLED
from ..storage.arrays import Arrays, evenly
from .partial import PartialView

PROMPTS = ("{}", "a photo of a {}.")


def prompts(text: str) -> list[str]:
    """`AnnualCrop` and `annual_crop` are both read as two words."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_/\s]+", " ", text).strip().lower()
    return [prompt.format(words) for prompt in PROMPTS]


@dataclass(frozen=True)
class Names(Arrays):
    scores: np.ndarray
    """For each image and class, with a spread of 1. There are no columns if there is no second model."""
    weight: np.ndarray
    bias: np.ndarray
    """The scores are the second model's view times `weight`, plus `bias`."""
    seeded: np.ndarray
    """The given labels, and for each class that has none, stand-ins: the images that best fit its name."""

    @classmethod
    def unread(cls, given: np.ndarray, classes: list[str]) -> Self:
        if lacking := [classes[index] for index in _without_labels(given, len(classes))]:
            raise UserError(
                f"No image has the class {', '.join(map(repr, lacking[:20]))}. Every class needs at least one label, "
                "unless a second model (look.model) sees the images and reads the classes' names."
            )
        zeros = np.zeros((1, len(classes)), np.float32)
        return cls(np.empty((len(given), 0), np.float32), zeros, zeros[0], given)

    @classmethod
    def read(cls, backbone: np.ndarray, view: PartialView, texts: np.ndarray, given: np.ndarray) -> Self:
        """`texts` has the second model's vector for each class."""
        weight = (texts - texts.mean(axis=0)).T
        scores = view.projected(backbone, weight)
        mean = _between_classes(scores, given)  # Some words are nearer to every image than others.
        spread = float((scores - mean).std()) + 1e-12
        scores = (scores - mean) / spread
        free = view.rows[given[view.rows] == UNLABELLED]
        return cls(scores, weight / spread, -mean / spread, _seeded(scores, free, given))


def _between_classes(scores: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The mean of the classes' means. The pool's own mean would take the name of a large class away from it."""
    some = np.union1d(evenly(len(given), 5000), np.flatnonzero(given >= 0))
    scores, given, mean = scores[some], given[some], np.zeros(scores.shape[1], np.float32)
    for _ in range(3):
        named = (scores - mean).argmax(axis=1)
        classes = np.where(given >= 0, given, np.where(np.isin(named, given), -1, named))
        mean = np.mean([scores[classes == label].mean(axis=0) for label in np.unique(classes[classes >= 0])], axis=0)
    return mean


def _seeded(scores: np.ndarray, free: np.ndarray, given: np.ndarray) -> np.ndarray:
    seeded, lacking = given.copy(), _without_labels(given, scores.shape[1])
    if len(lacking) > len(free):
        raise UserError(
            f"There are more classes without a label ({len(lacking):,}) than images without one ({len(free):,}). "
            "Take the classes that no image has out of labels.classes, or `classes` in Python."
        )
    second, first = np.sort(scores[free])[:, -2:].T[..., None]
    lead = scores[free] - np.where(scores[free] == first, second, first)  # Over the best other class.
    for turn in range(constants.ENOUGH_LABELS):
        for label in lacking:
            best = lead[:, label].argmax()
            if not turn or lead[best, label] > 0:
                seeded[free[best]], lead[best] = label, -np.inf
    return seeded


def _without_labels(given: np.ndarray, classes: int) -> np.ndarray:
    return np.setdiff1d(np.arange(classes), given)
