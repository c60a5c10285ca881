"""The labelling app: how soon it follows an answer, and how many actions a faultless user needs.

python benchmarks/app.py actions SETS/eurosat SETS/mri --cache CACHE
python benchmarks/app.py latency SETS/cifar10 SETS/cifar100 --cache CACHE
python benchmarks/app.py scale SETS/clothes
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import typer
from projects import configure, fewlabel

from fewlabel import Pool
from fewlabel.app.grids import Query, grid
from fewlabel.app.workspace import Workspace
from fewlabel.features.views import Features
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.params import preset
from fewlabel.stages.project.home import ProjectHome
from fewlabel.stages.project.layout import Project

SCREEN = 32
"""The tiles in a window of 1280 x 800."""
FIRST_LABELS = 4
"""Per class, given one at a time before any grid."""
SCROLL = """async (from) => {
  const tiles = document.querySelector(".tiles");
  tiles.scrollTop = from * tiles.scrollHeight;
  for (let frame = 0; frame < 120; frame++) {
    tiles.scrollTop += 40;
    await new Promise(requestAnimationFrame);
  }
}"""
app = typer.Typer()


class User:
    """Answers with the truth, and counts keys and clicks."""

    def __init__(self, workspace: Workspace, truth: list[str]) -> None:
        self.workspace, self.truth, self.actions, self.seen = workspace, truth, 0, 0

    def answer(self, numbers: list[int]) -> None:
        self.workspace.answer("", [(number, "", self.truth[number]) for number in numbers])
        self.seen += len(numbers)

    def one_at_a_time(self) -> None:
        """A key for each image. The model is waited for after every fourth."""
        self.answer(numbers := self.workspace.queue()[:4])
        self.actions += len(numbers)

    def in_grids(self) -> None:
        """A click for each wrong guess and a key for each of their classes, then Shift Enter and Refresh."""
        if self.seen < FIRST_LABELS * len(set(self.truth)) or not self.workspace.learner.opinion:
            return self.one_at_a_time()
        tiles = grid(self.workspace.snapshot(), Query())
        pairs = zip(tiles["ids"][:SCREEN], tiles["guess"], strict=False)
        wrong = [self.truth[number] for number, guess in pairs if tiles["words"][guess] != self.truth[number]]
        self.actions += len(wrong) + len(set(wrong)) + 2
        return self.answer(tiles["ids"][:SCREEN])

    def accuracy(self) -> float:
        """Of the whole pool, once the model has followed."""
        _wait(lambda: not self.workspace.learner.fitting.busy)
        snapshot = self.workspace.snapshot()
        labels = np.maximum(snapshot.said, snapshot.guesses)[snapshot.originals]
        return float(np.mean([snapshot.word(code) == true for code, true in zip(labels, self.truth, strict=True)]))


@contextmanager
def session(folder: Path, pool: Pool, seed: int = 0) -> Iterator[User]:
    """With the class names and no labels."""
    truth = {line["path"]: line["label"] for line in read_csv(folder / "pool-truth.csv")}
    with TemporaryDirectory() as root:
        labels = {"sheet": "labels.csv", "classes": sorted(set(truth.values()))}
        configure(Path(root), preset("fast"), {"ingest": {"images": str(folder.resolve() / "pool")}, "labels": labels})
        home = ProjectHome(Project(Path(root)), Path(root))
        pool.params = pool.params.model_copy(update={"seed": seed})
        home.open_pool = lambda items: pool
        with closing(Workspace(home, home.images)) as workspace:
            _wait(lambda: not (workspace.learner.embedding.busy or workspace.learner.fitting.busy))
            yield User(workspace, [truth[path] for path in home.images.paths])


@app.command()
def actions(sets: list[Path], cache: Path = typer.Option(), seeds: int = 1) -> None:  # noqa: B008
    print("| Set | Images | Aim | By hand | One at a time | In grids | Images seen in grids |")
    for folder in sets:
        pool, costs = Pool.from_images(folder / "pool", "fast", cache), {}
        for way in (User.one_at_a_time, User.in_grids):
            for seed in range(seeds):
                with session(folder, pool, seed) as user:
                    user.workspace.learner.assessing.stop()  # No choice depends on the estimate.
                    for aim in (0.95, 0.99):
                        while user.accuracy() < aim:
                            way(user)
                        costs.setdefault((aim, way), []).append((user.actions, user.seen))
        for aim in (0.95, 0.99):
            (single, _), (bulk, seen) = (np.mean(costs[aim, way], 0) for way in (User.one_at_a_time, User.in_grids))
            row = (len(pool), f"{aim:.0%}", round(aim * len(pool)), round(single), round(bulk), round(seen))
            print(f"| {folder.name} | {' | '.join(map(str, row))} |", flush=True)


@app.command()
def latency(sets: list[Path], cache: Path = typer.Option(), images: int = 10_000, answers: int = 5) -> None:  # noqa: B008
    """Medians, as seconds on the clock and, in brackets, of CPU time. A smaller set is repeated, with noise."""
    print("| Set | Images | Labels | Saved | New guesses | New queue |")
    for folder in sets:
        small = Pool.from_images(folder / "pool", "fast", cache)
        with TemporaryDirectory() as root:
            paths, values = _repeat(folder, Path(root), images), small.features.values
            vectors = values[[small.manifest.row_of[path.partition("-")[2]] for path in paths]]
            vectors += 0.3 * values.std(axis=0) * np.random.default_rng(0).standard_normal(vectors.shape, np.float32)
            pool = Pool(Manifest(paths, np.arange(images)), Features(vectors, small.features.widths), small.params)
            with session(Path(root), pool) as user:
                user.workspace.learner.assessing.stop()
                for count in (FIRST_LABELS * len(set(user.truth)), images // 4):
                    order = user.workspace.images.shuffled
                    user.answer(order[user.workspace.snapshot().open[order]][: count - user.seen].tolist())
                    times = np.median([_time_answer(user) for _ in range(answers)], axis=0)
                    cells = " | ".join(f"{clock:.2f} ({cpu:.2f})" for clock, cpu in times)
                    print(f"| {folder.name} | {images:,} | {count:,} | {cells} |", flush=True)


@app.command()
def scale(folder: Path, images: int = 100_000) -> None:
    """In Chromium, on a new project of links to the set's photos."""
    from playwright.sync_api import sync_playwright

    with TemporaryDirectory() as root, sync_playwright() as playwright:
        _repeat(folder, Path(root), images)
        fewlabel("init", "project", "--images", "pool", "--preset", "fast", cwd=Path(root))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(120_000)
        started, command = time.perf_counter(), [sys.executable, "-m", "fewlabel.stages", "label", "--no-browser"]
        with subprocess.Popen(command, cwd=Path(root, "project"), stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().split()[-1])
                page.wait_for_selector(".frame img")
                print(f"{images:,} images: the first appears after {time.perf_counter() - started:.1f} s.")
                page.click("nav >> text=Review")
                page.wait_for_selector(".tile")
                devtools = page.context.new_cdp_session(page)
                devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
                for part in range(4):
                    before = _metrics(devtools)
                    page.evaluate(SCROLL, part / 4)
                    after = _metrics(devtools)
                    work = 1000 * (after["TaskDuration"] - before["TaskDuration"]) / 120
                    memory = f"{after['JSHeapUsedSize'] / 1e6:.1f} MB of heap, {after['Nodes']:.0f} nodes"
                    print(f"From {part / 4:.0%}: {work:.1f} ms of CPU time a frame; {memory}.")
            finally:
                server.terminate()


def _metrics(devtools: Any) -> dict[str, float]:
    devtools.send("HeapProfiler.collectGarbage")
    return {metric["name"]: metric["value"] for metric in devtools.send("Performance.getMetrics")["metrics"]}


def _repeat(folder: Path, root: Path, count: int) -> list[str]:
    """A set of `count` links to another's images."""
    lines, rows = read_csv(folder / "pool-truth.csv"), []
    (root / "pool").mkdir()
    for number, line in zip(range(count), cycle(lines)):
        rows.append((f"{number:06}-{line['path']}", line["label"]))
        (root / "pool" / rows[-1][0]).symlink_to(folder.resolve() / "pool" / line["path"])
    write_csv(root / "pool-truth.csv", ("path", "label"), rows)
    return [path for path, _ in rows]


def _time_answer(user: User) -> np.ndarray:
    def now() -> np.ndarray:
        return np.array([time.perf_counter(), time.process_time()])

    learner, record = user.workspace.learner, user.workspace.record
    user.accuracy()
    numbers, started = user.workspace.queue()[:1], now()
    user.answer(numbers)
    saved = now()
    _wait(lambda: learner.opinion is not None and learner.opinion.revision == record.revision)
    user.workspace.state("")
    guessed = now()
    _wait(lambda: not learner.fitting.busy)
    return np.array([saved, guessed, now()]) - started


def _wait(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.01)


if __name__ == "__main__":
    app()
