"""The same method on feature arrays, as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from ..features.views import OBJECT, Features
from ..model.answers import answer
from .pool import Pool


class FewLabelClassifier(ClassifierMixin, BaseEstimator):
    """Semi-supervised classification of feature vectors. A label of -1 marks an unlabelled row.

    `k` is the number of rows kept nearest each centroid, and `steps` the number of DYMatch steps;
    `None` takes the value of the `fast` preset. After `fit`, `transduction_` holds a label for every row,
    `label_distributions_` its class probabilities, and `unknown_` whether it seems to be of no known class.
    """

    def __init__(self, k: int | None = None, steps: int | None = None, random_state: int = 0) -> None:
        self.k, self.steps, self.random_state = k, steps, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, targets = validate_data(self, X, y, dtype=np.float32, order="C", ensure_min_samples=2)
        labelled = (targets != -1) & (targets.astype(str) != "-1")
        if set(targets.tolist()) == {-1, 1}:
            warnings.warn("y holds only -1 and 1, so -1 is taken as a class and not as unlabelled.", stacklevel=2)
            labelled[:] = True
        check_classification_targets(targets[labelled])
        given = np.full(len(targets), -1)
        self.classes_, given[labelled] = np.unique(targets[labelled], return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"At least two classes must have a label; y has {len(self.classes_)} class.")
        result = Pool.from_features(values, params=self._changes()).fit_rows(given, list(map(str, self.classes_)))
        self._parts = (result.adapted.adaptor, result.matching.head, result.trained.second)
        self.label_distributions_, self.unknown_ = result.trained.answers.probabilities, result.unknown
        self.transduction_ = self.classes_[np.where(labelled, given, self.label_distributions_.argmax(axis=1))]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        return answer(*self._parts, Features(values, {OBJECT: values.shape[1]}), None).answers.probabilities

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _changes(self) -> dict[str, Any]:
        changes: dict[str, Any] = {"seed": int(check_random_state(self.random_state).randint(2**31))}
        changes |= {} if self.k is None else {"k": int(self.k)}
        return changes | ({} if self.steps is None else {"dymatch": {"steps": int(self.steps)}})
