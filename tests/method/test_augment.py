"""The batched operations against Pillow's."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageEnhance, ImageOps

from fewlabel.training import augment

SIZE = 32
RANDOM = np.random.default_rng(0)
PICTURES = [
    Image.fromarray(RANDOM.integers(low, high, size=(8, 8, 3), dtype=np.uint8)).resize((SIZE, SIZE))
    for low, high in ((0, 256), (60, 140), (99, 100))
]
IMAGES = torch.tensor(np.stack(PICTURES)).permute(0, 3, 1, 2) / 255
FACTORS, ZERO = torch.tensor([0.1, 0.6, 0.9]), torch.zeros(3)


def levels_apart(ours, theirs):
    return np.abs(255 * ours.permute(0, 2, 3, 1).numpy() - np.stack(theirs))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda x, _: augment.autocontrast(x), lambda image, _: ImageOps.autocontrast(image)),
        (lambda x, _: augment.equalize(x), lambda image, _: ImageOps.equalize(image)),
        (augment.brightness, lambda image, f: ImageEnhance.Brightness(image).enhance(f)),
        (augment.colour, lambda image, f: ImageEnhance.Color(image).enhance(f)),
        (augment.contrast, lambda image, f: ImageEnhance.Contrast(image).enhance(f)),
        (augment.sharpness, lambda image, f: ImageEnhance.Sharpness(image).enhance(f)),
        (
            lambda x, f: augment.posterize(x, (4 + 4 * f).floor()),
            lambda image, f: ImageOps.posterize(image, int(4 + 4 * f)),
        ),
        (lambda x, f: augment.solarize(x, f + 1e-3), lambda image, f: ImageOps.solarize(image, 255 * (f + 1e-3))),
    ],
)
def test_colour_operations_equal_pillows_within_rounding(ours, theirs):
    expected = [theirs(image, factor) for image, factor in zip(PICTURES, FACTORS.tolist(), strict=True)]
    assert levels_apart(ours(IMAGES, FACTORS), expected).max() <= 1.5


@pytest.mark.parametrize(
    ("place", "amount", "matrix"),
    [
        (0, 20, None),
        (1, 0.3, (1, 0.3, -0.3 * SIZE / 2, 0, 1, 0)),
        (2, -0.3, (1, 0, 0, -0.3, 1, 0.3 * SIZE / 2)),
        (3, 0.25, (1, 0, 8, 0, 1, 0)),
        (4, -0.25, (1, 0, 0, 0, 1, -8)),
    ],
)
def test_geometric_operations_equal_pillows(place, amount, matrix):
    ours = augment.warp(IMAGES, *(ZERO + amount * (index == place) for index in range(5)))
    expected = [p.transform(p.size, Image.Transform.AFFINE, matrix) if matrix else p.rotate(amount) for p in PICTURES]
    assert (levels_apart(ours, expected) > 0.5).mean() < 0.005


def test_weak_is_a_reflected_shift_and_flips_only_when_asked():
    draws = torch.tensor([[0.0, 0.99, 0.0]] * 3)
    expected = torch.nn.functional.pad(IMAGES, (4, 4, 4, 4), "reflect")[:, :, :SIZE, 8:]
    assert torch.equal(augment.weak(IMAGES, draws, flip=False), expected)
    assert torch.equal(augment.weak(IMAGES, draws, flip=True), expected.flip(3))


def test_strong_with_nothing_chosen_changes_nothing_but_its_cutout():
    expected = IMAGES.clone()
    expected[:, :, 12:20, 4:12] = augment.GREY
    draws = torch.tensor([[0.5, 0.5, 0.9, 0, 0, 0.3, 0.3, 0.5, 0.25, 0.5]] * 3)
    torch.testing.assert_close(augment.strong(IMAGES, draws, flip=True), expected)


def test_each_image_has_its_own_choice_whatever_else_is_in_the_batch():
    copies, draws = (
        IMAGES[:1].expand(200, -1, -1, -1),
        torch.rand(200, augment.DRAWS, generator=torch.Generator().manual_seed(0)),
    )
    results = augment.strong(copies, draws, flip=True)
    assert len(results.unique(dim=0)) == 200 and results.min() >= 0 and results.max() <= 1 + 1e-6
    torch.testing.assert_close(augment.strong(copies[:1], draws[7:8], flip=True)[0], results[7])
