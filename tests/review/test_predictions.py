import numpy as np

from fewlabel.inputs.answers import NO_CLASS, UNSURE
from fewlabel.inputs.manifest import Manifest
from fewlabel.model.answers import Answers
from fewlabel.review.predictions import pool_guesses, pool_rows, prediction_rows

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
    guesses = pool_guesses(manifest.names, CLASSES, ANSWERS, np.array([0, -1, 0]))
    assert list(pool_rows(guesses, np.array([2]), manifest)) == [
        ("a", "cat", 1, "false", "true", "false"),
        ("b", "dog", 0.7, "true", "false", "false"),
        ("b again", "dog", 0.7, "true", "false", "false"),
        ("c", "cat", 1, "false", "true", "true"),
    ]


def test_none_is_a_persons_word_and_unsure_leaves_the_guess():
    manifest = Manifest(["a", "b", "c"], np.arange(3))
    in_sheet = pool_guesses(manifest.names, CLASSES, ANSWERS, np.array([NO_CLASS, UNSURE, 0]))
    in_check = pool_guesses(manifest.names, CLASSES, ANSWERS, np.array([-1, -1, 0]))
    for guesses in (in_sheet, in_check.answered({"a": "(none)", "b": "(unsure)", "c": "dog"})):
        assert list(pool_rows(guesses, np.empty(0), manifest)) == [
            ("a", "(none)", 1, "true", "true", "false"),
            ("b", "dog", 0.7, "true", "false", "false"),
            ("c", "cat", 1, "false", "true", "false"),
        ]
