"""Print the result last, also when DVC had no need to run `report`."""

import typer

from .project.layout import Project
from .project.messages import plain_errors
from .project.weights import share_weights

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command("summary")
def main() -> None:
    with plain_errors():
        project = Project.here()
        share_weights(project)
        print("\n" + (project.data / "report" / "summary.txt").read_text(encoding="utf-8"), end="")
        if project.root.samefile(project.home):  # A queued experiment's folder is about to be deleted.
            print(f"Report: {project.data / 'report' / 'report.html'}\n")
