"""Taking a label sheet out of git, which would put old labels over new ones."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .git import Git

USED = ".labels-used"
"""The folder in which git has a copy of the sheet instead."""
APPLIED = "refs/exps/exec/EXEC_APPLY"


def versions_in_git(git: Git, name: str) -> Iterator[bytes]:
    """Oldest first, with those that `dvc exp apply` set aside and then dropped."""
    commits = git.ask("rev-list", "--all", "--reflog", "--topo-order", "--reverse", "--timestamp", "--", name)
    unreachable = git.ask("fsck", "--unreachable", "--no-reflogs", "--connectivity-only") if commits else ""
    dropped = [line.split()[-1] for line in unreachable.splitlines() if " commit " in line]
    stashes = git.ask("rev-list", "--no-walk", "--timestamp", "--grep=dvc-exp-apply", *dropped) if dropped else ""
    dated = sorted(map(str.split, [*commits.splitlines(), *stashes.splitlines()]), key=lambda line: int(line[0]))
    return iter(dict.fromkeys(filter(None, (git.content(commit, name) for _, commit in dated))))


def untrack(git: Git, name: str) -> bool:
    """Commit the sheet's removal and nothing else, if a branch has it. The file stays."""
    if not git.ask("symbolic-ref", "HEAD") or git.ask("rev-parse", "--verify", "MERGE_HEAD"):
        return False
    head = git.ask("rev-parse", "--verify", "HEAD")
    if tree := _tree_without(git, head, name):
        commit = git.run("commit-tree", tree, "-p", head, "-m", f"Keep {name} out of git's reach")
        git.run("update-ref", "-m", "fewlabel", "HEAD", commit, head)
        git.run("reset", "--quiet", "--", f"{USED}/{name}")
        free_experiments(git, name, {head: commit})  # `dvc exp show` lists those of the latest commit.
    git.run("update-index", "--force-remove", "--", name)
    return bool(tree)


def free_experiments(git: Git, name: str, moved: dict[str, str]) -> None:
    """Take the sheet out of each experiment, which keeps its name, and follows its baseline if that has `moved`."""
    fields = "%(refname) %(objectname) %(tree) %(committerdate:unix) %(parent)"
    for line in git.ask("for-each-ref", f"--format={fields}", "refs/exps/??/*/*").splitlines():
        ref, old, tree, time, parent, *_ = line.split()
        freed = _tree_without(git, old, name)
        if freed or parent in moved:
            baseline = moved.get(parent, parent)
            dated = Git(git.folder, GIT_AUTHOR_DATE=f"@{time} +0000", GIT_COMMITTER_DATE=f"@{time} +0000")
            commit = dated.run(
                "commit-tree", freed or tree, "-p", baseline, "-m", git.run("log", "-1", "--format=%B", old)
            )
            new_ref = f"refs/exps/{baseline[:2]}/{baseline[2:]}/{ref.rpartition('/')[2]}"
            git.run("update-ref", new_ref, commit)
            if new_ref != ref:
                git.run("update-ref", "-d", ref)


def _tree_without(git: Git, commit: str, name: str) -> str:
    """The commit's tree with the sheet moved to `USED`. Empty if it has no sheet."""
    if not commit or not (blob := git.ask("rev-parse", "--verify", f"{commit}:./{name}")):
        return ""
    prefix = git.run("rev-parse", "--show-prefix")
    with TemporaryDirectory() as folder:
        apart = Git(git.folder, GIT_INDEX_FILE=str(Path(folder, "index")))
        apart.run("read-tree", commit)
        apart.run("update-index", "--force-remove", "--", name)
        apart.run("update-index", "--add", "--cacheinfo", "100644", blob, f"{prefix}{USED}/{name}")
        return apart.run("write-tree")
