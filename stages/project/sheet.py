"""Making a CSV file the project's label sheet, so that labels can be added to it."""

from collections.abc import Callable
from pathlib import Path

from fewlabel.review.sheet import Sheet

from .layout import Project
from .params_file import change_params
from .safekeeping import keep_safe


def take_over(
    project: Project, out: Path, read: Callable[[Path], Sheet], own_labels: Callable[[], dict[str, str]]
) -> Sheet:
    """`out` gets every label that it or the project had. `own_labels` gives those that came with the images."""
    if not out.exists():  # It may have been the project's sheet before the user went back.
        keep_safe(project, str(out))
    params, sheet = project.params().labels, read(out)
    current = project.locate(params.sheet).resolve() if params.sheet else None
    if current != out:
        source = params.sheet or "the images' own classes"
        old = read(current) if current else Sheet(own_labels(), [])
        sheet = sheet.adding(old, source)
        write_sheet(project, sheet, out)
        root = project.root.resolve()
        changes = {"sheet": (out.relative_to(root) if out.is_relative_to(root) else out).as_posix()}
        if not current:  # Any draw is now in the sheet. To draw again would drop new labels.
            changes["per_class"] = "auto"
        change_params(project.root / "params.yaml", {"labels": changes})
        print(
            f"params.yaml: labels.sheet is now {changes['sheet']}, with all {len(old.labels):,} labels from {source}."
        )
    if current and isinstance(params.per_class, int):
        print(f"labels.per_class keeps only {params.per_class} labels of each class. Set it to auto to use them all.")
    return sheet


def write_sheet(project: Project, sheet: Sheet, out: Path) -> None:
    if backup := sheet.write(out):
        print(f"{out.name} held more than paths and labels, so the original is kept as {backup.name}.")
    keep_safe(project, str(out))
