"""The shape of params.yaml. Its values, the defaults included, live in that file alone."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from . import constants
from .errors import UserError

Count = Annotated[int, Field(gt=0, strict=True)]
Steps = Annotated[int, Field(ge=0, strict=True)]
Pixels = Annotated[int, Field(ge=8, le=1024, strict=True)]
Rate = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]

PACKAGE = Path(__file__).parent
PRESETS = sorted(path.stem for path in (PACKAGE / "presets").glob("*.yaml"))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _whole_numbers(cls, value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value


class Ingest(Section):
    images: str
    test: str | None
    folders: Literal["auto", "top", "leaf", "none", "metadata"]
    size: Pixels


class Labels(Section):
    sheet: str | None
    classes: list[str] | dict[str, str | None] | None
    per_class: Count | Literal["auto"] | None

    def texts(self, classes: list[str]) -> list[str]:
        """Each class's description, or else its name."""
        described = self.classes if isinstance(self.classes, dict) else {}
        return [described.get(name) or name for name in classes]


class Extract(Section):
    weights: str | None
    size: Pixels | Literal["auto"]
    views: bool
    int8: bool | Literal["auto"]
    torchrun: str | None


class Cluster(Section):
    count: Count | Literal["auto", "classes"]

    def number(self, classes: int) -> int | None:
        """None leaves it to the size of the pool."""
        return None if self.count == "auto" else classes if self.count == "classes" else self.count


class Subset(Section):
    split: Literal["random", "circle"]


class Look(Section):
    model: str | None


class Training(Section):
    network: str
    steps: Count
    lr: Rate


class Dam(Section):
    method: Literal["domains", "adversarial", "none"]
    training: Training


class Match(Section):
    method: Literal["graph", "lidam", "probe"]
    rounds: Count
    training: Training


class Guidance(Section):
    start: Share
    end: Share


class Dymatch(Section):
    network: str
    size: Pixels
    blocks: Count | None
    steps: Steps | Literal["auto"]
    labelled: Count
    unlabelled: Count
    optimizer: Literal["adamw", "sgd"]
    lr: Rate
    weight_decay: Weight
    flip: bool
    thresholds: Literal["dynamic", "fixed", "none"]
    consistency: Literal["features", "logits", "none"]
    loss_weight: Weight
    guidance: Guidance
    blend: Share
    torchrun: str | None

    @property
    def budget(self) -> int:
        """The steps, if it trains at all."""
        return constants.DYMATCH_STEPS if self.steps == "auto" else self.steps


class Report(Section):
    truth: str | None
    check: str | None
    error: Annotated[float, Field(gt=0, lt=1)]


class Params(Section):
    k: Count
    seed: Annotated[int, Field(ge=0, lt=2**31, strict=True)]
    backbone: str
    ingest: Ingest
    labels: Labels
    extract: Extract
    cluster: Cluster
    subset: Subset
    look: Look
    dam: Dam
    match: Match
    dymatch: Dymatch
    report: Report


def template(name: str) -> Path:
    """The packaged params.yaml or dvc.yaml. An editable install reads the checkout's."""
    packaged = PACKAGE / "template" / name
    return packaged if packaged.exists() else PACKAGE.parents[1] / name


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """Classes' names stay as typed. YAML would make `no` false, and `010` eight."""
        for key, value in node.value:
            if key.value == "classes" and isinstance(value, yaml.CollectionNode):
                for entry in value.value:
                    name = entry[0] if isinstance(value, yaml.MappingNode) else entry
                    if isinstance(name, yaml.ScalarNode):
                        name.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise UserError(f"{path.name} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path.name} must hold `key: value` lines.")
    return values


def preset(name: str) -> dict[str, Any]:
    if name not in PRESETS:
        raise UserError(f"There is no preset {name!r}. Choose from {', '.join(PRESETS)}.")
    return read_yaml(PACKAGE / "presets" / f"{name}.yaml")


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            overlay(base[key], value)
        else:
            base[key] = value


def load_params(*overlays: dict[str, Any]) -> Params:
    """The defaults under each overlay in turn. Every bad or unknown key is named."""
    values = read_yaml(template("params.yaml"))
    keys = _dotted_keys(values)
    for changes in overlays:
        overlay(values, changes)
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        raise UserError("params.yaml: " + "; ".join(_complaints(error, keys))) from None


def _dotted_keys(values: dict[str, Any]) -> list[str]:
    inner = {key: _dotted_keys(value) for key, value in values.items() if isinstance(value, dict)}
    return [*values, *(f"{key}.{name}" for key, names in inner.items() for name in names)]


def _complaints(error: ValidationError, keys: list[str]) -> list[str]:
    wanted: dict[str, list[str]] = {}
    unknown = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] in ("extra_forbidden", "invalid_key"):
            hint = "".join(f" (did you mean {near}?)" for near in difflib.get_close_matches(key, keys, 1))
            unknown.append(f"unknown key {key}{hint}")
        else:
            # A key with several allowed types fails once for each, under the type's name.
            key = key if key in keys else key.rpartition(".")[0]
            wanted.setdefault(f"{key} is {problem['input']!r}", []).append(
                problem["msg"].removeprefix("Input should be ")
            )
    return unknown + [f"{found}, but should be {' or '.join(kinds)}" for found, kinds in wanted.items()]
