"""A project and models that b250423 wrote (see released/make.py), opened by today's code."""

import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from jobs import cli, hashes, metrics, predictions, shell

from fewlabel import Model
from fewlabel.inputs.tables import read_csv
from fewlabel.params import load_params, read_yaml, template
from fewlabel.stages.project import upgrading
from fewlabel.stages.project.upgrading import Earlier

MODELS = {"fast": "fast-model", "tuned": "data/dymatch/model"}
OWN_STAGE = """\
  count: # my own stage
    cmd: wc -l data/report/predictions.csv > count.txt
    deps: [data/report/predictions.csv]
    outs: [count.txt]
"""


@pytest.fixture
def root(tmp_path):
    with tarfile.open(Path(__file__).parent / "released/project.tar.xz") as archive:
        archive.extractall(tmp_path / "project", filter="data")
    return tmp_path / "project"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def lists(pipeline):
    return {
        (name, field): set(stage.get(field, []))
        for name, stage in read_yaml(pipeline)["stages"].items()
        for field in ("params", "deps", "outs")
    }


@pytest.mark.parametrize("name", MODELS)
def test_a_released_model_predicts_as_before_and_after_it_is_saved_again(root, name):
    then = np.load(root / f"{name}.npz")
    Model.load(root / MODELS[name]).save(root / "again")
    for folder in (MODELS[name], "again"):
        with torch.no_grad():
            probabilities, unknown = Model.load(root / folder)(torch.tensor(then["pixels"]))
        assert probabilities.numpy() == pytest.approx(then["probabilities"], abs=1e-4)
        assert unknown.tolist() == then["unknown"].tolist()
    cli(root, "predict", "test", "--model", MODELS[name])
    # The command's precision follows the CPU, so a near tie may fall the other way.
    for now, before in zip(*(read_csv(root / file) for file in ("predictions.csv", f"{name}.csv")), strict=True):
        assert float(now["confidence"]) == pytest.approx(float(before["confidence"]), abs=0.06)
        assert now["label"] == before["label"] or float(before["confidence"]) < 0.5


def test_the_commands_open_released_artifacts(root):
    audit = cli(root, "audit", ok=False)
    assert {line.strip() for line in audit.splitlines() if "!" in line} == {"! stale: its code changed"}
    assert f"dymatch  {predictions(root)[30]['label']}, confidence" in cli(root, "audit", "30.png")
    cli(root, "sort", "--to", "sorted")
    assert [row["label"] for row in read_csv(root / "sorted/manifest.csv")] == [r["label"] for r in predictions(root)]
    cli(root, "export")
    then = np.load(root / "tuned.npz")
    exported = onnxruntime.InferenceSession(root / "model.onnx").run(None, {"pixels": then["pixels"]})
    assert exported[0] == pytest.approx(then["probabilities"], abs=1e-3)


def test_repro_names_the_upgrade_and_works_after_it(root):
    edit(root / "dvc.yaml", "\nmetrics:", f"{OWN_STAGE}\nmetrics:")
    sheet, accuracy = (root / "labels.csv").read_bytes(), metrics(root)["accuracy"]
    output = shell(root, "dvc", "repro", ok=False)
    assert "Run `fewlabel upgrade`" in output and "Traceback" not in output
    cli(root, "upgrade")
    shell(root, "dvc", "repro")
    assert "Every stage matches" in cli(root, "audit")
    assert (root / "labels.csv").read_bytes() == sheet and metrics(root)["accuracy"] >= accuracy - 0.07
    assert (root / "count.txt").read_text().split()[0] == "61"
    cli(root, "suggest", "-n", 3)
    assert len(read_csv(root / "labels.csv")) == 12 + 3


def test_an_upgrade_keeps_what_the_user_wrote_and_a_second_does_nothing(root):
    edit(root / "params.yaml", "seed: 0", "seed: 7 # my lucky number")
    edit(root / "dvc.yaml", "\nmetrics:", f"{OWN_STAGE}\nmetrics:")
    edit(root / "dvc.yaml", "cmd: fewlabel stage extract", "cmd: nice fewlabel stage extract")
    edit(root / "dvc.yaml", "cluster.json, ", "cluster.json, notes.txt, ")
    before = (root / "params.yaml").read_text().splitlines()
    cli(root, "upgrade")
    assert set(before) <= set((root / "params.yaml").read_text().splitlines())
    assert read_yaml(root / "params.yaml") == load_params(read_yaml(root / "params.yaml")).model_dump()
    pipeline = (root / "dvc.yaml").read_text()
    assert OWN_STAGE in pipeline and "nice fewlabel" in pipeline
    expected = lists(template("dvc.yaml"))
    expected["cluster", "deps"].add("notes.txt")
    assert expected.items() <= lists(root / "dvc.yaml").items()
    files = hashes(root)
    assert cli(root, "upgrade") == "The project is up to date.\n"
    assert hashes(root) == files


def test_a_new_stage_takes_its_place_and_a_new_key_its_earlier_value(root, monkeypatch):
    monkeypatch.setitem(upgrading.EARLIER, "subset.split", Earlier("circle", "Or set it to {default}."))
    edit(root / "params.yaml", "subset:\n  split: random # into source and target: random or circle\n", "")
    pipeline = (root / "dvc.yaml").read_text()
    edit(root / "dvc.yaml", pipeline[pipeline.index("  subset:") : pipeline.index("  dam:")], "")
    assert "Or set it to random." in cli(root, "upgrade")
    assert "subset:\n  split: circle # into source" in (root / "params.yaml").read_text()
    assert list(read_yaml(root / "dvc.yaml")["stages"]) == list(read_yaml(template("dvc.yaml"))["stages"])
