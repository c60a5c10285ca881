"""Samples deeper than 8 bits, brought to 8 with their content intact."""

from collections.abc import Iterable

import numpy as np

Range = tuple[float, float]
"""The values that become black and white."""
Scale = dict[str, Range]
"""A pool's range for `integers` and for `floats`. Images of a kind that it lacks take their own."""

_OVERSHOOT = 1.5  # Resampling and sharpening take floats a little past 0 and 1.
_STRAY = 8  # An image with over this many times a pool's range was stored in other units.


def kind_of(values: np.ndarray) -> str:
    return "floats" if values.dtype.kind == "f" else "integers"


def own_range(values: np.ndarray) -> Range:
    """The range that the values were evidently stored in, or else their own."""
    finite = _finite(values)
    low, high = float(finite.min()), float(finite.max())
    floats = values.dtype.kind == "f"
    if floats and high <= _OVERSHOOT and low >= -high / 5:
        return 0, 1
    if low < 0:
        return low, high
    if not floats and (high > 255 or (values.dtype.kind == "u" and values.itemsize == 2)):
        return 0, 2 ** int(high).bit_length() - 1  # Sensors fill 10, 12 or 14 of the 16 bits.
    if high > 255 or (high < 16 and (finite % 1).any()):
        return 0, high
    return 0, 1 if high <= 1 else 255


def pool_scale(ranges: Iterable[tuple[str, Range]]) -> Scale:
    """For each kind, the range that holds its images' own, but for strays that would darken all the rest."""
    by_kind: dict[str, list[Range]] = {}
    for kind, found in ranges:
        by_kind.setdefault(kind, []).append(found)
    scale = {}
    for kind in sorted(by_kind):
        lows, highs = np.array(by_kind[kind], float).T
        usual = highs - lows <= _STRAY * np.quantile(highs - lows, 0.9, method="higher")
        if (low := float(lows[usual].min())) < (high := float(highs[usual].max())):
            scale[kind] = low, high
    return scale


def range_under(scale: Scale, values: np.ndarray) -> Range:
    """The scale's range, unless the image is in other units, and it would leave nothing of the picture."""
    own = own_range(values)
    low, high = scale.get(kind_of(values), own)
    washed_out = own[1] - own[0] > _STRAY * (high - low) and _finite(values).mean() > high
    blacked_out = kind_of(values) == "floats" and own == (0, 1) and low == 0 and high >= 255
    return own if washed_out or blacked_out else (low, high)


def eight_bit(values: np.ndarray, low: float, high: float) -> np.ndarray:
    scaled = _finite(values)
    scaled -= low
    scaled *= 255 / ((high - low) or 1)
    return scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
