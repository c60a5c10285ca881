import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from fewlabel.clustering.clusters import Clusters
from fewlabel.clustering.subset import select_subset
from fewlabel.features.views import unit


def call(module, name, *arguments):
    return getattr(import_module(f"fewlabel.clustering.{module}"), name)(*arguments)


@pytest.fixture(scope="module")
def faiss_call():
    """Other tests load torch into this process, and on macOS FAISS can't share one with it."""
    from method.test_clustering import call

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield lambda *arguments: pool.submit(call, *arguments).result()


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_finds_ten_separate_blobs_and_ranks_by_distance(faiss_call, seed):
    points, truth = make_blobs(1000, 16, centers=10, cluster_std=0.5, random_state=seed)
    clusters = faiss_call("kmeans", "kmeans", points.astype(np.float32), 10)
    assert adjusted_rand_score(truth, clusters.cluster) == 1
    members = np.flatnonzero(clusters.cluster == 0)
    distances = np.linalg.norm(points[members] - clusters.centroids[0], axis=1)
    assert np.diff(distances[np.argsort(clusters.rank[members])]).min() > -1e-3


@pytest.mark.parametrize(("exact_up_to", "least"), [(10**6, 0.999), (0, 0.9)])
def test_neighbours_match_scikit_learns_and_the_stated_recall_is_true(faiss_call, exact_up_to, least):
    points = unit(make_blobs(12_000, 12, centers=30, cluster_std=4, random_state=0)[0]).astype(np.float32)
    rows, stated = faiss_call("neighbours", "nearest", points, 10, exact_up_to)
    true = NearestNeighbors(n_neighbors=11).fit(points).kneighbors(points[:1000])[1][:, 1:]
    recall = (true[:, :, None] == rows[:1000, None, :]).any(axis=2).mean()
    assert recall >= least and stated == pytest.approx(recall, abs=0.02)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=80), st.integers(1, 40), st.sampled_from(["random", "circle"]))
def test_the_subset_is_the_k_nearest_split_four_to_one(assignments, k, split):
    cluster, distance = np.array(assignments), np.random.default_rng(0).random(len(assignments))
    subset = select_subset(Clusters.ranked(np.zeros((6, 1)), cluster, distance), k, split)
    assert not set(subset.source) & set(subset.target)
    for index in set(assignments):
        nearest = sorted(np.flatnonzero(cluster == index), key=distance.__getitem__)[:k]
        source = set(subset.source) & set(nearest)
        assert set(subset.rows[cluster[subset.rows] == index]) == set(nearest)
        assert len(source) == np.ceil(0.8 * len(nearest))
        assert split == "random" or source == set(nearest[: len(source)])
