"""The web interface of a workspace."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, Header, Query, Request
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ..errors import UserError, is_disk_full
from . import grids
from .describe import describe_image
from .editing import Outcome
from .guard import Guard
from .home import Output, Task
from .workspace import Workspace

Tab = Annotated[str, Header(alias="X-Tab", max_length=64)]
Json = dict[str, Any]

mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and a browser then refuses the module.


def web_app(workspace: Workspace, secret: str) -> ASGIApp:
    """Everything is under /<secret>/."""
    app = FastAPI(openapi_url=None)
    _reading(app, workspace)
    _editing(app, workspace)
    _finishing(app, workspace)
    app.add_exception_handler(UserError, _refusal)
    app.add_exception_handler(OSError, _refusal)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    root = FastAPI(openapi_url=None)
    root.mount(f"/{secret}", app)
    return Guard(root, secret)


def _reading(app: FastAPI, workspace: Workspace) -> None:
    @app.get("/state")
    def state(tab: Tab) -> Response:
        return JSONResponse(workspace.state(tab))

    @app.post("/queue")
    def queue(passed: Annotated[list[int], Body()]) -> list[int]:
        return workspace.queue([_image(workspace, number) for number in passed])

    @app.get("/grid")
    def grid(query: Annotated[grids.Query, Depends()]) -> Response:
        return JSONResponse(grids.grid(workspace.snapshot(), query))

    @app.get("/about/{number}")
    def about(number: int) -> Json:
        return describe_image(workspace.snapshot(), _image(workspace, number))

    @app.get("/picture/{number}")
    def picture(number: int, side: Annotated[int, Query(ge=16, le=16384)]) -> Response:
        content, kind = workspace.images.picture(_image(workspace, number), side)
        return Response(content, media_type=kind, headers={"Cache-Control": "private, max-age=3600"})


def _editing(app: FastAPI, workspace: Workspace) -> None:
    def reply(tab: str, outcome: Outcome) -> Response:
        """With what each image that was touched now has, and the state that follows."""
        made, number = outcome.made, workspace.images.number
        originals = workspace.snapshot().originals
        changed = [(int(originals[number[path]]), pair[1]) for path, pair in made.labels.items() if path in number]
        about = {"title": made.title, "changed": changed, "refused": outcome.refused}
        kind = "classes" if made.added or made.removed else "labels" if made.record is workspace.record else "check"
        return JSONResponse(about | {"kind": kind, "state": workspace.state(tab)})

    @app.post("/answers")
    def answer(tab: Tab, answers: Annotated[list[tuple[int, str, str]], Body(min_length=1)]) -> Response:
        checked = [(_image(workspace, number), was, label) for number, was, label in answers]
        return reply(tab, workspace.answer(tab, checked))

    @app.post("/check/answer")
    def answer_check(tab: Tab, answer: Annotated[tuple[int, str, str], Body()]) -> Response:
        return reply(tab, workspace.answer_check(tab, _image(workspace, answer[0]), answer[1], answer[2]))

    @app.post("/check/join")
    def join(tab: Tab) -> Response:
        return reply(tab, workspace.join(tab))

    @app.post("/classes")
    def change_class(tab: Tab, old: Annotated[str, Body()] = "", new: Annotated[str, Body()] = "") -> Response:
        return reply(tab, workspace.change_class(tab, old, new))

    @app.post("/undo")
    def undo(tab: Tab) -> Response:
        return reply(tab, workspace.undo(tab))

    @app.post("/redo")
    def redo(tab: Tab) -> Response:
        return reply(tab, workspace.redo(tab))

    @app.post("/settle")
    def settle(tab: Tab, theirs: Annotated[bool, Body(embed=True)]) -> None:
        workspace.settle(tab, theirs)


def _finishing(app: FastAPI, workspace: Workspace) -> None:
    @app.get("/standing")
    def standing() -> Json:
        return workspace.checking.standing()

    @app.get("/check/sample")
    def sample() -> list[Json]:
        return workspace.checking.sample()

    @app.post("/job")
    def start(task: Task) -> None:
        workspace.jobs.start(task)

    @app.post("/job/stop")
    def stop() -> None:
        workspace.jobs.stop()

    @app.get("/download/{name}")
    def download(name: Output) -> Response:
        return FileResponse(workspace.home.output(name), filename=name)


def _image(workspace: Workspace, number: int) -> int:
    if not 0 <= number < len(workspace.images):
        raise UserError(f"There is no image {number}.")
    return number


def _refusal(_: Request, error: Exception) -> Response:
    full = isinstance(error, OSError) and is_disk_full(error)
    return JSONResponse({"error": "The disk is full." if full else str(error)}, 409)
