"""What a network's name stands for: a model of timm's, of a Hugging Face repository, or in a folder."""

import difflib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import timm
from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
from timm.layers import to_2tuple
from timm.models import PretrainedCfg
from timm.models._hub import load_model_config_from_path

from ..errors import UserError, first_line
from .names import hub_repository, local_folder

Locate = Callable[[str], Path]
"""Finds a file or folder that the user names."""


@dataclass(frozen=True)
class Published:
    name: str
    architecture: str
    config: PretrainedCfg
    arguments: dict[str, Any] | None = None
    """Where it departs from the architecture."""
    folder: Path | None = None

    def weights(self) -> dict[str, Any]:
        """Where they are, in timm's terms. A file in the cache is taken without a request."""
        if self.folder:
            return {"source": "local-dir", "file": str(self.folder)}
        own = hub_repository(self.name)
        if not own and not self.config.has_weights:
            raise UserError(
                f"timm has no pretrained weights for {self.name}. Choose another model, "
                "or, for the backbone, set extract.weights to a weights file."
            )
        if (repository := own or self.config.hf_hub_id) and (cached := _cached(repository, "model.safetensors")):
            return weights_file(cached)
        return {"source": "hf-hub", "hf_hub_id": own, "hf_hub_filename": None} if own else {}


def weights_file(path: Path) -> dict[str, Any]:
    return {"file": str(path), "custom_load": False}


def look_up(name: str, locate: Locate = Path) -> Published:
    if folder := local_folder(name):
        return _described(name, locate(folder).expanduser(), local=True)
    if repository := hub_repository(name):
        return _described(name, _configuration(name, repository).parent, local=False)
    known = [*timm.list_models(), *timm.list_pretrained()]
    try:
        return Published(name, name, timm.get_pretrained_cfg(name, allow_unregistered=False) or PretrainedCfg())
    except RuntimeError:
        if name in known:
            return Published(name, name, PretrainedCfg())
    near = [f"hf-hub:{name}", f"local-dir:{name}"] if "/" in name else difflib.get_close_matches(name, known, 3)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise UserError(f"{name!r} is a model that timm does not know.{hint}")


def download_fault(name: str, error: BaseException, wanted: str = "weights") -> UserError:
    """Why the hub did not give a model's file."""
    status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return UserError(
            f"{name} is gated. Ask for access on its page at huggingface.co, then sign in with `hf auth login`."
        )
    if isinstance(error, (errors.RepositoryNotFoundError, errors.HFValidationError)):
        return UserError(
            f"huggingface.co has no repository for {name}. Check the name; if it is private, run `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return UserError(f"The repository of {name} has no such revision.")
    if isinstance(error, errors.EntryNotFoundError) and not isinstance(error, errors.LocalEntryNotFoundError):
        return UserError(f"The repository of {name} holds no {wanted} that timm can read.")
    return UserError(
        f"Could not download the {wanted} of {name}: {first_line(error)}\nCheck the connection to huggingface.co, "
        "or use a copy on disk, through extract.weights or a local-dir: name."
    )


def _cached(repository: str, file: str) -> Path | None:
    repository, _, revision = repository.partition("@")
    found = try_to_load_from_cache(repository, file, revision=revision or None)
    return Path(found) if isinstance(found, str) else None


def _configuration(name: str, repository: str) -> Path:
    place, _, revision = repository.partition("@")
    try:
        cached = _cached(repository, "config.json")
        return cached or Path(hf_hub_download(place, "config.json", revision=revision or None))
    except Exception as error:  # The hub's client and its HTTP library share no error type.
        raise download_fault(name, error, "config.json") from None


def _described(name: str, folder: Path, local: bool) -> Published:
    if not (folder / "config.json").is_file():
        raise UserError(f"{name} needs {folder / 'config.json'}, which is not a file.")
    try:
        settings, architecture, arguments = load_model_config_from_path(folder)
        config = PretrainedCfg(**{f.name: settings[f.name] for f in fields(PretrainedCfg) if f.name in settings})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{name} is not a timm model: timm can't read its config.json ({error!r}).") from None
    if not timm.is_model(architecture):
        raise UserError(f"{name} is a {architecture}, which timm {timm.__version__} does not know.")
    if config.input_size[0] != 3:
        raise UserError(f"{name} takes images of {config.input_size[0]} channels, and fewlabel gives it RGB.")
    if size := arguments.get("img_size"):
        height, width = to_2tuple(size)
        config = replace(config, input_size=(3, height, width))
    # A model's file may shape the network, but not say what else to load.
    reserved = {"num_classes", *inspect.signature(timm.create_model).parameters}
    arguments = {key: value for key, value in arguments.items() if key not in reserved}
    return Published(name, architecture, config, arguments or None, folder if local else None)
