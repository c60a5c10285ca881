"""Writes project.tar.xz: a finished project, and its models' answers. Run it with b250423 installed and on PATH."""

import shutil
import subprocess
import tarfile
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import save_file
from sklearn.datasets import load_digits

from fewlabel import Model
from fewlabel.params import preset
from fewlabel.stages.project.params_file import change_params

NAMES = ("zero", "one", "two")
POOL, TEST, LABELS = 60, 15, 12
LEFT_OUT = (".dvc/tmp", ".git/hooks", ".git/logs", ".fewlabel/digests.sqlite")


def write_inputs():
    digits = load_digits(n_class=len(NAMES))
    rows = ["path,label"]
    for number in range(POOL + TEST):
        name = NAMES[digits.target[number]]
        folder = Path("pool") if number < POOL else Path("test", name)
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray((digits.images[number] * 15).astype(np.uint8)).save(folder / f"{number:02}.png")
        rows += [f"{number:02}.png,{name}"] * (number < LABELS)
    Path("labels.csv").write_text("\n".join(rows) + "\n")
    torch.manual_seed(0)
    weights = timm.create_model("test_vit", num_classes=0).state_dict()
    for name, weight in weights.items():
        if weight.ndim > 1:  # Two values compress well.
            weights[name] = weight.sign() * (1 if name == "pos_embed" else 0.0625)
    save_file(weights, "tiny.safetensors")


def run(changes, name):
    change_params(Path("params.yaml"), changes)
    subprocess.run(["dvc", "repro"], check=True)
    subprocess.run(["fewlabel", "predict", "test", "--out", f"{name}.csv"], check=True)
    with torch.no_grad():
        probabilities, unknown = Model.load("data/dymatch/model")(torch.tensor(np.load("data/ingest/test.npy")))
    np.savez(f"{name}.npz", pixels=np.load("data/ingest/test.npy"), probabilities=probabilities, unknown=unknown)


archive = Path(__file__).resolve().with_name("project.tar.xz")
with TemporaryDirectory() as folder, chdir(folder):
    write_inputs()
    subprocess.run(
        ["fewlabel", "init", ".", "--images", "pool", "--labels", "labels.csv", "--test", "test"], check=True
    )
    tiny = {"k": 10, "backbone": "test_vit", "extract": {"weights": "tiny.safetensors", "size": 64, "views": False}}
    run(tiny | preset("fast"), "fast")
    shutil.copytree("data/dymatch/model", "fast-model")
    tuning = {"network": "backbone", "size": 48, "blocks": 2, "steps": 8, "labelled": 4, "unlabelled": 8}
    run({"extract": {"views": True}, "dymatch": tuning}, "tuned")
    subprocess.run(["dvc", "gc", "--workspace", "--force"], check=True)
    with tarfile.open(archive, "w:xz", preset=9) as tar:
        tar.add(".", filter=lambda entry: None if entry.name.removeprefix("./") in LEFT_OUT else entry)
