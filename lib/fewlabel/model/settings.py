"""What a model's JSON files must hold."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import UserError
from ..networks.names import FEATURES
from ..storage.files import read_json

FORMAT, OLDEST_FORMAT = 4, 3

_Pixels = Annotated[int, Field(ge=1, le=8192)]
_Positive = Annotated[float, Field(gt=0)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="allow")


class EncoderSettings(_Strict):
    """Unlike EncoderSpec, it has no defaults for values that, if lost, would change the answers."""

    architecture: str
    side: _Pixels
    size: _Pixels
    views: bool
    mean: tuple[float, float, float]
    std: tuple[_Positive, _Positive, _Positive]
    interpolation: Annotated[str, Field(pattern="^(nearest|bilinear|bicubic|box|hamming|lanczos)$")]
    crop: Annotated[float, Field(ge=0.1, le=1)]
    int8: bool = False
    scale: dict[Annotated[str, Field(pattern="^(integers|floats)$")], tuple[float, float]] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(low >= high for low, high in (self.scale or {}).values()):
            raise ValueError("each range of scale should go from low to high")
        return self


class StudentSettings(_Strict):
    network: str
    encoder: EncoderSettings | None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.encoder is None) != (self.network == FEATURES):
            raise ValueError(f"its encoder should be null if, and only if, its network is {FEATURES}")
        return self


class Settings(_Strict):
    classes: Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=2)]
    student: StudentSettings | None
    blend: Annotated[float, Field(ge=0, le=1)]
    sharpness: _Positive
    format: int
    tail: Annotated[float, Field(ge=0)] = 8.0
    """Format 3 always used this value, and did not store it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.format > OLDEST_FORMAT and "tail" not in self.model_fields_set:
            raise ValueError("tail is missing")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes holds a name twice")
        return self


def stored_format(folder: Path) -> int:
    about: Any = read_json(folder / "model.json")
    if not (isinstance(about, dict) and type(about.get("format")) is int):
        raise ValueError("format should be a whole number")
    return about["format"]


def check_format(folder: Path, found: int) -> None:
    if found > FORMAT:
        raise UserError(f"The model in {folder} has format {found}. Upgrade fewlabel to open it.")
    if found < OLDEST_FORMAT:
        raise UserError(f"The model in {folder} has format {found}, which can't be opened. Train a new one.")


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    key, cause = ".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        return f"{key} is missing"
    return f"{key}: {cause}" if key else cause
