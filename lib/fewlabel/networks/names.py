"""The names of networks. Importing this loads neither torch nor timm."""

FEATURES, BACKBONE = "features", "backbone"
STAGE_WIDTHS = {
    "wrn-10-2": (32, 64, 128),
    "wrn-28-2": (32, 64, 128),
    "wrn-28-8": (128, 256, 512),
    "wrn-37-2": (32, 64, 128, 256),
}
"""Of each Wide ResNet."""


def hub_repository(name: str) -> str | None:
    source, _, place = name.partition(":")
    return place if source in ("hf-hub", "hf_hub") else None


def local_folder(name: str) -> str | None:
    source, _, place = name.partition(":")
    return place if source == "local-dir" else None
