from dataclasses import replace

import numpy as np
import pytest
from review.synthetic import finished_run
from sklearn import metrics

from fewlabel.clustering.clusters import Clusters
from fewlabel.review.scores import (
    calibration_error,
    confusions,
    kept_curve,
    most_confused,
    purity,
    purity_curve,
    table_rows,
)
from fewlabel.review.truth import Truth


def test_calibration_error_weighs_each_bin_by_its_size():
    confidence, right = np.array([1, 1, 1, 0.96, 0.5]), np.array([True, True, True, False, True])
    assert calibration_error(confidence, right) == pytest.approx(0.8 * (0.99 - 0.75) + 0.2 * 0.5)


def test_the_confusion_matrix_is_scikit_learns():
    true, predicted = np.random.default_rng(0).integers(5, size=(2, 60))
    shown, matrix = most_confused(confusions(true, predicted), 24)
    assert shown.tolist() == [0, 1, 2, 3, 4]
    assert (matrix == metrics.confusion_matrix(true, predicted)).all()


def test_of_many_classes_the_most_confused_are_shown():
    shown, matrix = most_confused(confusions(np.array([0, 0, 0, 1, 7, 7, 4]), np.array([0, 0, 0, 2, 4, 4, 4])), 2)
    assert shown.tolist() == [4, 7]
    assert matrix.tolist() == [[1, 0], [2, 0]]


def test_the_kept_curve_drops_the_least_confident_first():
    curve = kept_curve(np.array([0.6, 1.0, 0.4, 0.8]), np.array([False, True, True, True]))
    assert table_rows(curve) == [(0.25, 1, 1, 1), (0.5, 0.8, 0.9, 1), (0.75, 0.6, 0.8, 0.6667), (1, 0.4, 0.7, 0.75)]


def test_purity_and_coverage_follow_k():
    clusters = Clusters.ranked(np.eye(2), np.array([0, 0, 0, 1, 1, 1]), np.arange(6))
    truth = Truth.named(np.arange(6), ["a", "a", "b", "b", "cat", "dog"], ["a", "b"])
    assert table_rows(purity_curve(clusters, truth, 9)) == [(1, 1, 0.3333), (2, 0.75, 0.6667), (3, 0.5, 1), (9, 0.5, 1)]
    assert np.isnan(purity(clusters, truth.where(truth.rows == 2), k=1))


def test_metrics_agree_with_scikit_learn():
    run = finished_run()
    run = replace(run, test=replace(run.test, truth=run.test.truth.where(np.arange(12) > 1)))
    true, predicted = run.test.truth.labels, run.test.labels[2:]
    assert run.metrics["accuracy"] == metrics.accuracy_score(true, predicted) == 0.8
    assert run.metrics["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(true, predicted))
    assert run.metrics["probe_accuracy"] == 0.3
    assert run.class_table["precision"] == pytest.approx(metrics.precision_score(true, predicted, average=None))


def test_pool_accuracy_counts_neither_given_labels_nor_strangers():
    run = finished_run(test=False)
    assert run.metrics["pool_accuracy"] == pytest.approx(16 / 18)
    truth = Truth.named(np.array([0, 6, 21, 22, 23]), ["a", "a", "a", "cat", "cat"], run.classes).hidden(run.given)
    run = replace(run, pool=replace(run.pool, truth=truth))
    assert run.metrics["pool_accuracy"] == 0.5
    assert run.strangers.tolist() == [False, True]


def test_stages_are_scored_in_order():
    assert table_rows(finished_run().stage_table) == [
        ("probe", "accuracy", 0.3333, 0.3333),
        ("cluster", "purity", 1, None),
        ("subset", "purity", 1, None),
        ("dam", "accuracy", 1, 1),
        ("match", "accuracy", 0.8889, 0.8333),
        ("dymatch", "accuracy", 0.8889, 0.8333),
    ]


def test_without_truth_nothing_is_scored():
    run = finished_run(test=False, truth=False)
    assert run.metrics == {"expected_accuracy": 0.9, "expected_low": 0.8, "expected_high": 0.95, "unknown": 1}
    assert list(run.tables()) == ["classes", "stages", "purity", "kept"]
    assert [row[1:] for row in table_rows(run.class_table)] == [(size, 2, None, None, None) for size in (7, 8, 8)]
