"""The names of networks. Importing this loads neither torch nor timm."""

import difflib

from ..errors import UserError

FEATURES, BACKBONE = "features", "backbone"
STAGE_WIDTHS = {
    "wrn-28-2": (32, 64, 128),
    "wrn-28-8": (128, 256, 512),
    "wrn-37-2": (32, 64, 128, 256),
}
"""Of each Wide ResNet."""


def check_timm_name(name: str, key: str) -> None:
    import timm

    known = [*timm.list_models(), *timm.list_pretrained()]
    if name not in known:
        near = difflib.get_close_matches(name, known, 3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise UserError(f"params.yaml: {key} is {name!r}, which timm does not know.{hint}")
