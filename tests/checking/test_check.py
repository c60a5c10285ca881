import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

from fewlabel.checking.bounds import evidence, least, most
from fewlabel.checking.check import Check
from fewlabel.checking.guesses import Guesses
from fewlabel.errors import UserError
from fewlabel.inputs.answers import NO_CLASS, UNSURE

CLASSES = ["cat", "dog", "owl"]


def job(size=2000, accuracy=0.9, shares=(0.57, 0.4, 0.03)):
    """Guesses whose mistakes are among the less confident half, and the truth by path. Ten labels are given."""
    random, rows = np.random.default_rng(0), np.arange(size)
    true, confidences = random.choice(3, size, p=shares), random.random(size)
    wrong = (confidences < 0.5) & (random.random(size) < 2 * (1 - accuracy))
    labels = np.where(wrong, (true + 1) % 3, true)
    paths = [f"{row}.png" for row in rows]
    guesses = Guesses(paths, CLASSES, labels, confidences, np.zeros(size, bool), np.where(rows < 10, true, -1))
    return guesses, {path: CLASSES[label] for path, label in zip(paths, true, strict=True)}


def right(guesses, truth):
    return np.take(CLASSES, guesses.labels) == np.array(list(truth.values()))


def scored(guesses, truth, n=100, seed=0):
    check = Check(guesses, n, seed)
    return check.score({path: truth[path] for path in check.paths})


def test_one_look_in_a_huge_pool_gives_clopper_and_pearsons_bounds():
    exact, size = binomtest(7, 50).proportion_ci(), 10**7
    assert [least(7, 50, size, 0.025) / size, most(7, 50, size, 0.025) / size] == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("mistakes", [3, 30, 150])
def test_a_true_doubt_is_rarely_dispelled_however_often_one_looks(mistakes):
    size, found = 300, np.arange(mistakes + 1)
    standing = (found == 0).astype(float)  # The exact chance of each count, among users who are still checking.
    for asked in range(size):
        moving = standing * (mistakes - found) / (size - asked)
        standing += np.roll(moving, 1) - moving
        standing[evidence(mistakes, found, asked + 1, size) >= 25] = 0
    assert 0.96 <= standing.sum() <= 1 + 1e-9


def test_a_larger_check_extends_a_smaller_and_asks_nothing_twice():
    guesses, _ = job()
    paths = Check(guesses, 50).paths
    assert Check(guesses, 20).paths == paths[:20] != Check(guesses, 20, seed=1).paths
    given = guesses.given.copy()
    given[[guesses.paths.index(path) for path in paths[:3]]] = 0, NO_CLASS, UNSURE
    assert Check(replace(guesses, given=given), 47).paths == paths[3:]


def test_a_hundred_right_answers_vouch_for_every_label():
    verdict = scored(*job(accuracy=1))
    assert (verdict.accuracy, verdict.high) == (1, 1)
    assert 0.955 < verdict.low < 0.05 ** (1 / 100)
    assert (verdict.threshold(0.05).above, verdict.threshold(0.05).below) == (1990, 0)
    assert str(verdict).startswith("100 of 100 checked labels are right.")


def test_answering_everything_leaves_no_doubt():
    guesses, truth = job(200)
    verdict = scored(guesses, truth, 999)
    assert [verdict.low, verdict.accuracy, verdict.high] == pytest.approx([right(guesses, truth)[10:].mean()] * 3)
    assert verdict.shares["owl"] == pytest.approx([list(truth.values()).count("owl") / 200] * 3)


def test_intervals_hold_the_truth_and_the_model_narrows_the_shares():
    guesses, truth = job()
    accuracy, shares = right(guesses, truth)[10:].mean(), [list(truth.values()).count(name) / 2000 for name in CLASSES]
    verdicts = [scored(guesses, truth, seed=seed) for seed in range(60)]
    assert np.mean([verdict.low <= accuracy <= verdict.high for verdict in verdicts]) >= 0.93
    _, low, high = np.array([[verdict.shares[name] for name in CLASSES] for verdict in verdicts]).T
    assert ((shares >= low.T) & (shares <= high.T)).mean(axis=0).min() >= 0.93
    alone = binomtest(57, 100).proportion_ci(method="wilson")
    assert (high - low)[0].mean() < 0.7 * (alone.high - alone.low)


def test_the_threshold_keeps_the_sure_labels_or_says_how_many_answers_it_needs():
    guesses, truth = job(accuracy=0.7)
    early = scored(guesses, truth, 60).threshold(0.05)
    assert (early.confidence, early.below) == (None, 1990)
    assert f"About {early.more} more answers" in str(early)
    later = scored(guesses, truth, 60 + 2 * early.more).threshold(0.05)
    kept = guesses.open & (guesses.confidences >= later.confidence)
    assert right(guesses, truth)[kept].mean() >= 0.95
    assert later.above == kept.sum() == 1990 - later.below > 700


@pytest.mark.parametrize("skip", [None, "", float("nan"), "(Unsure)"])
def test_skipping_the_hard_images_does_not_flatter(skip):
    guesses, truth = job(accuracy=0.8)
    check, easy = Check(guesses, 100), dict(zip(truth, right(guesses, truth), strict=True))
    honest = scored(guesses, truth)
    verdict = check.score({path: truth[path] if easy[path] else skip for path in check.paths})
    assert (verdict.accuracy, verdict.low, verdict.high) == (honest.accuracy, honest.low, 1)
    assert verdict.threshold(0.05).above == honest.threshold(0.05).above
    for name in CLASSES:
        assert verdict.shares[name].low <= list(truth.values()).count(name) / 2000 <= verdict.shares[name].high
    assert verdict.recall["cat"].low <= honest.recall["cat"].low


def test_stopping_early_is_a_smaller_check_and_other_answers_are_kept_unscored():
    guesses, truth = job()
    paths = Check(guesses, 130).paths
    verdict = Check(guesses, 100).score({Path(path): f" {truth[path].upper()}" for path in paths[:40] + paths[100:]})
    assert (verdict.asked, verdict.outside, verdict.low) == (40, 30, scored(guesses, truth, 40).low)
    assert verdict.answers == {path: truth[path] for path in paths[:40] + paths[100:]}


def test_strangers_are_mistakes_unless_flagged_and_get_shares_of_their_own():
    guesses, truth = job(110, accuracy=1)
    truth |= {"20.png": "(none)", "21.png": "(none)", "22.png": "fox", "23.png": "fox"}
    verdict = scored(replace(guesses, unknown=np.isin(np.arange(110), [20, 22])), truth)
    assert (verdict.right, verdict.new_classes, verdict.threshold(0.05).below) == (98, ["fox"], 2)
    assert verdict.shares["fox"] == verdict.shares["(none)"] == pytest.approx([2 / 110] * 3)
    assert sum(share.value for share in verdict.shares.values()) == pytest.approx(1)


def test_guesses_that_a_person_gave_up_on_may_be_wrong():
    guesses, truth = job(110, accuracy=1)
    verdict = scored(replace(guesses, given=np.where(np.arange(110) >= 90, UNSURE, guesses.given)), truth)
    assert (verdict.low, verdict.high) == (0.8, 1)
    assert verdict.shares["cat"].high - verdict.shares["cat"].low == pytest.approx(20 / 110)
    assert verdict.threshold(0.01).below > 80


def test_a_verdict_is_plain_data_and_knows_its_predictions():
    guesses, truth = job(accuracy=1)
    verdict = scored(guesses, truth, 40)
    saved = json.loads(json.dumps(verdict.as_dict(), allow_nan=False))
    cats = list(verdict.answers.values()).count("cat")
    assert saved["recall"]["cat"] == pytest.approx({"value": 1, "low": 0.025 ** (1 / cats), "high": 1})
    assert saved["precision"]["owl"] is None
    assert verdict.is_about(job(accuracy=1)[0])
    assert not verdict.is_about(replace(guesses, labels=np.r_[guesses.labels[:-1], (guesses.labels[-1] + 1) % 3]))
    assert not verdict.is_about(replace(guesses, confidences=guesses.confidences**2))


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda guesses: Check(guesses, 0), "1 or more"),
        (lambda guesses: Check(replace(guesses, given=guesses.labels)), "nothing to check"),
        (lambda guesses: Check(guesses).score({}), "has an answer"),
        (lambda guesses: Check(guesses).score({"gone.png": "cat"}), "gone.png is not an image"),
        (lambda guesses: Check(guesses).score({"20.png": ["cat", "dog"]}), "one class name"),
        (lambda guesses: Check(guesses).score({"20.png": "cat"}).threshold(5), "such as 0.05"),
    ],
)
def test_bad_input_names_its_cause(use, message):
    with pytest.raises(UserError, match=message):
        use(job(30)[0])
