"""What the app needs from the place where the work is kept, such as a project."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from ..checking.guesses import Guesses
from ..checking.record import CheckRecord
from ..inputs.items import Listed
from ..matching.estimate import Estimate
from .classes import Declared
from .record import Record

if TYPE_CHECKING:
    from ..pipeline.pool import Pool

Output = Literal["predictions.csv", "report.html"]


@dataclass(frozen=True)
class Task:
    kind: Literal["run", "check", "sort"]
    count: int = 100
    to: str = "sorted"
    min_confidence: float = 0
    val: float = 0


@dataclass(frozen=True)
class Finished:
    """The pipeline's result, while it follows from the labels."""

    guesses: Guesses
    estimate: Estimate
    reported: bool
    """Whether its outputs also hold the latest answers to the check."""


class Home(Protocol):
    name: str
    folder: Path
    """Where commands run."""
    environment: dict[str, str]

    @property
    def error(self) -> float:
        """The share of wrong labels that the user accepts."""

    def open_labels(self) -> Record: ...

    def open_pool(self, items: Listed) -> "Pool": ...

    def declared(self) -> Declared: ...

    def declare(self, classes: Declared) -> None: ...

    def check(self) -> tuple[CheckRecord, Record] | None:
        """The last check that was drawn, and its sheet."""

    def finished(self) -> Finished | None: ...

    def commands(self, task: Task) -> list[list[str]]: ...

    def output(self, name: Output) -> Path: ...
