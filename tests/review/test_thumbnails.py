from base64 import b64decode
from io import BytesIO

import numpy as np
from PIL import Image

from fewlabel.review.thumbnails import thumbnail


def decoded(uri):
    return np.asarray(Image.open(BytesIO(b64decode(uri.partition(",")[2]))).convert("RGB"))


def test_a_tiny_image_is_enlarged_exactly():
    image = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)
    assert (decoded(thumbnail(image, 50)) == image.repeat(6, axis=0).repeat(6, axis=1)).all()


def test_a_large_image_is_shrunk():
    small = decoded(thumbnail(np.full((200, 100, 3), (200, 40, 90), np.uint8), 50))
    assert small.shape == (50, 25, 3)
    assert np.allclose(small, (200, 40, 90), atol=10)
