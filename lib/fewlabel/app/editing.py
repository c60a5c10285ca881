"""Changes to the labels and the classes, each of which can be undone by the tab that made it."""

from collections import defaultdict, deque
from dataclasses import dataclass, field, replace

from ..errors import UserError
from .classes import Class, Classes
from .record import Record

MOST_UNDOS = 1000


@dataclass(frozen=True)
class Edit:
    title: str
    record: Record
    labels: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Each path's label before and after."""
    removed: Class | None = None
    added: Class | None = None

    def reversed(self) -> "Edit":
        labels = {path: (after, before) for path, (before, after) in self.labels.items()}
        return Edit(self.title, self.record, labels, self.added, self.removed)


@dataclass(frozen=True)
class Outcome:
    made: Edit
    refused: int
    """How many of the labels were changed elsewhere in the meantime, and are left as they are."""


class Editor:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._done: dict[str, deque[Edit]] = defaultdict(lambda: deque(maxlen=MOST_UNDOS))
        self._undone: dict[str, deque[Edit]] = defaultdict(deque)

    def do(self, tab: str, edit: Edit) -> Outcome:
        outcome = self._apply(edit)
        if outcome.made.labels or edit.added or edit.removed:
            self._done[tab].append(outcome.made)
            self._undone[tab].clear()
        return outcome

    def undo(self, tab: str) -> Outcome:
        return self._reverse(self._done[tab], self._undone[tab], "undo")

    def redo(self, tab: str) -> Outcome:
        return self._reverse(self._undone[tab], self._done[tab], "redo")

    def next_steps(self, tab: str) -> dict[str, str | None]:
        stacks = {"undo": self._done.get(tab), "redo": self._undone.get(tab)}
        return {name: stack[-1].title if stack else None for name, stack in stacks.items()}

    def _reverse(self, source: deque[Edit], target: deque[Edit], verb: str) -> Outcome:
        if not source:
            raise UserError(f"There is nothing to {verb}.")
        outcome = self._apply(source[-1].reversed())
        source.pop()
        target.append(outcome.made)
        return outcome

    def _apply(self, edit: Edit) -> Outcome:
        record = edit.record
        with record.lock:
            record.refresh()
            now = record.sheet.labels
            labels = {path: pair for path, pair in edit.labels.items() if now.get(path, "") == pair[0]}
            if labels or record.fault:
                record.change({path: after for path, (_, after) in labels.items()})
            if edit.removed or edit.added:
                try:
                    self._classes.swap(edit.removed, edit.added)
                except (UserError, OSError):
                    record.change({path: before for path, (before, _) in labels.items()})
                    raise
        return Outcome(replace(edit, labels=labels), len(edit.labels) - len(labels))
