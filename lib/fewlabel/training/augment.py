"""FixMatch's weak and strong augmentation, on whole batches, with a separate choice for each image.

Images are floats from 0 to 1. Chance comes in as uniform `draws`, one row an image, so the same code
runs on any device and in a replayed graph. Every operation runs on every image, at its neutral
strength where it was not chosen.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

DRAWS = 10
SHIFT = 0.125
GREY = 0.5
OPERATIONS = (
    *("identity", "autocontrast", "equalize", "brightness", "colour", "contrast", "sharpness"),
    *("posterize", "solarize", "rotate", "shear_x", "shear_y", "translate_x", "translate_y"),
)


def weak(images: Tensor, draws: Tensor, flip: bool) -> Tensor:
    """Flip, and shift by whole pixels with reflected edges."""
    size = images.shape[-1]
    reach = int(size * SHIFT)
    shifts = (draws[:, :2, None] * (2 * reach + 1)).long() - reach
    places = (size - 1) - ((size - 1) - (torch.arange(size, device=images.device) + shifts).abs()).abs()
    rows, columns = places[:, 0], places[:, 1]
    if flip:
        columns = torch.where(draws[:, 2:3] < 0.5, columns.flip(1), columns)
    index = (rows[:, :, None] * size + columns[:, None, :]).flatten(1)
    return images.flatten(2).gather(2, index[:, None].expand(-1, 3, -1)).view(images.shape)


def strong(images: Tensor, draws: Tensor, flip: bool) -> Tensor:
    """`weak`, two of RandAugment's operations at random strengths, and Cutout."""
    first, second = (draws[:, 3:5] * len(OPERATIONS)).long().unbind(1)

    def chosen(name: str) -> Tensor:
        return (first == OPERATIONS.index(name)) | (second == OPERATIONS.index(name))

    def strength(name: str, low: float, high: float, neutral: float) -> Tensor:
        draw = torch.where(first == OPERATIONS.index(name), draws[:, 5], draws[:, 6])
        return torch.where(chosen(name), low + (high - low) * draw, neutral)

    with torch.autocast(images.device.type, enabled=False):
        images = weak(images, draws, flip)
        images = torch.where(_each(chosen("autocontrast")), autocontrast(images), images)
        images = torch.where(_each(chosen("equalize")), equalize(images), images)
        for enhance in (brightness, colour, contrast, sharpness):
            images = enhance(images, strength(enhance.__name__, 0.05, 0.95, 1))
        images = posterize(images, strength("posterize", 4, 9, 8).floor())
        images = solarize(images, strength("solarize", 0, 1, 2))
        moves = [strength(name, -0.3, 0.3, 0) for name in OPERATIONS[-4:]]
        images = warp(images, strength("rotate", -30, 30, 0), *moves)
        return cutout(images, draws[:, 7] / 2, draws[:, 8], draws[:, 9])


def autocontrast(images: Tensor) -> Tensor:
    low, high = images.amin(dim=(2, 3), keepdim=True), images.amax(dim=(2, 3), keepdim=True)
    return torch.where(high > low, (images - low) / (high - low).clamp(min=1e-6), images)


def equalize(images: Tensor) -> Tensor:
    levels = (images * 255).round().long().flatten(2)
    counts = levels.new_zeros(*levels.shape[:2], 256, dtype=torch.int32)
    counts = counts.scatter_add(2, levels, torch.ones_like(levels, dtype=torch.int32))
    step = (levels.shape[2] - counts.gather(2, levels.amax(dim=2, keepdim=True))) // 255
    table = ((counts.cumsum(2) - counts + step // 2) // step.clamp(min=1)).clamp(max=255)
    return (torch.where(step > 0, table.gather(2, levels), levels) / 255).view(images.shape)


def brightness(images: Tensor, factor: Tensor) -> Tensor:
    return images * _each(factor)


def colour(images: Tensor, factor: Tensor) -> Tensor:
    return torch.lerp(_grey(images), images, _each(factor))


def contrast(images: Tensor, factor: Tensor) -> Tensor:
    return torch.lerp(_grey(images).mean(dim=(2, 3), keepdim=True), images, _each(factor))


def sharpness(images: Tensor, factor: Tensor) -> Tensor:
    across = images[..., :-2] + images[..., 1:-1] + images[..., 2:]
    around = across[:, :, :-2] + across[:, :, 1:-1] + across[:, :, 2:]
    blur = (around - 9 * images[:, :, 1:-1, 1:-1]) / 13
    return images + F.pad(blur, (1, 1, 1, 1)) * _each(1 - factor)


def posterize(images: Tensor, bits: Tensor) -> Tensor:
    step = _each(2 ** (8 - bits))
    return ((images * 255).round() / step).floor() * step / 255


def solarize(images: Tensor, threshold: Tensor) -> Tensor:
    return torch.where(images >= _each(threshold), 1 - images, images)


def warp(images: Tensor, degrees: Tensor, shear_x: Tensor, shear_y: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Rotate and shear about the centre, and move by a share of the side."""
    size = images.shape[-1]
    cos, sin = torch.cos(degrees * math.pi / 180), torch.sin(degrees * math.pi / 180)
    across = (2 * torch.arange(size, device=images.device) + 1) / size - 1

    def source(per_column: Tensor, per_row: Tensor, move: Tensor) -> Tensor:
        return _each(per_column) * across + _each(per_row) * across[:, None] + _each(2 * move)

    grid = torch.stack([source(cos, shear_x - sin, x)[:, 0], source(shear_y + sin, cos, y)[:, 0]], dim=3)
    return F.grid_sample(images, grid, mode="nearest", align_corners=False)


def cutout(images: Tensor, side: Tensor, x: Tensor, y: Tensor) -> Tensor:
    across = (torch.arange(images.shape[-1], device=images.device) + 0.5) / images.shape[-1]
    half = _each(side / 2)
    inside = ((across - _each(x)).abs() < half) & ((across[:, None] - _each(y)).abs() < half)
    return torch.where(inside, GREY, images)


def _grey(images: Tensor) -> Tensor:
    return 0.299 * images[:, :1] + 0.587 * images[:, 1:2] + 0.114 * images[:, 2:]


def _each(values: Tensor) -> Tensor:
    return values[:, None, None, None]
