"""No git or DVC command loses a label. Real DVC, with the pipeline cut after `labels`."""

import os
import shutil

import pytest
import yaml
from jobs import change, cli, shell
from PIL import Image

from fewlabel.inputs.tables import read_csv
from fewlabel.stages.project.git import lend_author
from fewlabel.stages.project.layout import Project
from fewlabel.stages.project.safekeeping import keep_safe

FIRST = "path,label\n0.png,cat\n1.png,dog\n"
MORE = FIRST + "2.png,cat\n"
MOST = MORE + "3.png,dog\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A user with no git author, and a sheet in the project."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_CONFIG"))]:
        monkeypatch.delenv(name)
    root = tmp_path / "my project"
    for folder in (root, tmp_path / "images"):
        folder.mkdir()
    for number in range(4):
        Image.new("L", (8, 8), 50 * number).save(tmp_path / f"images/{number}.png")
    (root / "labels.csv").write_text(FIRST)
    cli(root, "init", ".", "--images", tmp_path / "images", "--labels", "labels.csv")
    stages = yaml.safe_load((root / "dvc.yaml").read_text())["stages"]
    short = {name: stages[name] for name in ("fingerprint", "ingest", "labels")}
    (root / "dvc.yaml").write_text(yaml.safe_dump({"stages": short}))
    git(root, "commit --all --message short")
    return root


def git(root, command):
    return shell(root, "git", *command.split()).strip()


def dvc(root, command):
    return shell(root, "dvc", *command.split())


def save(root, text):
    """As most editors do: to a new file, which then takes the name."""
    (root / "draft").write_text(text)
    (root / "draft").replace(root / "labels.csv")


def guarded(root):
    keep_safe(Project(root), "labels.csv")
    return (root / "labels.csv").read_text()


def history(root):
    return [file.read_text() for file in sorted(root.glob(".git/label-history/*/[0-9]*"))]


def track(root):
    """As earlier projects are: the sheet is in git, and has no history."""
    git(root, "rm -r --quiet .labels-used")
    shutil.rmtree(root / ".git/label-history")
    (root / ".git/info/exclude").write_text("")
    git(root, "add labels.csv")
    git(root, "commit --message tracked")


@pytest.mark.parametrize(("tracked", "run"), [(False, "exp run"), (True, "exp run"), (True, "exp run --temp")])
def test_going_back_keeps_the_newest_labels_and_the_experiments_own(root, tracked, run):
    if tracked:
        track(root)
    dvc(root, f"{run} --name one -S seed=1")
    save(root, MORE)
    dvc(root, "exp apply one")
    dvc(root, "exp apply one")
    assert (root / "labels.csv").read_text() == MORE
    assert (root / ".labels-used/labels.csv").read_text() == FIRST
    given = (root / "data/labels/given.npy").read_bytes()
    shutil.copy(root / ".labels-used/labels.csv", root / "then.csv")
    dvc(root, "repro")
    assert len(read_csv(root / "data/labels/labels.csv")) == 3
    assert "one" in dvc(root, "exp list")
    if not tracked:
        dvc(root, "exp run -S labels.sheet=then.csv")
        assert (root / "data/labels/given.npy").read_bytes() == given
        dvc(root, "gc --workspace --force")
        shutil.rmtree(root / ".fewlabel")
        assert {FIRST, MORE} == set(history(root))


@pytest.mark.parametrize("tracked", [False, True])
def test_git_leaves_labels_that_never_ran(root, tracked):
    if tracked:
        track(root)
        guarded(root)
    save(root, MORE)
    for command in ("add --all", "stash --include-untracked", "checkout .", "reset --hard", "clean -fd"):
        git(root, command)
        assert (root / "labels.csv").read_text() == MORE, command


@pytest.mark.parametrize("command", ["clean -fdx", "checkout --force HEAD~", "reset --hard HEAD~"])
def test_a_sheet_that_git_deletes_or_sets_back_is_restored(root, command):
    track(root)
    save(root, MORE)
    guarded(root)
    (root / "labels.csv").write_text(MOST)
    git(root, command)
    assert guarded(root) == MOST
    assert history(root) == [FIRST, MORE, MOST]


def test_the_users_own_step_back_stands(root):
    for text in (MORE, FIRST, "path,label\n"):
        save(root, text)
        assert guarded(root) == text
    assert history(root) == [FIRST, MORE, FIRST, "path,label\n"]


def earlier_experiment(root):
    """One that holds the sheet."""
    (root / "dvc.yaml").write_text("stages: {}")
    git(root, "add dvc.yaml")
    track(root)
    head = git(root, "rev-parse HEAD")
    change(root, {"seed": 1})
    git(root, "commit --all --message experiment")
    git(root, f"update-ref refs/exps/{head[:2]}/{head[2:]}/old HEAD")
    git(root, f"reset --hard {head}")


def test_an_earlier_projects_experiments_become_safe_to_apply(root):
    earlier_experiment(root)
    guarded(root)
    save(root, MORE)
    dvc(root, "exp apply old")
    assert (root / "labels.csv").read_text() == MORE
    assert (root / ".labels-used/labels.csv").read_text() == FIRST
    assert Project(root).params().seed == 1


def test_labels_that_an_earlier_project_lost_to_two_applies_come_back(root):
    earlier_experiment(root)
    save(root, MORE)
    dvc(root, "exp apply old")
    dvc(root, "exp apply old")
    assert (root / "labels.csv").read_text() == FIRST
    assert guarded(root) == MORE


def test_a_clone_gets_the_labels(root, tmp_path):
    save(root, MORE)
    guarded(root)
    git(root, "commit --all --message more")
    shell(tmp_path, "git", "clone", root, "clone")
    assert guarded(tmp_path / "clone") == MORE


@pytest.mark.parametrize("earlier", [False, True])
def test_the_users_later_author_wins(root, earlier):
    if earlier:
        git(root, "config user.name fewlabel")
        lend_author(root)
    assert git(root, "config user.name") == "fewlabel"
    git(root, "config --global user.name Ada")
    assert git(root, "config user.name") == "Ada"
    git(root, "config user.name Grace")
    assert git(root, "config user.name") == "Grace"
