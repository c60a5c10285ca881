"""The labelling app on a real project, in this process."""

import time
from contextlib import closing, contextmanager
from threading import Thread

import httpx

from fewlabel.app.server import Server, listen
from fewlabel.app.workspace import Workspace
from fewlabel.inputs.tables import read_csv
from fewlabel.stages.project.home import ProjectHome
from fewlabel.stages.project.layout import Project

_pools = {}


class Home(ProjectHome):
    """Embeds each set of images once for all tests."""

    def open_pool(self, items):
        key = (self._params.look.model, *((item.name, item.digest) for item in items))
        if key not in _pools:
            _pools[key] = super().open_pool(items)
        return _pools[key]


class App:
    def __init__(self, project, workspace, server):
        self.project, self.workspace, self.server = project, workspace, server
        self.sheet, self.number = workspace.record.file, workspace.images.number
        self.client = httpx.Client(base_url=server.address, headers={"X-Tab": "one"}, timeout=60, trust_env=False)

    def get(self, path, **query):
        return self.client.get(path, params=query).raise_for_status().json()

    def post(self, path, body=None, tab="one"):
        return self.client.post(path, json=body, headers={"X-Tab": tab}).json()

    def answer(self, labels, was="", tab="one"):
        return self.post("answers", [[self.number[path], was, label] for path, label in labels.items()], tab)

    def labels(self, file=None):
        return {row["path"]: row["label"] for row in read_csv(file or self.sheet) if row["label"]}

    def keys(self):
        return {entry["name"]: entry["key"] for entry in self.get("state")["classes"][:-2]}

    def learnt(self):
        """Waits until the model and its estimate follow the labels."""
        learner = self.workspace.learner
        learner.looking.poke(at_once=True)
        until(lambda: self.get("state")["model"]["follows"] and not any(work.busy for work in learner.followers))
        return self


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def serving(project, home=Home):
    scratch = project / ".fewlabel" / "app"
    scratch.mkdir(parents=True, exist_ok=True)
    home = home(Project(project), scratch)
    with listen() as listener, closing(Workspace(home, home.images)) as workspace:
        server = Server(workspace, listener)
        thread = Thread(target=server.run)
        thread.start()
        app = App(project, workspace, server)
        try:
            yield app
        finally:
            app.client.close()
            server.stop()
            thread.join()
            until(lambda: not workspace.learner.embedding.busy)
