"""The report as one self-contained page. Its words and layout are in the templates of page/."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .findings import Findings
from .galleries import FEATURED, class_galleries, cluster_galleries, unknown_gallery
from .pool_map import PoolMap
from .scores import Table
from .thumbnails import data_uri, thumbnail

MAP_SIZE = (480, 400)
LANDMARK_ROOM = (58, 50)
SIDES = {24: 224, 200: 96}
"""Of pictures, by the most classes. With more classes they are smaller still, to keep the page small."""
TEMPLATES = Path(__file__).with_suffix("")


def report_page(
    findings: Findings, pool_map: PoolMap, dam: Mapping[str, float], plots: Mapping[str, bytes], *, python: bool = False
) -> str:
    """`dam` holds that stage's metrics. With `python`, the page names calls and not a project's commands and files."""
    script = (TEMPLATES / "enlarge.js").read_text(encoding="utf-8")
    return (
        _pages(findings)
        .get_template("report.html")
        .render(
            python=python,
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            dam=dam,
            plots={name: data_uri(png, "image/png") for name, png in plots.items()},
            map=_drawn_map(findings, pool_map),
            class_galleries=class_galleries(findings),
            featured=FEATURED,
            cluster_galleries=cluster_galleries(findings),
            unknown_rows=unknown_gallery(findings),
        )
    )


def notebook_card(findings: Findings) -> str:
    """A few lines and pictures for each class, with no style that could leak into the notebook."""
    return _pages(findings).get_template("notebook.html").render(class_galleries=class_galleries(findings))


def _pages(findings: Findings) -> Environment:
    pages = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": _percent, "number": "{:,}".format, "records": _records}
    pages.tests["known"] = lambda value: not np.isnan(value)
    side = next((side for most, side in SIDES.items() if len(findings.classes) <= most), 48)
    small = cache(lambda row, most=side: thumbnail(findings.pool.pixels[row], min(side, most)))
    pages.globals |= {"run": findings, "thumbnail": small}
    return pages


def _drawn_map(findings: Findings, pool_map: PoolMap) -> dict[str, Any]:
    """In the drawing's units. Images of no known class are under the label -1."""
    labels = np.where(findings.unknown, -1, findings.labels)[pool_map.rows]
    points = (pool_map.points.astype(float) * MAP_SIZE).round(1)
    landmarks = pool_map.landmarks(labels, np.divide(LANDMARK_ROOM, MAP_SIZE))
    return {
        "size": MAP_SIZE,
        "images": len(points),
        "dots": {label: points[labels == label].tolist() for label in np.unique(labels).tolist()},
        "landmarks": [(label, pool_map.rows[point], *points[point]) for label, point in landmarks.items()],
    }


def _percent(share: float, digits: int = 1) -> str:
    return f"{share:.{digits}%}" if np.isfinite(share) else "\N{EN DASH}"


def _records(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*(c.tolist() for c in table.values()), strict=True)]
