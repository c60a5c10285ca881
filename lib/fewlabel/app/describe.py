"""One image, and the classes, as the page shows them."""

from typing import Any

import numpy as np

from ..inputs.answers import NOT_CLASSES
from .classes import Class
from .grids import percents
from .snapshot import NOTHING, Snapshot

CONTENDERS, NEAREST = 4, 6


def describe_image(snapshot: Snapshot, number: int) -> dict[str, Any]:
    return {
        "id": number,
        "path": snapshot.images.paths[number],
        "said": snapshot.word(snapshot.said[number]),
        "guess": snapshot.word(snapshot.guesses[number]),
        "contenders": _contenders(snapshot, number),
        "nearest": _nearest(snapshot, number),
    }


def describe_classes(snapshot: Snapshot, classes: list[Class]) -> list[dict[str, Any]]:
    """With `(none)` and `(unsure)`. Each has an example: the first image that was labelled so."""
    said, guessed = (
        np.bincount(codes[snapshot.shown] - NOTHING, minlength=len(snapshot.words) + 1)[1:].tolist()
        for codes in (snapshot.said, snapshot.guesses)
    )
    number = snapshot.images.number
    examples = {label: number[path] for path, label in reversed(snapshot.labels.items()) if path in number}
    entries = [*classes, *(Class(word, key) for word, key in zip(NOT_CLASSES, "-?", strict=True))]
    return [
        {"name": entry.name, "key": entry.key, "said": given, "guessed": guesses, "example": examples.get(entry.name)}
        for entry, given, guesses in zip(entries, said, guessed, strict=True)
    ]


def _contenders(snapshot: Snapshot, number: int) -> list[dict[str, Any]]:
    opinion = snapshot.opinion
    if not opinion or snapshot.guesses[number] == NOTHING:
        return []
    probabilities = opinion.probabilities[opinion.embedded.rows[number]]
    best = np.argsort(-probabilities, kind="stable")[:CONTENDERS]
    pairs = zip(best.tolist(), percents(snapshot, probabilities[best]).tolist(), strict=True)
    found = [{"name": opinion.words[index], "percent": percent} for index, percent in pairs]
    return [entry for entry in found if entry["name"] in snapshot.code]


def _nearest(snapshot: Snapshot, number: int) -> list[dict[str, Any]]:
    if (likeness := snapshot.likeness(number)) is None:
        return []
    classed = (snapshot.said != NOTHING) & (snapshot.said < len(snapshot.classes))
    others = np.flatnonzero(classed & snapshot.shown & ~np.isnan(likeness))
    others = others[others != snapshot.originals[number]]
    nearest = others[np.argsort(-likeness[others], kind="stable")[:NEAREST]].tolist()
    return [{"id": other, "said": snapshot.word(snapshot.said[other])} for other in nearest]
