"""Stored pixels, against the array that they came from."""

import hashlib

import numpy as np
import pytest

from fewlabel.errors import UserError
from fewlabel.storage.pixels import PixelWriter, digests, encode, read_pixels


def stored(folder, images):
    folder.mkdir(exist_ok=True)
    writer = PixelWriter(folder, "pool", images.shape[1], len(images))
    for image in images:
        writer.add(encode(image))
    writer.finish()
    return read_pixels(folder)


def noise(count, side):
    return np.random.default_rng(0).integers(256, size=(count, side, side, 3), dtype=np.uint8)


@pytest.mark.parametrize("side", [8, 65, 224])
def test_they_read_as_the_array_does(tmp_path, side):
    images = noise(20, side)
    images[0], images[1], images[2] = 0, 255, images[2, :, :, :1]
    pixels = stored(tmp_path, images)
    for rows in (3, -1, slice(None), slice(0), slice(1, None, 3), [5, 5, 0], np.arange(20) > 4, np.eye(2, dtype=int)):
        assert pixels[rows].dtype == np.uint8 and np.array_equal(pixels[rows], images[rows])
    assert (pixels.shape, pixels.nbytes, len(list(pixels))) == (images.shape, images.nbytes, 20)
    assert digests(pixels) == digests(images) == [hashlib.sha256(image).hexdigest()[:32] for image in images]


def test_an_added_image_changes_only_the_piece_that_it_falls_in(tmp_path):
    images = noise(100, 16).repeat(14, axis=1).repeat(14, axis=2)
    stored(tmp_path / "before", np.delete(images, 3, axis=0)), stored(tmp_path / "after", images)
    before, after = ({file.read_bytes() for file in tmp_path.glob(f"{name}/pool/*")} for name in ("before", "after"))
    assert len(before) > 8 and len(before - after) <= 1
    assert sum(map(len, after)) < images.nbytes / 4


def test_a_damaged_piece_is_named(tmp_path):
    pixels = stored(tmp_path, noise(2, 100))
    (tmp_path / "pool/00000.bin").write_bytes(b"cut short")
    with pytest.raises(UserError, match=r"00000\.bin is damaged"):
        pixels[0]
