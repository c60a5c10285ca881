"""The report as one self-contained page."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .findings import Findings
from .thumbnails import data_uri


def report_page(findings: Findings, plots: dict[str, bytes]) -> str:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_suffix("")), autoescape=True, undefined=StrictUndefined
    )
    pictures = {name: data_uri(png, "image/png") for name, png in plots.items()}
    return pages.get_template("report.html").render(metrics=findings.metrics, plots=pictures)
