import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from fewlabel.training.mixture import ITERATIONS, fit_mixtures, positive_mode
from fewlabel.training.thresholds import QUEUE, Alignment, DynamicThresholds


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_batched_fits_equal_scikit_learns_from_the_same_start():
    random = np.random.default_rng(0)
    scores = np.where(
        random.random((8, 100)) < random.uniform(0.2, 0.8, (8, 1)),
        random.beta(4, 5, (8, 100)),
        random.beta(30, 2, (8, 100)),
    )
    lengths = np.linspace(12, 100, 8).astype(int)
    fits = fit_mixtures(torch.tensor(scores), torch.arange(100) < torch.tensor(lengths)[:, None])
    for row, length in enumerate(lengths):
        queue = scores[row, :length, None]
        start = {"weights_init": [0.5, 0.5], "means_init": [queue.min(0), queue.max(0)]}
        reference = GaussianMixture(
            2, tol=0, max_iter=ITERATIONS, precisions_init=np.full((2, 1, 1), 1 / (queue.var() + 1e-6)), **start
        ).fit(queue)
        for ours, theirs in zip(fits, (reference.weights_, reference.means_, reference.covariances_), strict=True):
            assert ours[row].numpy() == pytest.approx(theirs.ravel(), abs=1e-6)


def test_the_threshold_is_the_middle_of_the_positive_component():
    scores = torch.tensor([0.45, 0.90]).repeat(50) + 0.02 * torch.randn(100, generator=torch.Generator().manual_seed(0))
    assert positive_mode(scores[None], torch.ones(1, 100, dtype=torch.bool)).item() == pytest.approx(0.9, abs=0.01)


@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, 0.99999, 1.0]), min_size=1, max_size=12))
def test_short_and_constant_queues_give_one_of_their_scores(values):
    scores = torch.tensor([[*values, 0.77]])
    assert positive_mode(scores, (torch.arange(len(values) + 1) < len(values))[None]) in scores[0, :-1]


@given(st.lists(st.integers(1, 260), min_size=1, max_size=4))
def test_each_queue_holds_its_classs_latest_scores(batches):
    thresholds, random, seen = DynamicThresholds(3, 0.9), torch.Generator().manual_seed(0), [[], [], []]
    for size in batches:
        scores, labels = torch.rand(size, generator=random), (torch.rand(size, generator=random) < 0.1).long()
        assert thresholds(scores, labels).isfinite().all()
        for score, label in zip(scores.tolist(), labels, strict=True):
            seen[label].append(score)
    for queue, scores in zip(thresholds.queues, seen, strict=True):
        assert sorted(queue[: min(QUEUE, len(scores))].tolist()) == sorted(scores[-QUEUE:])


def test_thresholds_follow_equations_21_to_23():
    result = DynamicThresholds(4, momentum=0.5)(torch.tensor([0.9, 0.9, 0.6]), torch.tensor([0, 0, 1]))
    local, overall = torch.tensor([0.575, 0.425, 0.25, 0.25]), (0.25 + 0.8) / 2
    torch.testing.assert_close(result, overall * local / 0.575)


def test_alignment_undoes_a_steady_bias():
    align, biased = Alignment(torch.tensor([0.25, 0.75]), momentum=0.5), torch.tensor([[0.9, 0.1]])
    torch.testing.assert_close([align(biased) for _ in range(30)][-1], torch.tensor([[0.25, 0.75]]))
