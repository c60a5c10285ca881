"""The model, learning in the background: it embeds the images, and follows every change of the labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..inputs.answers import UNLABELLED
from ..inputs.depth import Scale
from ..inputs.items import Listed
from ..review.suggest import pick_typical
from .follower import Follower
from .images import Images
from .opinion import Embedded, Opinion
from .record import Record

if TYPE_CHECKING:
    from ..pipeline.pool import Pool

FIRST_PART, GROWTH = 500, 4
"""The model starts on this many images, and moves to a part that many times as large whenever one is embedded."""
QUEUE = 12
PAUSE = 8
"""Seconds without an answer, after which the second model looks again."""
ASSUMED_ACCURACY = 0.8
"""Until there is an estimate. It only puts guesses in order, and is never shown."""


class Learner:
    def __init__(
        self, images: Images, record: Record, names: Callable[[], list[str]], open_pool: Callable[[Listed], "Pool"]
    ) -> None:
        """`names` gives the classes on offer, with or without labels."""
        self._images, self._record, self._names, self._open_pool = images, record, names, open_pool
        self.embedded: Embedded | None = None
        self.opinion: Opinion | None = None
        self.assessed: Opinion | None = None
        """The latest one whose cross-check is done: its result has an estimate, suspects and final confidences."""
        self.queue: list[int] = []
        self.revision = 0
        """Goes up whenever any of these changes."""
        self._furthest, self._whole = 0, False
        self.part = 0
        """How many images the part that is being embedded has."""
        self.fitting = Follower(self._fit)
        self.assessing = Follower(self._assess, quiet=1, patience=10)
        self.looking = Follower(self._look, quiet=PAUSE, patience=600)
        self.embedding = Follower(self._embed)
        self.followers = (self.embedding, self.fitting, self.assessing, self.looking)
        self.embedding.poke()

    def follow(self) -> None:
        """The labels or the classes have changed."""
        self.fitting.poke()
        self.looking.poke()

    def stop(self) -> None:
        for follower in self.followers:
            follower.stop()

    def describe(self) -> dict[str, Any]:
        embedded, assessed, progress = self.embedded, self.assessed, self.embedding.progress
        looking = self.looking.progress
        estimate = assessed and assessed.result.matching.matched.estimate
        seen = int((embedded.rows >= 0).sum() + len(embedded.unreadable)) if embedded else 0
        # A part's bar counts only the images that the cache lacks.
        done = self.part - progress[2] + progress[1] if progress and progress[0] == "extract" else 0
        self._furthest = max(self._furthest, done, seen)
        return {
            "revision": self.revision,
            "embedding": self.embedding.busy,
            "embedded": self._furthest / len(self._images),
            "seen": seen,
            "unreadable": len(embedded.unreadable) if embedded else 0,
            "learning": self.fitting.busy,
            "looking": looking and looking[1] / looking[2],
            "guessing": self.opinion is not None,
            "estimate": estimate and str(estimate),
            "hopeless": bool(estimate and estimate.hopeless),
            "searches": bool(embedded and embedded.looked),
            "fault": next((follower.fault for follower in self.followers if follower.fault), ""),
        }

    def _embed(self) -> None:
        images = self._images
        for self.part in _parts(len(images)):
            labelled = [images.number[path] for path in self._record.sheet.labels if path in images.number]
            numbers = np.union1d(images.shuffled[: self.part], np.array(labelled[: self.part], np.int64))
            pool = self._open_pool(images.items(numbers.tolist()))
            images.scale = _scale(pool)
            self.embedded = Embedded.of(pool, images)
            self.revision += 1
            self.fitting.poke()
        self._whole = True
        self.looking.poke(at_once=True)

    def _fit(self) -> None:
        if (embedded := self.embedded) is None:
            return
        with self._record.lock:
            labels, revision = self._record.sheet.labels, self._record.revision
        given, classes = embedded.coded(labels, self._names() if embedded.looked else ())
        pool = embedded.looked or embedded.pool
        if len(classes) < 2:
            self.opinion = self.assessed = None
            rows = pick_typical(pool.features, QUEUE, np.flatnonzero(given != UNLABELLED), pool.params.seed)
            self.queue = embedded.numbers[rows].tolist()
        else:
            result, assessed = pool.fit_rows(given, classes), self.assessed
            accuracy = assessed.result.expected_accuracy if assessed else ASSUMED_ACCURACY
            probabilities = result.answers_at(accuracy).probabilities
            self.opinion = Opinion(embedded, result, probabilities, bool(assessed), revision)
            self.revision += 1
            self.assessing.poke()
            # The picks are a mix of kinds, in order of kind, and only the first few are used before the next fit.
            picks = [self._images.number[path] for path in result.suggest(QUEUE)]
            self.queue = np.random.default_rng(revision).permutation(picks).tolist()
        self.revision += 1

    def _assess(self) -> None:
        """Guesses from names alone have nothing to be tested against."""
        if (opinion := self.opinion) and (opinion.result.given >= 0).any():
            assessed = replace(opinion, probabilities=opinion.result.answers.probabilities, calibrated=True)
            self.assessed = assessed if self.opinion else None
        else:
            self.assessed = None
        self.revision += 1

    def _look(self) -> None:
        """Only at the whole pool: what the second model saw of a part would not carry over to the next."""
        if not (self._whole and (embedded := self.embedded)):
            return
        given, classes = embedded.coded(self._record.sheet.labels, self._names())
        if len(classes) > 1 and (looked := embedded.pool.look(given, classes)) is not embedded.pool:
            self.embedded = replace(embedded, looked=looked)
            self.fitting.poke()

    @property
    def latest(self) -> Opinion | None:
        opinion, assessed = self.opinion, self.assessed
        return assessed if opinion and assessed and assessed.result is opinion.result else opinion


def _scale(pool: "Pool") -> Scale:
    """Deep images are shown as the model sees them."""
    spec = getattr(pool.resources.backbone, "spec", None)
    return (spec and spec.scale) or {}


def _parts(count: int) -> Iterator[int]:
    size = FIRST_PART
    while 2 * size < count:
        yield size
        size *= GROWTH
    yield count
