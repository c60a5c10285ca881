import numpy as np
import torch
from method.test_matching import graph_of, match
from sklearn.datasets import make_blobs
from sklearn.preprocessing import normalize

POINTS, TRUE = make_blobs(240, 16, centers=4, center_box=(-3, 3), random_state=0)


def suspects_of(given):
    embedding = torch.tensor(normalize(POINTS)).float()
    return match(embedding, graph_of(embedding), given)[0].suspects(given)


def labels(per_class):
    given = np.full(len(TRUE), -1)
    for label in range(4):
        given[np.flatnonzero(label == TRUE)[:per_class]] = label
    return given


def test_flipped_labels_are_flagged_with_their_true_class():
    given = labels(10)
    flipped = np.flatnonzero(given >= 0)[[3, 20]]
    given[flipped] = (given[flipped] + 1) % 4
    suspects = suspects_of(given)
    assert sorted(suspects.rows) == sorted(flipped)
    assert (suspects.likelier == TRUE[suspects.rows]).all()


def test_right_labels_are_checked_and_pass():
    suspects = suspects_of(labels(4))
    assert suspects.checked
    assert not len(suspects.rows)


def test_a_lone_label_cannot_be_checked():
    suspects = suspects_of(labels(1))
    assert not suspects.checked
    assert not len(suspects.rows)
