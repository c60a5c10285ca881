"""Times fewlabel and a baseline side by side, on the GPU if there is one. Each command prints rows of a table."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
import torch
import typer
from baselines import PlainFixMatch, stock_extract
from PIL import Image
from projects import configure, fewlabel, timed
from sklearn.mixture import GaussianMixture

from fewlabel.inputs.sources import GivenImages, read_images
from fewlabel.networks.classifier import Inputs
from fewlabel.networks.extract import extract as extract_features
from fewlabel.networks.hardware import device
from fewlabel.networks.pretrained import pretrained_encoder
from fewlabel.params import load_params, preset
from fewlabel.storage.pixels import read_pixels
from fewlabel.training.dymatch import DyMatch, batches, schedule
from fewlabel.training.loop import Trainer
from fewlabel.training.mixture import positive_mode
from fewlabel.training.replay import Replayed

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
BACKBONE = load_params().backbone
STOCK = (sys.executable, Path(__file__).with_name("baselines.py"), BACKBONE)
ON_GPU = device().type == "cuda"


def row(work: str, baseline: float, ours: float) -> None:
    print(f"| {work} | {device().type} | {baseline:.4g} s | {ours:.4g} s | {baseline / ours:.2f}x |", flush=True)


def seconds_each(work: Callable[[], object], repeats: int, warm_up: int = 1) -> float:
    for repeat in range(warm_up + repeats):
        if repeat == warm_up:
            torch.cuda.synchronize() if ON_GPU else None
            started = time.perf_counter()
        work()
    torch.cuda.synchronize() if ON_GPU else None
    return (time.perf_counter() - started) / repeats


@app.command()
def extract(folder: Path, weights: str = "") -> None:
    """`ingest` and `extract` on a set, start-up included; on a GPU, also `extract`'s own work."""
    places = [folder.resolve() / "pool", folder.resolve() / "test"]
    with tempfile.TemporaryDirectory() as work:
        ingest = {"images": str(places[0]), "test": str(places[1])}
        configure(Path(work), {"ingest": ingest, "extract": {"weights": weights or None}})
        fewlabel("stage", "fingerprint", cwd=Path(work))
        ours = sum(fewlabel("stage", name, cwd=Path(work)) for name in ("ingest", "extract"))
        row(f"ingest + extract, {folder.name}", timed(*STOCK, weights, *places), ours)
        if ON_GPU:
            pixels, names = read_pixels(Path(work, "data/ingest")), count()

            def embed() -> None:
                file = Path(weights) if weights else None
                encoder = pretrained_encoder(BACKBONE, pixels.shape[1], 224, True, file, "auto")
                extract_features(encoder, pixels, Path(work, str(next(names))))

            stock = seconds_each(lambda: stock_extract(BACKBONE, weights, places[:1]), 1)
            row(f"extract after start-up, {folder.name}", stock, seconds_each(embed, 1))


@app.command()
def predict(model: Path, photos: Path, weights: str = "") -> None:
    """`fewlabel predict` on the first 1,000 files of a folder, and on one."""
    paths = sorted(photos.resolve().iterdir())
    with tempfile.TemporaryDirectory() as work:
        for some in (paths[:1], paths[:1000]):
            ours = fewlabel("predict", *some, "--model", model, "--out", Path(work, "out.csv"))
            row(f"predict, {len(some):,} photos", timed(*STOCK, weights, *some), ours)


@app.command()
def decode(photos: int = 32) -> None:
    """Reading 12-megapixel JPEGs."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as work:
        scene = np.array(Image.fromarray(random.integers(256, size=(150, 200, 3), dtype=np.uint8)).resize((4000, 3000)))
        Image.fromarray(scene // 8 * 7 + random.integers(12, size=scene.shape, dtype=np.uint8)).save(
            f"{work}/0.jpg", quality=90
        )
        for number in range(1, photos):
            os.link(f"{work}/0.jpg", f"{work}/{number}.jpg")
        plain = seconds_each(
            lambda: [Image.open(p).convert("RGB").resize((224, 224)) for p in Path(work).iterdir()], 1, 0
        )
        row(
            f"decode {photos} 12-megapixel JPEGs",
            plain,
            seconds_each(lambda: list(read_images(GivenImages(work), 224, [])), 1, 0),
        )


@app.command()
def step(network: str = "wrn-28-2", classes: int = 10) -> None:
    """A DYMatch step with the published settings, 64 + 448 images."""
    params = load_params(preset("dymatch-paper"), {"dymatch": {"network": network}}).dymatch
    random = np.random.default_rng(0)
    pixels, given = random.integers(256, size=(10_000, 32, 32, 3), dtype=np.uint8), np.arange(10_000) % classes
    equal = np.full((len(pixels), classes), 1 / classes, np.float32)
    classifier = Inputs(equal, pixels).classifier(network, classes)
    draw = batches(pixels, given, equal, np.arange(len(pixels)), given[:, None], params)
    trainer, steps = Trainer(DyMatch(classifier, torch.tensor(equal[0]), params), draw, schedule(params, 0)), count()
    repeats, warm_up = (150, 40) if ON_GPU else (4, 2)
    ours = seconds_each(lambda: trainer.step(next(steps)), repeats, warm_up)
    for mixed in (False, True) if ON_GPU else (False,):
        baseline = seconds_each(PlainFixMatch(pixels, given, params, mixed).step, repeats, warm_up)
        row(f"step, {network}, against {'mixed precision' if mixed else 'fp32'}", baseline, ours)


@app.command()
def thresholds(classes: int = 100) -> None:
    """The two-Gaussian fits of one step."""
    random = np.random.default_rng(0)
    scores = np.where(
        random.random((classes, 100)) < 0.5, random.beta(4, 5, (classes, 100)), random.beta(20, 2, (classes, 100))
    )
    plain = seconds_each(lambda: [GaussianMixture(2, random_state=0).fit(queue[:, None]) for queue in scores], 3)
    queues = torch.tensor(scores, dtype=torch.float32, device=device())
    fit = Replayed(torch.compile(positive_mode, dynamic=False)) if ON_GPU else positive_mode
    valid = torch.ones_like(queues, dtype=torch.bool)
    row(f"threshold fits, {classes} classes", plain, seconds_each(lambda: fit(queues, valid), 200, 10))


@app.command()
def pipeline(project: Path, change: str = "") -> None:
    """What a user waits for in a project that is up to date. `change`, such as k=500, is applied to it."""
    commands = [("fewlabel", "--help"), ("dvc", "repro"), *[("dvc", "exp", "run", "-S", change)] * bool(change)]
    for command in commands:
        print(f"| {' '.join(command)} | {timed(*command, cwd=project):.2f} s |", flush=True)


if __name__ == "__main__":
    app()
