"""init, predict, export and audit."""

import json
import os
import shutil

import numpy as np
import onnxruntime
import pytest
from jobs import change, cli, hashes, predictions, run_stages, shell, tiny
from PIL import Image

import fewlabel
from fewlabel.inputs.tables import read_csv
from fewlabel.model.settings import FORMAT
from fewlabel.params import read_yaml
from fewlabel.storage.files import write_json

MODEL = "data/dymatch/model"


def test_init_keeps_the_users_files_and_commits_none_of_them(job, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    shutil.copytree(job / "pool", tmp_path / "my [photos]")
    (tmp_path / ".gitignore").write_text("secret")
    before = hashes(tmp_path / "my [photos]")
    assert "fewlabel label" in cli(tmp_path, "init", ".", "--images", "my [photos]", "--preset", "fast")
    params = read_yaml(tmp_path / "params.yaml")
    assert (params["ingest"]["images"], params["dymatch"]["network"]) == ("my [photos]", "features")
    assert "# images kept nearest" in (tmp_path / "params.yaml").read_text()
    assert hashes(tmp_path / "my [photos]") == before
    assert (tmp_path / ".gitignore").read_text().startswith("secret\n")
    shell(tmp_path, "git", "add", "--all")
    assert ".png" not in shell(tmp_path, "git", "ls-files")
    assert "analytics = false" in (tmp_path / ".dvc/config").read_text().lower()
    with pytest.raises(SystemExit, match="fewlabel suggest"):
        run_stages(tmp_path, last="labels")


def test_the_names_given_to_init_reach_the_stages_as_typed_and_need_no_sheet(job, tmp_path):
    names = ["010", "1:30", "no", "null", "yes", "{é}"]
    cli(tmp_path, "init", "project", "--images", job / "pool", "--classes", ",".join(names))
    project = run_stages(change(tmp_path / "project", tiny(job)), last="labels")
    assert json.loads((project / "data/labels/classes.json").read_bytes()) == names
    (tmp_path / "typed.yaml").write_text("labels: {classes: {007: a spy, on: null}}")
    assert read_yaml(tmp_path / "typed.yaml")["labels"]["classes"] == {"007": "a spy", "on": None}


@pytest.mark.parametrize(
    ("existing", "arguments", "message"),
    [
        ("params.yaml", [], "would be overwritten"),
        ("data/labels/mine.csv", [], "would be overwritten"),
        ("a.png", ["--images", "."], "Keep the project outside it"),
        ("a.png", ["--images", "absent"], "--images: absent does not exist"),
        ("a.png", ["--preset", "quick"], "There is no preset 'quick'"),
    ],
)
def test_init_refuses_and_writes_nothing(tmp_path, existing, arguments, message):
    (tmp_path / existing).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / existing).write_text("mine")
    before = hashes(tmp_path)
    assert message in cli(tmp_path, "init", ".", *arguments, ok=False)
    assert hashes(tmp_path) == before


def test_predict_needs_only_the_model_folder_and_agrees_with_the_report(finished, job, tmp_path):
    shutil.copytree(finished / MODEL, tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").rglob("*.*")} == {".json", ".safetensors"}
    images = shutil.copytree(job / "test", tmp_path / "images")
    (images / "broken.png").write_text("not a picture")
    assert "Skipped 1" in cli(tmp_path, "predict", images, "--model", "model", "--top", 2, "--copy-to", "sorted")
    rows, expected = read_csv(tmp_path / "predictions.csv"), read_csv(finished / "data/report/test_predictions.csv")
    assert [(row["path"], row["label"]) for row in rows] == [(row["path"], row["label"]) for row in expected]
    assert [float(r["confidence"]) for r in rows] == pytest.approx([float(r["confidence"]) for r in expected], abs=0.05)
    assert all(
        row["label_2"] != row["label"] and float(row["confidence_2"]) <= float(row["confidence"]) for row in rows
    )
    assert set(hashes(tmp_path / "sorted")) == {f"{row['label']}/{row['path'].split('/')[1]}" for row in rows}
    assert [row["path"] for row in read_csv(tmp_path / "predictions.skipped.csv")] == ["broken.png"]


def test_predict_overwrites_neither_a_sheet_nor_an_image(finished, job, tmp_path):
    shutil.copy(job / "labels.csv", tmp_path)
    model = ("--model", finished / MODEL)
    assert "does not hold predictions" in cli(
        tmp_path, "predict", job / "pool", "--out", "labels.csv", *model, ok=False
    )
    for folder, source in (("a", "000.png"), ("b", "004.png")):
        (tmp_path / folder).mkdir()
        shutil.copy(job / "pool" / source, tmp_path / folder / "same.png")
    for _ in range(2):
        cli(tmp_path, "predict", "a", "b", "--copy-to", "sorted", *model)
    assert set(hashes(tmp_path / "sorted")) == {"zero/same.png", "zero/same-2.png"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "sheet.csv"], "is this project's labels.sheet"),
        (["--out", "data/report/test_predictions.csv"], "which each run replaces"),
        (["--out", "mine.csv"], "mine.skipped.csv exists"),
        (["--out", "images"], "not an ordinary file"),
        (["--copy-to", "images/sorted"], "is among the images"),
    ],
)
def test_predict_refuses_to_write_over_a_projects_files(project, job, arguments, message):
    shutil.copytree(job / "test", project / "images")
    shutil.copy(project / "data/report/test_predictions.csv", project / "sheet.csv")
    (project / "mine.skipped.csv").write_text("notes")
    before = hashes(change(project, {"labels": {"sheet": "sheet.csv"}}))
    assert message in cli(project, "predict", "images", *arguments, ok=False)
    assert hashes(project) == before


def test_predictions_are_not_taken_for_labels(project, job):
    cli(project, "predict", job / "pool", "--out", "again.csv")
    with pytest.raises(SystemExit, match="320 of its rows are guesses"):
        run_stages(change(project, {"labels": {"sheet": "again.csv"}}), "labels", "labels")


def test_a_missing_broken_or_newer_model_is_named(project, job, tmp_path):
    assert "--model" in cli(tmp_path, "predict", job / "pool", ok=False)
    (project / MODEL / "head.safetensors").write_bytes(b"half")
    assert "is incomplete" in cli(project, "predict", job / "pool", ok=False)
    write_json(project / MODEL / "model.json", {"format": FORMAT + 1})
    assert "Upgrade fewlabel" in cli(project, "predict", job / "pool", ok=False)


def test_python_and_onnxruntime_give_predicts_labels(finished, job, tmp_path):
    model = fewlabel.Model.load(finished / MODEL)
    result = model.predict(job / "test")
    images = [Image.open(job / "test" / path).convert("RGB") for path in result.paths]
    assert model.predict(images).labels == result.labels
    assert model.predict(np.array(images[0])).labels == result.labels[:1]

    cli(finished, "export", "--out", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["preprocessing"])["side"] == 8
    for count in (1, len(images)):
        probabilities, _ = session.run(None, {"pixels": np.stack(images[:count])})
        assert [json.loads(metadata["classes"])[best] for best in probabilities.argmax(axis=1)] == result.labels[:count]
    assert probabilities.max(axis=1) == pytest.approx(result.confidences, abs=0.05)


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda root: (root / "data/match/head.safetensors").write_bytes(b"x"), "altered: data/match/head.safetensors"),
        (lambda root: (root / "data/report/predictions.csv").unlink(), "altered: data/report/predictions.csv"),
        (lambda root: change(root, {"k": 7}), "params changed: k"),
        (lambda root: shutil.rmtree(root / "data/dam"), "dam: FAILED"),
    ],
)
def test_audit_finds_what_is_stale_or_altered(project, tamper, message):
    assert "Every stage matches" in cli(project, "audit")
    tamper(project)
    assert message in cli(project, "audit", ok=False)


def test_audit_sees_a_changed_sheet(project, job):
    shutil.copy(job / "labels.csv", project)
    run_stages(change(project, {"labels": {"sheet": "labels.csv"}}), "labels", "labels")
    with (project / "labels.csv").open("a") as sheet:
        sheet.write("300.png,one\n")
    assert "files changed or are gone: labels.sheet" in cli(project, "audit", ok=False)


def test_audit_tells_an_images_story(finished, job):
    story, row = cli(finished, "audit", job / "pool/100.png"), predictions(finished)[100]
    confidence = story.split(f"dymatch  {row['label']}, confidence ")[1].split()[0]
    assert float(confidence) == pytest.approx(float(row["confidence"]), abs=0.0006)
    assert "rank" in story and "subset" in story
    embedding = np.load(finished / "data/dam/embedding.npy")
    labels = sorted(read_csv(job / "labels.csv"), key=lambda line: -embedding[int(line["path"][:3])] @ embedding[100])
    listed = [line.split()[1:] for line in story.split("Nearest labelled images:\n")[1].splitlines()]
    assert listed == [[line["label"], line["path"]] for line in labels[:5]]
    assert "is not in the pool" in cli(finished, "audit", job / "elsewhere/100.png", ok=False)
