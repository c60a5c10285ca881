"""The package as users get it, outside the checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from jobs import change, hashes, metrics, shell, tiny
from pipeline.test_dvc import ran

CHECKOUT = Path(__file__).parents[2]
PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in ("lib", "stages"):
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "dvc.yaml", "params.yaml"):
        shutil.copy(CHECKOUT / name, source)
    shell(source, "git", "init")
    shell(source, "git", "add", "--all")
    shell(source, "git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message", "All")
    return source


@pytest.fixture(scope="module")
def site(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shell(folder, *PIP, "wheel", *OFFLINE, source)
    shell(folder, *PIP, "install", *OFFLINE, "--no-compile", "--target", "site", *folder.glob("*.whl"))
    return folder / "site"


def test_a_git_url_installs_the_same_files_as_a_wheel_and_none_is_left_out(source, site, tmp_path):
    shell(tmp_path, *PIP, "install", *OFFLINE, "--no-compile", "--target", "site", f"git+{source.as_uri()}")
    expected = hashes(source / "lib/fewlabel") | {f"stages/{n}": h for n, h in hashes(source / "stages").items()}
    expected |= {f"template/{name}": hashes(source)[name] for name in ("dvc.yaml", "params.yaml")}
    assert hashes(tmp_path / "site/fewlabel") == hashes(site / "fewlabel") == expected


def test_an_installed_package_runs_and_its_changed_code_reruns_only_the_stages_that_use_it(site, job, tmp_path):
    env = os.environ | {"PYTHONPATH": str(site)}
    assert str(site) in shell(tmp_path, sys.executable, "-c", "import fewlabel; print(fewlabel.__file__)", env=env)
    shell(tmp_path, "fewlabel", "init", "example", env=env)
    root = change(tmp_path / "example", tiny(job), {"report": {"truth": None}})
    shell(root, "dvc", "repro", env=env)
    assert metrics(root, "labels") == {"labelled": 40, "classes": 10}
    assert metrics(root)["accuracy"] > max(0.7, metrics(root)["probe_accuracy"])
    assert "Wrote 100 predictions" in shell(root, "fewlabel", "predict", job / "test", env=env)

    with (site / "fewlabel/training/thresholds.py").open("a") as trainer:
        trainer.write("# An edit.\n")
    assert "dymatch: FAILED" in shell(root, "fewlabel", "audit", ok=False, env=env)
    assert ran(shell(root, "dvc", "repro", env=env)) == ["dymatch", "report"]
