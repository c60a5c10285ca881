"""The result in a few plain lines, and what to do next."""

from dataclasses import dataclass
from math import isnan
from typing import Literal

import numpy as np

from ..checking.guesses import Guesses
from ..checking.verdict import Verdict
from ..matching.estimate import Estimate

LABEL_ROUND, CHECK_ROUND = 40, 100
WELL_LABELLED = 25
"""Labels per class. Past this, a measurement is worth more than another round."""
MOST_TO_CHECK = 500
"""If the bound needs more answers than this, they are better spent as labels."""
FEW_LEFT = 0.1
"""Of the guesses, to review."""

State = Literal["done", "measured", "estimated", "unchecked", "hopeless"]


@dataclass(frozen=True)
class Step:
    kind: Literal["label", "check", "answer", "join", "done"]
    count: int
    """Of the images that it asks for."""
    text: str
    """Such as `Label 40 more`."""
    why: str
    command: str
    """To run in a project."""
    call: str
    """The same in Python."""


@dataclass(frozen=True)
class Summary:
    state: State
    size: str
    """How many images, classes and labels."""
    headline: str
    """How good the labels are, and whether that is measured."""
    notes: list[str]
    step: Step

    def lines(self, *, python: bool = False) -> list[str]:
        step = self.step
        text = step.text if step.kind == "done" else f"Next: {step.text.lower()}"
        action = f"{text}. {step.why} Run `{step.call if python else step.command}`."
        return [self.size, " ".join([self.headline, *self.notes]), action]

    def __str__(self) -> str:
        return "\n".join(self.lines(python=True))

    __repr__ = __str__


def summarise(
    guesses: Guesses,
    estimate: Estimate,
    verdict: Verdict | None = None,
    *,
    current: bool = True,
    error: float = 0.05,
    waiting: int = 0,
    unreached: int = 0,
) -> Summary:
    """`current` says whether the verdict is about these guesses, and `error` is the rate that the user accepts.

    `waiting` counts the images that a check still asks about, and `unreached` the groups that no label reaches.
    """
    labels, classes = int((guesses.given >= 0).sum()), len(guesses.classes)
    source = _counted(labels, "label") if labels else "their names alone"
    size = f"{_counted(len(guesses.given), 'image')} in {classes:,} classes, from {source}."
    if not guesses.open.any():
        why = "Nothing is left to label or check."
        return Summary("done", size, "A person has answered every image.", [], _done(why))

    state: State
    if verdict and current:
        threshold, step = verdict.threshold(error), _after_check(verdict, error)
        state, headline, notes = "done" if step.kind == "done" else "measured", verdict.headline, verdict.notes
        if threshold.confidence is None:
            notes.insert(0, f"No labels can be vouched for yet at {100 * error:g}% error.")
        elif threshold.below:
            notes.insert(0, str(threshold))
    else:
        state, headline, notes = expectation(estimate, labels)
        # A first check is worth making early. After one that fell short, the estimate should reach the aim.
        promising = estimate.accuracy >= 1 - error * (1 if verdict and verdict.accuracy < 1 - error else 2)
        step = _before_check(estimate, promising, labels / classes, error, unreached, int(guesses.open.sum()))
        if labels and (bare := np.setdiff1d(np.arange(classes), guesses.given).tolist()):
            names = ", ".join(guesses.classes[label] for label in bare[:5]) + ", …" * (len(bare) > 5)
            notes.append(f"Nothing has checked the classes with no label: {names}.")
        if verdict:
            notes.append(f"The last check ({verdict.range}) is out of date, as the predictions have changed.")
    if waiting and current and step.kind != "done":
        text = f"Answer the {_counted(waiting, 'image')} left in the check"
        step = Step("answer", waiting, text, "Fill in its sheet, or use the app.", "fewlabel label", "check.score(...)")
    return Summary(state, size, headline, notes, step)


def expectation(estimate: Estimate, labels: int) -> tuple[State, str, list[str]]:
    """What can be said without a check: a state, a headline and notes."""
    if not labels or isnan(estimate.accuracy):
        return "unchecked", "Nothing has checked this result, so its accuracy is unknown.", []
    chance = f"{100 * estimate.chance:.2g}%"
    if estimate.hopeless:
        return (
            "hopeless",
            f"Don't use this result: it looks hopeless. Expected accuracy: {estimate}.",
            [f"Guessing gives {chance}."],
        )
    doubt = [f"It may be no better than guessing, which gives {chance}."] * estimate.may_be_chance
    return "estimated", f"Expected accuracy: {estimate}.", [*doubt, "This is an estimate, not a measurement."]


def _before_check(
    estimate: Estimate, promising: bool, per_class: float, error: float, unreached: int, left: int
) -> Step:
    few = 0 < per_class < WELL_LABELLED
    if per_class and estimate.hopeless:
        why = "The labels hardly predict each other. If more don't help, see docs/poor-results.md."
    elif per_class and estimate.may_be_chance:
        why = "The labels are too few to judge by."
    elif few and unreached:
        why = f"No label reaches {_counted(unreached, 'group')} of images."
    elif few and not promising:
        why = f"The aim is {100 * (1 - error):g}% right."
    else:
        return _check(min(CHECK_ROUND, left), "", "A random sample, answered blind, measures the accuracy.")
    count = min(LABEL_ROUND, left)
    return Step("label", count, f"Label {count} more", why, "fewlabel label", f"result.suggest({count})")


def _after_check(verdict: Verdict, error: float) -> Step:
    aim, threshold, more = f"{100 * (1 - error):g}%", verdict.threshold(error), verdict.more(error)
    if verdict.new_classes:
        why = "They name a class that the model lacks."
    elif verdict.low >= 1 - error:
        return _done(f"At least {aim} of the labels are right.")
    elif threshold.confidence is not None and threshold.below <= FEW_LEFT * verdict.guessed:
        return _done("Few are left to review, and sorting sets them apart.", threshold.confidence)
    elif more and more <= MOST_TO_CHECK:
        return _check(more, " more", f"If they go as well, that proves {aim} right.", verdict.asked)
    else:
        why = f"The aim is {aim} right, which takes more labels."
    call = "pool.fit(labels | verdict.answers)"
    return Step("join", 0, "Add the answers to the labels", why, "fewlabel check --join", call)


def _check(count: int, more: str, why: str, asked: int = 0) -> Step:
    call = f"result.check({asked + count})"
    return Step("check", count, f"Check {count:,}{more}", why, f"fewlabel check -n {count}", call)


def _done(why: str, confidence: float | None = None) -> Step:
    cut = "" if confidence is None else f" --min-confidence {confidence:.4f}"
    return Step("done", 0, "Done", why, f"fewlabel sort --to sorted{cut}", 'result.to_csv("predictions.csv")')


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
