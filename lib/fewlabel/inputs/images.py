"""The one image reader, for training and prediction alike."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from ..errors import UserError
from .depth import eight_bit, has_deep_colour, read_deep_colour

ImageSource = Path | bytes | np.ndarray | Image.Image

MAX_PIXELS = 250_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000")
# Larger images are decoded one at a time, so that memory doesn't grow with the number of threads.
_LARGE_PIXELS = 25_000_000
_large_image = threading.Lock()

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_image(source: ImageSource, side: int) -> np.ndarray:
    """The whole image, upright and opaque, as uint8 (side, side, 3). Or a UserError that says why not."""
    with _opened(source) as image:
        if image is source:
            image = image.copy()  # The steps below work in place.
        image.draft(None, (side, side))  # A JPEG is decoded at up to 1/8 of its size.
        with _large_image if image.width * image.height > _LARGE_PIXELS else nullcontext():
            if isinstance(source, Path | bytes) and has_deep_colour(image):
                image = read_deep_colour(image, _open(source))
            image.load()
            with suppress(SyntaxError, TypeError, ValueError, struct.error):  # Bad EXIF, good picture.
                ImageOps.exif_transpose(image, in_place=True)
            small = _flatten(image).resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3)
        return np.array(small.convert("RGB"))


def longer_side(source: ImageSource) -> int:
    """From the header alone."""
    with _opened(source) as image:
        return max(image.size)


@contextmanager
def _opened(source: ImageSource) -> Iterator[Image.Image]:
    """Open lazily, and turn whatever goes wrong while the image is in use into a reason."""
    too_large = f"too large: over {MAX_PIXELS // 10**6} megapixels"
    try:
        with nullcontext(source) if isinstance(source, Image.Image) else _open(source) as image:
            if image.width * image.height > MAX_PIXELS:
                raise UserError(too_large)
            yield image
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


def _open(source: Path | bytes | np.ndarray) -> Image.Image:
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, bytes):
        return Image.open(io.BytesIO(source), formats=_FORMATS)
    if not source.is_file():
        raise UserError("no such file, or a broken link")
    return Image.open(source, formats=_FORMATS)


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] > 4:  # Channels first.
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)) or not array.size:
        raise UserError(f"an array of shape {array.shape} is not an image")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise Image.DecompressionBombError
    return Image.fromarray(eight_bit(array))


def _flatten(image: Image.Image) -> Image.Image:
    """Any mode as 8-bit grey or RGB."""
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        grey = eight_bit(values)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return Image.fromarray(grey)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        for background in ("white", "black"):  # Black only for a white drawing, which white would erase.
            flat = Image.new("RGB", image.size, background)
            flat.paste(image, mask=image)
            if flat.getextrema() != ((255, 255),) * 3:
                break
        return flat
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
