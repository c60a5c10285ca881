"""The command line. Each command imports its own work, so that `--help` is instant."""

from importlib import import_module

import typer

from fewlabel.errors import UserError

from ..project.messages import plain_errors

app = typer.Typer(
    help="A label for every image, a model and an audit trail, from a handful of labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _x() -> None: ...


@app.command(hidden=True)
def stage(name: str) -> None:
    """Run one stage of dvc.yaml."""
    from ..project.layout import STAGES

    with plain_errors():
        if name not in ("fingerprint", *STAGES):
            raise UserError(f"There is no stage {name!r}. The stages are {', '.join(STAGES)}.")
    import_module(f"fewlabel.stages.{name}").app([])
