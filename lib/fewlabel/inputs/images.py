"""The one image reader, for training and prediction alike."""

import io
import logging
import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import IO, cast

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import UserError
from .archives import Member
from .depth import Range, Scale, kind_of, own_range
from .samples import Samples, array_samples, bands_last, file_samples, is_tiff, tiff_samples, tolerating_bad_exif

ImageSource = Path | Member | bytes | np.ndarray | Image.Image
_Opened = Image.Image | np.ndarray | Samples

MAX_PIXELS = 250_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
# Larger images are decoded one at a time, so that memory doesn't grow with the number of threads.
_LARGE_PIXELS = 25_000_000
_large_image = threading.Lock()
_JPEG_END = b"\xff\xd9"

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)  # It complains of TIFFs that tifffile then reads.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class DeepImageError(UserError):
    """The image needs a scale, and the caller has yet to measure one."""


def read_image(source: ImageSource, side: int, scale: Scale | None = None, *, measured: bool = True) -> np.ndarray:
    """The whole image, upright and opaque, as uint8 (side, side, 3). Or a UserError that says why not.

    `scale` is for samples deeper than 8 bits. Until it is `measured`, they raise DeepImageError.
    """
    with _upright(source, side, scale, measured) as image:
        return np.array(image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3).convert("RGB"))


def read_picture(source: ImageSource, side: int, scale: Scale | None = None) -> Image.Image:
    """The same in its own proportions, for a person to look at: at most `side` pixels each way."""
    with _upright(source, side, scale, True) as image:
        image.thumbnail((side, side))
        return image.convert("RGB")


@contextmanager
def _upright(source: ImageSource, side: int, scale: Scale | None, measured: bool) -> Iterator[Image.Image]:
    with _opened(source) as opened:
        if isinstance(opened, Image.Image):
            opened = opened.copy() if opened is source else opened  # The steps below work in place.
            opened.draft(None, (side, side))  # A JPEG is decoded at up to 1/8 of its size.
        with _one_at_a_time(opened):
            if samples := _samples(opened):
                if samples.deep and not measured:
                    raise DeepImageError
                image = samples.image(scale or {})
            else:
                assert isinstance(opened, Image.Image)
                image = _loaded(opened, source, side)
            with tolerating_bad_exif():
                ImageOps.exif_transpose(image, in_place=True)
            yield _flatten(image)


def longer_side(source: ImageSource) -> int:
    """From the header alone, where Pillow can read it."""
    with _opened(source) as opened:
        return max(_size(opened))


def deep_range(source: ImageSource) -> tuple[str, Range] | None:
    """The kind and range of an image's samples, if they are deeper than 8 bits."""
    with _opened(source) as opened, _one_at_a_time(opened):
        samples = _samples(opened)
        return (kind_of(samples.colour), own_range(samples.colour)) if samples and samples.deep else None


@contextmanager
def _opened(source: ImageSource) -> Iterator[_Opened]:
    """Open lazily, and turn whatever goes wrong while the image is in use into a reason."""
    too_large = f"too large: over {MAX_PIXELS // 10**6} megapixels"
    try:
        with ExitStack() as stack:
            in_memory = isinstance(source, Image.Image | np.ndarray)
            opened = cast(_Opened, source) if in_memory else _open(stack.enter_context(_file(source)))
            if math.prod(_size(opened)) > MAX_PIXELS:
                raise UserError(too_large)
            yield opened
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(too_large) from None
    except MemoryError:
        raise UserError("too large for the free memory") from None
    except UnidentifiedImageError:
        raise UserError("not an image in a supported format") from None
    except Exception as error:  # Decoders raise almost anything on damaged files.
        raise UserError(f"can't be read: {getattr(error, 'strerror', None) or error}".strip()) from None


def _file(source: ImageSource) -> IO[bytes]:
    if isinstance(source, Path):
        if not source.is_file():
            raise UserError("no such file, or a broken link")
        return source.open("rb")
    assert isinstance(source, Member | bytes)
    return io.BytesIO(source if isinstance(source, bytes) else source.read_bytes())


def _open(file: IO[bytes]) -> Image.Image | Samples:
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not is_tiff(file):
            raise
    with _large_image:
        return tiff_samples(file)


def _size(opened: _Opened) -> tuple[int, ...]:
    if isinstance(opened, Image.Image):
        return opened.size
    return (opened.colour if isinstance(opened, Samples) else bands_last(opened)).shape[:2]


def _one_at_a_time(opened: _Opened) -> AbstractContextManager:
    return _large_image if math.prod(_size(opened)) > _LARGE_PIXELS else nullcontext()


def _samples(opened: _Opened) -> Samples | None:
    if isinstance(opened, Image.Image):
        return file_samples(opened)
    return opened if isinstance(opened, Samples) else array_samples(opened)


def _loaded(image: Image.Image, source: ImageSource, side: int) -> Image.Image:
    try:
        image.load()
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        with _file(source) as file:
            content = file.read().removesuffix(_JPEG_END[:1])
        # If only the end marker is missing, the decoder never uses what is put before it.
        image, padded = (Image.open(io.BytesIO(content + pad + _JPEG_END)) for pad in (b"", b"\xa5" * 64))
        for attempt in (image, padded):
            attempt.draft(None, (side, side))
        if image.tobytes() != padded.tobytes():
            raise
    return image


def _flatten(image: Image.Image) -> Image.Image:
    """Any 8-bit mode as grey or RGB."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        for background in ("white", "black"):  # Black only for a white drawing, which white would erase.
            flat = Image.new("RGB", image.size, background)
            flat.paste(image, mask=image)
            if flat.getextrema() != ((255, 255),) * 3:
                break
        return flat
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
