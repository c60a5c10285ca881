"""Deep images, bands, and the one scale of a pool."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from fewlabel.errors import UserError
from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.decoded import PixelCache
from fewlabel.inputs.images import read_image
from fewlabel.inputs.pack import pack
from fewlabel.inputs.scale import read_scale
from fewlabel.inputs.sources import GivenImages
from fewlabel.storage.pixels import read_pixels

PICTURE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
PICTURE[0, 0] = 255
TWELVE = (PICTURE / 255 * 4095).round().astype(np.uint16)
INFRARED, OPAQUE = TWELVE[..., :1] // 5, np.full((16, 16, 1), 65535, np.uint16)


def tiff(values, **options):
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


def bands(values, planar=False, **options):
    values, layout = (values.transpose(2, 0, 1), "separate") if planar else (values, "contig")
    return tiff(values, **{"photometric": "minisblack", "planarconfig": layout, **options})


FORMS = {
    "rgba": tiff(np.dstack([TWELVE, OPAQUE])),
    "rgba png": imagecodecs.png_encode(np.dstack([TWELVE, OPAQUE])),
    "jpeg 2000": imagecodecs.jpeg2k_encode(TWELVE, level=0, bitspersample=16),
    "ppm": b"P6\n# raw\n16 16\n65535\n" + TWELVE.astype(">u2").tobytes(),
    "12-bit alpha": tiff(np.dstack([TWELVE, OPAQUE >> 4])),
    "planar": bands(TWELVE, planar=True, photometric="rgb"),
    "tiled, big-endian": tiff(TWELVE, tile=(16, 16), compression="lzw", byteorder=">"),
    "bigtiff": tiff(TWELVE, bigtiff=True, compression="zstd"),
    "turned": tiff(np.rot90(TWELVE), extratags=[(274, "H", 1, 6)]),
    "float32": tiff((PICTURE / 255).astype(np.float32), photometric="rgb"),
    "float64": tiff(PICTURE.astype(float), photometric="rgb"),
    "signed": bands(TWELVE.astype(np.int16)),
    "three bands": bands(TWELVE),
    "8-bit planar bands": bands(PICTURE, planar=True),
    "13 bands": bands(np.dstack([TWELVE, *[INFRARED] * 10])),
    "13 planar bands": bands(np.dstack([TWELVE, *[INFRARED] * 10]), planar=True),
    "infrared marked as alpha": tiff(np.dstack([TWELVE, INFRARED])),
    "8-bit infrared": tiff(np.dstack([PICTURE, PICTURE[..., :1]]), photometric="rgb", extrasamples=[0]),
    "infrared array": np.dstack([TWELVE, INFRARED]),
    "8-bit infrared array": np.dstack([PICTURE, PICTURE[..., :1]]),
    "13-band array": np.dstack([TWELVE, *[INFRARED] * 10]),
    "overshoot": np.where(PICTURE == 255, 1.04, np.where(PICTURE == 0, -0.03, PICTURE / 255)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_picture(form):
    assert np.array_equal(read_image(FORMS[form], 16), PICTURE)


def test_deep_grey_is_turned_upright_once():
    exif, grey = Image.Exif(), Image.fromarray(np.rot90(TWELVE[..., 0]))
    exif[274] = 6
    for kind in ("PNG", "TIFF"):
        grey.save(file := io.BytesIO(), kind, exif=exif.tobytes())
        assert np.array_equal(read_image(file.getvalue(), 16)[..., 0], PICTURE[..., 0])


def test_real_transparency_is_kept():
    clear = np.dstack([TWELVE, OPAQUE])
    clear[8:, :, 3] = 0
    for source in (clear, tiff(clear), imagecodecs.png_encode(clear)):
        pixels = read_image(source, 16)
        assert np.array_equal(pixels[:8], PICTURE[:8])
        assert (pixels[8:] == 255).all()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(options):
    Image.fromarray(PICTURE).resize((64, 64)).save(file := io.BytesIO(), "JPEG", **options)
    whole = file.getvalue()
    for side in (8, 64):
        for cut in (1, 2):
            assert np.array_equal(read_image(whole[:-cut], side), read_image(whole, side))
    for cut in (100, 500, 900):
        with pytest.raises(UserError, match=r"truncated|broken"):
            read_image(whole[:-cut], 64)


def test_a_pool_has_one_scale_and_the_cache_follows_it(tmp_path):
    def packed(name):
        (tmp_path / name).mkdir()
        pack(Dataset(tmp_path / "images", None, None, tmp_path), tmp_path / name, 16, PixelCache(tmp_path / "cache"))
        return read_pixels(tmp_path / name)[:].astype(int)

    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.tif").write_bytes(tiff(TWELVE // 4))
    assert np.abs(packed("alone")[0] - PICTURE).max() <= 1
    (tmp_path / "images/b.tif").write_bytes(tiff(TWELVE))
    (tmp_path / "images/c.tif").write_bytes(tiff(PICTURE[::-1] / 255, photometric="rgb"))
    Image.fromarray(PICTURE // 2).save(tmp_path / "images/d.png")
    assert np.abs(packed("mixed") - [PICTURE // 4, PICTURE, PICTURE[::-1], PICTURE // 2]).max() <= 1
    assert read_scale(tmp_path / "mixed") == {"floats": [0, 1], "integers": [0, 4095]}


def test_a_stray_image_neither_darkens_the_pool_nor_is_lost(tmp_path):
    images = [np.roll(TWELVE, shift, 0) for shift in range(12)] + [PICTURE[::-1].astype(np.uint16) * 257]
    assert pack(GivenImages(images), tmp_path, 16).scale == {"integers": (0, 4095)}
    assert np.array_equal(read_pixels(tmp_path)[[0, -1]], [PICTURE, PICTURE[::-1]])
