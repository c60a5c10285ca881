import subprocess
import sys

import pytest

from fewlabel.inputs import digests
from fewlabel.inputs.digests import tree_digest
from fewlabel.inputs.folders import input_files
from fewlabel.inputs.layout import read_layout


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_litter_is_ignored_and_links_are_followed_once(tmp_path):
    images = tmp_path / "images"
    touch(images, "a/1.JPG", "a/no extension", "a/._1.JPG", ".DS_Store", "Thumbs.db", "labels.csv", "LICENSE")
    touch(images, "__MACOSX/a/1.jpg", ".ipynb_checkpoints/1.png", "../other/2.png")
    (images / "b").symlink_to(tmp_path / "other")
    (images / "a/up").symlink_to(images)
    (images / "gone.png").symlink_to("nowhere")
    assert list(input_files(images)) == ["a/1.JPG", "a/no extension", "b/2.png", "gone.png"]


def test_the_digest_follows_names_and_content_only(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    images, cache = tmp_path / "images", tmp_path / "digests.sqlite"
    touch(images, "1.png", "2.png")
    first = tree_digest(images, cache)
    touch(images, ".DS_Store", "labels.csv")
    with monkeypatch.context() as patch:
        patch.setattr(digests, "file_digest", None)  # Nothing is read again.
        assert tree_digest(images, cache) == first
    images = images.rename(tmp_path / "moved")
    assert tree_digest(images, cache) == first
    (images / "1.png").write_text("edited")
    edited = tree_digest(images, cache)
    (images / "1.png").rename(images / "0.png")
    assert len({first, edited, tree_digest(images, cache)}) == 3


@pytest.mark.parametrize(("module", "heavy"), [("digests", "numpy PIL"), ("sources", "torch sklearn pyarrow openpyxl")])
def test_imports_stay_light(module, heavy):
    code = f"import sys, fewlabel.inputs.{module}; assert not set(sys.modules) & set({heavy.split()})"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "places",
    [
        {"1": ("", ""), "cat/indoor/1": ("", "cat"), "Unlabeled/day/1": ("unlabeled", "")},
        {"train/cat/1": ("train", "cat"), "valid/cat/1": ("val", "cat"), "test/1": ("test", "")},
        {"train/1": ("train", ""), "test/1": ("test", "")},
        {"archive/train/cat/1": ("train", "cat"), "archive/test/test/cat/1": ("test", "cat")},
        {"cat/train/1": ("train", "cat"), "cat/test/1": ("test", "cat"), "dog/train/1": ("train", "dog")},
        {"cat/train/1": ("train", "cat"), "dog/1": ("", "dog"), "cafe\u0301/1": ("", "café")},
        {"bus/1": ("", "bus"), "train/1": ("", "train")},
        {"train/bus/1": ("train", "bus"), "train/train/1": ("train", "train")},
        {"train/train/1": ("train", ""), "test/test/1": ("test", "")},
        {"train/train/cat/1": ("train", "cat"), "train/unlabelled/1": ("unlabeled", "")},
    ],
)
def test_layouts(places):
    assert read_layout(places) == places
