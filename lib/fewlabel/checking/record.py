"""A check that outlasts the program: the guesses that it was drawn for, and the answers so far."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from ..inputs.answers import UNSURE_WORD
from ..storage.files import replacing
from .check import Check
from .guesses import PLACES, Guesses
from .verdict import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class CheckRecord:
    guesses: Guesses
    """As they were when it was drawn. The answers to earlier checks count as given, so that none is scored twice."""
    seed: int
    count: int
    answers: Mapping[str, str] = field(default_factory=dict)
    """By path, with those of earlier checks."""

    @classmethod
    def asking(cls, guesses: Guesses, count: int, last: "CheckRecord | None" = None) -> "CheckRecord":
        """With `count` images to answer: the `last` check carried on if it is about these guesses, or a new one."""
        if last and last.is_about(guesses):
            return replace(last, count=len(last.paths) - len(last.waiting) + count)
        answers = last.answers if last else {}
        return cls(guesses.answered(answers), last.seed + 1 if last else 0, count, answers)

    @classmethod
    def of(cls, verdict: Verdict) -> "CheckRecord":
        return cls(verdict.guesses, verdict.seed, verdict.asked, verdict.answers)

    @cached_property
    def check(self) -> Check:
        return Check(self.guesses, self.count, self.seed)

    @property
    def paths(self) -> list[str]:
        """The sample, in the order to answer it in."""
        return self.check.paths

    @property
    def waiting(self) -> list[str]:
        return [path for path in self.paths if path not in self.answers]

    @cached_property
    def verdict(self) -> Verdict | None:
        """Of the guesses that it was drawn for. None until there is an answer to score."""
        if all(self.answers.get(path, UNSURE_WORD) == UNSURE_WORD for path in self.paths):
            return None
        return self.check.score({path: word for path, word in self.answers.items() if path in self._open})

    def is_about(self, guesses: Guesses) -> bool:
        """False once the predictions have changed, when the verdict is out of date."""
        earlier = {path: word for path, word in self.answers.items() if path not in self._open}
        return guesses.answered(earlier).digest == self.guesses.digest

    @cached_property
    def _open(self) -> set[str]:
        return {self.guesses.paths[row] for row in np.flatnonzero(self.guesses.open).tolist()}

    def save(self, path: Path) -> None:
        """All but the answers, which a person keeps in a sheet."""
        guesses = self.guesses
        names = {"paths": list(guesses.paths), "classes": list(guesses.classes), "seed": self.seed, "count": self.count}
        arrays: dict[str, np.ndarray] = {
            "names": np.frombuffer(json.dumps(names).encode(), np.uint8),
            "labels": guesses.labels.astype(np.int16),
            "confidences": guesses.rounded_confidences.astype(np.int16),
            "unknown": guesses.unknown,
            "given": guesses.given.astype(np.int16),
        }
        with replacing(path) as draft:
            save_file(arrays, draft)

    @classmethod
    def load(cls, path: Path) -> "CheckRecord":
        arrays = load_file(path)
        names, confidences = json.loads(arrays["names"].tobytes()), arrays["confidences"] / 10**PLACES
        labels, given = (arrays[name].astype(np.int64) for name in ("labels", "given"))
        guesses = Guesses(names["paths"], names["classes"], labels, confidences, arrays["unknown"], given)
        return cls(guesses, names["seed"], names["count"])
