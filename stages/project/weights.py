"""Keeping the backbone's weights once in data/, although two stages write them."""

import filecmp
from contextlib import suppress

from fewlabel.storage.files import replacing

from .layout import Project


def share_weights(project: Project) -> None:
    """Call it after `dymatch`, since DVC turns a link among a stage's outputs back into a copy."""
    ours, models = (project.data / place / "backbone/weights.safetensors" for place in ("extract", "dymatch/model"))
    with suppress(OSError):  # Not every file system has hard links.
        if not models.samefile(ours) and filecmp.cmp(ours, models, shallow=False):
            with replacing(models) as draft:
                draft.hardlink_to(ours)
