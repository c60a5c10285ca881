"""`fewlabel upgrade`: an earlier version's project, made ready for this one."""

from fewlabel.params import template

from ..project.git import FALLBACK_AUTHOR, Git, lend_author
from ..project.layout import Project
from ..project.params_file import read_commented, write_commented
from ..project.safekeeping import keep_safe
from ..project.upgrading import EARLIER, merge_params, merge_pipeline


def upgrade() -> None:
    project = Project.here()
    keep_safe(project, project.params().labels.sheet)
    if Git(project.root).ask("config", "--local", "user.email") == FALLBACK_AUTHOR["user.email"]:
        lend_author(project.root)
    params, pipeline = (read_commented(project.root / name) for name in ("params.yaml", "dvc.yaml"))
    added = merge_params(params, read_commented(template("params.yaml")))
    changed = merge_pipeline(pipeline, read_commented(template("dvc.yaml")))
    if added:
        write_commented(project.root / "params.yaml", params)
        print(f"params.yaml: added {', '.join(added)}.")
    if changed:
        write_commented(project.root / "dvc.yaml", pipeline)
        print(f"dvc.yaml: updated {', '.join(changed)}.")
    for key, default in added.items():
        if key in EARLIER:
            print(EARLIER[key].hint.format(default=default))
    print("Now run `dvc repro`." if added or changed else "The project is up to date.")
