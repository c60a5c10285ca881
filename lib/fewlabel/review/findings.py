"""A finished run, and the figures that follow from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..checking.guesses import Guesses
from ..checking.record import CheckRecord
from ..checking.verdict import Verdict
from ..clustering.clusters import Clusters
from ..matching.matched import Matched
from ..matching.suspects import Suspects
from .coverage import Group
from .groups import unreached_groups
from .predictions import pool_guesses
from .scores import Table, calibration_error, class_scores, confusions, kept_curve, purity, purity_curve
from .split import Split
from .summary import Summary, summarise


@dataclass(frozen=True)
class Findings:
    classes: list[str]
    given: np.ndarray
    pool: Split
    test: Split | None
    clusters: Clusters
    k: int
    matched: Matched
    history: Table
    embedding: np.ndarray
    check: CheckRecord | None = None
    error: float = 0.05
    """The share of wrong labels that the user accepts."""
    probe_sampled: bool = False
    """Whether the plain probe learnt from only some of the labels."""

    @cached_property
    def guesses(self) -> Guesses:
        return pool_guesses(self.pool.names, self.classes, self.pool.answers, self.given)

    @cached_property
    def corrected(self) -> Guesses:
        """By the answers to checks. This is what predictions.csv holds."""
        return self.guesses.answered(self.check.answers if self.check else {})

    @property
    def verdict(self) -> Verdict | None:
        return self.check.verdict if self.check else None

    @cached_property
    def check_is_current(self) -> bool:
        return self.check is not None and self.check.is_about(self.guesses)

    @cached_property
    def verdict_record(self) -> dict[str, Any] | None:
        return {"current": self.check_is_current, **self.verdict.as_dict(self.error)} if self.verdict else None

    @cached_property
    def unreached(self) -> list[Group] | None:
        return unreached_groups(self.embedding, self.given)

    @cached_property
    def summary(self) -> Summary:
        summary = summarise(
            self.guesses,
            self.matched.estimate,
            self.verdict,
            current=self.check_is_current,
            error=self.error,
            waiting=len(self.check.waiting) if self.check else 0,
            unreached=len(self.unreached or ()),
        )
        if not self.scored:
            return summary
        name, images = "Test" if self.scored is self.test else "Pool", len(self.scored.truth.known)
        score = f"{name} accuracy: {self.scored.accuracy():.1%}, on {images:,} images with hidden labels."
        return replace(summary, notes=[*summary.notes, score])

    @cached_property
    def scored(self) -> Split | None:
        """The split that per-class figures and curves describe: the test set, or else the pool's hidden truth."""
        return next((split for split in (self.test, self.pool) if split and split.truth.known), None)

    @cached_property
    def labels(self) -> np.ndarray:
        """Of the pool, where a person's answer stands if it is one of the model's classes."""
        return np.where(self.corrected.labels < len(self.classes), self.corrected.labels, self.pool.labels)

    @cached_property
    def belief(self) -> np.ndarray:
        """The model's probability for each of `labels`."""
        return self.pool.answers.probabilities[np.arange(len(self.labels)), self.labels]

    @cached_property
    def unknown(self) -> np.ndarray:
        """Of none of the model's classes, by its test or by a person's word."""
        return self.corrected.unknown | (self.corrected.labels >= len(self.classes))

    @property
    def unknown_tested(self) -> bool:
        """With no label to compare with, that no image is flagged says nothing."""
        return bool((self.given >= 0).any() or self.guesses.unknown.any())

    @cached_property
    def suspects(self) -> Suspects:
        return self.matched.suspects(self.given)

    @cached_property
    def strangers(self) -> np.ndarray:
        """For each pool image whose true class the model lacks, whether it is flagged as unknown."""
        return self.guesses.unknown[self.pool.truth.rows[self.pool.truth.labels < 0]]

    @cached_property
    def retrained(self) -> float:
        """The share of the pool whose label `dymatch` changed."""
        return float(((self.pool.earlier["match"] != self.pool.labels) & ~self.guesses.said).mean())

    @cached_property
    def metrics(self) -> dict[str, float]:
        metrics = {}
        if self.test and (truth := self.test.truth.known):
            confidence, right = self.test.confidence[truth.rows], truth.right(self.test.labels)
            metrics = {
                "accuracy": self.test.accuracy(),
                "balanced_accuracy": float(np.nanmean(self.class_table["recall"])),
                "calibration_error": calibration_error(confidence, right),
                "probe_accuracy": self.test.accuracy("probe"),
            }
        metrics |= {
            "pool_accuracy": self.pool.accuracy(),
            "subset_purity": purity(self.clusters, self.pool.truth, self.k),
            "test_near_copies": len(self.test.truth.near_copies) if self.test else np.nan,
            "pool_near_copies": len(self.pool.truth.near_copies) or (0 if self.pool.truth else np.nan),
            **(self.matched.metrics if (self.given >= 0).any() else {}),
            "unknown": int(self.corrected.unknown.sum()) if self.unknown_tested else np.nan,
        }
        if (verdict := self.verdict) and self.check_is_current:
            metrics |= {"checked_accuracy": verdict.accuracy, "checked_low": verdict.low, "checked_high": verdict.high}
        return {name: value for name, value in metrics.items() if not np.isnan(value)}

    @cached_property
    def class_table(self) -> Table:
        count = len(self.classes)
        table = {
            "class": np.array(self.classes),
            "size": np.bincount(self.labels[~self.unknown], minlength=count),
            "given": np.bincount(self.given[self.given >= 0], minlength=count),
        }
        if not self.scored:
            return table | dict.fromkeys(("precision", "recall", "support"), np.full(count, np.nan))
        truth = self.scored.truth.known
        return table | class_scores(truth.labels, self.scored.labels[truth.rows], count)

    @cached_property
    def stage_table(self) -> Table:
        rows = [
            (stage, "accuracy", self.pool.accuracy(stage), self.test.accuracy(stage) if self.test else np.nan)
            for stage in ("probe", "dam", "match", "dymatch")
        ]
        rows[1:1] = [
            ("cluster", "purity", purity(self.clusters, self.pool.truth), np.nan),
            ("subset", "purity", purity(self.clusters, self.pool.truth, self.k), np.nan),
        ]
        return dict(zip(("stage", "measure", "pool", "test"), map(np.array, zip(*rows, strict=True)), strict=True))

    @cached_property
    def purity_table(self) -> Table:
        return purity_curve(self.clusters, self.pool.truth, self.k)

    @cached_property
    def kept_table(self) -> Table:
        if self.scored:
            truth = self.scored.truth.known
            return kept_curve(self.scored.confidence[truth.rows], truth.right(self.scored.labels))
        predicted = self.pool.confidence[~self.guesses.said & ~self.guesses.unknown]
        return kept_curve(predicted, None) if len(predicted) else {}

    @cached_property
    def confusion_table(self) -> Table:
        if not self.scored:
            return {}
        truth = self.scored.truth.known
        return confusions(truth.labels, self.scored.labels[truth.rows])

    @cached_property
    def near_copy_table(self) -> Table:
        rows = [
            (name, split.names[row], self.pool.names[source])
            for name, split in (("test", self.test), ("pool", self.pool))
            if split
            for row, source in split.truth.near_copies.items()
        ]
        return dict(zip(("split", "path", "copy_of"), map(np.array, zip(*rows, strict=True)), strict=False))

    @cached_property
    def unscored(self) -> list[str]:
        """Sentences on what the scores leave out."""
        notes = []
        for split, name, source in ((self.test, "test", "a pool"), (self.pool, "pool", "a labelled")):
            if split and (count := len(split.truth.near_copies)):
                images = "image is" if count == 1 else "images are"
                notes.append(f"{count:,} {name} {images} nearly the same as {source} image, and so not scored.")
            if split and not split.truth.known and (count or split is self.test):
                notes.append(f"There is no {name} accuracy: no {name} image is both new and of a known class.")
        return notes

    def tables(self) -> dict[str, Table]:
        """By file name, less those that have no data."""
        tables = {
            "classes": self.class_table,
            "stages": self.stage_table,
            "purity": self.purity_table,
            "kept": self.kept_table,
            "near_copies": self.near_copy_table,
        }
        if cells := self.confusion_table:
            tables["confusion"] = cells | {side: np.take(self.classes, cells[side]) for side in ("true", "predicted")}
        return {name: table for name, table in tables.items() if table}
