"""Labels are the user's work: keep every version of the sheet, and let neither git nor DVC take the newest."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fewlabel.storage.files import replacing, value_digest

from .git import Git, ignore
from .layout import Project, drawn_beside
from .untracking import APPLIED, USED, free_experiments, untrack, versions_in_git


class History:
    """A sheet's versions, as numbered files in .git, where no git or DVC command deletes them."""

    def __init__(self, git: Git, name: str) -> None:
        self.folder = git.own("label-history") / f"{Path(name).stem[:100]}-{value_digest(name)[:8]}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._suffix = Path(name).suffix

    def versions(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*"))

    def keep(self, content: bytes) -> None:
        versions = self.versions()
        if not versions or versions[-1].read_bytes() != content:
            number = int(versions[-1].name.partition("_")[0]) + 1 if versions else 1
            _write(self.folder / f"{number:05}_{time.strftime('%Y-%m-%d_%H%M%S')}{self._suffix}", content)


def keep_safe(project: Project, sheet: str | None, key: str = "labels.sheet") -> None:
    """Call it with `labels.sheet` before reading the sheet, and after writing it."""
    home, git = project.home.resolve(), Git(project.home)
    if not sheet or not shutil.which("git") or not ((home / ".git").exists() or git.ask("ls-files", "dvc.yaml")):
        return
    file = (home / Path(sheet).expanduser()).resolve()
    project.check_apart(key, file)
    inside = file.is_relative_to(home)
    name = (file.relative_to(home) if inside else file).as_posix()
    history = History(git, name)
    with FileLock(history.folder / ".lock"):
        if inside and not file.is_dir():
            _guard(git, name, history)
        elif file.is_file():
            history.keep(file.read_bytes())
    if inside and (used := project.locate(name)).is_file():
        _write(project.root / USED / name, used.read_bytes())
        if _in_experiment():  # It gets the copy and not the sheet, so that to apply it leaves the sheet alone.
            Git(project.root).run("add", "--force", "--", f"{USED}/{name}")
            Git(project.root).run("update-index", "--force-remove", "--", name)


def keep_check_safe(project: Project, sheet: str | None) -> None:
    """The same for `report.check`, whose answers prove nothing without the predictions that they were drawn for."""
    for name in (sheet, drawn_beside(sheet)) if sheet else ():
        keep_safe(project, name, "report.check")


def _guard(git: Git, name: str, history: History) -> None:
    file, known = git.folder / name, bool(history.versions())
    if not known:
        for version in versions_in_git(git, name):
            history.keep(version)
        if not file.exists() and (cloned := git.folder / USED / name).is_file():
            history.keep(cloned.read_bytes())
        free_experiments(git, name, {})
    # A second name for the sheet's file. It holds what was saved there since the last run if git deletes the first.
    link = history.folder / ".link"
    if link.exists() and not (file.exists() and link.samefile(file)):
        history.keep(link.read_bytes())

    _restore(git, name, history, check_head=known)

    if file.exists():
        history.keep(file.read_bytes())
        if not (link.exists() and link.samefile(file)):
            link.unlink(missing_ok=True)
            with suppress(OSError):  # Not every file system has hard links.
                link.hardlink_to(file)
    # Not in .gitignore, which goes back with everything else.
    ignore(git.own("info/exclude"), [git.run("rev-parse", "--show-prefix") + name])
    if not _in_experiment() and git.ask("ls-files", "--", name) and untrack(git, name):
        print(f"Committed that git has a copy of {name} in {USED}/ instead, so that going back can't lose labels.")


def _restore(git: Git, name: str, history: History, check_head: bool) -> None:
    """Bring back the newest version if the sheet is gone, or is an older one that git put there."""
    file, versions = git.folder / name, history.versions()
    content, applied = file.read_bytes() if file.exists() else None, git.content(APPLIED, name)
    from_git = content in (applied, git.content("HEAD", name) if check_head else None)
    older = content is None or (from_git and any(version.read_bytes() == content for version in versions))
    if older and versions and (newest := versions[-1].read_bytes()) != content:
        _write(file, newest)
        was = "missing" if content is None else "set back by git or DVC"
        print(f"{name} was {was}, so its newest version is restored. All versions are in {history.folder}.")
    if applied is not None:  # The user may yet choose that version.
        git.run("update-ref", "-d", APPLIED)


def _in_experiment() -> bool:
    return "DVC_EXP_BASELINE_REV" in os.environ


def _write(file: Path, content: bytes) -> None:
    if not file.exists() or file.read_bytes() != content:
        with replacing(file) as draft:
            draft.write_bytes(content)
