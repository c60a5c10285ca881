"""`fewlabel predict` and `fewlabel export`."""

import filecmp
import re
import shutil
import sys
from pathlib import Path

from fewlabel.errors import UserError
from fewlabel.inputs.sources import GivenImages
from fewlabel.inputs.tables import write_csv
from fewlabel.model.model import Model, Predictions
from fewlabel.review.predictions import PREDICTION_COLUMNS, prediction_rows
from fewlabel.storage.files import replacing

from ..project.layout import Project, pick


def load(folder: Path | None) -> Model:
    try:
        return Model.load(folder or Project.here().data / "dymatch" / "model")
    except UserError as error:
        raise UserError(f"{error} Or name a model's folder with --model.") from None


def predict(images: list[Path], out: Path, model: Path | None, top: int, copy_to: Path | None) -> None:
    skipped = out.with_suffix(".skipped.csv")
    _check_replaceable(out, ",".join(PREDICTION_COLUMNS) + r"(,label_\d+,confidence_\d+)*")
    _check_replaceable(skipped, "path,reason")
    _check_not_the_projects(out)
    if copy_to and any(copy_to.resolve().is_relative_to(path.resolve()) for path in images):
        raise UserError(f"--copy-to ({copy_to}) is among the images. Choose a folder outside them.")
    items = GivenImages(images if len(images) > 1 else images[0])
    files = {item.name: str(item.source) for item in items if isinstance(item.source, Path)}
    predictions = load(model).predict_items(items)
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
        _copy_by_class(predictions, files, copy_to)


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
            with replacing(target) as draft:
                shutil.copyfile(source, draft)
        copied += 1
    print(f"Copied {copied:,} image files into class folders in {folder}.")
