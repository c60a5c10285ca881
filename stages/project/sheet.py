"""Making a CSV file the project's label sheet, so that labels can be added to it."""

from collections.abc import Callable
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.labels import choose_labels, describe_classes, nameable_paths
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.truth import read_truth
from fewlabel.review.sheet import Sheet

from .draws import labels_per_class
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


def own_labels(project: Project, pool: Manifest) -> dict[str, str]:
    """The labels that came with the images, less those that a benchmark hides."""
    params, packed = project.params(), project.data / "ingest"
    per_class = labels_per_class(project, params, from_sheet=False)
    labels = read_truth(packed, "pool")
    labels = choose_labels(packed, None, per_class, params.seed).by_path if labels and per_class else labels
    if len(labels) == len(pool.paths):
        raise UserError(
            f"Every image has a label of its own. {describe_classes(labels.values())} "
            "If these are not your classes, set ingest.folders to none in params.yaml."
        )
    return labels


def read_pool_sheet(project: Project, pool: Manifest, file: Path) -> Sheet:
    packed = project.data / "ingest"
    images = project.locate(project.params().ingest.images)
    return Sheet.read(file, nameable_paths(packed, pool), read_truth(packed, "test"), images)
