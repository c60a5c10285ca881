import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import LogisticRegression
from sklearn.linear_model import Ridge as SklearnRidge
from sklearn.metrics import roc_auc_score

from fewlabel.adaptation.domains import fit_adaptor
from fewlabel.adaptation.pseudo_labels import PseudoLabels
from fewlabel.features.views import Features
from fewlabel.matching.calibration import calibrated, fit_sharpness
from fewlabel.matching.graph import Graph, edge_weights
from fewlabel.matching.head import likeness
from fewlabel.matching.labels import LOGISTIC_PENALTY, Labels
from fewlabel.matching.lidam import match_by_vote, vote
from fewlabel.matching.match import match_by_graph
from fewlabel.matching.ridge import PENALTY, Ridge
from fewlabel.matching.sizes import balance, counted_sizes, real_shares, shrunk
from fewlabel.matching.start import Starter
from fewlabel.matching.votes import ClusterVotes
from fewlabel.networks.classifier import Inputs
from fewlabel.params import load_params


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
    return torch.tensor(adaptor.embed(values)[0])


def graph_of(embedding):
    return Graph(embedding, (embedding @ embedding.T).topk(16).indices.numpy())


def probe_accuracy(embedding, given, others, truth):
    return LogisticRegression(C=100).fit(embedding[given >= 0], given[given >= 0]).score(others, truth)


def trust(embedding, graph, given):
    rows = np.arange(len(given))
    return Starter(embedding, graph, ClusterVotes(rows, rows), Labels(given)).trust


def match(embedding, graph, given):
    rows = np.arange(len(given))
    return match_by_graph(embedding, graph, rows, rows, Labels(given), rounds=8)


def test_spreading_reaches_its_closed_form():
    embedding, graph, _, _ = blobs([20, 20])
    edges = torch.zeros(40, 40).scatter_(1, graph.neighbours, edge_weights(graph.similarities))
    assert not edges.diag().any()
    edges = edges + edges.T
    normalised = edges / edges.sum(dim=0).sqrt() / edges.sum(dim=1, keepdim=True).sqrt()
    expected = 0.2 * torch.linalg.solve(torch.eye(40) - 0.8 * normalised, embedding)
    torch.testing.assert_close(graph.spread(embedding, 0.8, 80), expected, atol=1e-5, rtol=0)


def test_ridge_scores_equal_refitting_without_the_row():
    embedding, _, truth, _ = blobs([20, 20], width=6)
    ridge, targets = Ridge(embedding, torch.arange(30)), torch.eye(2)[truth[:30]]
    scores = ridge.left_out(targets, *ridge.fit(targets))
    for row in (0, 25, 35):
        others = np.setdiff1d(np.arange(30), row)
        refit = SklearnRidge(PENALTY * max(2, 30 / embedding.shape[1])).fit(embedding[others], targets[others])
        assert scores[row].numpy() == pytest.approx(refit.predict(embedding[row, None])[0], abs=1e-4)


def test_the_logistic_probe_equals_scikit_learns():
    embedding, _, truth, given = blobs([40, 40, 40], spread=3, labels=[5, 12, 30])
    reference = LogisticRegression(C=1 / LOGISTIC_PENALTY, fit_intercept=False, class_weight="balanced", tol=1e-8)
    expected = reference.fit(embedding[given >= 0].double(), truth[given >= 0]).predict_proba(embedding)
    assert (embedding @ Labels(given).logistic_probe(embedding)).softmax(dim=1).numpy() == pytest.approx(
        expected, abs=0.01
    )


@given(st.lists(st.floats(0.1, 1), min_size=2, max_size=6))
def test_balancing_gives_the_sizes_asked_for(weights):
    sizes = torch.tensor(weights) / sum(weights)
    logits, counted = torch.randn(200, len(sizes), generator=torch.Generator().manual_seed(0)), torch.arange(200) < 150
    balanced = (logits + balance(logits, counted.float(), sizes)).softmax(dim=1)
    torch.testing.assert_close(balanced[counted].mean(dim=0), sizes, atol=1e-3, rtol=0)


def test_sizes_count_as_real_only_as_far_as_noise_cannot_explain_them():
    sizes = torch.tensor([-1.0, -1, 0, 1, 1]).softmax(dim=0)  # Their logs have variance 1.
    for noise, share in ((0, 1), (1, 0.5), (5, 0)):
        assert real_shares(sizes, torch.full((5,), noise)).tolist() == pytest.approx([share] * 5)


def test_the_size_of_a_class_with_few_labels_is_shrunk_the_most():
    sizes = torch.tensor([-1.0, -1, 0, 1, 1]).softmax(dim=0)
    logs = shrunk(sizes, real_shares(sizes, torch.tensor([100, 0.01, 0.01, 0.01, 0.01]))).log()
    assert (logs - logs[2]).tolist() == pytest.approx([0.25, -1, 0, 1, 1], abs=0.01)


def test_a_class_does_not_seem_larger_for_having_more_labels(monkeypatch):
    embedding, graph, _, given = blobs([100] * 8, spread=2.4, labels=[2] * 4 + [12] * 4, width=128)
    rows, labels = np.arange(len(given)), Labels(given)

    def share_of_the_well_labelled():
        start = Starter(embedding, graph, ClusterVotes(rows, rows), labels).start(labels)
        return float((start.logs.argmax(dim=1) >= 4).float().mean())

    fair = share_of_the_well_labelled()
    monkeypatch.setattr("fewlabel.matching.start.HEAD_START", 0)
    assert 0.5 <= fair < share_of_the_well_labelled() - 0.01


def test_a_class_with_no_image_keeps_a_size():
    sizes = counted_sizes(torch.eye(3)[[0, 0, 1, 2]], torch.tensor([1.0, 1, 1, 0]))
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
    assert np.mean(head(embedding).argmax(dim=1).numpy() == truth) > 0.94


def test_the_noise_of_single_labels_is_not_taken_for_unequal_sizes():
    embedding, graph, _, given = blobs([30] * 30, spread=1.8, labels=1)
    assert match(embedding, graph, given)[0].sizes == pytest.approx(1 / 30, rel=0.1)


def test_single_labels_tell_an_easy_job_from_a_hard_one_and_promise_no_more_than_they_give():
    expected = []
    for spread in (1, 2.2, 3):
        embedding, graph, truth, given = blobs([100] * 8, spread, labels=1)
        matched, _ = match(embedding, graph, given)
        assert matched.accuracy <= np.mean(matched.logits.argmax(axis=1) == truth)
        expected.append(matched.accuracy)
    assert expected[0] > 0.95 > expected[1] > 0.5 > expected[2]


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
    assert np.mean(head(new).argmax(dim=1).numpy() == truth[720:]) >= probe_accuracy(pool, given, new, truth[720:])


def test_a_kind_that_the_labels_miss_is_won_back_where_equal_sizes_fit(monkeypatch):
    random, truth = np.random.default_rng(3), np.repeat(np.arange(6), 120)
    centres = random.normal(size=(6, 48))
    points = centres[truth]
    points[85:120] = 0.3 * centres[0] + 0.55 * centres[1] + random.normal(size=48)
    points += 1.2 * random.normal(size=points.shape)
    embedding = torch.nn.functional.normalize(torch.tensor(points - points.mean(axis=0)).float(), dim=1)
    graph = graph_of(embedding)
    given = np.where(np.arange(len(truth)) % 120 < 4, truth, -1)
    assert np.mean(match(embedding, graph, given)[0].logits[85:120].argmax(axis=1) == 0) > 0.9
    monkeypatch.setattr("fewlabel.matching.iterate.EQUAL_SIZES_LEEWAY", 0)
    assert np.mean(match(embedding, graph, given)[0].logits[85:120].argmax(axis=1) == 0) < 0.5


def test_images_of_no_known_class_are_flagged_and_not_remembered():
    embedding, graph, truth, given = blobs([150] * 6 + [25] * 6, spread=0.8, labels=[4] * 6 + [0] * 6, width=256)
    matched, head = match(embedding, graph, given)
    assert roc_auc_score(truth >= 6, -likeness(embedding, head.prototypes)) > 0.95
    assert matched.unknown[truth >= 6].mean() > 0.7 and matched.unknown[truth < 6].mean() < 0.02
    assert len(head.memory) == (~matched.unknown).sum()


def test_a_large_class_is_known_far_from_its_labels():
    """Each class is a long chain of poses, with all its labels at one end."""
    random, truth, place = np.random.default_rng(0), np.repeat(np.arange(6), 600), np.tile(np.arange(600), 6)
    poses = gaussian_filter1d(random.normal(size=(len(truth), 128)), 30, axis=0)
    points = random.normal(size=(6, 128))[truth] + poses / poses.std()
    given = np.where(place < 4, truth, -1)
    embedding = embedded(points, given)
    assert match(embedding, graph_of(embedding), given)[0].unknown.mean() < 0.02


def test_sure_votes_decide_and_unsure_ones_stand_in():
    cluster, label = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 1, 1, 0, 1, 1])
    assert vote(cluster, label, np.array([1, 0.9, 0.9, 0.6, 0.5, 0.5]), 3, 2).tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    "clusters",
    [
        lambda truth: truth.clip(max=1),
        lambda truth: 2 * truth + np.arange(300) % 2,
        lambda truth: truth + 3 * (np.arange(300) % 100 > 50),
    ],
    ids=["merged", "split", "without a label"],
)
def test_lidam_loses_no_class(clusters):
    embedding, _, truth, given = blobs([100] * 3, spread=0.5)
    pseudo = PseudoLabels(clusters(truth), np.full(300, 0.9), np.zeros(300))
    params, inputs = load_params({"match": {"rounds": 3, "training": {"steps": 100}}}).match, Inputs(embedding.numpy())
    logits = match_by_vote(
        lambda: inputs.classifier("features", 3), inputs.embedding, pseudo, np.arange(300), given, params, 0
    )
    assert min(np.mean(logits.argmax(dim=1).numpy()[truth == label] == label) for label in range(3)) > 0.5
