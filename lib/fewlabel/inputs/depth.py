"""Samples deeper than 8 bits, brought to 8 with their content intact."""

import re

import numpy as np
from PIL import Image, ImageFile

_DEEP_COLOUR = re.compile(r"RGBX?;16[BLN]")


def eight_bit(values: np.ndarray) -> np.ndarray:
    """Scale by the range that the values were evidently stored in, or else by their own."""
    if values.dtype == np.uint8:
        return values
    sixteen_bit = values.dtype.kind == "u" and values.itemsize == 2
    whole = values.dtype.kind in "iu"
    scaled = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(scaled.min()), float(scaled.max())
    if low >= 0:
        low = 0
        if sixteen_bit or (whole and high > 255):
            high = 2 ** int(high).bit_length() - 1  # Sensors fill 10, 12 or 14 of the 16 bits.
        elif high <= 255:
            high = 1 if high <= 1 else 255
    scaled -= low
    scaled *= 255 / ((high - low) or 1)
    return scaled.round(out=scaled).astype(np.uint8)


def has_deep_colour(image: Image.Image) -> bool:
    """Whether this is 16-bit RGB, of which Pillow keeps only the high bytes."""
    tiles = getattr(image, "tile", None)
    return bool(tiles and _DEEP_COLOUR.fullmatch(_raw_mode(tiles[0])))


def read_deep_colour(image: Image.Image, twin: Image.Image) -> Image.Image:
    """Get the low bytes by reading `twin`, the same file opened again, in the other byte order."""
    with twin:
        high = np.asarray(image)
        if high.max() > 127:  # All 16 bits are in use, so the high bytes are the picture.
            return image
        assert isinstance(twin, ImageFile.ImageFile)
        twin.tile = [_other_byte_order(tile) for tile in twin.tile]
        deep = Image.fromarray(eight_bit(high.astype(np.uint16) << 8 | np.asarray(twin)))
    if image.format == "PNG":  # Its EXIF is still to be applied; a TIFF's already is.
        deep.info = image.info
    return deep


def _raw_mode(tile: ImageFile._Tile) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _other_byte_order(tile: ImageFile._Tile) -> ImageFile._Tile:
    mode = _raw_mode(tile)
    mode = mode[:-1] + ("L" if mode.endswith("B") else "B")
    return tile._replace(args=(mode, *tile.args[1:]) if isinstance(tile.args, tuple) else mode)
