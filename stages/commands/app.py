"""The command line. Each command imports its own work, so that `--help` is instant."""

import atexit
import gc
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fewlabel.errors import UserError

from ..project.messages import plain_errors

app = typer.Typer(
    help="A label for every image, a model and an audit trail, from a handful of labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


ModelFolder = Annotated[Path | None, Option(help="A model's folder.", show_default="this project's")]


@app.callback()
def _spare_the_collector() -> None:
    # Walking torch's millions of objects, while importing it and at exit, takes over a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


@app.command()
def init(
    folder: Annotated[Path, Argument(help="Where to make the project.")],
    images: Annotated[Path | None, Option(help="A folder, a parquet or NumPy file, or a built-in set.")] = None,
    labels: Annotated[Path | None, Option(help="A sheet of path,label rows. Without it, class folders.")] = None,
    test: Annotated[Path | None, Option(help="A tree of class folders to score on.")] = None,
    preset: Annotated[str | None, Option(help="fast, best, paper or dymatch-paper.")] = None,
    folders: Annotated[str | None, Option(help="Which folder names an image's class: top, leaf or none.")] = None,
    classes: Annotated[str | None, Option(help="The classes' names, such as cat,dog.")] = None,
) -> None:
    """Make a project, for your images or for the built-in example."""
    from .init import init

    with plain_errors():
        init(folder, images, labels, test, preset, folders, classes)


@app.command()
def label(
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on.", show_default="a free one")] = 0,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
) -> None:
    """Label, review and check in a browser, while the model learns."""
    from .label import label

    with plain_errors():
        label(port, browser)


@app.command()
def suggest(
    count: Annotated[int, Option("-n", min=1, help="How many images to pick.")] = 40,
    out: Annotated[Path, Option(help="The sheet to fill in.")] = Path("labels.csv"),
) -> None:
    """Pick the images most worth labelling."""
    from .suggest import suggest

    with plain_errors():
        suggest(count, out)


@app.command()
def check(
    count: Annotated[int, Option("-n", min=1, help="How many images to answer next.")] = 100,
    out: Annotated[Path | None, Option(help="The sheet to fill in.", show_default="the last one, or check.csv")] = None,
    error: Annotated[
        float | None, Option(help="The share of wrong labels that you can accept.", show_default="report.error")
    ] = None,
    join: Annotated[bool, Option("--join", help="Add the answers so far to the labels instead.")] = False,
) -> None:
    """Draw a random sample to answer blind. `dvc repro` then says how good the labels are."""
    from .check import check, join_labels

    with plain_errors():
        if join:
            join_labels()
        else:
            check(count, out, error)


@app.command()
def predict(
    images: Annotated[list[Path], Argument(help="Files or folders.")],
    out: Annotated[Path, Option(help="The CSV file to write.")] = Path("predictions.csv"),
    model: ModelFolder = None,
    top: Annotated[int, Option(min=1, help="How many classes to list for each image.")] = 1,
    copy_to: Annotated[Path | None, Option(help="Also copy the images into class folders here.")] = None,
) -> None:
    """Label new images."""
    from .predict import predict

    with plain_errors():
        predict(images, out, model, top, copy_to)


@app.command()
def sort(
    to: Annotated[Path, Option(help="A new folder, or that of an earlier sort.")],
    min_confidence: Annotated[float, Option(help="Guesses less sure than this are set apart.")] = 0,
    val: Annotated[float, Option(help="The share of each class to hold out for validation.")] = 0,
) -> None:
    """Copy the pool into class folders, by its labels and predictions."""
    from .sort import sort

    with plain_errors():
        sort(to, min_confidence, val)


@app.command()
def export(
    out: Annotated[Path, Option(help="The ONNX file to write.")] = Path("model.onnx"), model: ModelFolder = None
) -> None:
    """Write the model as ONNX, with its class names and preprocessing."""
    from fewlabel.model.export import export_onnx

    from .predict import load

    with plain_errors():
        if out.suffix != ".onnx":
            raise UserError(f"--out is {out}, but should end in .onnx.")
        _, *weights = export_onnx(load(model), out)
    print(f"Wrote {out}." + "".join(f" Its weights are in {file}: keep the two together." for file in weights))


@app.command()
def audit(image: Annotated[str | None, Argument(help="Tell this image's story instead.")] = None) -> None:
    """Print each stage's record, and check it against the files."""
    with plain_errors():
        if image is None:
            from .audit import audit

            audit()
        else:
            from .story import tell_story

            tell_story(image)


@app.command()
def clean() -> None:
    """Free disk. The current result, commits, experiments and every label are kept."""
    from .clean import clean

    with plain_errors():
        clean()


@app.command()
def upgrade() -> None:
    """Bring an earlier version's project up to date. Your settings, stages and labels are kept."""
    from .upgrade import upgrade

    with plain_errors():
        upgrade()


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml."""
    from ..project.layout import STAGES

    with plain_errors():
        if name not in ("fingerprint", *STAGES, "summary"):
            raise UserError(f"There is no stage {name!r}. The stages are {', '.join(STAGES)}.")
        import_module(f"fewlabel.stages.{name}").app([])
