"""Check params.yaml, keep the labels safe, and tell DVC which stages' code or user files have changed."""

import typer

from fewlabel.storage.files import write_json

from .project.checks import check_inputs
from .project.fingerprints import fingerprint
from .project.layout import STAGES, Project
from .project.messages import plain_errors
from .project.pixel_reuse import set_pixels_aside
from .project.safekeeping import keep_check_safe, keep_safe
from .project.upgrading import check_up_to_date

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command("fingerprint")
def main() -> None:
    with plain_errors():
        project = Project.here()
        params = project.params()
        keep_safe(project, params.labels.sheet)
        keep_check_safe(project, params.report.check)
        check_up_to_date(project)
        check_inputs(project, params)
        for stage in STAGES:
            write_json(project.data / "fingerprint" / f"{stage}.json", fingerprint(project, params, stage))
        set_pixels_aside(project, params)
