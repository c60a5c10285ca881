"""What users rely on DVC for, against real DVC. Each test gets a copy of one project."""

import json
import re
import shutil

import pytest
from jobs import change, cli, hashes, metrics, shell, tiny

from fewlabel.params import preset
from fewlabel.stages.project.layout import STAGES


def ran(output):
    return [stage for stage in re.findall(r"Running stage '(\w+)'", output) if stage not in ("fingerprint", "summary")]


@pytest.fixture(scope="module")
def first_run(job, tmp_path_factory):
    root = tmp_path_factory.mktemp("dvc") / "my project"
    cli(job, "init", root, "--images", "pool", "--labels", "labels.csv", "--test", "test")
    change(root, tiny(job), preset("fast"), {"dymatch": {"steps": 20}})
    # In this order, a faulty sheet is refused before the long `extract`.
    assert ran(shell(root, "dvc", "repro")) == list(STAGES)
    shell(root, "git", "add", "--all")
    shell(root, "git", "commit", "--message", "First run")
    return root


@pytest.fixture
def root(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "my project", symlinks=True)


def test_init_says_only_what_to_do_next(tmp_path):
    assert shell(tmp_path, "fewlabel", "init", "example").startswith("Made a project")


def test_a_second_repro_does_no_work(root):
    assert ran(shell(root, "dvc", "repro")) == []
    assert shell(root, "git", "status", "--porcelain") == ""
    weights = "backbone/weights.safetensors"
    assert (root / "data/dymatch/model" / weights).samefile(root / "data/extract" / weights)


def test_metrics_and_plots_show(root):
    assert f"{metrics(root)['accuracy']:g}" in shell(root, "dvc", "metrics", "show")
    shell(root, "dvc", "plots", "show")
    assert any("confusion" in path.name for path in (root / "dvc_plots").rglob("*.png"))


def test_a_new_k_reruns_what_follows_and_going_back_restores(root):
    before = hashes(root / "data")
    assert ran(shell(root, "dvc", "exp", "run", "-S", "k=500")) == list(STAGES[STAGES.index("subset") :])
    assert metrics(root, "subset")["coverage"] == 1
    assert hashes(root / "data")["subset/subset.safetensors"] != before["subset/subset.safetensors"]
    shell(root, "git", "checkout", "params.yaml")
    assert ran(shell(root, "dvc", "repro")) == []
    assert hashes(root / "data") == before


def test_a_queued_sweep_runs_and_shows_its_metrics(root):
    shell(root, "dvc", "exp", "run", "--queue", "-S", "dymatch.lr=1e-5,1e-3")
    output = shell(root, "dvc", "exp", "run", "--run-all")
    assert ran(output) == ["dymatch", "report"] * 2
    table = shell(root, "dvc", "exp", "show", "--only-changed", "--drop", "^data/", "--csv").splitlines()
    assert "dymatch.lr" in table[0] and table[0].count(",") < 20
    shown = [row for row in json.loads(shell(root, "dvc", "exp", "show", "--json")) if row["experiments"]]
    runs = [experiment["revs"][0]["data"] for experiment in shown[0]["experiments"]]
    swept = {float(run["params"]["params.yaml"]["data"]["dymatch"]["lr"]): run["metrics"] for run in runs}
    assert all(swept[lr]["data/report/metrics.json"]["data"]["accuracy"] > 0.8 for lr in (1e-5, 1e-3))


def test_a_bad_value_is_named_before_any_stage_runs(root):
    output = shell(root, "dvc", "exp", "run", "-S", "dymatch.optimizer=adam", "-S", "seed=1", ok=False)
    assert "dymatch.optimizer is 'adam', but should be 'adamw' or 'sgd'" in output
    assert ran(output) == [] and "Traceback" not in output


def test_push_and_pull_give_a_working_model_with_nothing_recomputed(root, job, tmp_path):
    shell(root, "dvc", "remote", "add", "--default", "store", tmp_path / "store")
    shell(root, "git", "commit", "--all", "--message", "Add a remote")
    shell(root, "dvc", "push")
    shell(tmp_path, "git", "clone", root, "clone")
    shell(tmp_path / "clone", "dvc", "pull")
    assert ran(shell(tmp_path / "clone", "dvc", "repro")) == []
    assert "Every stage matches" in cli(tmp_path / "clone", "audit")
    assert "Wrote 100 predictions" in cli(tmp_path / "clone", "predict", job / "test")
