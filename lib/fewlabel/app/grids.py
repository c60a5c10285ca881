"""Which images a review shows, and in what order."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..errors import UserError
from ..inputs.answers import NO_CLASS_WORD
from .snapshot import NOTHING, Snapshot

MOST_TILES = 200_000
"""A browser can't scroll a page that is much longer."""
MOST_FOUND = 1000


@dataclass(frozen=True)
class Query:
    kind: Literal["all", "class", "cluster", "unknown", "suspect", "similar", "text", "path"] = "all"
    of: str = ""
    """The class, the cluster's or the image's number, or the text."""
    show: Literal["guessed", "labelled", "both"] = "guessed"
    order: Literal["doubtful", "sure"] = "doubtful"


def grid(snapshot: Snapshot, query: Query) -> dict[str, Any]:
    """Columns with an entry for each tile. Confidence is in percent, and NOTHING where it is not known."""
    numbers, about = _choose(snapshot, query)
    total, numbers = len(numbers), numbers[:MOST_TILES]
    guesses, percent = snapshot.guesses[numbers], percents(snapshot, snapshot.confidences[numbers])
    if query.kind == "suspect":
        guesses = np.array(list((snapshot.suspects or {}).values()), np.int64)
    percent[guesses == snapshot.code[NO_CLASS_WORD]] = NOTHING
    columns = {"ids": numbers, "said": snapshot.said[numbers], "guess": guesses, "percent": percent}
    return {"words": snapshot.words, "total": total, **about} | {key: row.tolist() for key, row in columns.items()}


def percents(snapshot: Snapshot, probabilities: np.ndarray) -> np.ndarray:
    """A guess never reads as certain."""
    if not (snapshot.opinion and snapshot.opinion.calibrated):
        return np.full(len(probabilities), NOTHING)
    return np.nan_to_num(np.minimum(np.round(100 * probabilities), 99), nan=NOTHING).astype(int)


def _choose(snapshot: Snapshot, query: Query) -> tuple[np.ndarray, dict[str, Any]]:
    said, guesses = snapshot.said, snapshot.guesses
    shown = {"guessed": snapshot.open, "labelled": snapshot.labelled, "both": snapshot.open | snapshot.labelled}[
        query.show
    ]
    about: dict[str, Any] = {}
    match query.kind:
        case "suspect":
            if snapshot.suspects is None:
                raise UserError("The labels have not been tested against each other yet. That needs a few per class.")
            return np.array(list(snapshot.suspects), np.int64), about
        case "similar":
            if (scores := snapshot.likeness(_number(query.of, len(said)))) is None:
                raise UserError("This image has not been embedded yet.")
            return _best(scores, shown), about
        case "text":
            if not (snapshot.embedded and snapshot.embedded.looked):
                raise UserError("A search by text needs the second model, which has not seen the images.")
            return _best(snapshot.embedded.by_image(snapshot.embedded.looked.search(query.of), np.nan), shown), about
        case "path":
            shown = shown & np.array([query.of.casefold() in path.casefold() for path in snapshot.images.paths])
        case "class" | "unknown":
            if (code := snapshot.code.get(query.of if query.kind == "class" else NO_CLASS_WORD)) is None:
                raise UserError(f"There is no class {query.of!r} any more.")
            shown = shown & ((said == code) | (guesses == code))
        case "cluster":
            if not (embedded := snapshot.embedded):
                raise UserError("The images have not been embedded yet.")
            about["clusters"] = count = int(embedded.clusters.max()) + 1
            shown = shown & (embedded.by_image(embedded.clusters, NOTHING) == _number(query.of or "0", count))
    numbers = snapshot.images.shuffled[shown[snapshot.images.shuffled]]
    doubt = snapshot.confidences[numbers] * (1 if query.order == "doubtful" else -1)
    return numbers[np.lexsort((said[numbers], doubt))], about


def _best(scores: np.ndarray, shown: np.ndarray) -> np.ndarray:
    numbers = np.flatnonzero(shown & ~np.isnan(scores))
    return numbers[np.argsort(-scores[numbers], kind="stable")[:MOST_FOUND]]


def _number(text: str, count: int) -> int:
    if not (text.isdecimal() and int(text) < count):
        raise UserError(f"{text!r} is not a number from 0 to {count - 1:,}.")
    return int(text)
