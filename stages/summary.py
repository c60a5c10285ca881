"""Print the result last, also when DVC had no need to run `report`."""

import typer

from .project.layout import Project
from .project.messages import plain_errors

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command("summary")
def main() -> None:
    with plain_errors():
        project = Project.here()
        summary = (project.data / "report" / "summary.txt").read_text(encoding="utf-8")
        print(f"\n{summary}Report: {project.data / 'report' / 'report.html'}\n")
