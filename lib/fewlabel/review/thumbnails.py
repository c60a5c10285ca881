"""Small pictures to embed in a page."""

from base64 import b64encode
from io import BytesIO

import numpy as np
from PIL import Image

LOSSLESS_UP_TO = 32


def thumbnail(image: np.ndarray, side: int) -> str:
    """A `data:` URI of an RGB array, at most `side` pixels each way.

    A tiny image is enlarged by a whole factor and kept exact, because a browser would blur it.
    """
    picture, file = Image.fromarray(np.asarray(image)), BytesIO()
    if max(picture.size) <= min(side, LOSSLESS_UP_TO):
        factor = side // max(picture.size)
        picture = picture.resize((picture.width * factor, picture.height * factor), Image.Resampling.NEAREST)
        picture.save(file, "WEBP", lossless=True, method=1, quality=25)
        return data_uri(file.getvalue(), "image/webp")
    picture.thumbnail((side, side))
    picture.save(file, "JPEG", quality=70, optimize=True)  # WebP is a little smaller, but far slower to write.
    return data_uri(file.getvalue(), "image/jpeg")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
