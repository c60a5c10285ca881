"""Features, and the caches of features, pixels and digests."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from fewlabel.inputs import decoded, digests
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.images import read_image
from fewlabel.inputs.pack import pack
from fewlabel.networks.encoder import Encoder, EncoderSpec
from fewlabel.networks.extract import Extractor, extract
from fewlabel.storage.files import file_digest
from fewlabel.storage.pixels import read_pixels

PIXELS = (np.arange(20 * 12 * 12 * 3).reshape(20, 12, 12, 3) ** 2 % 251).astype(np.uint8)


@pytest.fixture
def encoder():
    """Its weights follow from a formula, so that no library's random numbers decide them."""
    encoder = Encoder(EncoderSpec("test_vit", 12, 64, views=True, crop=0.9))
    for number, weight in enumerate(encoder.network.parameters()):
        wave = np.sin(np.arange(weight.numel()) ** 2 + number).reshape(weight.shape)
        weight.data = torch.tensor(wave * (1 if weight.ndim == 1 else 0.1)).float()
    return encoder


def embedded(encoder, cache, pixels=PIXELS):
    with closing(Extractor(encoder, cache)) as extractor:
        return extractor.features(pixels).values, extractor.embedded


def test_features_have_the_values_of_their_version(encoder):
    """Where this fails, caches hold other values: raise VERSION with the new ones."""
    features = extract(encoder, PIXELS[:2])
    pinned = [
        [2.9313, 1.3053, -0.9561],
        [2.8865, 0.1186, 0.3176],
        [2.8643, 0.0257, 0.3996],
        [1.1263, -0.2396, -0.3391],
        [0.6701, 0.7119, 0.6256],
    ]
    found = np.array([features.view(name)[1, :3] for name in ("object", "texture", "middle", "layout", "style")])
    assert found == pytest.approx(np.array(pinned), abs=0.1 if "bf16" in encoder.hardware else 1e-3)


def test_pixels_have_the_values_of_their_version(tmp_path):
    """Where this fails, caches hold other values: raise VERSION with the new ones."""
    Image.fromarray(PIXELS[0, :9]).save(tmp_path / "colour.png")
    Image.fromarray(np.dstack([PIXELS[1], PIXELS[2, ..., 0]])).save(tmp_path / "clear.png")
    Image.fromarray(PIXELS[3, ..., 0]).save(tmp_path / "grey.png")
    found = [read_image(tmp_path / f"{name}.png", 8)[3, 2].tolist() for name in ("colour", "clear", "grey")]
    assert found == [[140, 94, 117], [160, 149, 167], [164, 164, 164]]


def test_a_cache_and_a_folder_change_no_value_and_only_new_images_are_embedded(encoder, tmp_path):
    plain = extract(encoder, PIXELS)
    assert embedded(encoder, tmp_path, PIXELS[::4])[1] == 5
    values, count = embedded(encoder, tmp_path)
    assert count == 15 and np.array_equal(values, plain.values)
    stored = extract(encoder, PIXELS, tmp_path, tmp_path / "out")
    assert isinstance(stored.values, np.memmap) and np.array_equal(stored.values, plain.values)
    assert stored.widths == plain.widths


def test_the_cache_follows_the_weights_and_the_preprocessing(encoder, tmp_path):
    embedded(encoder, tmp_path)
    other = encoder.resized()
    assert embedded(other, tmp_path)[1] == 0
    assert embedded(Encoder(replace(encoder.spec, crop=1), encoder.network), tmp_path)[1] == 20
    other = encoder.resized()
    other.network.norm.bias.data += 1
    assert embedded(other, tmp_path)[1] == 20


def rewrite(change):
    def damage(path):
        with closing(sqlite3.connect(path)) as database, database:
            rows = database.execute("SELECT key, value FROM cache").fetchall()
            database.executemany("UPDATE cache SET value = ? WHERE key = ?", [(change(v), k) for k, v in rows])

    return damage


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "truncated": edit(lambda content: content[: len(content) // 2]),
    "garbage": edit(lambda content: b"garbage!" * 999),
    "zeroed pages": edit(lambda content: content[:4096] + bytes(len(content) - 4096)),
    "schema": edit(lambda content: content.replace(b"value BLOB", b"valve BLOB")),
    "short": rewrite(lambda value: value[8:]),
    "flipped": rewrite(lambda value: value[:-9] + bytes([value[-9] ^ 1]) + value[-8:]),
    "nan": rewrite(lambda value: b"\xff" * len(value)),
    "null": rewrite(lambda value: None),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_features_are_computed_again_and_kept(encoder, tmp_path, kind):
    sound, _ = embedded(encoder, tmp_path)
    DAMAGE[kind](*tmp_path.iterdir())
    values, count = embedded(encoder, tmp_path)
    assert count > 0 and np.array_equal(values, sound)
    embedded(encoder, tmp_path)
    assert embedded(encoder, tmp_path)[1] == 0


@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_pixels_and_digests_are_computed_again(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    images, caches = tmp_path / "images", tmp_path / "caches"
    images.mkdir()
    for number, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).save(images / f"{number:02}.png")

    def packed():
        dataset = Dataset(images, None, caches / "digests.sqlite", tmp_path)
        with closing(decoded.PixelCache(caches)) as cache:
            pack(dataset, tmp_path, 12, cache)
        return [item.digest for item in dataset], read_pixels(tmp_path)[:]

    packed()
    for path in list(caches.iterdir()):
        DAMAGE[kind](path)
    hashes, pixels = packed()
    assert hashes == [file_digest(path) for path in sorted(images.iterdir())] and np.array_equal(pixels, PIXELS)
