"""A label for every image of a pool, and how far to trust them."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checking.check import Check
from ..checking.guesses import Guesses, label_words
from ..checking.record import CheckRecord
from ..checking.verdict import Verdict
from ..clustering.clusters import Clusters
from ..errors import UserError
from ..inputs.answers import UNLABELLED
from ..inputs.tables import write_csv
from ..matching.calibration import calibrate, guessed_rows
from ..matching.matching import Matching
from ..model.answers import Answers
from ..review.coverage import Group
from ..review.groups import unreached_groups
from ..review.predictions import POOL_COLUMNS, pool_guesses, pool_rows
from ..review.suggest import pick_helpful
from ..review.summary import Summary, summarise
from ..storage.files import replacing
from .dam import Adapted
from .dymatch import Trained, dymatch

if TYPE_CHECKING:
    from ..model.model import Model
    from ..review.findings import Findings
    from .pool import Pool


@dataclass(eq=False, repr=False)
class Result:
    """`labels` and `unknown` are ready at once. What needs a cross-check is worked out when first asked for.

    `paths`, `labels`, `confidences`, `unknown` and `suspect` have an entry for each path of the pool.
    """

    pool: "Pool"
    classes: list[str]
    given: np.ndarray
    clusters: Clusters
    adapted: Adapted
    matching: Matching

    @property
    def paths(self) -> list[str]:
        return self.pool.paths

    @cached_property
    def labels(self) -> list[str]:
        """The given label or `(none)`, or else the likeliest class."""
        likeliest = self.matching.logits.argmax(dim=1).numpy()
        return label_words(self.classes, self._by_path(likeliest), self._by_path(self.given))

    @cached_property
    def unknown(self) -> np.ndarray:
        """Whether each image seems to be of no known class."""
        return self._by_path(self.matching.unknown)

    @cached_property
    def confidences(self) -> np.ndarray:
        """The probability that each label is right; 1 for a given one."""
        return self._by_path(self.guesses.confidences)

    @cached_property
    def suspect(self) -> np.ndarray:
        """Whether each image has a given label that is worth a second look."""
        return self._by_path(np.isin(np.arange(len(self.given)), self.matching.matched.suspects(self.given).rows))

    @property
    def expected_accuracy(self) -> float:
        """Of the unlabelled images, from 0 to 1."""
        return self.matching.matched.estimate.accuracy

    @property
    def expected_range(self) -> tuple[float, float]:
        """Where the accuracy very likely lies: (low, high)."""
        estimate = self.matching.matched.estimate
        return estimate.low, estimate.high

    @cached_property
    def answers(self) -> Answers:
        """The class probabilities of each distinct image."""
        return self.answers_at(self.expected_accuracy)

    def answers_at(self, accuracy: float) -> Answers:
        """Calibrated to an accuracy that is known already, which spares the cross-check."""
        rows = guessed_rows(self.given, self.matching.unknown)
        return Answers(calibrate(self.matching.logits, rows, accuracy)[1].numpy(), self.matching.unknown)

    @cached_property
    def guesses(self) -> Guesses:
        return pool_guesses(self.pool.manifest.names, self.classes, self.answers, self.given)

    @cached_property
    def trained(self) -> Trained:
        """The stage `dymatch`."""
        matching, params = self.matching, self.pool.params
        trained = dymatch(
            self.adapted,
            matching.matched,
            matching.head,
            matching.labelled.given,
            params.dymatch,
            params.seed,
            self.pool.resources,
        )
        assert trained
        return trained

    def suggest(self, count: int = 20) -> list[str]:
        """The paths to label next."""
        taken, logits = np.flatnonzero(self.given != UNLABELLED), self.matching.logits.numpy()
        rows = pick_helpful(self.adapted.embedding, logits, self.given, count, taken, self.pool.params.seed)
        return [self.pool.manifest.names[row] for row in rows]

    def check(self, count: int = 100, seed: int = 0) -> Check:
        """A random sample of the guessed images. Answer its `paths` without seeing the guesses, and `score` it."""
        return Check(self.guesses, count, seed)

    @cached_property
    def unreached(self) -> list[Group] | None:
        """The groups of images that no label is near. None if there are no labels."""
        return unreached_groups(self.adapted.embedding, self.given)

    def summary(self, verdict: Verdict | None = None, error: float = 0.05) -> Summary:
        """How good the labels are, and the next step towards at most a share `error` of wrong ones."""
        current, groups = verdict is not None and verdict.is_about(self.guesses), len(self.unreached or ())
        estimate = self.matching.matched.estimate
        return summarise(self.guesses, estimate, verdict, current=current, error=error, unreached=groups)

    def train(self) -> "Model":
        """Train with DYMatch, for a model of new images."""
        from ..model.model import Model
        from ..networks.encoder import Encoder

        if (backbone := self.pool.resources.backbone) is None:
            raise UserError("A pool of features has no model of images. Use FewLabelClassifier for new vectors.")
        encoder = backbone if isinstance(backbone, Encoder) else backbone()
        second = self.pool.resources.second if self.pool.seen else None
        tower = second.image_tower(encoder.spec.side) if second else None
        return Model(encoder, self.classes, self.adapted.adaptor, self.matching.head, self.trained.second, tower)

    def table(self) -> dict[str, Any]:
        """The columns of predictions.csv by name, as `pandas.DataFrame` takes them."""
        columns = (
            self.paths,
            self.labels,
            self.confidences,
            self.unknown,
            self._by_path(self.guesses.said),
            self.suspect,
        )
        return dict(zip(POOL_COLUMNS, columns, strict=True))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        suspects = self.matching.matched.suspects(self.given).rows
        write_csv(Path(path), POOL_COLUMNS, pool_rows(self.guesses, suspects, self.pool.manifest))

    def report(self, path: str | os.PathLike[str] = "report.html", verdict: Verdict | None = None) -> Path:
        """Write the report, with a check's verdict if there is one: one page, which needs no server or network."""
        from ..review.page import report_page
        from ..review.plots import plots
        from ..review.pool_map import PoolMap, mapped_view

        findings = replace(self._findings, check=CheckRecord.of(verdict) if verdict else None)
        features, weights = self.pool.features, self.adapted.metrics
        pool_map = PoolMap.of(features.view(mapped_view(features, weights)))
        page = report_page(findings, pool_map, weights, plots(findings), python=True)
        with replacing(Path(path)) as draft:
            draft.write_bytes(page.encode())
        return Path(path)

    def __repr__(self) -> str:
        labels = int((self.given >= 0).sum())
        return f"<Result: {len(self.pool):,} images in {len(self.classes):,} classes, from {labels:,} labels>"

    def _repr_html_(self) -> str | None:
        from ..review.page import notebook_card

        return None if self.pool.resources.pixels is None else notebook_card(self._findings)

    @cached_property
    def _findings(self) -> "Findings":
        from ..review.findings import Findings
        from ..review.split import Split
        from ..review.truth import Truth

        if (pixels := self.pool.resources.pixels) is None:
            raise UserError("A pool of features has no pictures for a report. `table()` has its labels.")
        embedding, matched = self.adapted.embedding, self.matching.matched
        earlier = {"match": matched.logits.argmax(axis=1)}
        split = Split(self.pool.manifest.names, pixels, Truth.none(), earlier, self.answers)
        return Findings(
            self.classes, self.given, split, None, self.clusters, self.pool.params.k, matched, {}, embedding
        )

    def _by_path(self, by_row: np.ndarray) -> np.ndarray:
        return by_row[self.pool.manifest.rows]
