"""A model's folder: JSON and safetensors, with all that is needed to predict."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from pydantic import ValidationError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..adaptation.adaptor import Adaptor
from ..errors import UserError, is_out_of_memory
from ..features.views import LOOK, OBJECT
from ..matching.head import Head
from ..networks.classifier import UNIT_SCALE, Classifier, classifier_of_pixels, identity_layer
from ..networks.names import BACKBONE, FEATURES
from ..storage.files import write_json
from ..storage.folders import files_in, replacing_folder
from .second_opinion import SecondOpinion
from .settings import FORMAT, EncoderSettings, Settings, StudentSettings, check_format, first_fault, stored_format

if TYPE_CHECKING:  # timm takes seconds to import, and cached features don't need it.
    from ..networks.encoder import Encoder

_SETTINGS, _SPEC, _WEIGHTS = "model.json", "backbone/encoder.json", "backbone/weights.safetensors"
_TOWER = (f"{LOOK}/encoder.json", f"{LOOK}/weights.safetensors")
_ADAPTOR, _HEAD, _STUDENT = "adaptor.safetensors", "head.safetensors", "student.safetensors"


def save_model(
    folder: Path,
    classes: list[str],
    backbone: "Encoder | Path",
    adaptor: Adaptor,
    head: Head,
    second: SecondOpinion,
    tower: "Encoder | None" = None,
) -> None:
    """`backbone` may be a saved one. The folder is new, empty, or holds an earlier model and nothing else."""
    _check_replaceable(folder)
    with replacing_folder(folder) as draft:
        if isinstance(backbone, Path):
            shutil.copytree(backbone, draft / "backbone")
        else:
            backbone.save(draft / "backbone")
        if tower:
            tower.save(draft / LOOK, torch.bfloat16)
        adaptor.save(draft / _ADAPTOR)
        head.save(draft / _HEAD)
        student = second.student and _save_student(draft, second.student)
        numbers = {"blend": second.blend, "sharpness": second.sharpness, "tail": second.tail}
        settings = {"student": student, **{name: float(value) for name, value in numbers.items()}}
        write_json(draft / _SETTINGS, {"format": FORMAT, "classes": classes, **settings})


def _check_replaceable(folder: Path) -> None:
    foreign = set(files_in(folder))
    with suppress(OSError, ValueError):
        stored_format(folder)
        foreign -= {_SETTINGS, _SPEC, _WEIGHTS, _ADAPTOR, _HEAD, _STUDENT, *_TOWER}
    if foreign:
        raise UserError(f"{folder} holds {min(foreign)}, which is no part of a fewlabel model. Choose another folder.")


def _save_student(folder: Path, student: Classifier) -> dict[str, Any]:
    weights = {name: value.cpu().contiguous() for name, value in student.state_dict().items()}
    network = student.encoder.spec.architecture if student.encoder else FEATURES
    if isinstance(student.neck, Adaptor):
        network = BACKBONE
        for name, value in load_file(folder / _WEIGHTS).items():  # What training left alone is stored once.
            if (key := f"encoder.network.{name}") in weights and torch.equal(weights[key], value):
                del weights[key]
    save_file(weights, folder / _STUDENT)
    return {"network": network, "encoder": student.encoder and asdict(student.encoder.spec)}


@torch.no_grad()
def load_parts(folder: Path) -> tuple[list[str], Adaptor, Head, SecondOpinion]:
    """All but the backbone, which cached features do not need. Each part is tried on what the one before gives."""
    settings = _read_settings(folder)
    with _blaming(folder, _ADAPTOR):
        adaptor = Adaptor.load(folder / _ADAPTOR)
        features = torch.ones(1, adaptor.input_width)
        embedding = _checked(adaptor, adaptor(features))
    with _blaming(folder, _HEAD):
        head = Head.load(folder / _HEAD)
        head.unknown(adaptor.views(features)[OBJECT], embedding, head.name_scores(adaptor.completed(features)))
        encoder = head.network and head.network.encoder
        count = _checked(
            head, head(embedding, adaptor.completed(features), _blank(encoder) if encoder else None)
        ).shape[1]
    with _blaming(folder, _SETTINGS):
        if len(settings.classes) != count:
            raise ValueError(f"classes holds {len(settings.classes)} names, but {_HEAD} has {count} classes")
        if not settings.student and (folder / _STUDENT).exists():
            raise ValueError(f"student is null, but there is a {_STUDENT}")
    with _blaming(folder, f"{_STUDENT}, or student in {_SETTINGS}"):
        student = _load_student(folder, settings.student, embedding, count) if settings.student else None
    return settings.classes, adaptor, head, SecondOpinion(student, settings.blend, settings.sharpness, settings.tail)


@torch.no_grad()
def load_backbone(folder: Path, adaptor: Adaptor) -> "Encoder":
    encoder = _load_encoder(folder)
    with _blaming(folder, f"{_SPEC} or {_WEIGHTS}"):
        views = encoder.views(encoder.resize(_blank(encoder)))
        if (width := sum(view.shape[1] for view in views.values())) != adaptor.input_width:
            raise ValueError(f"its views have a width of {width}, but {_ADAPTOR} takes {adaptor.input_width}")
        _checked(encoder, torch.cat(list(views.values()), dim=1))
    return encoder


def load_tower(folder: Path, adaptor: Adaptor) -> "Encoder | None":
    """The second model's image tower, if the adaptor takes its view."""
    if LOOK not in adaptor.class_views:
        return None
    from ..networks.encoder import Encoder

    with _blaming(folder, " or ".join(_TOWER)), torch.no_grad():
        EncoderSettings.model_validate_json((folder / _TOWER[0]).read_bytes())
        tower = Encoder.load(folder / LOOK)
        _checked(tower, tower(tower.resize(_blank(tower))))
    return tower


def _read_settings(folder: Path) -> Settings:
    if not (folder / _SETTINGS).is_file():
        raise UserError(f"There is no model in {folder}. Run `dvc repro` to make one.")
    with _blaming(folder, _SETTINGS):
        found = stored_format(folder)
    check_format(folder, found)
    with _blaming(folder, _SETTINGS):
        settings = Settings.model_validate_json((folder / _SETTINGS).read_bytes())
    with _blaming(folder, _SPEC):
        side = EncoderSettings.model_validate_json((folder / _SPEC).read_bytes()).side
        if (theirs := settings.student and settings.student.encoder) and theirs.side != side:
            raise ValueError(f"side is {side}, but the student's in {_SETTINGS} is {theirs.side}")
    return settings


def _load_encoder(folder: Path, size: int | None = None) -> "Encoder":
    from ..networks.encoder import Encoder

    with _blaming(folder, f"{_SPEC} or {_WEIGHTS}"):
        return Encoder.load(folder / "backbone", size)


def _load_student(folder: Path, settings: StudentSettings, embedding: Tensor, classes: int) -> Classifier:
    weights = load_file(folder / _STUDENT)
    width = weights["head.weight"].shape[1]
    if settings.encoder is None:
        student = Classifier(None, identity_layer(width), width, classes, UNIT_SCALE)
    elif settings.network == BACKBONE:
        body = _load_encoder(folder, settings.encoder.size)
        student = Classifier(body, Adaptor.load(folder / _ADAPTOR), width, classes, UNIT_SCALE)
        weights = body.state_dict(prefix="encoder.") | weights
    else:
        student = classifier_of_pixels(settings.encoder.model_dump(), width, classes)
    student.load_state_dict(weights)
    student.eval()
    _checked(student, student(student.prepare(_blank(student.encoder) if student.encoder else embedding))[1])
    return student


def _blank(encoder: "Encoder") -> Tensor:
    return torch.zeros(1, encoder.spec.side, encoder.spec.side, 3, dtype=torch.uint8)


def _checked(part: nn.Module, output: Tensor) -> Tensor:
    if not output.isfinite().all() or any(tensor.isnan().any() for tensor in part.state_dict().values()):
        raise ValueError("it holds values that are not numbers")
    return output


class _DamageError(UserError):
    """It already names its file."""


@contextmanager
def _blaming(folder: Path, file: str) -> Iterator[None]:
    try:
        yield
    except _DamageError:
        raise
    except Exception as error:  # torch, timm and safetensors share no error type.
        if is_out_of_memory(error):
            raise
        cause = first_fault(error) if isinstance(error, ValidationError) else " ".join(str(error).split())[:200]
        raise _DamageError(
            f"The model in {folder} is incomplete or damaged ({file}: {cause}). Copy the whole folder again."
        ) from None
