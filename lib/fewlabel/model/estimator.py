"""The same method on feature arrays, as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed, parallel_config
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from ..adaptation.domains import fit_adaptor
from ..clustering.apart import cluster_features
from ..clustering.subset import select_subset
from ..features.views import OBJECT, Features
from ..matching.graph import Graph
from ..matching.labels import Labels
from ..matching.match import match_by_graph
from ..networks.classifier import Inputs
from ..params import load_params, preset
from .answers import answer
from .second_opinion import consult
from .student import new_student, train_student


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
        params = load_params(preset("fast"), self._changes())

        features = Features(values, {OBJECT: values.shape[1]})
        # In a process of its own, since FAISS and torch in one crash on macOS.
        with parallel_config("loky", inner_max_num_threads=cpu_count()):
            job = delayed(cluster_features)(features, params.cluster.count, len(self.classes_))
            [(clusters, neighbours)] = Parallel(n_jobs=2)([job])
        subset = select_subset(clusters, params.k, params.subset.split).rows
        adaptor = fit_adaptor(features, subset, given, None)
        inputs = Inputs(adaptor.embed(values)[0])
        embedding = torch.from_numpy(inputs.embedding)
        matched, head = match_by_graph(
            embedding, Graph(embedding, neighbours), clusters.cluster, subset, Labels(given), params.match.rounds
        )
        student = None
        if params.dymatch.steps:
            student = new_student(inputs, adaptor, head, params.dymatch, params.seed)
            train_student(student, inputs, matched, given, params.dymatch, params.seed)
        second, probabilities = consult(student, params.dymatch.blend, matched, given, inputs)

        self._parts = (adaptor, head, second)
        self.label_distributions_, self.unknown_ = probabilities.numpy(), matched.unknown
        self.transduction_ = self.classes_[np.where(labelled, given, self.label_distributions_.argmax(axis=1))]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        adaptor, head, second = self._parts
        return answer(head, second, adaptor.embed(values)[0], None).probabilities

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _changes(self) -> dict[str, Any]:
        changes: dict[str, Any] = {"seed": int(check_random_state(self.random_state).randint(2**31))}
        changes |= {} if self.k is None else {"k": int(self.k)}
        return changes | ({} if self.steps is None else {"dymatch": {"steps": int(self.steps)}})
