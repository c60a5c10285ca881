"""The pool or the test set, and what each stage made of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from sklearn.pipeline import Pipeline

from ..features.views import Features
from ..matching.labelled import Labelled
from ..model.answers import Answers
from ..storage.arrays import pieces
from .probe import plain_probe, probe_labels
from .truth import Truth


@dataclass(frozen=True)
class Split:
    names: list[str]
    pixels: np.ndarray
    truth: Truth
    earlier: dict[str, np.ndarray]
    """Every image's label by the plain probe, and after `dam` and `match`."""
    answers: Answers

    @cached_property
    def labels(self) -> np.ndarray:
        return self.answers.probabilities.argmax(axis=1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.answers.probabilities.max(axis=1)

    @property
    def by_stage(self) -> dict[str, np.ndarray]:
        return self.earlier | {"dymatch": self.labels}

    def accuracy(self, stage: str = "dymatch") -> float:
        known = self.truth.known
        return float(known.right(self.by_stage[stage]).mean()) if known else np.nan


@dataclass(frozen=True)
class Probes:
    """What the given labels achieve alone, before and after `dam`."""

    plain: Pipeline
    adapted: np.ndarray

    @classmethod
    def fit(cls, features: Features, embedding: np.ndarray, given: np.ndarray) -> "Probes":
        rows = np.flatnonzero(given >= 0)
        adapted = Labelled(given[rows]).logistic_probe(torch.tensor(embedding[rows]))
        return cls(plain_probe(features, given), adapted.numpy())

    def earlier(self, features: Features, embedding: np.ndarray, matched_logits: np.ndarray) -> dict[str, np.ndarray]:
        adapted = [(embedding[rows] @ self.adapted).argmax(axis=1) for rows in pieces(len(embedding), 8192)]
        return {
            "probe": probe_labels(self.plain, features),
            "dam": np.concatenate(adapted),
            "match": matched_logits.argmax(axis=1),
        }
