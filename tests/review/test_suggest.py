import subprocess
import sys

import numpy as np
import pytest

from fewlabel.features.views import Features, unit
from fewlabel.review import suggest
from fewlabel.review.suggest import pick_helpful, pick_typical

NONE = np.empty(0, np.int64)


def blobs(*sizes):
    blob = np.repeat(np.arange(len(sizes)), sizes)
    vectors = np.eye(16)[blob] + 0.03 * np.random.default_rng(0).standard_normal((len(blob), 16))
    return unit(vectors).astype(np.float32), blob


def typical(vectors, count, taken=NONE, seed=0):
    return pick_typical(Features(vectors, {"object": vectors.shape[1]}), count, taken, seed)


def test_every_blob_gets_a_pick_however_small():
    vectors, blob = blobs(300, 100, 30, 12)
    assert blob[typical(vectors, 4)].tolist() == [0, 1, 2, 3]


def test_an_odd_image_is_not_picked():
    vectors, _ = blobs(*[40] * 3)
    vectors[::4] += 0.15 * np.random.default_rng(1).standard_normal((30, 16))
    assert (typical(vectors, 3) % 4).all()


def test_picks_go_to_the_blobs_that_have_no_label():
    vectors, blob = blobs(100, 100, 30, 20)
    assert sorted(blob[typical(vectors, 2, np.array([0, 100]))]) == [2, 3]


def test_a_sample_stands_in_for_a_large_pool(monkeypatch):
    monkeypatch.setattr(suggest, "MOST_FREE", 100)
    monkeypatch.setattr(suggest, "MOST_TAKEN", 1)
    vectors, blob = blobs(400, 300, 300)
    assert sorted(blob[typical(vectors, 2, np.arange(5))]) == [1, 2]


def test_the_seed_decides():
    vectors, _ = blobs(200)
    assert typical(vectors, 9).tolist() == typical(vectors, 9).tolist() != typical(vectors, 9, seed=1).tolist()


def test_helpful_picks_are_one_from_each_doubtful_group_that_is_not_already_waiting():
    vectors, blob = blobs(350, 350, 100, 100, 100)
    logits = np.array([[9, 0, 0], [0, 9, 0], [5, 5, 0], [0, 4, 5], [1, 0, 0]], np.float32)[blob]
    assert sorted(blob[pick_helpful(vectors, logits, 3, np.array([0, 350]), 0)]) == [2, 3, 4]
    assert sorted(blob[pick_helpful(vectors, logits, 2, np.array([0, 350, 800]), 0)]) == [2, 4]


@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.parametrize(("images", "taken", "count"), [(1, 0, 1), (20, 0, 40), (20, 15, 4), (20, 20, 3), (60, 5, 30)])
def test_picks_are_as_many_as_can_be_and_all_new(identical, images, taken, count):
    vectors = np.ones((images, 16), np.float32) if identical else blobs(images)[0]
    for rows in (
        typical(vectors, count, np.arange(taken)),
        pick_helpful(vectors, vectors[:, :2], count, np.arange(taken), 0),
    ):
        assert len(rows) == len(set(rows)) == min(count, images - taken)
        assert (rows >= taken).all()


def test_the_command_does_not_load_torch_beside_faiss():
    code = "import sys, fewlabel.stages.commands.suggest; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
