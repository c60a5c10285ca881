"""A model's folder: JSON and safetensors, with all that is needed to predict."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import nn

from ..adaptation.adaptor import Adaptor
from ..errors import UserError
from ..matching.head import Head
from ..networks.classifier import UNIT_SCALE, Classifier, identity_layer
from ..networks.names import BACKBONE, FEATURES
from ..storage.files import read_json, write_json
from .second_opinion import SecondOpinion

FORMAT = 3


def save_model(
    folder: Path, classes: list[str], backbone: Path, adaptor: Adaptor, head: Head, second: SecondOpinion, network: str
) -> None:
    shutil.copytree(backbone, folder / "backbone")
    adaptor.save(folder / "adaptor.safetensors")
    head.save(folder / "head.safetensors")
    student = None
    if second.student:
        encoder = second.student.encoder
        student = {"network": network, "encoder": encoder and asdict(encoder.spec)}
        # What training left alone is already in the backbone's file.
        frozen = {name for name, weight in second.student.named_parameters() if not weight.requires_grad}
        weights = second.student.state_dict().items()
        kept = {name: value.cpu().contiguous() for name, value in weights if network != BACKBONE or name not in frozen}
        save_file(kept, folder / "student.safetensors")
    settings = {"student": student, "blend": second.blend, "sharpness": second.sharpness}
    write_json(folder / "model.json", {"format": FORMAT, "classes": classes, **settings})


def read_settings(folder: Path) -> dict[str, Any]:
    if not (folder / "model.json").is_file():
        raise UserError(f"There is no model in {folder}. Run `dvc repro` to make one.")
    settings = read_json(folder / "model.json")
    if settings["format"] > FORMAT:
        raise UserError(f"The model in {folder} has format {settings['format']}. Upgrade fewlabel to open it.")
    return settings


def load_parts(folder: Path) -> tuple[list[str], Adaptor, Head, SecondOpinion]:
    """All but the backbone, which cached features do not need."""
    settings = read_settings(folder)
    student = settings["student"] and _load_student(folder, **settings["student"])
    second = SecondOpinion(student, settings["blend"], settings["sharpness"])
    adaptor, head = Adaptor.load(folder / "adaptor.safetensors"), Head.load(folder / "head.safetensors")
    return settings["classes"], adaptor, head, second


def _load_student(folder: Path, network: str, encoder: dict[str, Any]) -> Classifier:
    weights = load_file(folder / "student.safetensors")
    classes, width = weights["head.weight"].shape
    if network == FEATURES:
        student = Classifier(None, identity_layer(width), width, classes, UNIT_SCALE)
    else:
        from ..networks.encoder import Encoder, EncoderSpec  # timm takes seconds to import.

        if network == BACKBONE:
            body, neck = (
                Encoder.load(folder / "backbone", encoder["size"]),
                Adaptor.load(folder / "adaptor.safetensors"),
            )
            student = Classifier(body, neck, width, classes, UNIT_SCALE)
            weights = student.state_dict() | weights
        else:
            student = Classifier(Encoder(EncoderSpec(**encoder)), nn.Identity(), width, classes)
    student.load_state_dict(weights)
    return student.eval()
