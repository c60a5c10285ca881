import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from fewlabel.features.views import Features
from fewlabel.review import probe
from fewlabel.review.probe import plain_probe, probe_labels

FEATURES = Features(np.random.default_rng(0).normal(size=(300, 10)).astype(np.float32), {"object": 6, "style": 4})


def test_it_is_logistic_regression_on_the_unit_object_view():
    given = np.where(np.arange(300) < 30, np.arange(300) % 3, -1)
    units = normalize(FEATURES.values[:, :6])
    expected = LogisticRegression(C=100).fit(units[:30], given[:30]).predict(units)
    assert (probe_labels(plain_probe(FEATURES, given), FEATURES) == expected).all()


def test_thinning_keeps_a_class_with_one_label(monkeypatch):
    monkeypatch.setattr(probe, "MOST_LABELS", 10)
    given = np.repeat([0, 1, 2], [140, 1, 159])
    assert plain_probe(FEATURES, given).classes_.tolist() == [0, 1, 2]
