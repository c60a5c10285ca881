import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score

from fewlabel.adaptation.adversarial import PartialAdaptation, adapt, reversal_strength, reverse_gradient
from fewlabel.adaptation.domains import fit_adaptor
from fewlabel.adaptation.evidence import SHARPNESSES, left_out_likelihood
from fewlabel.clustering.clusters import Clusters, Styles
from fewlabel.clustering.subset import Subset
from fewlabel.constants import RIDGE_PENALTY
from fewlabel.features.views import Features, unit
from fewlabel.networks.classifier import Inputs
from fewlabel.params import Training

COUNT, WIDTH = 600, 24
VIEWS = ("object", "texture", "middle", "layout")
CLASS, DOMAIN = np.arange(COUNT) % 3, np.arange(COUNT) // 3 % 2
GIVEN = np.where(np.arange(COUNT) < 18, CLASS, -1)


def fitted(style_of, **views):
    """Each view is noise plus a direction for each value of each factor, at the factor's strength."""
    random = np.random.default_rng(0)

    def view(factors):
        return random.normal(size=(COUNT, WIDTH)) + sum(s * random.normal(size=(3, WIDTH))[f] for f, s in factors)

    views = {name: views.get(name, []) for name in VIEWS} | {"style": [(style_of, 5)]}
    features = Features(np.hstack([view(f) for f in views.values()]).astype(np.float32), dict.fromkeys(views, WIDTH))
    centroids = np.stack([features.directions("style")[style_of == group].mean(axis=0) for group in set(style_of)])
    adaptor = fit_adaptor(features, np.arange(COUNT), GIVEN, Styles(centroids, np.zeros(len(centroids), int)))
    return adaptor, *adaptor.embed(features)


def test_real_domains_are_found_and_then_no_linear_discriminator_tells_them_apart():
    _, embedding, domain = fitted(DOMAIN, object=[(CLASS, 0.6), (DOMAIN, 2)])
    assert (domain == DOMAIN).all()
    assert cross_val_score(LogisticRegression(), embedding, DOMAIN).mean() < 0.6
    assert cross_val_score(LogisticRegression(), embedding, CLASS).mean() > 0.85


def test_styles_that_are_the_classes_are_not_aligned():
    assert len(fitted(CLASS, object=[(CLASS, 1)])[0].styles) == 1


@pytest.mark.parametrize("index", range(len(VIEWS)))
def test_the_view_that_holds_the_classes_gets_the_weight(index):
    assert fitted(DOMAIN, **{VIEWS[index]: [(CLASS, 1)]})[0].mix[index] > 0.7


def test_the_left_out_likelihood_equals_refitting():
    features, labels = unit(np.random.default_rng(0).normal(size=(12, 5))), np.arange(12) % 3
    scores = cross_val_predict(
        Ridge(RIDGE_PENALTY, fit_intercept=False), features, np.eye(3)[labels] - 1 / 3, cv=LeaveOneOut()
    )
    expected = (SHARPNESSES * torch.tensor(scores)).log_softmax(dim=2)[:, range(12), labels].sum(dim=1).max().item()
    assert left_out_likelihood(torch.tensor(features @ features.T).float(), torch.tensor(labels)) == pytest.approx(
        expected, abs=1e-3
    )


def test_gradient_reversal_keeps_values_and_negates_gradients():
    features = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = reverse_gradient(features, torch.tensor(0.5))
    passed.backward(torch.tensor([2.0, 4.0]))
    assert passed.tolist() == [1, -2] and features.grad.tolist() == [-1, -2]
    assert reversal_strength(torch.tensor([0.0, 0.1, 1.0])).tolist() == pytest.approx([0, 0.4621, 0.9999], abs=1e-4)


def test_a_class_absent_from_the_target_counts_in_neither_loss():
    objective = PartialAdaptation(Inputs(np.zeros((1, 4))).classifier("features", 3, bottleneck=8), 100).eval()
    objective.refresh(torch.tensor([[0.9, 0.1, 0], [0.7, 0.3, 0]]))
    assert objective.class_weights.tolist() == pytest.approx([1, 0.25, 0])
    inputs = torch.rand(5, 4, requires_grad=True)
    _, losses = objective(torch.tensor(0.5), inputs, torch.arange(3), None)
    for name, counted in (("class_loss", [1, 1, 0, 0, 0]), ("domain_loss", [1, 1, 0, 1, 1])):
        (gradient,) = torch.autograd.grad(losses[name], inputs, retain_graph=True)
        assert gradient.any(dim=1).tolist() == counted


def test_dam_learns_the_pseudo_labels_of_images_outside_the_subset():
    embedding = fitted(DOMAIN, object=[(CLASS, 1)])[1]
    clusters = Clusters(np.zeros((3, 1)), CLASS, np.zeros(COUNT))
    classifier = Inputs(embedding).classifier("features", 3, bottleneck=16)
    training = Training(network="features", steps=60, lr=0.01)
    belief = adapt(classifier, embedding, clusters, Subset(np.arange(120), np.arange(120, 150)), training, 0)
    assert (belief.argmax(axis=1) == CLASS)[150:].mean() > 0.95
