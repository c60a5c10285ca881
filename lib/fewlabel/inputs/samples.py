"""Images that Pillow can't hold: arrays, colour deeper than 8 bits, and TIFFs of many bands."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from ..errors import UserError
from .depth import Scale, eight_bit, own_range, range_under

_MOST_SAMPLES = 1_000_000_000
_JPEG2000_16 = re.compile(rb"\xff\x4f\xff\x51.{38}\x0f", re.DOTALL)
_PPM_16 = re.compile(rb"P6(?:\s(?:\s|#.*\n)*\d+){2}\s(?:\s|#.*\n)*65535\s")


@dataclass
class Samples:
    colour: np.ndarray
    """H x W, or H x W x 3."""
    alpha: np.ndarray | None = None
    orientation: int = 1
    from_file: bool = field(default=False, kw_only=True)

    @property
    def deep(self) -> bool:
        return self.colour.dtype != np.uint8

    def image(self, scale: Scale) -> Image.Image:
        """In 8 bits."""
        image = self._narrowed(self.colour, scale)
        if self.alpha is not None:
            image.putalpha(self._narrowed(self.alpha, {}))
        if self.orientation != 1:
            image.getexif()[ExifTags.Base.Orientation] = self.orientation
        return image

    def _narrowed(self, values: np.ndarray, scale: Scale) -> Image.Image:
        if values.dtype == np.uint8:
            return Image.fromarray(values)
        low, high = range_under(scale, values)
        if self.from_file and values.dtype == np.uint16 and (low, high) == (0, 65535):
            return Image.fromarray((values >> 8).astype(np.uint8))  # As Pillow and other viewers show it.
        return Image.fromarray(eight_bit(values, low, high))


def is_one_image(array: np.ndarray) -> bool:
    """Rather than a stack of them."""
    return array.ndim == 2 or (array.ndim == 3 and (array.shape[2] <= 4 or array.shape[0] == 3))


def bands_last(array: np.ndarray) -> np.ndarray:
    """An image's array as H x W x bands."""
    if array.dtype.kind not in "biuf":
        raise UserError(f"an array of {array.dtype} is not an image")
    if array.size and array.ndim == 2:
        return array[..., None]
    if array.size and array.ndim == 3:
        first, middle, last = array.shape
        if last <= 4 or (first > 4 and last < min(first, middle)):
            return array
        if first <= 4 or first < min(middle, last):
            return array.transpose(1, 2, 0)
    raise UserError(f"an array of shape {array.shape} is not an image")


def array_samples(array: np.ndarray) -> Samples:
    bands = bands_last(array)
    return Samples(*_colour_and_alpha(bands, _ends_in_alpha(bands)))


def file_samples(image: Image.Image) -> Samples | None:
    """The samples of an opened image, or None if Pillow holds them all in 8 bits."""
    file = getattr(image, "fp", None)
    if image.mode.startswith(("I", "F")):
        values, clear = np.asarray(image), image.info.get("transparency")
        return Samples(values, None if clear is None else values != clear, _orientation(image))
    if file and image.mode in ("LA", "RGB", "RGBA") and (bands := _sixteen_bit_colour(image, file)) is not None:
        return Samples(*_colour_and_alpha(bands, bands.shape[2] != 3), _orientation(image), from_file=True)
    if file and isinstance(image, TiffImagePlugin.TiffImageFile):
        tags = image.tag_v2
        deep = max(tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) > 8
        extra = tags.get(TiffImagePlugin.SAMPLESPERPIXEL, 1) > Image.getmodebands(Image.getmodebase(image.mode))
        marked_alpha = any(tags.get(TiffImagePlugin.EXTRASAMPLES, ()))
        if image.mode in ("L", "LA", "RGB", "RGBA") and (deep or (extra and not marked_alpha)):
            return tiff_samples(file)
    return None


def _sixteen_bit_colour(image: Image.Image, file: IO[bytes]) -> np.ndarray | None:
    """Pillow would keep only the high bytes, and doesn't say so: the depth is read from each format's header."""
    if image.format == "PNG" and _read(file, 24, 1) == b"\x10":
        return imagecodecs.png_decode(_read(file, 0, -1))
    if image.format == "JPEG2000" and _JPEG2000_16.search(content := _read(file, 0, -1)):
        return imagecodecs.jpeg2k_decode(content)
    if image.format == "PPM" and (header := _PPM_16.match(_read(file, 0, 1024))):
        content = _read(file, header.end(), 6 * image.width * image.height)
        return np.frombuffer(content, ">u2").reshape(image.height, image.width, 3).astype(np.uint16)
    return None


def is_tiff(file: IO[bytes]) -> bool:
    return _read(file, 0, 4) in TiffImagePlugin.PREFIXES


def tiff_samples(file: IO[bytes]) -> Samples:
    """Of the first page."""
    from tifffile import PHOTOMETRIC, TiffFile

    file.seek(0)
    with TiffFile(file, name="image") as tiff:
        page = tiff.pages.first
        if page.imagewidth * page.imagelength > (Image.MAX_IMAGE_PIXELS or 0):
            raise Image.DecompressionBombError
        if page.size > _MOST_SAMPLES:
            raise UserError(f"too large: over {_MOST_SAMPLES:,} samples in all its bands")
        if page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) or page.dtype is None:
            raise UserError("a TIFF whose colours are in an unsupported form")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # Planes x H x W x samples; one of the ends is 1.
        bands = bands_last(planes[0, ..., 0]) if page.samplesperpixel == 1 else np.dstack(list(planes))
        # Writers mark a fourth band as alpha by default, so the mark alone proves nothing.
        alpha = set(page.extrasamples) != {0} and _ends_in_alpha(bands)
        return Samples(*_colour_and_alpha(bands, alpha), page.tags.valueof("Orientation", 1), from_file=True)


def _ends_in_alpha(bands: np.ndarray) -> bool:
    """Transparency is mostly all or nothing. A measured band, such as infrared, is not."""
    if bands.shape[2] not in (2, 4):
        return False
    last = bands[..., -1]
    solid = last == (255 if last.dtype == np.uint8 else own_range(last)[1])
    return bool(solid.any() and (solid | (last == 0)).mean() >= 0.5)


def _colour_and_alpha(bands: np.ndarray, has_alpha: bool) -> tuple[np.ndarray, np.ndarray | None]:
    bands, alpha = (bands[..., :-1], bands[..., -1]) if has_alpha else (bands, None)
    if bands.shape[2] == 2:
        return np.dstack([bands, np.zeros_like(bands[..., 0])]), alpha
    return bands[..., 0] if bands.shape[2] == 1 else bands[..., :3], alpha


def _orientation(image: Image.Image) -> int:
    """A TIFF that Pillow has loaded is already upright, and has none."""
    with tolerating_bad_exif():
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    return 1


def tolerating_bad_exif() -> suppress:
    return suppress(SyntaxError, TypeError, ValueError, struct.error)


def _read(file: IO[bytes], start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)
