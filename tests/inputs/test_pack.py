"""From a user's files to the packed folder, and from there to labels."""

import io
import json
import sys
from itertools import count
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from fewlabel.errors import UserError
from fewlabel.inputs import pack as packing
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.decoded import PixelCache
from fewlabel.inputs.labels import choose_labels
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.pack import pack
from fewlabel.inputs.sources import GivenImages, read_images
from fewlabel.inputs.tables import read_csv
from fewlabel.inputs.truth import read_truth, scored_rows
from fewlabel.storage.pixels import read_pixels


def noise(seed, side=8):
    return np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)


def tree(folder, seeds, side=8):
    """An image for each name, or a broken file where the seed is None."""
    for name, seed in seeds.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        if seed is not None:
            Image.fromarray(noise(seed, side)).save(folder / name)
    return folder


def table(path):
    return [tuple(row.values()) for row in read_csv(path)]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def ingest(tmp_path):
    runs = count()

    def ingest(images, test=None, size=32, cache="cache"):
        out = tmp_path / f"out{next(runs)}"
        out.mkdir()
        pack(Dataset(images, test, tmp_path / "digests", tmp_path), out, size, PixelCache(tmp_path / cache))
        return out

    return ingest


@pytest.fixture
def sheet(tmp_path):
    def sheet(*rows):
        (tmp_path / "labels.csv").write_text("\n".join(["path,label", *rows]))
        return tmp_path / "labels.csv"

    return sheet


def test_every_image_is_accounted_for(ingest, tmp_path):
    pool = {"a/1.png": 1, "a/2.bmp": 1, "a/3.png": 3, "a/bad.png": None, "b/3.png": 3, "b/4.png": 4}
    test = {"a/5.png": 5, "a/6.png": 5, "a/7.png": 7, "b/7.png": 7, "b/8.png": 4, "b/9.png": 9, "x.png": 0}
    out = ingest(tree(tmp_path / "pool", pool), tree(tmp_path / "test", test))
    manifest = Manifest.read(out / "pool.csv")
    assert manifest.rows.tolist() == [0, 0, 1, 1, 2]
    assert manifest.names == ["a/1.png", "a/3.png", "b/4.png"]
    assert np.array_equal(read_pixels(out)[:], [noise(1), noise(3), noise(4)])
    assert [path for path, _ in table(out / "skipped.csv")] == ["a/bad.png", "x.png"]
    assert table(out / "duplicates.csv") == [
        ("a/2.bmp", "a/1.png", "copy"),
        ("b/3.png", "a/3.png", "conflict"),
        ("a/6.png", "a/5.png", "copy"),
        ("b/7.png", "a/7.png", "conflict"),
        ("b/8.png", "b/4.png", "leak"),
    ]
    rows, labels = scored_rows(out, "test")
    assert np.array_equal(read_pixels(out, "test")[rows], [noise(5), noise(9)])
    assert labels == ["a", "b"]
    chosen = choose_labels(out, None, None, 0)
    assert chosen.given.tolist() == [0, -1, 1]
    assert "a/3.png (a) and b/3.png (b)" in chosen.notes[0]


def test_only_new_images_are_decoded_and_the_result_is_a_clean_run(ingest, tmp_path, monkeypatch):
    images = tree(tmp_path / "images", {f"{seed}.png": seed for seed in range(50)})
    ingest(images)
    tree(images, {"25b.png": 99})
    decoded, read_image = [], packing.read_image
    monkeypatch.setattr(packing, "read_image", lambda path, *a, **k: decoded.append(path) or read_image(path, *a, **k))
    grown = ingest(images)
    assert decoded == [images / "25b.png"]
    assert contents(grown) == contents(ingest(images, cache="empty"))


def test_the_side_comes_from_most_of_the_pool_alone(ingest, tmp_path):
    images = tree(tmp_path / "images", {f"{seed}.png": seed for seed in range(20)}, side=12)
    tree(images, {"large.png": 0}, side=100)
    test = tree(tmp_path / "test", {f"a/{seed}.png": seed for seed in range(30)}, side=30)
    alone = ingest(images)
    assert read_pixels(alone, "test").shape == (0, 12, 12, 3)
    assert contents(ingest(images, test))["pool.safetensors"] == contents(alone)["pool.safetensors"]
    assert read_pixels(ingest(images, size=10)).shape == (21, 10, 10, 3)


@pytest.mark.parametrize(
    ("folders", "given", "pool", "test"),
    [
        ("train/a val/a test/a unlabeled", None, "train/a unlabeled val/a", "test/a"),
        ("train/a val/a test", None, "test train/a", "val/a"),
        ("test/a test/b", None, "test/a test/b", ""),
        ("a b held/a", "held", "a b", "a"),
    ],
)
def test_splits(ingest, tmp_path, folders, given, pool, test):
    images = tree(tmp_path / "images", {f"{name}/1.png": seed for seed, name in enumerate(folders.split())})
    out = ingest(images, given and images / given)
    for split, expected in (("pool", pool), ("test", test)):
        assert Manifest.read(out / f"{split}.csv").paths == [f"{name}/1.png" for name in expected.split()]


def test_parquet(ingest, tmp_path):
    def cell(seed):
        file = io.BytesIO()
        Image.fromarray(noise(seed)).save(file, "PNG")
        return {"bytes": file.getvalue(), "path": f"{seed}.png"}

    about = {"huggingface": json.dumps({"info": {"features": {"label": {"names": ["cat", "dog"]}}}})}
    (tmp_path / "data").mkdir()
    for split, cells, labels in [("train", [cell(0), cell(1), None], [1, -1, 0]), ("test", [cell(2)], [0])]:
        rows = pa.table({"img": cells, "label": labels}, metadata=about)
        pq.write_table(rows, tmp_path / f"data/{split}-0.parquet")
    out = ingest(tmp_path / "data")
    assert np.array_equal(read_pixels(out)[:], [noise(0), noise(1)])
    assert table(out / "truth.csv") == [
        ("pool", "train-0.parquet#0/0.png", "dog"),
        ("test", "test-0.parquet#0/2.png", "cat"),
    ]
    assert table(out / "skipped.csv") == [("train-0.parquet#2", "the row holds no image bytes")]


def test_arrays(ingest, tmp_path):
    stack = np.stack([noise(seed) for seed in range(3)])
    np.save(tmp_path / "a.npy", stack.transpose(0, 3, 1, 2) / 255)
    assert np.array_equal(read_pixels(ingest(tmp_path / "a.npy"))[:], stack)
    np.savez(tmp_path / "b.npz", x_train=stack[:2], y_train=[[4], [-1]], x_test=stack[2:], y_test=[7.0])
    assert table(ingest(tmp_path / "b.npz") / "truth.csv") == [
        ("pool", "b.npz/x_train#0", "4"),
        ("test", "b.npz/x_test#0", "7"),
    ]


def test_refusals(ingest, tmp_path):
    np.save(tmp_path / "flat.npy", np.zeros((5, 784)))
    tree(tmp_path, {"bad.parquet": None, "flat/1.png": 1, "empty/notes.txt": None})
    for images, test, message in [
        (tmp_path / "flat.npy", None, r"\(5, 784\)"),
        (tmp_path / "bad.parquet", None, "bad.parquet: can't be read"),
        (tmp_path / "empty", None, "no image files"),
        ("imagenet", None, "neither a path"),
        (tmp_path / "flat", tmp_path / "flat", "one folder per class"),
        (tmp_path / "flat", tmp_path / "gone", "does not exist"),
    ]:
        with pytest.raises(UserError, match=message):
            ingest(images, test)


def test_digits_and_nested_draws(ingest):
    out = ingest("digits")
    assert read_pixels(out).shape == (1347, 8, 8, 3)
    assert len(scored_rows(out, "test")[0]) == 450
    small, large, other = (choose_labels(out, None, *draw) for draw in [(2, 0), (4, 0), (4, 1)])
    assert np.bincount(large.given + 1).tolist() == [1307] + [4] * 10
    assert small.by_path.items() < large.by_path.items() < read_truth(out, "pool").items()
    assert other.by_path != large.by_path
    assert other.classes == large.classes == list("0123456789")


def fake_torchvision(monkeypatch, **loaders):
    monkeypatch.setitem(sys.modules, "torchvision", SimpleNamespace(datasets=SimpleNamespace(**loaders)))


@pytest.mark.parametrize(
    ("name", "pool", "label"),
    [("cifar10", 2, "b"), ("cifar100", 2, "b"), ("svhn", 2, "1"), ("stl10", 4, "b")],
)
def test_torchvision_sets(ingest, monkeypatch, name, pool, label):
    def cifar(root, train, download):
        return SimpleNamespace(data=np.stack([noise(train), noise(2 + train)]), targets=[1, 0], classes="ab")

    def svhn(root, split, download):
        data = np.stack([noise(1 if split == "train" else len(split)), noise(10 + len(split))])
        return SimpleNamespace(data=data.transpose(0, 3, 1, 2), labels=[-1, -1] if "un" in split else [1, 0])

    def stl10(root, split, download):
        return SimpleNamespace(**vars(svhn(root, split, download)), classes="ab")

    fake_torchvision(monkeypatch, CIFAR10=cifar, CIFAR100=cifar, SVHN=svhn, STL10=stl10)
    out = ingest(name)
    pixels = read_pixels(out)[:]
    assert len(pixels) == pool
    assert np.array_equal(pixels[0], noise(1))
    assert read_truth(out, "pool")["train/00000"] == label
    assert len(read_truth(out, "pool")) == len(read_truth(out, "test")) == 2


def test_a_failed_download(ingest, monkeypatch):
    def offline(*_, **__):
        raise OSError("no route to host")

    fake_torchvision(monkeypatch, SVHN=offline)
    with pytest.raises(UserError, match=r"download svhn \(no route to host\)"):
        ingest("svhn")


def test_a_sheet_is_the_only_source_of_labels(ingest, sheet, tmp_path):
    out = ingest(tree(tmp_path / "images", {"a/1.png": 1, "a/2.png": 2, "b/3.png": 3, "b/bad.png": None}))
    labels = choose_labels(out, sheet("3.png,x", "1.png,y", "bad.png,lost"), None, 0)
    assert (labels.classes, labels.given.tolist()) == (["x", "y"], [1, -1, 0])
    assert list(labels.by_path.items()) == [("a/1.png", "y"), ("b/3.png", "x")]
    assert "b/bad.png was skipped" in labels.notes[0]


def test_labels_that_cannot_be_learnt_from(ingest, sheet, tmp_path):
    images = tree(tmp_path / "images", {"1.png": 1, "2.png": 2, "copy.png": 2})
    out = ingest(images, tree(tmp_path / "test", {"cat/5.png": 5, "dog/6.png": 6}))
    for missing in (None, tmp_path / "gone.csv", sheet("1.png,")):
        with pytest.raises(UserError, match=r"fewlabel suggest -n 40 --out labels\.csv"):
            choose_labels(out, missing, None, 0)
    for rows, message in [
        ("1.png,cat", "two classes"),
        ("1.png,cat 2.png,fox", "test set has the class 'dog'"),
        ("1.png,cat 2.png,dog copy.png,cat", r"2.png \(dog\) and copy.png \(cat\)"),
        ("1.png,cat 6.png,dog", "row 3.*test image"),
    ]:
        with pytest.raises(UserError, match=message):
            choose_labels(out, sheet(*rows.split()), None, 0)


def test_threads_keep_the_order(tmp_path):
    seeds = {f"{seed:03d}.png": seed for seed in range(100)}
    images = dict(read_images(GivenImages(tree(tmp_path, seeds, side=48)), 48, []))
    assert np.array_equal(list(images.values()), [noise(seed, 48) for seed in seeds.values()])


def test_reading_for_prediction(tmp_path, monkeypatch):
    monkeypatch.chdir(tree(tmp_path, {"a/1.png": 1, "a/bad.png": None, "a/sub/2.png": 2, "b/1.png": 3}))
    np.save("c.npy", [noise(4)])
    skipped = []
    assert list(dict(read_images(GivenImages([tmp_path / "a"]), 8, skipped))) == ["1.png", "sub/2.png"]
    assert skipped == [("bad.png", "not an image in a supported format")]
    paths = [(tmp_path / name).relative_to(tmp_path) for name in ("a", "b/1.png", "c.npy")]
    images = dict(read_images(GivenImages(paths), 8, []))
    assert list(images) == ["a/1.png", "a/sub/2.png", "b/1.png", "c.npy#0"]
    assert np.array_equal(list(images.values()), [noise(seed) for seed in (1, 2, 3, 4)])
