import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from fewlabel.features.views import Features
from fewlabel.review import probe
from fewlabel.review.probe import Probes, plain_probe, probe_labels

FEATURES = Features(np.random.default_rng(0).normal(size=(300, 10)).astype(np.float32), {"object": 6, "style": 4})


def test_it_is_logistic_regression_on_the_unit_object_view():
    given = np.where(np.arange(300) < 30, np.arange(300) % 3, -1)
    units = normalize(FEATURES.values[:, :6])
    expected = LogisticRegression(C=100).fit(units[:30], given[:30]).predict(units)
    assert (probe_labels(plain_probe(FEATURES, given, 3), FEATURES) == expected).all()


def test_thinning_keeps_a_class_with_one_label(monkeypatch):
    monkeypatch.setattr(probe, "MOST_LABELS", 10)
    given = np.repeat([0, 1, 2], [140, 1, 159])
    assert plain_probe(FEATURES, given, 3).classes_.tolist() == [0, 1, 2]


def test_a_class_with_no_label_is_never_predicted_and_one_class_makes_no_probe():
    true = np.arange(300) % 2 * 2 + 1
    vectors = normalize(FEATURES.values[:, :4] + 20 * np.eye(4, dtype=np.float32)[true])
    features, given = Features(vectors, {"object": 4}), np.where(np.arange(300) < 6, true, -1)
    found = Probes.fit(features, vectors, given, 5).labels(features, vectors)
    assert found["probe"].tolist() == found["dam"].tolist() == true.tolist()
    assert Probes.fit(features, vectors, np.where(given == 1, 1, -1), 5) is None
    assert Probes.fit(features, vectors, np.full(300, -1), 5) is None
