"""That what a result says of its own accuracy is true."""

import numpy as np
import pytest
from method.test_matching import blobs, embedded, graph_of, matching
from scipy.stats import beta

from fewlabel.matching import accuracy
from fewlabel.review.suggest import margins


def judged(done, truth):
    right = (done.logits.argmax(dim=1).numpy() == truth)[done.labelled.given < 0]
    return done.matched.estimate, right.mean()


@pytest.mark.parametrize("labels", [1, 4, 25])
def test_the_range_holds_the_truth_and_the_estimate_falls_as_jobs_get_harder(labels):
    estimates = []
    for spread in (1, 2.4, 3.4):
        embedding, graph, truth, given = blobs([100] * 8, spread, labels)
        estimate, right = judged(matching(embedding, graph, given), truth)
        assert estimate.low <= right <= estimate.high
        estimates.append(estimate.accuracy)
    assert estimates == sorted(estimates, reverse=True) and estimates[0] > 0.9


@pytest.mark.parametrize(("classes", "labels"), [(2, 25), (10, 4), (200, 1)])
def test_labels_at_random_are_called_hopeless(classes, labels):
    embedding, graph, _, _ = blobs([200] * 8, spread=1)
    given = np.full(1600, -1)
    given[np.random.default_rng(0).permutation(1600)[: classes * labels]] = np.arange(classes * labels) % classes
    estimate = matching(embedding, graph, given).matched.estimate
    assert estimate.hopeless and estimate.may_be_chance


def test_one_label_each_for_two_classes_cannot_rule_out_chance():
    embedding, graph, _, given = blobs([100, 100], spread=1, labels=1)
    assert matching(embedding, graph, given).matched.estimate.may_be_chance


def test_labels_picked_for_being_hard_neither_lower_the_estimate_nor_look_wrong():
    embedding, graph, truth, given = blobs([200] * 6, spread=2.3, labels=8)
    hard = np.argsort(margins(matching(embedding, graph, given).logits.numpy()))[:100]
    given = given.copy()
    given[hard] = truth[hard]
    after = matching(embedding, graph, given)
    estimate, right = judged(after, truth)
    cross_validated = np.mean(after.matched.held_out.argmax(axis=1) == given[given >= 0])
    assert cross_validated + 0.2 < estimate.accuracy and estimate.low <= right <= estimate.high
    assert len(after.matched.suspects(given).rows) <= 0.03 * (given >= 0).sum()


def test_many_hidden_labels_overrule_runs_that_agree():
    """The pool has two clear groups, but a third of each is of the other class."""
    random, group = np.random.default_rng(0), np.arange(1500) % 2
    truth = np.where(random.random(1500) < 1 / 3, 1 - group, group)
    given = np.where(np.arange(1500) < 400, truth, -1)
    embedding = embedded(random.normal(size=(2, 32))[group] + 0.5 * random.normal(size=(1500, 32)), given)
    estimate, right = judged(matching(embedding, graph_of(embedding), given), truth)
    assert estimate.low <= right <= estimate.high and estimate.accuracy < 0.8


def test_a_weaker_method_is_not_credited_with_the_graph_methods_accuracy():
    embedding, graph, truth, given = blobs([150] * 6, spread=2, labels=3)
    done = matching(embedding, graph, given)
    estimate, right = judged(done.by_probe(), truth)
    assert estimate.low <= right <= estimate.high and estimate.accuracy < done.matched.estimate.accuracy - 0.05


def test_with_a_flat_belief_hits_give_the_beta_posterior():
    flat = accuracy.Belief(accuracy.ACCURACIES * (1 - accuracy.ACCURACIES), 0.1)  # Uniform, on a grid of log odds.
    estimate = flat.after(79 * np.log(accuracy.ACCURACIES) + 19 * np.log1p(-accuracy.ACCURACIES)).estimate
    expected = beta(80, 20).ppf([accuracy.TAIL, 0.5, 1 - accuracy.TAIL])
    assert (estimate.low, estimate.accuracy, estimate.high) == pytest.approx(expected, abs=0.006)
