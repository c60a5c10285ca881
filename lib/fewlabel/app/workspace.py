"""One session of the app: the labels, the classes, the model and the check, and all that the page can do to them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain, islice
from threading import Event, Thread
from typing import Any

import numpy as np

from ..errors import UserError
from .checking import Checking
from .classes import Classes
from .describe import describe_classes
from .editing import Edit, Editor, Outcome
from .follower import Follower
from .home import Home
from .images import Images
from .jobs import Jobs
from .learner import Learner
from .record import Record
from .snapshot import Snapshot

WATCHING = 0.5
"""Seconds between looks at whether another program has saved a sheet."""
QUEUE = 100


class Workspace:
    def __init__(self, home: Home, images: Images) -> None:
        self.home, self.images = home, images
        self.record = home.open_labels()
        self.classes = Classes(home.declared, home.declare)
        self.classes.include(self.record.sheet.labels.values())
        self.editor = Editor(self.classes)
        self.checking = Checking(home, images)
        with suppress(UserError):  # The view of the check says what is wrong with it.
            self.checking.reload()
        self.learner = Learner(images, self.record, lambda: self.classes.names, home.open_pool)
        self.jobs = Jobs(home, lambda: self.learner.embedding.busy or self.learner.looking.working)
        self._keeping = Follower(self._keep, quiet=30, patience=120)
        self._snapshot: tuple[object, Snapshot, list[dict[str, Any]]] | None = None
        self._learnt, self._closed = (self.record.revision, self.classes.names), Event()
        Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self.jobs.stop()
        self.learner.stop()
        self._keeping.stop()
        self.refresh()
        self._keep()

    def refresh(self) -> None:
        for record in self._records:
            record.refresh()
        if self._learnt != (now := (self.record.revision, self.classes.names)):
            self._learnt = now
            self.learner.follow()
            self._keeping.poke()

    def snapshot(self) -> Snapshot:
        return self._current()[0]

    def state(self, tab: str) -> dict[str, Any]:
        """What every view shows. The page asks for it a few times a second."""
        (snapshot, classes), opinion = self._current(), self.learner.latest
        return {
            "name": self.home.name,
            "sheet": self.record.file.name,
            "revision": self.record.revision,
            "images": int(snapshot.shown.sum()),
            "answered": int(snapshot.labelled.sum()),
            "classes": classes,
            "suspects": None if snapshot.suspects is None else len(snapshot.suspects),
            "model": self.learner.describe() | {"follows": bool(opinion and opinion.revision == self.record.revision)},
            "fault": next((record.fault for record in self._records if record.fault), ""),
            "overruled": sum(len(record.overruled) for record in self._records),
            "job": self.jobs.describe(),
            **self.editor.next_steps(tab),
        }

    def queue(self, passed: Sequence[int] = ()) -> list[int]:
        """The images to label next: the sheet's empty rows, the model's picks, and then any."""
        snapshot, number = self.snapshot(), self.images.number
        free = snapshot.open.copy()
        free[list(passed)] = False
        asked = snapshot.originals[[number[path] for path in self.record.sheet.waiting if path in number]]
        picks = np.array([*asked, *self.learner.queue], np.int64)
        rest = self.images.shuffled[free[self.images.shuffled]][:QUEUE]
        return list(islice(dict.fromkeys(chain(picks[free[picks]].tolist(), rest.tolist())), QUEUE))

    def answer(self, tab: str, answers: Sequence[tuple[int, str, str]]) -> Outcome:
        """Each is an image, the label that the tab took it to have, and its new one."""
        with self.record.lock:
            self.record.refresh()
            snapshot = self.snapshot()
            words = {label for _, _, label in answers}
            if unknown := words.difference(snapshot.words, [""]):
                raise UserError(f"There is no class {min(unknown)!r} any more.")
            paths = snapshot.copies([number for number, _, _ in answers])
            labels = {
                path: (snapshot.labels.get(path, "") if snapshot.word(snapshot.said[number]) == was else was, label)
                for number, was, label in answers
                for path in paths[number]
            }
            changes = {path: pair for path, pair in labels.items() if snapshot.labels.get(path, "") != pair[1]}
            title = _title(len(answers), words)
            return self._edit(lambda: self.editor.do(tab, Edit(title, self.record, changes)))

    def answer_check(self, tab: str, number: int, was: str, label: str) -> Outcome:
        """A new class is not declared, since that would change the result that is being checked."""
        record = self.checking.sheet_for(path := self.images.paths[number])
        if label and label not in self.snapshot().words:
            label = self.classes.new(label).name
            self.classes.include([label])
        self._keeping.poke()
        edit = Edit(f"Answer {label} in the check" if label else "Clear an answer", record, {path: (was, label)})
        return self._edit(lambda: self.editor.do(tab, edit))

    def join(self, tab: str) -> Outcome:
        """Make labels of the answers to checks."""
        snapshot = self.snapshot()
        spelling = {word.casefold(): word for word in snapshot.words}
        labels = {path: ("", spelling.get(word.casefold(), word)) for path, word in snapshot.unjoined().items()}
        title = f"Add {len(labels):,} answers to the labels"
        return self._edit(lambda: self.editor.do(tab, Edit(title, self.record, labels)))

    def change_class(self, tab: str, old: str, new: str) -> Outcome:
        """Add `new`, remove `old` and its labels, or give its labels to `new`, which may be a class already."""
        with self.record.lock:
            self.record.refresh()
            snapshot = self.snapshot()
            removed = self.classes.to_remove(old) if old else None
            merging = bool(old) and new != old and new in self.classes.names
            added = None if merging or (old and not new) else self.classes.new(new, removed)
            name = added.name if added else new
            labels = {path: (old, name) for path, label in snapshot.labels.items() if label == old}
            # The check is out of date after this, and its sheet must stay as it was scored.
            labels |= {path: ("", name) for path, word in snapshot.unjoined().items() if name and word == old}
            verb = f"Merge {old} into" if merging else f"Rename {old} to" if old else "Add the class"
            title = f"{verb} {name}" if name else f"Remove the class {old}"
            return self._edit(lambda: self.editor.do(tab, Edit(title, self.record, labels, removed, added)))

    def undo(self, tab: str) -> Outcome:
        return self._edit(lambda: self.editor.undo(tab))

    def redo(self, tab: str) -> Outcome:
        return self._edit(lambda: self.editor.redo(tab))

    def settle(self, tab: str, theirs: bool) -> None:
        """After a save from an older copy of a sheet: keep the newer answers, or take what it said."""
        for record in self._records:
            with record.lock:
                if theirs and record.overruled:
                    labels = {path: (record.sheet.labels.get(path, ""), old) for path, old in record.overruled.items()}
                    self.editor.do(tab, Edit("Take the saved copy's labels", record, labels))
                record.overruled = {}
        self.refresh()

    @property
    def _records(self) -> list[Record]:
        return list(filter(None, (self.record, self.checking.record)))

    def _edit(self, make: Callable[[], Outcome]) -> Outcome:
        with self.record.lock:
            outcome = make()
        self.refresh()
        return outcome

    def _current(self) -> tuple[Snapshot, list[dict[str, Any]]]:
        with self.record.lock:
            learner, labels = self.learner, self.record.sheet.labels
            checked = self.checking.answers
            key = (self.record.revision, learner.revision, self.classes.listed, checked)
            if not self._snapshot or self._snapshot[0] != key:
                self.classes.include(labels.values())
                model = learner.embedded, learner.latest, learner.assessed
                snapshot = Snapshot(self.images, self.classes.names, labels, checked, *model)
                self._snapshot = key, snapshot, describe_classes(snapshot, self.classes.listed)
            return self._snapshot[1:]

    def _watch(self) -> None:
        while not self._closed.wait(WATCHING):
            self.refresh()

    def _keep(self) -> None:
        for record in self._records:
            with record.lock:
                record.keep()


def _title(count: int, words: set[str]) -> str:
    images = f"{count:,} image{'s' * (count != 1)}"
    if words == {""}:
        return f"Clear {images}"
    return f"Label {images} {min(words)}" if len(words) == 1 else f"Confirm {images}"
