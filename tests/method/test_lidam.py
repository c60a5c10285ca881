import numpy as np
import pytest
import torch

from fewlabel.adaptation.pseudo_labels import PseudoLabels
from fewlabel.matching.lidam import match_by_vote, vote
from fewlabel.networks.classifier import Inputs
from fewlabel.params import load_params
from fewlabel.pipeline.pool import Pool
from fewlabel.pipeline.resources import Resources
from fewlabel.training import supervised

TRUTH = np.repeat(np.arange(3), 100)
GIVEN = np.where(np.arange(300) % 100 < 4, TRUTH, -1)
_random = np.random.default_rng(0)
POINTS = torch.nn.functional.normalize(
    torch.tensor(_random.normal(size=(3, 48))[TRUTH] + 0.5 * _random.normal(size=(300, 48))).float()
).numpy()


def test_sure_votes_decide_and_unsure_ones_stand_in():
    cluster, label = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 1, 1, 0, 1, 1])
    assert vote(cluster, label, np.array([1, 0.9, 0.9, 0.6, 0.5, 0.5]), 3, 2).tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    "clusters",
    [TRUTH.clip(max=1), 2 * TRUTH + np.arange(300) % 2, TRUTH + 3 * (np.arange(300) % 100 > 50)],
    ids=["merged", "split", "without a label"],
)
def test_lidam_loses_no_class(clusters):
    pseudo, rows = PseudoLabels(clusters, np.full(300, 0.9), np.zeros(300)), np.arange(300)
    params = load_params({"match": {"rounds": 3, "training": {"steps": 100}}}).match
    trained = match_by_vote(lambda: Inputs(POINTS).classifier("features", 3), POINTS, pseudo, rows, GIVEN, params, 0)
    labels = trained.logits(POINTS, rows, "").argmax(dim=1).numpy()
    assert min(np.mean(labels[label == TRUTH] == label) for label in range(3)) > 0.5


def fitted(network, steps, flip=False):
    """The result of LiDAM, and the networks that it trained."""
    training, networks = {"training": {"network": network, "steps": steps}}, []
    changes = {"dam": {"method": "adversarial"} | training, "match": {"method": "lidam", "rounds": 1} | training}
    pool = Pool.from_features(POINTS, params=changes | {"dymatch": {"flip": flip}})
    pool.resources = Resources(np.zeros((300, 8, 8, 3), np.uint8), record=networks.append)
    return pool.fit_rows(GIVEN, ["a", "b", "c"]), networks


def test_on_features_the_head_is_classifier_d():
    result, (*_, classifier) = fitted("features", 40)
    embedding = torch.from_numpy(result.adapted.embedding)
    expected = classifier.cpu()(embedding)[1].detach()
    torch.testing.assert_close(result.matching.logits, expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(result.matching.head(embedding, embedding), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("flip", [False, True])
def test_dam_and_d_mirror_images_only_if_dymatch_does(flip, monkeypatch):
    asked = []
    monkeypatch.setattr(supervised, "weak", lambda images, draws, flip: asked.append(flip) or images)
    monkeypatch.setattr(Inputs, "encoder", lambda self, network, size, made=Inputs.encoder: made(self, network, 8))
    fitted("wrn-28-2", 1, flip)
    assert asked == [flip] * 3  # DAM, D on the pool, and D on the labels.
