"""The command in a real project folder, with DVC's part played by a stand-in."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from fewlabel.errors import UserError
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.matching.matched import Matched
from fewlabel.params import template
from fewlabel.stages.commands import suggest as command
from fewlabel.stages.project.layout import Project
from fewlabel.stages.project.params_file import change_params
from fewlabel.storage.files import write_json

PATHS = [f"{number}.png" for number in range(12)]
OUT = Path("labels.csv")


@pytest.fixture(autouse=True)
def stages(tmp_path, monkeypatch):
    """Twelve images, each with a copy. Returns the stages that were asked for."""
    monkeypatch.chdir(tmp_path)
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copy(template(name), name)
    configure(ingest={"images": "photos"}, labels={"sheet": "labels.csv"})
    copies = [(prefix + path, row) for prefix in ("", "copy-") for row, path in enumerate(PATHS)]
    write_csv(Path("data/ingest/pool.csv"), ("path", "row"), copies)
    write_csv(Path("data/ingest/skipped.csv"), ("path", "reason"), [("broken.png", "truncated")])
    folders([])
    vectors = np.random.default_rng(0).standard_normal((12, 4), np.float32)
    write_json(Path("data/extract/pool/views.json"), {"object": 4})
    Path("data/dam").mkdir()
    Path("data/match").mkdir()
    Path("data/labels").mkdir()
    np.save("data/labels/given.npy", np.r_[0, 1, np.full(10, -1)])
    np.save("data/ingest/pool.npy", np.zeros((12, 8, 8, 3), np.uint8))
    np.save("data/extract/pool/features.npy", vectors)
    np.save("data/dam/embedding.npy", vectors)
    estimate = {"accuracy": np.array(0.8), "accuracy_range": np.array([0.5, 0.875])}
    Matched(**dict.fromkeys(Matched.__dataclass_fields__, vectors) | estimate).save(
        Path("data/match/matched.safetensors")
    )
    asked = []
    monkeypatch.setattr(command, "repro", lambda _, stage: asked.append(stage))
    return asked


def configure(**changes):
    change_params(Path("params.yaml"), changes)


def folders(rows):
    write_csv(Path("data/ingest/truth.csv"), ("split", "path", "label"), rows)


def rows_of(file=OUT):
    return [(line["path"], line["label"]) for line in read_csv(file)]


def test_with_no_labels_only_extract_runs_and_a_second_call_adds_other_images(stages):
    command.suggest(5, OUT)
    first = rows_of()
    assert stages == ["ingest", "extract"]
    assert len(first) == 5
    command.suggest(40, OUT)
    assert rows_of()[:5] == first
    assert sorted(rows_of()) == sorted((path, "") for path in PATHS)


@pytest.mark.parametrize(("second", "stage"), [("cat", "extract"), ("dog", "match")])
def test_labels_stay_first_and_no_copy_of_them_is_asked_for(stages, second, stage, capsys):
    OUT.write_text(f"path,label\n2.png,\ncopy-0.png,cat\n1.png,{second}\nbroken.png,cat\n")
    command.suggest(40, OUT)
    assert stages == ["ingest", stage]
    assert ("80% (likely 50 to 88%)" in capsys.readouterr().out) == (stage == "match")
    assert rows_of()[:4] == [("copy-0.png", "cat"), ("1.png", second), ("broken.png", "cat"), ("2.png", "")]
    assert sorted(path for path, _ in rows_of()[4:]) == sorted(PATHS[3:])


def test_a_test_class_without_a_label_is_looked_for_by_diversity(stages):
    folders([("test", "t.png", "bird")])
    OUT.write_text("path,label\n0.png,cat\n1.png,dog\n")
    command.suggest(2, OUT)
    assert stages == ["ingest", "extract"]


def test_a_label_saved_while_the_stages_run_is_kept(monkeypatch):
    monkeypatch.setattr(command, "repro", lambda _, stage: stage == "extract" and OUT.write_text("0.png,cat\n"))
    command.suggest(12, OUT)
    assert rows_of()[0] == ("0.png", "cat")
    assert len(rows_of()) == 12


def test_another_sheet_takes_over_with_the_labels_of_both(capsys):
    old, new = "path,label,note\n0.png,cat,blurred\n", Path("more/new.csv")
    OUT.write_text(old)
    write_csv(new, ("path", "label"), [("1.png", "dog")])
    command.suggest(2, new)
    assert rows_of(new)[:2] == [("1.png", "dog"), ("0.png", "cat")]
    assert OUT.read_text() == old
    assert Project.here().params().labels.sheet == "more/new.csv"
    assert "labels.sheet is now more/new.csv" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("images", "per_class", "kept"), [("photos", "auto", 10), ("photos", 1, 2), ("digits", "auto", 8)]
)
def test_class_folders_move_into_the_sheet_but_hidden_labels_do_not(images, per_class, kept):
    truth = {path: "ab"[row % 2] for row, path in enumerate(PATHS[:10])}
    folders([("pool", *row) for row in truth.items()])
    configure(ingest={"images": images}, labels={"sheet": None, "per_class": per_class})
    command.suggest(2, OUT)
    assert len(rows_of()) == kept + 2
    assert set(rows_of()[:kept]) <= set(truth.items())
    labels = Project.here().params().labels
    assert (labels.sheet, labels.per_class) == ("labels.csv", "auto")


@pytest.mark.parametrize(
    ("name", "text", "out", "message"),
    [
        ("new.csv", "path,label\n0.png,dog\n", "new.csv", "0.png is 'dog' in the sheet, but 'cat' in labels.csv"),
        ("new.csv", "path,label\n1.png,Cat\n", "new.csv", "differ only by case"),
        ("new.csv", "path,label\ngone.png,dog\n", "new.csv", "'gone.png' is not among the images"),
        ("new.csv", "month,rent\nMay,900\n", "new.csv", "needs a column headed"),
        ("new.xlsx", "", "new.xlsx", "should end in .csv"),
        ("data/match/new.csv", "", "data/match/new.csv", "each run replaces"),
    ],
)
def test_a_refusal_changes_nothing(name, text, out, message):
    OUT.write_text("path,label\n0.png,cat\n")
    Path(name).write_text(text)
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(UserError, match=message):
        command.suggest(2, Path(out))
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
