"""`fewlabel clean`, against real DVC. Stages are stood in for by a script, since only their files matter."""

import re
import shutil

import pytest
import yaml
from filelock import FileLock
from jobs import change, cli, hashes, shell

from fewlabel.inputs.decoded import pixel_cache
from fewlabel.storage.files import write_json

# Named so that the folder counts as a fewlabel project.
WRITE = "mkdir -p data/{0} && grep '^k:' params.yaml | sed 's/^/{0} /' > data/{0}/file # fewlabel stage"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    cli(tmp_path, "init", root)
    stages = {s: {"cmd": WRITE.format(s), "params": ["k"], "outs": [f"data/{s}"]} for s in ("labels", "match")}
    (root / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages}, width=200))
    return root


def stored(root, stage):
    """The values of k whose output of a stage is in DVC's cache."""
    texts = "".join(path.read_text() for path in root.glob(".dvc/cache/files/md5/*/*"))
    return {int(k) for k in re.findall(rf"{stage} k: (\d+)", texts)}


def repro(root, k):
    return shell(change(root, {"k": k}), "dvc", "repro")


def test_only_results_that_nothing_refers_to_are_removed(root):
    repro(root, 1)
    shell(root, "git", "add", "--all")
    shell(root, "git", "commit", "--message", "Committed")
    shell(root, "dvc", "exp", "run", "-S", "k=2", "--name", "saved")
    repro(root, 3)
    shell(root, "dvc", "exp", "run", "--queue", "-S", "seed=1")
    repro(root, 4)
    repro(root, 5)
    for text in ("sheet k: 1", "sheet k: 2"):  # The first version is in DVC's cache and nowhere else.
        (root / "sheet.csv").write_text(text)
        shell(root, "dvc", "add", "sheet.csv")
    before = hashes(root / "data")

    assert re.search(r"and [1-9][\d.]*B of unused results", cli(root, "clean"))
    assert stored(root, "match") == {1, 2, 3, 5}
    assert stored(root, "labels") == {1, 2, 3, 4, 5} and stored(root, "sheet") == {1, 2}
    shutil.rmtree(root / "data")
    shell(root, "dvc", "checkout")
    assert hashes(root / "data") == before
    assert "Running stage 'match'" in repro(root, 4)


def test_only_old_caches_are_removed_and_not_while_a_stage_runs(root):
    side = root / ".fewlabel"
    kept = [pixel_cache(side / "cache"), side / "cache/features-new.sqlite", side / "resume/dymatch-1/checkpoint"]
    old = [side / "cache" / f"{name}.sqlite" for name in ("features-old", "pixels-old", "extract-old")]
    for path in (*kept, *old):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
    write_json(root / "data/extract/record.json", {"cache": "features-new.sqlite"})
    with FileLock(side / "locks" / "extract-1"):
        assert "is running" in cli(root, "clean", ok=False)
    assert "3.00kB of old caches" in cli(root, "clean")
    assert all(path.exists() for path in kept) and not any(path.exists() for path in old)


def test_a_cache_that_other_projects_may_share_is_left_alone(root, tmp_path):
    shell(root, "dvc", "cache", "dir", str(tmp_path / "shared"))
    repro(root, 1)
    repro(root, 2)
    before = hashes(tmp_path / "shared")
    assert "left alone" in cli(root, "clean")
    assert hashes(tmp_path / "shared") == before
