"""A pool in memory with its hidden truth, and other jobs made from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegression

from fewlabel import Pool, Result
from fewlabel.features.views import OBJECT, Features, unit
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.tables import read_csv


@dataclass
class LabelledSet:
    name: str
    pool: Pool
    truth: np.ndarray
    classes: list[str]
    strangers: "LabelledSet | None" = None
    """A set of other things."""

    @classmethod
    def load(cls, path: Path, cache: Path) -> "LabelledSet":
        pool = Pool.from_images(path / "pool", cache=cache)
        labels = {line["path"]: line["label"] for line in read_csv(path / "pool-truth.csv")}
        classes, truth = np.unique([labels[name] for name in pool.manifest.names], return_inverse=True)
        return cls(path.name, pool, truth, classes.tolist())

    def part(self, rows: np.ndarray) -> "LabelledSet":
        labels, truth = np.unique(self.truth[rows], return_inverse=True)
        classes = [self.classes[label] for label in labels]
        return self._of(self.pool.features.values[rows], self.siglip[rows], truth, classes)

    def joined_by(self, other: "LabelledSet", rows: np.ndarray) -> "LabelledSet":
        """With these images of another set, which are of no class."""
        values = np.vstack([self.pool.features.values, other.pool.features.values[rows]])
        truth = np.r_[self.truth, np.full(len(rows), -1)]
        return self._of(values, np.vstack([self.siglip, other.siglip[rows]]), truth, self.classes)

    def _of(self, values: np.ndarray, siglip: np.ndarray, truth: np.ndarray, classes: list[str]) -> "LabelledSet":
        """Sets store their pixels at different sizes, so the second model's vectors are carried over instead."""
        second = SimpleNamespace(images=lambda _, rows, __: siglip[rows], texts=self.pool.resources.second.texts)
        manifest = Manifest([str(row) for row in range(len(values))], np.arange(len(values)))
        features, resources = Features(values, self.pool.features.widths), replace(self.pool.resources, second=second)
        return LabelledSet(self.name, Pool(manifest, features, self.pool.params, resources), truth, classes)

    def renamed(self, classes: list[str]) -> "LabelledSet":
        return replace(self, classes=classes)

    @cached_property
    def objects(self) -> np.ndarray:
        return unit(np.array(self.pool.features.view(OBJECT)))

    @cached_property
    def siglip(self) -> np.ndarray:
        """The second model's vector for every image."""
        resources = self.pool.resources
        return resources.second.images(resources.pixels, np.arange(len(self.truth)), resources.cache)

    def draw(self, each: int | str, seed: int) -> np.ndarray:
        """`each` labels for each class, or 1 to 16 if it is `unequal`. A fifth of a class always stays unlabelled."""
        random, given = np.random.default_rng(seed), np.full(len(self.truth), -1)
        for label in range(len(self.classes)):
            rows = random.permutation(np.flatnonzero(self.truth == label))
            rows = rows[: max(1, int(0.8 * len(rows)))]
            given[rows[: 2 ** random.integers(5) if each == "unequal" else each]] = label
        return given

    def fast(self, given: np.ndarray) -> Result:
        return self.pool.fit_rows(given, self.classes)

    def default(self, given: np.ndarray) -> Result:
        self.siglip  # noqa: B018 (One pass for all jobs is quicker than one for each.)
        return self.pool.look(given, self.classes).fit_rows(given, self.classes)

    def right(self, scores: np.ndarray | Result, given: np.ndarray) -> float:
        """In % of the unlabelled images."""
        return 100 * float(np.mean((best(scores) == self.truth)[given < 0]))


def best(scores: np.ndarray | Result) -> np.ndarray:
    return (scores.matching.logits.numpy() if isinstance(scores, Result) else scores).argmax(axis=1)


def probe(vectors: np.ndarray, given: np.ndarray) -> np.ndarray:
    labelled = given >= 0
    return LogisticRegression(C=100, max_iter=1000).fit(vectors[labelled], given[labelled]).predict_proba(vectors)
