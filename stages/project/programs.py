"""Running DVC, or fewlabel itself, from within a command."""

import os
import subprocess
import sys
from pathlib import Path

from fewlabel.errors import UserError

from .layout import Project


def environment() -> dict[str, str]:
    """The stages call `fewlabel`, which is not on the PATH if its environment is not activated."""
    return os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])}


def repro(project: Project, stage: str) -> None:
    sys.stdout.flush()
    command = [sys.executable, "-m", "dvc", "repro", stage]
    if subprocess.run(command, cwd=project.root, env=environment(), check=False).returncode:
        raise UserError(f"`dvc repro {stage}` failed; the cause is printed above.")
