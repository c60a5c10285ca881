"""Saving, checking and exporting a model, and taking its results away."""

import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from jobs import change, cli, hashes, new_project, predictions, run_stages
from PIL import Image
from safetensors.torch import load_file, save_file

from fewlabel import Model
from fewlabel.errors import UserError
from fewlabel.inputs.tables import read_csv
from fewlabel.storage.files import read_json, write_json

SPEC = "backbone/encoder.json"


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished / "data/dymatch/model", tmp_path / "model")


def test_a_saved_model_is_the_same_model(folder, job, tmp_path):
    model = Model.load(folder)
    model.predict(job / "pool/000.png")
    for _ in range(2):
        model.save(tmp_path / "again")
    assert hashes(tmp_path / "again") == hashes(folder)
    (tmp_path / "other").mkdir()
    for file in ("again/notes.txt", "other/model.json"):
        (tmp_path / file).write_text("{}")
        before = hashes(tmp_path)
        with pytest.raises(UserError, match="no part of a fewlabel model"):
            model.save((tmp_path / file).parent)
        assert hashes(tmp_path) == before


@pytest.mark.parametrize(
    ("file", "key", "value", "message"),
    [
        ("model.json", "format", "3", "format should be"),
        ("model.json", "format", 2, "format 2, which can't be opened"),
        ("model.json", "classes", ["a", "b"], "2 names, but head.safetensors has 4"),
        ("model.json", "classes", list("abca"), "twice"),
        ("model.json", "classes", "abcd", "classes"),
        ("model.json", "blend", 7, "blend"),
        ("model.json", "blend", ..., "blend is missing"),
        ("model.json", "sharpness", float("nan"), "sharpness"),
        ("model.json", "student", None, "student is null"),
        (SPEC, "mean", ..., "mean is missing"),
        (SPEC, "std", [0, 1, 1], "std"),
        (SPEC, "side", 9, "side is 9"),
        (SPEC, "views", False, "encoder.json|student"),
        (SPEC, "architecture", "nonesuch", "encoder.json"),
        (SPEC, "scale", {"integers": [5, 5]}, "scale"),
    ],
)
def test_a_wrong_value_is_named(folder, file, key, value, message):
    values = read_json(folder / file) | {key: value}
    write_json(folder / file, {key: value for key, value in values.items() if value is not ...})
    with pytest.raises(UserError, match=message):
        Model.load(folder)


@pytest.mark.parametrize(("part", "name"), [("head", "weight"), ("adaptor", "centre"), ("student", "head.bias")])
def test_tensors_that_do_not_fit_are_named(folder, part, name):
    file = folder / f"{part}.safetensors"
    tensors = {key: value.clone() for key, value in load_file(file).items()}
    good = tensors.pop(name)
    for bad in ({}, {name: good[1:].clone()}, {name: good * torch.nan}):
        save_file(tensors | bad, file)
        with pytest.raises(UserError, match=file.name):
            Model.load(folder)


def test_large_weights_lie_beside_the_graph(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.onnx._internal.exporter._onnx_program._LARGE_MODEL_THRESHOLD", 0)
    assert "big.onnx.data" in cli(tmp_path, "export", "--model", folder, "--out", "out/big.onnx")
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    assert set(hashes(moved)) == {"big.onnx", "big.onnx.data"}
    outputs = onnxruntime.InferenceSession(moved / "big.onnx").run(None, {"pixels": np.zeros((1, 8, 8, 3), np.uint8)})
    assert outputs[0].sum() == pytest.approx(1)


def test_a_model_reads_deep_images_on_its_pools_scale(folder, job, tmp_path):
    grey = [np.array(Image.open(job / f"pool/{number:03}.png")) for number in range(5)]
    deep = (np.array(grey) * (4095 / 255)).round().astype(np.uint16)
    np.save(tmp_path / "deep.npy", deep)
    project = new_project(tmp_path / "project", job, {"ingest": {"images": str(tmp_path / "deep.npy"), "test": None}})
    run_stages(run_stages(project, "ingest", "ingest"), "extract", "extract")
    dim, own = deep[0] // 4, Model.load(folder)
    shutil.copy(project / "data/extract" / SPEC, folder / SPEC)
    for model, twin in [(own, dim * (255 / 1023)), (Model.load(folder), dim * (255 / 4095))]:
        first, second = model.predict([dim, twin.round().astype(np.uint8)]).answers.probabilities
        assert first == pytest.approx(second, abs=1e-4)


@pytest.mark.parametrize("place", ["images/new", "held/new", "linked/new", "data/report/new", "."])
def test_class_folders_stay_out_of_a_projects_files(project, job, tmp_path, place):
    for name in ("images", "held", "linked"):
        (project / name).mkdir()
    (project / "images/link").symlink_to(project / "linked")
    before = hashes(change(project, {"ingest": {"images": "images", "test": "held"}}))
    copying = ("predict", job / "test", "--model", project / "data/dymatch/model", "--copy-to")
    for said in (cli(project, "sort", "--to", place, ok=False), cli(tmp_path, *copying, project / place, ok=False)):
        assert "is among the images" in said or "data" in said.partition(")")[2]
    assert hashes(project) == before


def test_sort_follows_the_predictions_and_refuses_stale_ones(project, job):
    cli(project, "sort", "--to", "sorted", "--val", 0.25)
    rows, files = read_csv(project / "sorted/manifest.csv"), hashes(project / "sorted")
    columns = ("path", "label", "given")
    assert [[row[c] for c in columns] for row in rows] == [[row[c] for c in columns] for row in predictions(project)]
    assert {row["path"]: files[row["file"]] for row in rows} == hashes(job / "pool")
    assert all(row["file"] == f"{row['part']}/{row['label']}/{row['path']}" for row in rows if row["part"] != "unknown")
    (project / "labels.csv").write_text((job / "labels.csv").read_text() + "300.png,one\n")
    change(project, {"labels": {"sheet": "labels.csv"}})
    assert "stale" in cli(project, "sort", "--to", "sorted", ok=False)
    run_stages(project, "labels", "labels")
    assert "stale" in cli(project, "sort", "--to", "sorted", ok=False)
    assert hashes(project / "sorted") == files
