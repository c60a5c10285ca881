"""`fewlabel predict` and `fewlabel export`."""

import re
import sys
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.depth import Scale
from fewlabel.inputs.items import Items
from fewlabel.inputs.sources import GivenImages
from fewlabel.inputs.tables import write_csv
from fewlabel.model.model import Model, Predictions
from fewlabel.review.class_folders import UNKNOWN, copy_by_class, folder_names
from fewlabel.review.predictions import PREDICTION_COLUMNS, prediction_rows

from ..project.layout import Project, pick
from .destinations import check_destination


def load(folder: Path | None) -> Model:
    if folder:
        return Model.load(folder)
    try:
        return Model.load(Project.here().data / "dymatch" / "model")
    except UserError as error:
        raise UserError(f"{error} Or name a model's folder with --model.") from None


def predict(images: list[Path], out: Path, model: Path | None, top: int, copy_to: Path | None) -> None:
    skipped = out.with_suffix(".skipped.csv")
    _check_replaceable(out, ",".join(PREDICTION_COLUMNS) + r"(,label_\d+,confidence_\d+)*")
    _check_replaceable(skipped, "path,reason")
    _check_not_the_projects(out)
    items, loaded = GivenImages(images if len(images) > 1 else images[0]), load(model)
    if copy_to:
        check_destination("--copy-to", copy_to, [UNKNOWN, *folder_names(loaded.classes).values()], images, model)
    predictions = loaded.predict_items(items)
    ranks = range(2, min(top, len(predictions.classes)) + 1)
    header = [*PREDICTION_COLUMNS, *(f"{column}_{rank}" for rank in ranks for column in ("label", "confidence"))]
    best = prediction_rows(predictions.paths, predictions.classes, predictions.answers)
    others = ([cell for name, p in ranked[1:] for cell in (name, round(p, 4))] for ranked in predictions.top(top))
    write_csv(out, header, ([*row, *more] for row, more in zip(best, others, strict=True)))
    print(f"Wrote {len(predictions.paths):,} predictions to {out}.")
    skipped.unlink(missing_ok=True)
    if predictions.skipped:
        write_csv(skipped, ("path", "reason"), predictions.skipped)
        print(f"Skipped {len(predictions.skipped):,}; {skipped} says why.", file=sys.stderr)
    if copy_to:
        _copy(items, predictions, copy_to, loaded.encoder.spec.scale)


def _check_replaceable(path: Path, header: str) -> None:
    """What an earlier `predict` wrote may go; anything else may not."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not an ordinary file. Name a .csv file with --out.")
    if path.exists():
        with path.open("rb") as file:
            if (line := file.readline(10**6)) and not re.fullmatch(header.encode() + b"\n", line):
                raise UserError(f"{path} exists and does not hold predictions. Choose another --out.")


def _check_not_the_projects(out: Path) -> None:
    if project := Project.around():
        project.check_apart("--out", out)
        for key, sheet in pick(project.params(), ("labels.sheet", "report.truth")).items():
            if sheet and project.locate(sheet).resolve() == out.resolve():
                raise UserError(f"{out} is this project's {key}. Choose another --out.")


def _copy(items: Items, predictions: Predictions, folder: Path, scale: Scale | None) -> None:
    answers = zip(predictions.paths, predictions.labels, predictions.answers.unknown, strict=True)
    labels = {path: None if unknown else label for path, label, unknown in answers}
    unknown = sum(label is None for label in labels.values())
    known = len(labels) - unknown
    once = ((item, labels.pop(item.name)) for item in items if item.name in labels)
    copy_by_class(once, predictions.classes, folder, scale)
    print(f"Copied {known:,} images into class folders in {folder}.")
    if unknown:
        print(f"Copied {unknown:,} of no known class into {folder / UNKNOWN}.")
