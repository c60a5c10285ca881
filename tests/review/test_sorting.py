"""Class folders, for `predict --copy-to` and `sort`."""

import io

import numpy as np
import pytest
from PIL import Image

from fewlabel.errors import UserError
from fewlabel.inputs.items import Item
from fewlabel.inputs.tables import read_csv
from fewlabel.review.class_folders import copy_by_class, folder_names
from fewlabel.review.sorting import Labelled, sort_images
from fewlabel.storage.folders import files_in


def picture(name, shade):
    return Item(name, np.full((4, 4), shade, np.uint8))


def test_every_class_has_a_folder_of_its_own_on_any_disk(tmp_path):
    classes = ["a/b", "a:b", "a_b", "Cat", "cat", "cat.", "é", "e\u0301", "NUL", "com1.x", "..", "Unlabeled"]
    classes += ["é" * 300 + "a", "é" * 300 + "b"]
    folders = folder_names(classes)
    assert len({name.lower() for name in folders.values()} - {"unlabeled"}) == len(classes)
    assert [folders[name] for name in ("a_b", "cat.", "NUL", "com1.x", "..")] == ["a_b", "cat_", "_NUL", "_com1.x", "_"]
    copy_by_class([(picture("x" * 300, n), name) for n, name in enumerate([*classes, None])], classes, tmp_path)
    assert {file.rpartition("/")[0] for file in files_in(tmp_path)} == {*folders.values(), "unlabeled/unknown"}


def test_copying_adds_all_or_nothing(tmp_path):
    Image.new("L", (4, 4)).save(encoded := io.BytesIO(), "JPEG")
    first = [(picture("a", 1), "cat"), (picture("x/A", 2), "cat"), (Item("t.parquet#0", encoded.getvalue()), "dog")]
    for _ in range(2):
        copy_by_class(first, ["cat", "dog"], tmp_path)
    for last, message in [(picture("a", 1), "already holds it"), (Item("b", UserError("gone")), "gone")]:
        with pytest.raises(UserError, match=message):
            copy_by_class([(picture("new", 9), "dog"), (last, "dog")], ["cat", "dog"], tmp_path)
    assert files_in(tmp_path) == ["cat/A-2.png", "cat/a.png", "dog/t.parquet#0.jpeg"]


POOL = [Labelled(str(n), n // 2, "ab"[n // 20], 0.9, False, False) for n in range(40)] + [
    Labelled("40", 20, "a", 0.3, False, False),
    Labelled("41", 21, "a", 0.9, True, False),
    Labelled("42", 22, "c", 1, False, True),
    Labelled("43", 23, "(none)", 1, False, True),
]
ITEMS = [picture(image.path, image.row) for image in POOL]


def test_the_cut_and_the_split(tmp_path):
    def sort(seed):
        counts = sort_images(POOL, ITEMS, tmp_path / "out", 0.5, 0.2, seed)
        assert counts == {"train": 33, "val": 8, "unknown": 2, "doubtful": 1}
        return read_csv(tmp_path / "out/manifest.csv")

    rows = sort(0)
    assert [row["part"] for row in rows[:40:2]] == [row["part"] for row in rows[1:40:2]]
    assert [row["label"] for row in rows if row["part"] == "val"] == list("aaaabbbb")
    assert [(row["file"], row["given"]) for row in rows[40:43]] == [
        ("unlabeled/doubtful/40.png", "false"),
        ("unlabeled/unknown/41.png", "false"),
        ("train/c/42.png", "true"),
    ]
    assert sort(0) == rows != sort(1)


def test_a_second_sort_replaces_the_first_but_never_the_users_work(tmp_path):
    out = tmp_path / "out"
    sort_images(POOL[:2], ITEMS, out)
    sort_images([POOL[0]._replace(label="b")], ITEMS, out)
    with pytest.raises(UserError, match="no longer among"):
        sort_images(POOL, ITEMS[:5], out)
    assert files_in(tmp_path) == ["out/manifest.csv", "out/train/b/0.png"]
    (out / "train/b").rename(out / "train/mine")
    with pytest.raises(UserError, match=r"mine/0\.png .* would be lost"):
        sort_images(POOL, ITEMS, out)
    assert (out / "train/mine/0.png").exists()
