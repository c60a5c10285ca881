import numpy as np
from sklearn.datasets import load_digits
from sklearn.semi_supervised import LabelSpreading
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabel import FewLabelClassifier


@parametrize_with_checks([FewLabelClassifier(steps=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_beats_label_spreading_on_digits_with_names_for_labels():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    pool, test = order[:1300], order[1300:]
    given = np.full(len(pool), -1)
    for label in range(10):
        given[np.flatnonzero(y[pool] == label)[:3]] = label
    names = np.array([*"abcdefghij", -1], object)
    model = FewLabelClassifier().fit(X[pool], names[given])
    peer = LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=200).fit(X[pool], given)
    assert np.mean(model.transduction_ == names[y[pool]]) > max(0.92, np.mean(peer.transduction_ == y[pool]))
    assert model.score(X[test], names[y[test]]) > max(0.92, peer.score(X[test], y[test]))
