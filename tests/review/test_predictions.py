import numpy as np

from fewlabel.inputs.manifest import Manifest
from fewlabel.model.answers import Answers
from fewlabel.review.predictions import pool_rows, prediction_rows, with_copies

CLASSES = ["cat", "dog"]
ANSWERS = Answers(np.array([[0.9, 0.1], [0.3, 0.7], [1 / 3, 2 / 3]], np.float32), np.array([False, True, True]))


def test_each_path_gets_its_likeliest_class():
    assert prediction_rows(["a", "b", "c"], CLASSES, ANSWERS) == [
        ("a", "cat", 0.9, "false"),
        ("b", "dog", 0.7, "true"),
        ("c", "dog", 0.6667, "true"),
    ]


def test_given_labels_stand_and_copies_share_an_answer():
    manifest = Manifest(["a", "b", "b again", "c"], np.array([0, 1, 1, 2]))
    rows = pool_rows(prediction_rows(manifest.names, CLASSES, ANSWERS), CLASSES, np.array([0, -1, 0]), np.array([2]))
    assert list(with_copies(rows, manifest)) == [
        ("a", "cat", 1, "false", "true", "false"),
        ("b", "dog", 0.7, "true", "false", "false"),
        ("b again", "dog", 0.7, "true", "false", "false"),
        ("c", "cat", 1, "false", "true", "true"),
    ]
