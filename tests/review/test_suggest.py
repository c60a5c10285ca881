import subprocess
import sys

import numpy as np
import pytest

from fewlabel.features.views import Features, unit
from fewlabel.review import coverage
from fewlabel.review.coverage import Coverage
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
    monkeypatch.setattr(coverage, "SAMPLE", 100)
    monkeypatch.setattr(coverage, "MOST_TAKEN", 1)
    vectors, blob = blobs(400, 300, 300)
    assert sorted(blob[typical(vectors, 2, np.arange(5))]) == [1, 2]


def test_the_seed_decides_the_sample_of_a_large_pool(monkeypatch):
    monkeypatch.setattr(coverage, "SAMPLE", 100)
    vectors, _ = blobs(200)
    assert typical(vectors, 9).tolist() == typical(vectors, 9).tolist() != typical(vectors, 9, seed=1).tolist()


def helpful(labels, count):
    """Blobs 0 and 1 have labels, 2 has none but looks sure, and every tenth image of blob 0 is in doubt."""
    vectors, blob = blobs(400, 400, 30)
    logits = np.array([[9, 0], [0, 9], [9, 0]], np.float32)[blob]
    logits[9:400:10] = 0
    given = np.where((np.arange(830) % 400 < labels) & (blob < 2), blob, -1)
    rows = pick_helpful(vectors, logits, given, count, np.flatnonzero(given >= 0), 0)
    return blob[rows], logits[rows, 0] == logits[rows, 1]


@pytest.mark.parametrize("labels", [1, 30])
def test_a_class_with_no_label_is_picked_however_sure_the_model_is_of_it(labels):
    assert helpful(labels, 5)[0][0] == 2


def test_picks_turn_from_cover_to_doubt_as_labels_grow():
    assert helpful(1, 20)[1].mean() < 0.4 and helpful(30, 20)[1].mean() >= 0.8


def test_only_a_group_that_no_label_is_in_counts_as_unreached():
    vectors, blob = blobs(200, 200, 40)
    [group] = Coverage(vectors, np.array([0, 200]), 12, 0).unreached(6)
    assert set(blob[group.rows]) == {2} and group.share == pytest.approx(40 / 438)
    assert not Coverage(vectors, np.array([0, 200, 400]), 12, 0).unreached(6)


@pytest.mark.parametrize("identical", [False, True])
@pytest.mark.parametrize(("images", "taken", "count"), [(1, 0, 1), (20, 0, 40), (20, 15, 4), (20, 20, 3), (60, 5, 30)])
def test_picks_are_as_many_as_can_be_and_all_new(identical, images, taken, count):
    vectors = np.ones((images, 16), np.float32) if identical else blobs(images)[0]
    for rows in (
        typical(vectors, count, np.arange(taken)),
        pick_helpful(vectors, vectors[:, :2], np.where(np.arange(images) < taken, 0, -1), count, np.arange(taken), 0),
    ):
        assert len(rows) == len(set(rows)) == min(count, images - taken)
        assert (rows >= taken).all()


def test_the_command_does_not_load_torch_beside_faiss():
    code = "import sys, fewlabel.stages.commands.suggest; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
