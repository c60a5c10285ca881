"""Running git in a project."""

import os
import re
import subprocess
from pathlib import Path

from fewlabel.errors import UserError

FALLBACK_AUTHOR = {"user.name": "fewlabel", "user.email": "fewlabel@localhost"}


class Git:
    def __init__(self, folder: Path, **env: str) -> None:
        self.folder, self._env = folder, env

    def run(self, *arguments: str) -> str:
        done = self._call(arguments)
        if done.returncode:
            raise UserError(f"`git {arguments[0]}` failed in {self.folder}: {os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout).strip()

    def ask(self, *arguments: str) -> str:
        """Empty if git has no answer."""
        done = self._call(arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def content(self, commit: str, name: str) -> bytes | None:
        """A file as it would be checked out."""
        done = self._call(("cat-file", "--filters", f"{commit}:./{name}"))
        return None if done.returncode else done.stdout

    def own(self, name: str) -> Path:
        """A path in the repository's .git folder."""
        return self.folder / self.run("rev-parse", "--git-path", name)

    def _call(self, arguments: tuple[str, ...]) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "--literal-pathspecs", *arguments]
        return subprocess.run(command, cwd=self.folder, env=os.environ | self._env, capture_output=True, check=False)


def ignore(file: Path, names: list[str]) -> None:
    """Add these paths, taken literally, to a file of ignore rules."""
    rules = ["/" + re.sub(r"([][*?\\ ])", r"\\\1", name) for name in names]
    present = file.read_bytes() if file.exists() else b""
    if lacking := [os.fsencode(rule) + b"\n" for rule in rules if os.fsencode(rule) not in present.splitlines()]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as out:
            out.writelines([b"\n" * (present[-1:] not in b"\n"), *lacking])


def lend_author(folder: Path) -> None:
    """`dvc exp` commits, and so needs an author. Any that the user sets, now or later, wins over ours."""
    git = Git(folder)
    for key, value in FALLBACK_AUTHOR.items():  # As earlier projects have it.
        git.ask("config", "--local", "--fixed-value", "--unset", key, value)
    if all(git.ask("config", key) for key in FALLBACK_AUTHOR):
        return
    # The last value that git reads wins. So ours comes first, then the user's own files again, then the project's.
    config = git.own("config")
    ours = str(config.with_name("fewlabel-author"))
    for key, value in FALLBACK_AUTHOR.items():
        git.run("config", "--file", ours, key, git.ask("config", "--system", key) or value)
    usual = [f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/config", "~/.gitconfig"]
    for users in [own] if (own := os.environ.get("GIT_CONFIG_GLOBAL")) else usual:
        git.run("config", "--file", ours, "--add", "include.path", users)
    config.write_bytes(b"[include]\n\tpath = fewlabel-author\n" + config.read_bytes())
