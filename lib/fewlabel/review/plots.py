"""The report's plots, as PNG files."""

import warnings
from collections.abc import Callable
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from .findings import Findings
from .scores import most_confused

BLUE, ORANGE, GREEN, GREY, INK = "#2f6690", "#d1793b", "#4c956c", "#a3abb5", "#47505b"
MOST_CONFUSED = 24
LONGEST_NAME = 18
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # A class name may hold dollar signs.
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color"), GREY),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left", "legend.frameon"), False),
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlepad": 10,
    "grid.color": "#e9ecef",
    "ytick.major.size": 0,
    "lines.linewidth": 1.8,
}

Draw = Callable[[Axes, Findings], None]


def plots(findings: Findings) -> dict[str, bytes]:
    """Each plot that there is data for, by name."""
    trained = "mask_rate" in findings.history
    wanted: dict[str, tuple[Draw, object]] = {
        "stages": (_stages, findings.scored),
        "confusion": (_confusion, findings.scored),
        "kept": (_kept, findings.kept_table),
        "purity": (_purity, True),
        "thresholds": (_thresholds, trained),
        "losses": (_losses, trained),
    }
    # From the defaults, so that a user's matplotlibrc changes nothing.
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        return {name: _png(draw, findings) for name, (draw, data) in wanted.items() if data}


def _png(draw: Draw, findings: Findings) -> bytes:
    figure, file = Figure(figsize=(5.4, 3.3), layout="constrained"), BytesIO()
    draw(figure.subplots(), findings)
    figure.savefig(file, format="png", dpi=180, metadata={"Software": None})
    return file.getvalue()


def _stages(axes: Axes, findings: Findings) -> None:
    table = findings.stage_table
    rows = (table["measure"] == "accuracy") & (np.isfinite(table["pool"]) | np.isfinite(table["test"]))
    splits = [split for split in ("pool", "test") if np.isfinite(table[split][rows]).all()]
    places, width = np.arange(rows.sum()), 0.4
    for index, split in enumerate(splits):
        offset, colour = width * (index - (len(splits) - 1) / 2), BLUE if split == splits[-1] else GREY
        bars = axes.bar(places + offset, table[split][rows], 0.94 * width, color=colour, label=split)
        axes.bar_label(bars, fmt="{:.1%}", padding=2, fontsize=8)
    axes.set_xticks(places, table["stage"][rows])
    axes.set_ylim(0, 1.08)
    _finish(axes, "Accuracy after each stage", "")


def _confusion(axes: Axes, findings: Findings) -> None:
    shown, matrix = most_confused(findings.confusion_table, MOST_CONFUSED)
    names = [findings.classes[label] for label in shown]
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in names]
    shares = matrix / np.maximum(findings.class_table["support"][shown, None], 1)
    axes.imshow(shares, LinearSegmentedColormap.from_list("", ["white", BLUE]), PowerNorm(0.5, 0, 1))
    for (row, column), images in np.ndenumerate(matrix):
        if images:
            colour, size = "white" if shares[row, column] > 0.4 else INK, min(9, 130 / len(shown))
            axes.text(column, row, str(images), color=colour, size=size, ha="center", va="center", in_layout=False)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(names)), names, **(slant if max(map(len, names)) > 2 else {}))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(labelsize=min(9, 180 / len(shown)))
    partial = len(shown) == MOST_CONFUSED < len(findings.classes)
    title = f"The {len(shown)} most confused classes" if partial else "Confusion matrix"
    axes.set(title=title, xlabel="predicted", ylabel="true")
    axes.grid(False)
    axes.figure.set(size_inches=(5.4, 5.7))


def _kept(axes: Axes, findings: Findings) -> None:
    table = findings.kept_table
    if findings.scored:
        axes.plot(table["share_kept"], table["accuracy"], color=BLUE, label="measured", zorder=3)
    axes.plot(table["share_kept"], table["expected_accuracy"], "--", color=ORANGE, label="expected from confidence")
    axes.set_xlim(0, 1.01)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, "Accuracy against the share kept", "images kept, most confident first")


def _purity(axes: Axes, findings: Findings) -> None:
    table = findings.purity_table
    if findings.pool.truth:
        axes.plot(table["k"], table["purity"], color=BLUE, label="purity")
    axes.plot(table["k"], table["coverage"], color=ORANGE, label="share of the pool")
    axes.axvline(findings.k, color=GREY, linestyle=":", label=f"k = {findings.k:,}")
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    title = "Purity and coverage against k" if findings.pool.truth else "Coverage against k"
    _finish(axes, title, "k, the images kept nearest each centroid")


def _thresholds(axes: Axes, findings: Findings) -> None:
    history, step = findings.history, findings.history["step"]
    axes.plot(step, history["mask_rate"], color=ORANGE, linewidth=1.1, label="mask rate")
    axes.plot(step, history["threshold"], color=BLUE, label="mean threshold")
    lowest, highest = history["lowest_threshold"], history["highest_threshold"]
    axes.fill_between(step, lowest, highest, color=BLUE, alpha=0.18, linewidth=0, label="range over classes")
    axes.set_ylim(0, 1.03)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _finish(axes, "Thresholds and mask rate", "step")


def _losses(axes: Axes, findings: Findings) -> None:
    for name, colour in (("supervised", GREEN), ("pseudo-label", BLUE), ("consistency", ORANGE)):
        loss = findings.history[f"{name.replace('-', '_')}_loss"]
        axes.plot(findings.history["step"], loss, color=colour, linewidth=1.1, label=name)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _finish(axes, "Losses", "step", percent=False)


def _finish(axes: Axes, title: str, xlabel: str, *, percent: bool = True) -> None:
    axes.set(title=title, xlabel=xlabel)
    if percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.legend(loc="outside lower center", ncols=3)
