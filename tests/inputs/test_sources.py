"""Zips, and whatever a Python user passes."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from jobs import hashes
from PIL import Image

from fewlabel.errors import UserError
from fewlabel.inputs import archives
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.digests import tree_digest
from fewlabel.inputs.pack import pack
from fewlabel.inputs.sources import GivenImages, read_images

STACK = np.random.default_rng(0).integers(0, 256, (5, 8, 8, 3), np.uint8)
NAMES = ["train/cat/é.png", "train/dog/1.png", "test/cat/2.png", "unlabeled/3.png"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pixels in zip(NAMES, STACK, strict=False):
        Path("photos", name).parent.mkdir(parents=True)
        Image.fromarray(pixels).save(Path("photos", name))
    np.save("photos/unlabeled/more.npy", STACK[4:])
    Path("photos/train/dog/bad.png").touch()
    return tmp_path / "photos"


@pytest.mark.parametrize("spell", [str, "photos/{}".format, "./{}".format, lambda name: name.replace("/", "\\")])
def test_a_zip_is_its_folder(folder, tmp_path, spell):
    with zipfile.ZipFile("photos.ZIP", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("__MACOSX/._1.png", "litter")
        for path in folder.rglob("*.*"):
            file.writestr(spell(path.relative_to(folder).as_posix()), path.read_bytes())
    results = []
    for images in (folder, tmp_path / "photos.ZIP"):
        (out := tmp_path / f"{images.name}-packed").mkdir()
        packed = pack(Dataset(images, None, tmp_path / "digests", tmp_path), out, 8)
        assert (len(packed.pool), len(packed.test), len(packed.skipped)) == (4, 1, 1)
        names = [item.name for item in GivenImages(images)]
        results.append((hashes(out), names, tree_digest(images, tmp_path / "d")))
    assert results[0] == results[1]


def test_bad_zips_are_refused(tmp_path, monkeypatch):
    (tmp_path / "half.zip").write_bytes(b"PK")
    with pytest.raises(UserError, match="damaged"):
        GivenImages(tmp_path / "half.zip")
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.bmp", bytes(10**6))
    monkeypatch.setattr(archives, "MOST_MEMBER_BYTES", 10**5)
    with pytest.raises(UserError, match="100 times its size"):
        GivenImages(tmp_path / "bomb.zip")


def test_a_list_keeps_its_order_its_repeats_and_its_spelling(folder, tmp_path):
    path = "./photos/train/dog/1.png"
    items = GivenImages(iter([path, Image.fromarray(STACK[0]), path, STACK[2], Path("photos/test")]))
    names, pixels = zip(*read_images(items, 8, []), strict=True)
    assert names == (path, "1", path, "3", "photos/test/cat/2.png")
    assert np.array_equal(pixels, STACK[[1, 0, 1, 2, 2]])
    packed = pack(items, tmp_path, 32)
    assert (len(items), packed.side, [entry.row for entry in packed.pool]) == (5, 8, [0, 1, 0, 2, 2])
    assert [item.name for item in GivenImages([path])] == [path]


@pytest.mark.parametrize(
    ("shape", "count"),
    [((8, 8), 1), ((8, 8, 3), 1), ((3, 8, 8), 1), ((1, 8, 8), 1), ((5, 8, 8), 5), ((3, 8, 8, 3), 3), ((2, 3, 8, 8), 2)],
)
def test_an_array_is_one_image_or_a_stack(shape, count):
    assert len(list(read_images(GivenImages(np.zeros(shape)), 8, []))) == count


@pytest.mark.parametrize("entry", [None, b"bytes", np.zeros(5), np.zeros((2, 8, 8, 3)), np.array([["a"]])])
def test_what_is_no_image_is_named(entry):
    with pytest.raises(UserError, match="Image 1 "):
        GivenImages([STACK[0], entry])
