"""How `init` reads a tree, and that the stages then read it the same way."""

import shutil

import pytest
from jobs import cli, run_stages
from PIL import Image

from fewlabel.inputs.tables import read_csv
from fewlabel.stages.project.fingerprints import changed_files
from fewlabel.stages.project.layout import Project

NESTED = "Fruit/Apple/Gala Fruit/Pear/Bosc Veg/Leek/Early"


def tree(root, folders):
    for number, folder in enumerate(folders.split()):
        (root / "images" / folder).mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 30 * number).save(root / "images" / folder / f"{number}.png")


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        ("DCIM/100CANON DCIM/101CANON", "100CANON is named like"),
        ("2026-05 2026-06", "2026-05 is named like"),
        (NESTED, "could be 'Fruit' or 'Gala'"),
        ("valid invalid blurry", "valid could be a class or a split"),
        ("control test", "test could be a class or a split"),
    ],
)
def test_an_ambiguous_tree_is_named_with_the_choice(tmp_path, folders, cause):
    tree(tmp_path, folders)
    output = cli(tmp_path, "init", "project", "--images", "images", ok=False)
    assert cause in output and "--folders none" in output
    assert not (tmp_path / "project").exists()


@pytest.mark.parametrize(
    ("folders", "choice", "found"),
    [
        ("cat cat dog test unlabeled", None, "2 classes: cat 2, dog 1."),
        ("train/0 train/1 val/0", None, "2 classes: 0 1, 1 1."),
        (NESTED, "top", "2 classes: Fruit 2, Veg 1."),
        (NESTED, "leaf", "3 classes: Bosc 1, Early 1, Gala 1."),
        ("valid invalid blurry", "top", "3 classes: blurry 1, invalid 1, valid 1."),
        ("train/valid train/invalid test/valid test/invalid", "top", "2 classes: invalid 1, valid 1."),
    ],
)
def test_init_and_labels_print_the_same_classes(tmp_path, capsys, folders, choice, found):
    tree(tmp_path, folders)
    assert found in cli(tmp_path, "init", "project", "--images", "images", *(["--folders", choice] if choice else []))
    run_stages(tmp_path / "project", last="labels")
    assert found in capsys.readouterr().out


@pytest.mark.parametrize(("folders", "choice"), [("2026-05 2026-06", ["--folders", "none"]), ("DCIM/100CANON", [])])
def test_folders_that_are_no_classes_give_no_labels(tmp_path, folders, choice):
    tree(tmp_path, folders)
    assert "fewlabel label" in cli(tmp_path, "init", "project", "--images", "images", *choice)
    assert read_csv(run_stages(tmp_path / "project", last="ingest") / "data/ingest/truth.csv") == []


@pytest.mark.parametrize("images", ["images", "images.zip"])
def test_hugging_face_metadata_is_found_and_watched(tmp_path, capsys, images):
    tree(tmp_path, "train train/more test")
    (tmp_path / "images/train/metadata.csv").write_text("file_name,label\n0.png,cat\nmore/1.png,dog\ngone.png,cat\n")
    (tmp_path / "images/test/metadata.jsonl").write_text('{"file_name": "2.png", "label": "cat"}')
    shutil.make_archive(tmp_path / "images", "zip", tmp_path, "images")
    assert "2 classes: cat 1, dog 1." in cli(tmp_path, "init", "project", "--images", images)
    project = Project(run_stages(tmp_path / "project", last="labels"))
    assert "gone.png" in capsys.readouterr().out
    assert [row["split"] for row in read_csv(project.data / "ingest/truth.csv")] == ["pool", "pool", "test"]
    (tmp_path / "images/test/metadata.jsonl").write_text('{"file_name": "2.png", "label": "dog"}')
    shutil.make_archive(tmp_path / "images", "zip", tmp_path, "images")
    assert changed_files(project, project.params(), "ingest") == ["ingest.images"]
