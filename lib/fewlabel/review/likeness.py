"""Whether two images are one picture, judged by their fine detail once they are lined up."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.hardware import device

SIDE = 64
"""Larger images are compared at this size, where compression and sensor noise have averaged out."""
STEPS = {16: 4, 32: 3, SIDE: 2}
"""Of alignment, by the side at which they are taken: coarse first, to reach further."""
MOST_MOVED = 0.2
"""Of each term of the warp: a zoom of a fifth, or a shift of a tenth of the side."""
NOISE = 1.0
"""Grey levels, of 255. Fainter detail counts for less."""
MOST_TINT = 48
"""Levels by which the colour of a part may differ. Beyond it, the same shape is another picture."""


def mismatch(images: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, the distance between their details as unit vectors: 0 if the same, and 1.4 if unrelated."""
    with device():
        first, second = _small(images), _small(others)
        moved, inside = _warped(second, _alignment(_grey(first), _grey(second)), "bicubic")
        agreement = (_unit(_detail(first), inside) * _unit(_detail(moved), inside)).sum(dim=1)
        change = (first - moved) * inside.view_as(first[:, :1])
        recoloured = _shrunk(change - _grey(change), 8).abs().amax(dim=(1, 2, 3)) > MOST_TINT
        distance = (2 - 2 * agreement * ~recoloured).clamp(min=0).sqrt().cpu().numpy()
    # In a tiny image, one pixel is much of the detail.
    return np.where(np.count_nonzero(images != others, axis=(1, 2)).max(axis=1) <= 1, 0, distance)


def _alignment(first: Tensor, second: Tensor) -> Tensor:
    """The affine warp that lays `second` on `first`, by Gauss-Newton steps (Lucas and Kanade, 1981)."""
    warp = torch.zeros(len(first), 2, 3)
    for side, steps in STEPS.items():
        if side > first.shape[-1]:
            break
        target, source = _shrunk(first, side), _shrunk(second, side)
        places = F.pad(_grid(torch.zeros(1, 2, 3), side).flatten(1, 2), (0, 1), value=1)
        slopes = torch.stack(torch.gradient(target, spacing=2 / side, dim=(3, 2)), dim=-1).view(len(first), -1, 2)
        spread = target.flatten(1).std(dim=1).clamp(min=1)[:, None, None] * side
        jacobian = (slopes[..., None] * places[:, :, None]).flatten(2) / spread
        solver = torch.linalg.solve(jacobian.mT @ jacobian + 1e-2 * torch.eye(6), jacobian.mT)
        for _ in range(steps):
            moved, inside = _warped(source, warp)
            step = solver @ (_unit(target, inside) - _unit(moved, inside))[..., None]
            warp = (warp + step.view(-1, 2, 3)).clamp(-MOST_MOVED, MOST_MOVED)
    return warp


def _small(pixels: np.ndarray) -> Tensor:
    images = torch.tensor(pixels).permute(0, 3, 1, 2).float()
    return _shrunk(images, min(SIDE, pixels.shape[1])).contiguous()


def _grey(images: Tensor) -> Tensor:
    return images.mean(dim=1, keepdim=True)


def _shrunk(images: Tensor, side: int) -> Tensor:
    return F.interpolate(images, side, mode="bilinear", antialias=True)


def _grid(warp: Tensor, side: int) -> Tensor:
    return F.affine_grid(torch.eye(2, 3) + warp, [len(warp), 1, side, side], align_corners=False)


def _warped(images: Tensor, warp: Tensor, mode: str = "bilinear") -> tuple[Tensor, Tensor]:
    """And where the result comes from inside the image."""
    grid = _grid(warp, images.shape[-1])
    moved = F.grid_sample(images, grid, mode, padding_mode="border", align_corners=False)
    return moved, (grid.abs().amax(dim=-1) < 1).flatten(1)


def _detail(images: Tensor) -> Tensor:
    """With faint texture as loud as strong edges, which distinct parts from one production line have in common."""
    smooth = _blurred(_grey(images), 0.9)
    detail = smooth - _blurred(smooth, 1.5)
    return detail / (_blurred(detail**2, 1.5) + NOISE**2).sqrt()


def _blurred(images: Tensor, sigma: float) -> Tensor:
    places = torch.arange(images.shape[-1])
    mean = F.normalize(torch.exp(-(((places[:, None] - places) / sigma) ** 2) / 2), p=1)
    return mean @ images @ mean.T


def _unit(images: Tensor, inside: Tensor) -> Tensor:
    """Centred and of length 1, so that brightness and contrast don't count."""
    values = images.flatten(1) * inside
    return F.normalize((values - values.sum(dim=1, keepdim=True) / inside.sum(dim=1, keepdim=True)) * inside, eps=0.1)
