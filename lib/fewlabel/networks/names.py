"""Checking a network's name."""

import difflib

import timm

from ..errors import UserError


def check_timm_name(name: str, key: str) -> None:
    known = [*timm.list_models(), *timm.list_pretrained()]
    if name not in known:
        near = difflib.get_close_matches(name, known, 3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise UserError(f"params.yaml: {key} is {name!r}, which timm does not know.{hint}")
