import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fewlabel.errors import UserError
from fewlabel.inputs.images import read_image

Y, X = np.mgrid[:64, :64]
PICTURE = np.stack([X * 4, Y * 4, 255 - X * 2], axis=-1).astype(np.uint8)


def encode(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def raw_png(width, height, depth, colour_type, rows):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + row for row in rows))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", body) + chunk(b"IEND", b"")


def distance(a, b):
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_every_format_gives_the_picture(kind):
    assert distance(read_image(encode(Image.fromarray(PICTURE), kind), 64), PICTURE) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_exif_rotation_is_applied_once(kind):
    exif = Image.Exif()
    exif[274] = 6
    content = encode(Image.fromarray(np.rot90(PICTURE[::2])), kind, exif=exif.tobytes())
    assert distance(read_image(content, 64), PICTURE) < 6


def test_damaged_exif_does_not_lose_the_picture():
    assert np.array_equal(read_image(encode(Image.fromarray(PICTURE), exif=b"garbage!"), 64), PICTURE)


def test_every_kind_of_source_agrees_and_is_left_alone(tmp_path):
    image = Image.fromarray(PICTURE)
    image.save(tmp_path / "a.png")
    arrays = [PICTURE.transpose(2, 0, 1), PICTURE / 255, PICTURE.astype(float), PICTURE.astype(int)]
    for source in [tmp_path / "a.png", encode(image), image, PICTURE, *arrays]:
        assert np.array_equal(read_image(source, 64), PICTURE)
    assert np.array_equal(image, PICTURE)


def test_a_wide_image_is_squeezed_not_cropped():
    wide = np.zeros((1, 400), np.uint8)
    wide[:, :50] = 255
    pixels = read_image(wide, 16)
    assert pixels.shape == (16, 16, 3)
    assert pixels[:, 0].min() > 240
    assert pixels[:, 4:].max() == 0


def test_cmyk():
    assert distance(read_image(encode(Image.fromarray(PICTURE).convert("CMYK"), "JPEG"), 64), PICTURE) < 5


@pytest.mark.parametrize(("ink", "background"), [(0, 255), (255, 0)])
def test_a_drawing_on_transparency_stays_visible(ink, background):
    drawing = np.full((8, 8, 4), ink, np.uint8)
    drawing[:4, :, 3], drawing[4:, :, 3] = 255, 0
    pixels = read_image(encode(Image.fromarray(drawing)), 8)
    assert (pixels[:4] == ink).all()
    assert (pixels[4:] == background).all()


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_images_match_their_8_bit_twins(bits):
    deep = (PICTURE / 255 * (2**bits - 1)).round().astype(np.uint16)
    colour = raw_png(64, 64, 16, 2, [row.astype(">u2").tobytes() for row in deep])
    assert np.array_equal(read_image(colour, 64), PICTURE)
    for kind in ("PNG", "TIFF"):
        grey = encode(Image.fromarray(deep[..., 0]), kind)
        assert np.array_equal(read_image(grey, 64)[..., 1], PICTURE[..., 0])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "not an image"),
        (b"<html>404</html>", "not an image"),
        (encode(Image.fromarray(PICTURE), "JPEG")[:-200], "truncated"),
        (raw_png(20_000, 20_000, 8, 2, []), "250 megapixels"),
        (raw_png(100_000, 100_000, 8, 2, []), "250 megapixels"),
        (np.zeros((9, 9, 9)), "shape"),
        (Path("missing.png"), "no such file"),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_image_gives_its_reason(source, reason):
    with pytest.raises(UserError, match=reason):
        read_image(source, 32)


@pytest.fixture
def formats():
    if "FEWLABEL_SHARED" not in os.environ:
        pytest.skip("FEWLABEL_SHARED does not name a folder that holds formats/")
    return Path(os.environ["FEWLABEL_SHARED"]) / "formats"


@pytest.mark.parametrize("pattern", ["exif/*.jpg", "pillow/hopper.*", "pillow/pil_sample_*"])
def test_samples_of_one_picture_agree(formats, pattern):
    first, *others = (read_image(path, 32) for path in sorted(formats.glob(pattern)))
    assert others
    assert max(distance(first, other) for other in others) < 20


def test_samples_keep_their_content(formats):
    for path in formats.glob("*/*.*"):
        if path.name not in ("README.rst", "s01n3p01.png", "multipage.tiff"):
            assert np.ptp(read_image(path, 64)) > 60, path
