"""Small real jobs and projects, with a tiny untrained backbone so that no test needs the network."""

import shutil
import subprocess
import sys
from contextlib import chdir
from importlib import import_module

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from sklearn.datasets import load_digits
from typer.testing import CliRunner

from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.params import template
from fewlabel.stages.commands.app import app
from fewlabel.stages.project.layout import STAGES
from fewlabel.stages.project.params_file import change_params
from fewlabel.storage.files import file_digest, read_json

NAMES = ("zero", "one", "=two", "NA")
TINY = "test_vit"


def write_weights(path, architecture=TINY):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        weights = timm.create_model(architecture).state_dict()
        if architecture == TINY:  # At the usual scale, an untrained transformer hardly sees the image.
            weights["pos_embed"].normal_()
            for name, weight in weights.items():
                weight *= (5 if "mlp" in name else 3) if name.startswith("blocks") and weight.ndim == 2 else 1
        save_file(weights, path)
    return path


def write_job(folder, pool=320, test=100):
    digits = load_digits(n_class=len(NAMES))
    truth = []
    # The set runs writer by writer. Past its first rows it is shuffled, so that the test set is like the pool.
    rows = np.r_[:40, np.random.default_rng(0).permutation(np.arange(40, pool + test))]
    for number, (image, label) in enumerate(zip(digits.images[rows], digits.target[rows], strict=True)):
        place = folder / "pool" if number < pool else folder / "test" / NAMES[label]
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray((image * 15).astype(np.uint8)).save(place / f"{number:03}.png")
        truth += [(f"{number:03}.png", NAMES[label])] * (number < pool)
    write_csv(folder / "truth.csv", ("path", "label"), truth)
    labels = [row for name in NAMES for row in [row for row in truth if row[1] == name][:4]]
    write_csv(folder / "labels.csv", ("path", "label"), labels)
    write_weights(folder / "tiny.safetensors")
    return folder


def tiny(job):
    return {
        "k": 30,
        "backbone": TINY,
        "extract": {"weights": str(job / "tiny.safetensors"), "size": 64, "int8": True},
        "look": {"model": None},
        "dymatch": {"size": 48, "blocks": 2, "steps": 12, "unlabelled": 8},
        "report": {"truth": str(job / "truth.csv")},
    }


def new_project(folder, job, *changes):
    folder.mkdir(exist_ok=True)
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copyfile(template(name), folder / name)
    files = {
        "ingest": {"images": str(job / "pool"), "test": str(job / "test")},
        "labels": {"sheet": str(job / "labels.csv")},
    }
    return change(folder, tiny(job), files, *changes)


def change(project, *changes):
    for values in changes:
        change_params(project / "params.yaml", values)
    return project


def run_stages(project, first="ingest", last="report"):
    """Without DVC, and in this process but for FAISS. A user's error comes out as SystemExit."""
    for stage in ("fingerprint", *STAGES[STAGES.index(first) : STAGES.index(last) + 1]):
        if stage == "cluster":
            done = subprocess.run(stage_command(stage), cwd=project, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(done.stderr)
        else:
            with chdir(project):
                import_module(f"fewlabel.stages.{stage}").app([], standalone_mode=False)
    return project


def stage_command(stage):
    return [sys.executable, "-m", "fewlabel.stages", "stage", stage]


def shell(folder, *command, ok=True, env=None):
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env, check=False
    )
    assert (done.returncode == 0) == ok, done.stdout
    return done.stdout


def cli(folder, *arguments, ok=True):
    with chdir(folder):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code == 0) == ok, result.output
    return result.output


def metrics(project, stage="report"):
    return read_json(project / "data" / stage / "metrics.json")


def predictions(project):
    return read_csv(project / "data/report/predictions.csv")


def hashes(folder):
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in folder.rglob("*") if path.is_file()}
