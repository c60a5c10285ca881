"""Killed runs, full disks and missing weights."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from jobs import change, hashes, run_stages, shell, stage_command

from fewlabel.storage.cache import Cache
from fewlabel.training import loop

# The stage itself, which signals its own process at the nth call of one function.
DYING = """
import itertools, os, signal
from fewlabel.storage.cache import Cache
from fewlabel.training import loop
from fewlabel.stages import {stage}
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs inherit it as ignored.
loop.CHECKPOINT_SECONDS = 0
calls, original = itertools.count(1), {function}
def dying(*arguments):
    if next(calls) == {call}:
        os.kill(os.getpid(), {signal})
    return original(*arguments)
{function} = dying
{stage}.app([])
"""
TRAINING = {"training": {"steps": 12}}


def die(project, **script):
    command = [sys.executable, "-c", DYING.format(**script)]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert done.returncode in (-signal.SIGKILL, 130) and "Traceback" not in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("stage", "sent", "changes"),
    [
        ("dymatch", signal.SIGKILL, {}),
        ("dam", signal.SIGINT, {"dam": {"method": "adversarial"} | TRAINING}),
        ("match", signal.SIGKILL, {"match": {"method": "lidam"} | TRAINING}),
    ],
)
def test_killed_training_resumes_and_ends_as_if_undisturbed(project, stage, sent, changes, capsys):
    undisturbed = hashes(run_stages(change(project, changes), stage, stage) / "data" / stage)
    (project / "data" / stage).rename(project / "undisturbed")
    die(project, stage=stage, function="loop.Trainer.step", call=8, signal=int(sent))
    assert not (project / "data" / stage).exists()
    run_stages(project, stage, stage)
    assert "resuming after step 7 of 12" in capsys.readouterr().out
    assert hashes(project / "data" / stage) == undisturbed
    assert not list(project.glob(".fewlabel/resume/*")) + list(project.glob("data/.draft*"))


def test_killed_extract_resumes(project, finished, capsys):
    for cache in project.glob(".fewlabel/cache/features-*"):
        cache.unlink()
    die(project, stage="extract", function="Cache.update", call=5, signal=9)
    run_stages(project, "extract", "extract")
    embedded = int(capsys.readouterr().out.split("Embedded ")[1].split()[0])
    assert 0 < embedded < 420
    assert hashes(project / "data/extract") == hashes(finished / "data/extract")


def fail_at(monkeypatch, owner, name, call, error):
    original, calls = getattr(owner, name), iter(range(1, 10**6))

    def failing(*arguments):
        if next(calls) == call:
            raise error
        return original(*arguments)

    monkeypatch.setattr(owner, name, failing)


def test_a_full_disk_is_named_and_its_checkpoint_serves_only_the_same_params(project, monkeypatch, capsys):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    fail_at(monkeypatch, loop, "save_checkpoint", 5, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    with pytest.raises(SystemExit, match="the disk is full"):
        run_stages(project, "dymatch", "dymatch")
    run_stages(change(project, {"seed": 1}), "dymatch", "dymatch")
    assert "resuming" not in capsys.readouterr().out
    run_stages(change(project, {"seed": 0}), "dymatch", "dymatch")
    assert "resuming after step 4" in capsys.readouterr().out


def test_too_little_memory_says_what_to_lower(project, monkeypatch):
    fail_at(monkeypatch, Cache, "update", 1, MemoryError())
    with pytest.raises(SystemExit, match=r"out of memory.*lower"):
        run_stages(project, "extract", "extract")


@pytest.mark.parametrize(
    ("changes", "stage", "message"),
    [
        ({"dymatch": {"optimizer": "sgd", "lr": 1e20}}, "dymatch", r"diverged by step \d+: loss.*Lower its lr"),
        ({"extract": {"weights": "absent.pth"}}, "extract", r"extract\.weights names absent\.pth, which is not a file"),
        (
            {"backbone": "resnet18", "extract": {"int8": False}},
            "extract",
            r"tiny\.safetensors does not hold weights for resnet18",
        ),
        ({"backbone": "resnet512"}, "extract", r"timm does not know\. Did you mean resnet\d+"),
        ({"dymatch": {"size": 8}}, "ingest", r"dymatch\.size: test_vit can't take images of 8 pixels"),
        ({"extract": {"size": 8}}, "ingest", r"can't take images of 8 pixels.*extract\.size"),
        ({"labels": {"sheet": "data/labels/labels.csv"}}, "labels", "which each run replaces"),
    ],
)
def test_a_fault_is_named_and_earlier_outputs_stay(project, finished, changes, stage, message):
    with pytest.raises(SystemExit, match=message):
        run_stages(change(project, changes), stage, stage)
    assert hashes(project / "data" / stage) == hashes(finished / "data" / stage)


def test_a_sheet_saved_during_a_run_is_not_filed_under_its_old_hash(project, job):
    (project / "labels.csv").write_bytes((job / "labels.csv").read_bytes())
    run_stages(change(project, {"labels": {"sheet": "labels.csv"}}), "labels", "labels")
    with (project / "labels.csv").open("a") as sheet:
        sheet.write("300.png,one\n")
    assert "labels.sheet changed while the pipeline ran" in shell(project, *stage_command("labels"), ok=False)


def test_weights_that_cannot_be_had_are_an_error(project, tmp_path):
    change(project, {"backbone": "resnet18", "extract": {"weights": None}})
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    output = shell(project, *stage_command("extract"), ok=False, env=offline)
    assert "Could not download the weights of resnet18" in output and "extract.weights" in output
    assert "Traceback" not in output
