import numpy as np
import pytest

from fewlabel.checking.check import Check
from fewlabel.checking.guesses import Guesses
from fewlabel.matching.estimate import Estimate
from fewlabel.review.summary import summarise

GOOD, POOR = Estimate(0.95, 0.88, 0.99, 0.5), Estimate(0.75, 0.65, 0.85, 0.5)


def guesses(labels=8, classes=("a", "b"), images=5000):
    """Image `i` is guessed to be of class `i % 2`, and the later ones less surely."""
    rows = np.arange(images)
    given, confidences = np.where(rows < labels, rows % 2, -1), np.linspace(1, 0.5, images)
    return Guesses.of([str(row) for row in rows], classes, rows % 2, confidences, np.zeros(images, bool), given)


def checked(count, wrong=lambda row: False):
    check = Check(guesses(), count)
    return check.score({path: "ab"[(int(path) + wrong(int(path))) % 2] for path in check.paths})


@pytest.mark.parametrize(
    ("result", "estimate", "unreached", "step", "words"),
    [
        (guesses(), GOOD, 0, "Check 100", "95% (likely 88 to 99%). This is an estimate"),
        (guesses(), GOOD, 2, "Label 40 more", "No label reaches 2 groups"),
        (guesses(), POOR, 0, "Label 40 more", "The aim is 95%"),
        (guesses(100), POOR, 0, "Check 100", "75% (likely 65 to 85%)"),
        (guesses(), Estimate(0.9, 0.45, 1, 0.5), 0, "Label 40 more", "no better than guessing, which gives 50%"),
        (guesses(100), Estimate(0.52, 0.4, 0.7, 0.5), 0, "Label 40 more", "hopeless"),
        (guesses(0), GOOD, 0, "Check 100", "Nothing has checked this result"),
        (guesses(8, "abc"), GOOD, 0, "Check 100", "the classes with no label: c."),
        (guesses(8, images=20), POOR, 0, "Label 12 more", "20 images in 2 classes, from 8 labels"),
        (guesses(8, images=8), POOR, 0, "Done", "answered every image"),
    ],
)
def test_before_a_check(result, estimate, unreached, step, words):
    summary = summarise(result, estimate, unreached=unreached)
    assert summary.step.text == step
    assert words in str(summary)


def test_only_a_current_verdict_that_meets_the_users_rate_is_done():
    verdict = checked(100)
    assert summarise(guesses(), POOR, verdict).state == "done"
    assert summarise(guesses(), GOOD, verdict, error=0.01).step.kind == "check"
    stale = summarise(guesses(), GOOD, verdict, current=False)
    assert (stale.state, stale.step.kind) == ("estimated", "check")
    assert "out of date" in str(stale)
    assert summarise(guesses(), GOOD, checked(10), waiting=90).step.text == "Answer the 90 images left in the check"


def test_checking_as_many_more_as_it_says_meets_the_bound():
    step = summarise(guesses(), GOOD, checked(20)).step
    assert step.command == f"fewlabel check -n {step.count}"
    assert checked(20 + step.count).low >= 0.95 > checked(step.count).low


def test_a_poor_verdict_overrules_a_good_estimate():
    summary = summarise(guesses(), GOOD, checked(100, lambda row: row % 4 == 0))
    assert (summary.state, summary.step.command) == ("measured", "fewlabel check --join")
    assert "Expected" not in str(summary)


def test_after_a_check_that_fell_short_labelling_comes_before_the_next():
    nearly, verdict = Estimate(0.92, 0.85, 0.97, 0.5), checked(100, lambda row: row % 4 == 0)
    assert summarise(guesses(), nearly).step.kind == "check"
    assert summarise(guesses(), nearly, verdict, current=False).step.kind == "label"


def test_a_few_doubtful_labels_are_set_apart():
    verdict = checked(1000, lambda row: row > 4700)
    step, confidence = summarise(guesses(), GOOD, verdict).step, verdict.threshold().confidence
    assert verdict.low < 0.95
    assert step.command == f"fewlabel sort --to sorted --min-confidence {confidence:.4f}"
