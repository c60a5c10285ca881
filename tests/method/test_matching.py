import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as SklearnRidge

from fewlabel import constants
from fewlabel.adaptation.domains import fit_adaptor
from fewlabel.features.names import Names
from fewlabel.features.views import Features
from fewlabel.inputs.answers import NO_CLASS
from fewlabel.matching.calibration import calibrated, fit_sharpness
from fewlabel.matching.graph import Graph, edge_weights
from fewlabel.matching.labelled import Labelled
from fewlabel.matching.matching import Matching
from fewlabel.matching.ridge import Ridge
from fewlabel.matching.sizes import balance, estimate_sizes, shrunk


def blobs(sizes, spread=1.6, labels=4, width=48):
    """Embedding, graph, truth and given labels. `labels` may be one number for each class."""
    random, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    points = random.normal(size=(len(sizes), width))[truth] + spread * random.normal(size=(len(truth), width))
    place = np.arange(len(truth)) - np.searchsorted(truth, truth)
    given = np.where(place < np.broadcast_to(labels, len(sizes))[truth], truth, -1)
    embedding = embedded(points, given)
    return embedding, graph_of(embedding), truth, given


def embedded(points, given):
    """Rows past those of `given` are new images."""
    values = points.astype(np.float32)
    adaptor = fit_adaptor(
        Features(values[: len(given)], {"object": points.shape[1]}), np.arange(len(given)), given, None
    )
    return torch.tensor(adaptor.embed(Features(values, {"object": points.shape[1]}))[0])


def graph_of(embedding):
    """Each image's candidates for its neighbours."""
    return (embedding @ embedding.T).topk(16).indices.numpy()


def probe_accuracy(embedding, given, others, truth):
    return LogisticRegression(C=100).fit(embedding[given >= 0], given[given >= 0]).score(others, truth)


def matching(embedding, graph, given):
    names = Names.unread(given, list(range(given.max() + 1)))
    return Matching(embedding, embedding.numpy(), graph, np.arange(len(given)), given, names, rounds=8)


def trust(embedding, graph, given):
    return matching(embedding, graph, given).probes.trust


def match(embedding, graph, given):
    done = matching(embedding, graph, given)
    return done.matched, done.head


def test_smoothing_reaches_its_closed_form(monkeypatch):
    monkeypatch.setattr(constants, "REACH", 0.8)
    monkeypatch.setattr(constants, "STEPS", 80)
    embedding, candidates, _, _ = blobs([20, 20])
    graph = Graph(embedding, candidates)
    edges = torch.zeros(40, 40).scatter_(1, graph.neighbours, edge_weights(graph.similarities))
    assert not edges.diag().any()
    edges = edges + edges.T
    normalised = edges / edges.sum(dim=0).sqrt() / edges.sum(dim=1, keepdim=True).sqrt()
    expected = 0.2 * torch.linalg.solve(torch.eye(40) - 0.8 * normalised, embedding)
    torch.testing.assert_close(graph.smooth(embedding), expected, atol=1e-5, rtol=0)


def test_ridge_scores_equal_refitting_without_the_row():
    embedding, _, truth, _ = blobs([20, 20], width=6)
    ridge, targets = Ridge(embedding, torch.arange(30)), torch.eye(2)[truth[:30]]
    scores = ridge.left_out(targets, *ridge.fit(targets))
    for row in (0, 25, 35):
        others = np.setdiff1d(np.arange(30), row)
        refit = SklearnRidge(constants.RIDGE_PENALTY * max(1, 30 / embedding.shape[1])).fit(
            embedding[others], targets[others]
        )
        assert scores[row].numpy() == pytest.approx(refit.predict(embedding[row, None])[0], abs=1e-4)


def test_the_logistic_probe_equals_scikit_learns():
    embedding, _, truth, given = blobs([40, 40, 40], spread=3, labels=[5, 12, 30])
    reference = LogisticRegression(
        C=1 / constants.LOGISTIC_PENALTY, fit_intercept=False, class_weight="balanced", tol=1e-8
    )
    expected = reference.fit(embedding[given >= 0].double(), truth[given >= 0]).predict_proba(embedding)
    assert (embedding @ Labelled(given).logistic_probe(embedding)).softmax(dim=1).numpy() == pytest.approx(
        expected, abs=0.01
    )


@given(st.lists(st.floats(0.1, 1), min_size=2, max_size=6))
def test_balancing_gives_the_sizes_asked_for(weights):
    sizes = torch.tensor(weights) / sum(weights)
    logits, counted = torch.randn(200, len(sizes), generator=torch.Generator().manual_seed(0)), torch.arange(200) < 150
    balanced = (logits + balance(logits, counted.float(), sizes)).softmax(dim=1)
    torch.testing.assert_close(balanced[counted].mean(dim=0), sizes, atol=1e-3, rtol=0)


def test_sizes_count_as_real_only_as_far_as_noise_cannot_explain_them():
    logs = torch.tensor([-1.0, -1, 0, 1, 1])  # Their variance is 1.
    for noise, share in ((1e-3, 1), (1.0, 0.5), (5.0, 0)):
        torch.testing.assert_close(shrunk(logs, torch.full((5,), noise)), share * logs, atol=1e-4, rtol=0)


def test_the_size_of_a_class_with_few_labels_is_shrunk_the_most():
    logs = shrunk(torch.tensor([-1.0, -1, 0, 1, 1]), torch.tensor([100, 0.01, 0.01, 0.01, 0.01]))
    assert (logs - logs[2]).tolist() == pytest.approx([0.25, -1, 0, 1, 1], abs=0.01)


def test_a_class_does_not_seem_much_larger_for_having_more_labels():
    embedding, graph, _, given = blobs([100] * 8, spread=2.4, labels=[2] * 4 + [12] * 4, width=128)
    assert float(matching(embedding, graph, given).sizes[4:].sum()) == pytest.approx(0.5, abs=0.06)


def test_a_class_with_no_image_keeps_a_size():
    logits = torch.eye(3)[[0, 0, 1, 2]]
    sizes = estimate_sizes(logits, logits, torch.tensor([1.0, 1, 1, 0]), Labelled(np.arange(3)))
    torch.testing.assert_close(sizes, torch.tensor([3, 2, 1]) / 6)


@given(st.floats(0.4, 0.95))
def test_calibration_gives_the_confidence_asked_for_and_changes_no_label(accuracy):
    logits = 3 * torch.randn(300, 20, generator=torch.Generator().manual_seed(0))
    confidence, labels = calibrated(logits, fit_sharpness(logits, accuracy)).max(dim=1)
    assert confidence.mean() == pytest.approx(accuracy, abs=1e-3) and torch.equal(labels, logits.argmax(dim=1))


@pytest.mark.parametrize(
    ("sizes", "labels"),
    [([150] * 4, 2), ([400, 160, 80, 40], 3), ([150] * 4, [1, 2, 8, 30]), ([300, 300], 1), ([500, 100], 2)],
    ids=["balanced", "long tail", "unequal labels", "two classes", "two unequal classes"],
)
def test_matching_beats_the_probe_and_finds_the_class_sizes(sizes, labels):
    embedding, graph, truth, given = blobs(sizes, labels=labels)
    matched, head = match(embedding, graph, given)
    accuracy = np.mean(matched.logits.argmax(axis=1) == truth)
    assert accuracy > max(0.94, probe_accuracy(embedding, given, embedding, truth))
    assert matched.sizes == pytest.approx(np.array(sizes) / sum(sizes), abs=0.05)
    assert np.mean(head(embedding, embedding).argmax(dim=1).numpy() == truth) > 0.94


def test_the_noise_of_single_labels_is_not_taken_for_unequal_sizes():
    embedding, graph, _, given = blobs([30] * 30, spread=1.8, labels=1)
    assert match(embedding, graph, given)[0].sizes == pytest.approx(1 / 30, rel=0.1)


def test_rare_classes_do_not_swallow_a_large_one():
    embedding, graph, truth, given = blobs([570, 15, 15], spread=1.3)
    labels = matching(embedding, graph, given).logits.argmax(dim=1).numpy()
    assert np.mean(labels > 0) == pytest.approx(0.05, rel=0.5) and np.mean((labels == truth)[truth > 0]) > 0.85


def test_the_graph_is_trusted_where_neighbours_share_a_class():
    embedding, graph, _, given = blobs([150] * 6)
    assert trust(embedding, graph, given) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_that_share_a_sitter_but_no_class_do_not_mislead(seed):
    random, truth = np.random.default_rng(seed), np.arange(1080) % 6
    signs, sitters = random.normal(size=(6, 128)), random.normal(size=(90, 128))
    points = 0.55 * signs[truth] + sitters[np.arange(1080) // 12] + 0.4 * random.normal(size=(1080, 128))
    given = np.full(720, -1)
    for label in range(6):
        given[random.choice(np.flatnonzero(truth[:720] == label), 4, replace=False)] = label
    pool, new = embedded(points, given).split(720)
    matched, head = match(pool, graph_of(pool), given)
    assert trust(pool, graph_of(pool), given) < 0.2
    assert np.mean(matched.logits.argmax(axis=1) == truth[:720]) >= probe_accuracy(pool, given, pool, truth[:720])
    assert np.mean(head(new, new).argmax(dim=1).numpy() == truth[720:]) >= probe_accuracy(pool, given, new, truth[720:])


@pytest.mark.parametrize("strangers", [[5] * 12, [60]], ids=["scattered", "a group"])
@pytest.mark.parametrize("labels", [2, 10])
def test_images_of_no_known_class_are_flagged_and_not_remembered(strangers, labels):
    given_each = [labels] * 6 + [0] * len(strangers)
    embedding, graph, truth, given = blobs([150] * 6 + strangers, spread=0.8, labels=given_each, width=256)
    matched, head = match(embedding, graph, given)
    assert matched.unknown[truth >= 6].mean() > 0.8 and matched.unknown[truth < 6].mean() < 0.03
    assert len(head.memory) == (~matched.unknown).sum()


def test_one_answer_of_no_class_teaches_the_rest_of_its_kind():
    random, kind = np.random.default_rng(0), np.repeat(np.arange(4), [150, 150, 150, 100])
    centres = random.normal(size=(4, 64))
    centres[3] = centres[0] + 0.5 * centres[3]
    given = np.where((np.arange(550) % 150 < 4) & (kind < 3), kind, -1)
    embedding = embedded(centres[kind] + 0.6 * random.normal(size=(550, 64)), given)
    assert matching(embedding, graph_of(embedding), given).unknown[kind == 3].mean() < 0.3
    given[-1] = NO_CLASS
    unknown = matching(embedding, graph_of(embedding), given).unknown
    assert unknown[kind == 3].mean() > 0.9 and unknown[kind < 3].mean() < 0.03


def test_a_large_class_is_known_far_from_its_labels():
    """Each class is a long chain of poses, with all its labels at one end."""
    random, truth, place = np.random.default_rng(0), np.repeat(np.arange(6), 600), np.tile(np.arange(600), 6)
    poses = gaussian_filter1d(random.normal(size=(len(truth), 128)), 30, axis=0)
    points = random.normal(size=(6, 128))[truth] + poses / poses.std()
    given = np.where(place < 4, truth, -1)
    embedding = embedded(points, given)
    assert match(embedding, graph_of(embedding), given)[0].unknown.mean() < 0.02


@pytest.mark.parametrize("names_fit", [True, False])
def test_a_new_look_of_a_class_is_known_by_its_name_if_the_labels_bear_the_names_out(names_fit):
    embedding, graph, kind, given = blobs([150] * 6 + [40, 40], spread=0.8, labels=[4] * 6 + [0, 0], width=256)
    # Kind 6 is of class 0, and kind 7 of none.
    scores = 3 * np.eye(7, 6, dtype=np.float32)[np.where(kind == 6, 0, kind.clip(max=6))]
    scores += 0.3 * np.random.default_rng(0).normal(size=scores.shape).astype(np.float32)
    names = Names(scores if names_fit else np.roll(scores, 1, axis=1), np.zeros((1, 6)), np.zeros(6), given)
    unknown = Matching(embedding, embedding.numpy(), graph, np.arange(len(given)), given, names, rounds=8).unknown
    assert (unknown[kind == 6].mean() < 0.4) == names_fit and unknown[kind == 7].mean() > 0.8
