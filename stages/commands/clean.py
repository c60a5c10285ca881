"""Freeing disk: caches that the current result did not come from, and stage outputs that nothing refers to."""

import logging
import subprocess
from collections.abc import Iterator
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo
from filelock import FileLock, Timeout
from tqdm import tqdm

from fewlabel.errors import UserError
from fewlabel.inputs.decoded import pixel_cache
from fewlabel.params import read_yaml
from fewlabel.storage.files import read_json, remove

from ..project.layout import STAGES, Project
from ..project.record import RECORD

_BUSY = "The pipeline or an experiment is running. Clean when it has finished."


def clean() -> None:
    project = Project.here()
    _check_no_stage_runs(project)
    logging.getLogger("dvc").setLevel(logging.ERROR)  # It warns of each commit from before the first run.
    try:
        with Repo(str(project.root)) as repo, repo.lock:
            versions = _free(_unused_versions(project, repo))
    except DvcException as error:
        raise UserError(f"Nothing was removed, since DVC can't tell what is in use: {error}") from None
    caches = _free([*_old_caches(project), *project.data.glob(".draft-*")])
    print(f"Freed {_size(caches + versions)}: {_size(caches)} of old caches and {_size(versions)} of unused results.")


def _check_no_stage_runs(project: Project) -> None:
    try:
        for path in project.side.glob("locks/*"):
            with FileLock(path, timeout=0):
                pass
    except Timeout:
        raise UserError(_BUSY) from None


def _old_caches(project: Project) -> list[Path]:
    folder, looks = project.side / "cache", "look" in project.stages() and project.params().look.model
    records = [project.data / stage / RECORD for stage in (("extract", "look") if looks else ("extract",))]
    # Until these stages have finished once, any cache of features may be one that they resume from.
    features = [(record.exists() and read_json(record).get("cache")) or "features-" for record in records]
    current = (pixel_cache(folder).name, "texts-", *features)
    return [path for path in folder.glob("*") if not path.name.startswith(current)]


def _unused_versions(project: Project, repo: Repo) -> list[Path]:
    """Narrower than `dvc gc`, which also takes old labels, files that the user added, and what the queue needs."""
    store, experiments = repo.cache.local, repo.experiments
    if not Path(store.path).resolve().is_relative_to(Path(repo.root_dir).resolve()):
        print(f"DVC's cache is left alone: other projects may use {store.path}.")
        return []
    queues = (experiments.celery_queue, experiments.tempdir_queue)
    if any(entry for queue in queues for entry in queue.iter_active()):
        raise UserError(_BUSY)
    revisions = [*_git(project, "rev-list", "--all"), *_git(project, "stash", "list", "--format=%H")]
    used = repo.used_objs(revs=[*revisions, *experiments.stash_revs], force=True)
    kept = {entry.value for entries in used.values() for entry in entries}
    remade = {f"data/{stage}" for stage in STAGES if stage != "labels"}
    made: set[str] = set()
    for place, digests in _past_outputs(repo):
        (made if place in remade else kept).update(digests)
    return [path for digest in made - kept if (path := Path(store.oid_to_path(digest))).exists()]


def _past_outputs(repo: Repo) -> Iterator[tuple[str, list[str]]]:
    """Each folder that a stage ever wrote, with the hashes of its listing and of its files."""
    for run in Path(repo.stage_cache.cache_dir).glob("*/*/*"):
        for out in read_yaml(run).get("outs", []):
            listing = Path(repo.cache.local.oid_to_path(out.get("md5", "")))
            if listing.suffix == ".dir" and listing.exists():
                yield out["path"], [out["md5"], *(file["md5"] for file in read_json(listing))]


def _git(project: Project, *arguments: str) -> list[str]:
    done = subprocess.run(["git", *arguments], cwd=project.root, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(f"Nothing was removed, since git failed: {done.stderr.strip()}")
    return done.stdout.split()


def _free(paths: list[Path]) -> int:
    """Remove them, and return their bytes."""
    size = sum(file.stat().st_size for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    for path in paths:
        remove(path)
    return size


def _size(count: int) -> str:
    return tqdm.format_sizeof(count, "B") if count else "0B"
