"""The classes on offer. Each keeps its place and its key, whatever happens to the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import UserError
from ..inputs.answers import NOT_CLASSES
from ..inputs.layout import class_name
from ..review.sheet import Sheet

KEYS = "1234567890"
LONGEST_NAME = 200

Declared = dict[str, str | None]
"""Class names, with any descriptions."""


@dataclass(frozen=True)
class Class:
    name: str
    key: str = ""
    description: str | None = None


class Classes:
    def __init__(self, read: Callable[[], Declared], write: Callable[[Declared], None]) -> None:
        """`read` and `write` keep the list between sessions, since a sheet knows only the classes that have labels."""
        self._read, self._write = read, write
        self.listed: list[Class] = []
        self.include(read())

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.listed]

    def named(self, name: str) -> Class:
        if name not in self.names:
            raise UserError(f"There is no class {name!r} any more.")
        return self.listed[self.names.index(name)]

    def include(self, names: Iterable[str]) -> None:
        known = {*self.names, *NOT_CLASSES}
        new = [name for name in dict.fromkeys(names) if name not in known]
        for name in sorted(new) if all(name.isdigit() for name in new) else new:
            self.listed = [*self.listed, Class(name, self._free_key(name, new))]

    def new(self, text: str, instead_of: Class | None = None) -> Class:
        """A class that may be added, or may take another's place."""
        name = class_name(text)
        if not name or len(name) > LONGEST_NAME or not name.isprintable() or name.lower() in NOT_CLASSES:
            raise UserError(f"A class needs a name of 1 to {LONGEST_NAME} characters, other than (none) and (unsure).")
        if name in self.names:
            raise UserError(f"There is a class {name!r} already.")
        _check_sheet_holds([*(entry.name for entry in self.listed if entry != instead_of), name])
        if instead_of:
            return Class(name, instead_of.key, self._read().get(instead_of.name))
        return Class(name, self._free_key(name))

    def swap(self, old: Class | None, new: Class | None) -> None:
        """Remove one, add one, or put one in the other's place."""
        declared = self._read()
        self.include(declared)  # The user may have typed more there.
        if new and (new.name in self.names):
            new = None
        elif new and any(entry.key == new.key for entry in self.listed if not old or entry.name != old.name):
            new = Class(new.name, self._free_key(new.name), new.description)
        place = self.names.index(old.name) if old and old.name in self.names else len(self.listed)
        listed = [*self.listed[:place], *filter(None, [new]), *self.listed[place + 1 :]]
        self._write({entry.name: declared.get(entry.name, entry.description) for entry in listed})
        self.listed = listed

    def to_remove(self, name: str) -> Class:
        """With its description, so that an undo can bring that back."""
        return Class(name, self.named(name).key, self._read().get(name))

    def _free_key(self, name: str, coming: Iterable[str] = ()) -> str:
        """A class named 7 gets the key 7."""
        free = [key for key in KEYS if all(entry.key != key for entry in self.listed)]
        return name if name in free else next((key for key in free if key not in coming), "")


def _check_sheet_holds(names: list[str]) -> None:
    """Refuse a name that a sheet would give back as something else, such as `[a, b]`."""
    sheet = Sheet({f"{number}.png": name for number, name in enumerate(names)}, [])
    if twin := next((name for name in names[:-1] if name.casefold() == names[-1].casefold()), None):
        raise UserError(f"{names[-1]!r} differs from the class {twin!r} only by case.")
    with TemporaryDirectory() as folder:
        sheet.write(file := Path(folder, "labels.csv"))
        try:
            same = Sheet.read(file, list(sheet.labels)).labels == sheet.labels
        except UserError:
            same = False
    if not same:
        raise UserError(f"A label sheet would read {names[-1]!r} as a list of classes. Choose another name.")
