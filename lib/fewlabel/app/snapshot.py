"""What a person has said and what the model guesses, of every image at one moment. The two are kept apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..inputs.answers import NOT_CLASSES
from .images import Images
from .opinion import Embedded, Opinion

NOTHING = -1


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Its arrays have an entry for each image. An answer is an index into `words`, or NOTHING."""

    images: Images
    classes: list[str]
    labels: dict[str, str]
    checked: dict[str, str]
    """The answers to checks, which are not labels until the user makes them so."""
    embedded: Embedded | None
    opinion: Opinion | None
    assessed: Opinion | None

    @cached_property
    def words(self) -> list[str]:
        return [*self.classes, *NOT_CLASSES]

    @cached_property
    def code(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.words)}

    def word(self, code: int) -> str:
        return "" if code == NOTHING else self.words[code]

    @cached_property
    def originals(self) -> np.ndarray:
        return self.embedded.originals if self.embedded else np.arange(len(self.images))

    @cached_property
    def shown(self) -> np.ndarray:
        """Exact copies are shown once, and files that can't be read not at all."""
        shown = self.originals == np.arange(len(self.images))
        if self.embedded:
            shown[self.embedded.unreadable] = False
        return shown

    @cached_property
    def said(self) -> np.ndarray:
        """A label on any copy counts for all."""
        number, said = self.images.number, np.full(len(self.images), NOTHING)
        known = {number[path]: self.code[label] for path, label in self.labels.items() if path in number}
        said[self.originals[list(known)]] = list(known.values())
        return said[self.originals]

    @cached_property
    def labelled(self) -> np.ndarray:
        return self.shown & (self.said != NOTHING)

    @cached_property
    def open(self) -> np.ndarray:
        """A guess is never offered in the place of an answer to a check."""
        number, free = self.images.number, self.shown & ~self.labelled
        free[[number[path] for path in self.checked if path in number]] = False
        return free

    def unjoined(self) -> dict[str, str]:
        """The answers to checks whose image has no label."""
        number = self.images.number
        return {path: word for path, word in self.checked.items() if path in number and self.said[number[path]] < 0}

    @cached_property
    def guesses(self) -> np.ndarray:
        """Of the images without an answer. A class that was renamed since the fit is no guess."""
        if not self.opinion:
            return np.full(len(self.images), NOTHING)
        codes = np.array([self.code.get(word, NOTHING) for word in self.opinion.words])
        guesses = self.opinion.embedded.by_image(codes[self.opinion.guesses], NOTHING)
        return np.where(self.open, guesses, NOTHING)

    @cached_property
    def confidences(self) -> np.ndarray:
        """NaN where there is no guess."""
        known = self.opinion.embedded.by_image(self.opinion.confidences, np.nan) if self.opinion else np.nan
        return np.where(self.guesses == NOTHING, np.nan, known)

    @cached_property
    def suspects(self) -> dict[int, int] | None:
        """The class that each suspect image seems to be, the most doubtful first. None if labels were not tested."""
        if not (assessed := self.assessed):
            return None
        result = assessed.result
        found = result.matching.matched.suspects(result.given)
        pairs = zip(found.rows.tolist(), found.likelier.tolist(), strict=True)
        doubts = {
            int(number): self.code.get(result.classes[likelier], NOTHING)
            for row, likelier in pairs
            if self.word(self.said[number := assessed.embedded.numbers[row]]) == result.classes[result.given[row]]
        }
        return doubts if found.checked else None

    def copies(self, numbers: list[int]) -> dict[int, list[str]]:
        """The paths under which each image's answer is kept: those that have a label, or else its own."""
        found: dict[int, list[str]] = {int(self.originals[number]): [] for number in numbers}
        for number in np.flatnonzero(np.isin(self.originals, list(found))).tolist():
            if (path := self.images.paths[number]) in self.labels:
                found[int(self.originals[number])].append(path)
        return {number: found[int(self.originals[number])] or [self.images.paths[number]] for number in numbers}

    def likeness(self, number: int) -> np.ndarray | None:
        """Of every image to this one; NaN for those that are yet to be embedded. None if this one is."""
        if not (embedded := self.embedded) or (row := embedded.rows[number]) < 0:
            return None
        opinion = self.opinion
        vectors = opinion.result.adapted.embedding if opinion and opinion.embedded is embedded else embedded.directions
        return embedded.by_image(vectors @ vectors[row], np.nan)
