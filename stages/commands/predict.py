"""`fewlabel predict` and `fewlabel export`."""

import filecmp
import re
import shutil
import sys
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.sources import locate_files
from fewlabel.inputs.tables import write_csv
from fewlabel.model.model import Model, Predictions
from fewlabel.review.predictions import PREDICTION_COLUMNS, prediction_rows

from ..project.layout import Project


def load(folder: Path | None) -> Model:
    try:
        return Model.load(folder or Project.here().data / "dymatch" / "model")
    except UserError as error:
        raise UserError(f"{error} Or name a model's folder with --model.") from None


def predict(images: list[Path], out: Path, model: Path | None, top: int, copy_to: Path | None) -> None:
    _check_replaceable(out)
    files = locate_files(images)
    predictions = load(model).predict(images)
    ranks = range(2, min(top, len(predictions.classes)) + 1)
    header = [*PREDICTION_COLUMNS, *(f"{column}_{rank}" for rank in ranks for column in ("label", "confidence"))]
    best = prediction_rows(predictions.paths, predictions.classes, predictions.answers)
    others = ([cell for name, p in ranked[1:] for cell in (name, round(p, 4))] for ranked in predictions.top(top))
    write_csv(out, header, ([*row, *more] for row, more in zip(best, others, strict=True)))
    print(f"Wrote {len(predictions.paths):,} predictions to {out}.")
    skipped = out.with_suffix(".skipped.csv")
    skipped.unlink(missing_ok=True)
    if predictions.skipped:
        write_csv(skipped, ("path", "reason"), predictions.skipped)
        print(f"Skipped {len(predictions.skipped):,}; {skipped} says why.", file=sys.stderr)
    if copy_to:
        _copy_by_class(predictions, files, copy_to)


def _check_replaceable(out: Path) -> None:
    """Earlier predictions may go; a label sheet or anything else may not."""
    if out.is_dir():
        raise UserError(f"--out is the folder {out}. Name a .csv file.")
    if out.is_file():
        with out.open("rb") as file:
            if (start := file.read(64)) and not start.startswith(",".join(PREDICTION_COLUMNS).encode()):
                raise UserError(f"{out} exists and does not hold predictions. Choose another --out.")


def _copy_by_class(predictions: Predictions, files: dict[str, str], folder: Path) -> None:
    copied = 0
    for path, label in zip(predictions.paths, predictions.labels, strict=True):
        if path not in files:  # It is one of the many images in a parquet or NumPy file.
            continue
        source = Path(files[path])
        target = folder / re.sub(r'[\\/:*?"<>|\x00-\x1f]|^\.+', "_", label) / source.name
        target.parent.mkdir(parents=True, exist_ok=True)
        number = 1
        while target.exists() and not filecmp.cmp(source, target, shallow=False):
            number += 1
            target = target.with_stem(f"{source.stem}-{number}")
        if not target.exists():
            shutil.copyfile(source, target)
        copied += 1
    print(f"Copied {copied:,} image files into class folders in {folder}.")
