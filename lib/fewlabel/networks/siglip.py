"""SigLIP (Zhai et al., 2023), which puts images and texts in one space."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import safe_open
from torch import Tensor

from ..errors import UserError, first_line, is_disk_full, is_out_of_memory
from ..features.views import unit
from ..storage.arrays import pieces
from ..storage.cache import Cache
from ..storage.files import read_json, value_digest
from ..storage.pixels import digests
from .names import local_folder

if TYPE_CHECKING:
    from .encoder import Encoder

WITHOUT = "To run without it, set look.model to null in params.yaml, or use the `fast` preset."

_TIMM_NAMES = {
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "layer_norm": "norm",
    "self_attn.out_proj": "attn.proj",
    "post_layernorm": "norm",
    "head.probe": "attn_pool.latent",
    "head.attention.out_proj": "attn_pool.proj",
    "head.layernorm": "attn_pool.norm",
    "head.mlp": "attn_pool.mlp",
}


class Siglip:
    """A model in the format of transformers: a Hugging Face repository, or `local-dir:` and a folder."""

    def __init__(self, name: str, locate: Callable[[str], Path] = Path) -> None:
        self.name, self.image_tower = name, cache(self._image_tower)
        self._seen: dict[str, np.ndarray] = {}
        self._folder = locate(folder).expanduser() if (folder := local_folder(name)) else None

    def fetch(self) -> Path:
        """Its weights. Another kind of model is refused before they are downloaded."""
        if self._config.get("model_type") != "siglip":
            raise UserError(f"look.model is {self.name}, which is not a SigLIP model of fixed size. {WITHOUT}")
        return self._file("model.safetensors")

    def _image_tower(self, side: int) -> "Encoder":
        """For images stored at `side` pixels. It is a timm network, so a saved model does not need transformers."""
        from .architectures import build_network  # timm takes seconds to import.
        from .encoder import Encoder, EncoderSpec

        # Rounded, they lose nothing when a model stores them in half the bytes.
        weights = _as_timm({name: value.bfloat16().float() for name, value in self._tensors("vision_model.").items()})
        width, _, patch, _ = weights["patch_embed.proj.weight"].shape
        size = patch * round(weights["pos_embed"].shape[1] ** 0.5)
        arguments = {
            "img_size": size,
            "patch_size": patch,
            "embed_dim": width,
            "depth": sum(name.endswith("attn.qkv.weight") for name in weights),
            "num_heads": self._config["vision_config"].get("num_attention_heads", 12),
            "mlp_ratio": (len(weights["attn_pool.mlp.fc1.weight"]) + 0.5) / width,  # timm rounds down.
            "act_layer": "gelu_tanh",
        }
        spec = EncoderSpec("vit_base_patch16_siglip_224", side, size, std=(0.5, 0.5, 0.5), arguments=arguments)
        with torch.random.fork_rng([]):
            network = build_network(spec.architecture, size, arguments)
        network.load_state_dict(weights, assign=True)
        return Encoder(spec, network)

    def images(self, pixels: np.ndarray, rows: np.ndarray, cache: Path | None = None) -> np.ndarray:
        """A unit vector for each of these rows. The `cache` folder keeps them."""
        from .extract import extract

        keys = np.array(digests(pixels))[rows]
        if (new := np.array([key not in self._seen for key in keys])).any():
            vectors = extract(self.image_tower(pixels.shape[1]), pixels[rows[new]], cache, what="look").values
            self._seen |= dict(zip(keys[new], unit(vectors), strict=True))
        return np.stack([self._seen[key] for key in keys])

    def texts(self, texts: Sequence[str], cache: Path | None = None) -> np.ndarray:
        """A unit vector for each text. The `cache` folder keeps them."""
        with closing(Cache(cache / f"texts-{self._text_origin[:20]}.sqlite")) if cache else nullcontext() as kept:
            found = {text: vector for text in texts if kept and (vector := kept.get(text))}
            if missing := [text for text in dict.fromkeys(texts) if text not in found]:
                found |= dict(zip(missing, map(np.ndarray.tobytes, self._embed(missing)), strict=True))
                if kept:
                    kept.update((text, found[text]) for text in missing)
        return np.stack([np.frombuffer(found[text], np.float32) for text in texts])

    def _embed(self, texts: list[str]) -> np.ndarray:
        tokenizer, tower = self._text_tower
        # It was trained on lower case, always padded to its full length.
        length = tower.config.max_position_embeddings
        tokens = tokenizer([text.lower() for text in texts], padding="max_length", max_length=length, truncation=True)
        with torch.inference_mode():  # One at a time, so that a text's vector does not depend on the others.
            vectors = [tower(torch.tensor(tokens["input_ids"][row])).pooler_output for row in pieces(len(texts), 1)]
        return torch.nn.functional.normalize(torch.cat(vectors), dim=1).numpy()

    @cached_property
    def _text_tower(self) -> tuple[Any, Any]:
        from transformers import AutoTokenizer, SiglipTextModel, logging

        logging.set_verbosity_error()  # It would list the image tower's weights as unused.
        logging.disable_progress_bar()
        weights = self._folder or self.fetch().parent
        # Given a repository's name, transformers asks the hub about each file, even one that it has.
        at_hand = self._folder or (weights / "tokenizer.json").exists()
        try:
            tokenizer = AutoTokenizer.from_pretrained(weights if at_hand else self.name)
            return tokenizer, SiglipTextModel.from_pretrained(weights, dtype=torch.float32)
        except Exception as error:
            raise self._fault(error) from None

    @cached_property
    def _text_origin(self) -> str:
        head = self._tensors("text_model.head.")["weight"]
        return value_digest([self._config, hashlib.sha256(head.numpy().tobytes()).hexdigest(), torch.__version__])

    @cached_property
    def _config(self) -> dict[str, Any]:
        return read_json(self._file("config.json"))

    def _tensors(self, prefix: str) -> dict[str, Tensor]:
        path = self.fetch()
        try:
            with safe_open(path, "pt") as file:
                names = [name for name in list(file.keys()) if name.startswith(prefix)]
                return {name.removeprefix(prefix): file.get_tensor(name).float() for name in names}
        except Exception as error:
            raise self._fault(error) from None

    def _file(self, name: str) -> Path:
        """One in the hub's cache is taken without a request."""
        try:
            if self._folder:
                return (self._folder / name).resolve(strict=True)
            cached = try_to_load_from_cache(self.name, name)
            return Path(cached if isinstance(cached, str) else hf_hub_download(self.name, name))
        except Exception as error:
            raise self._fault(error) from None

    def _fault(self, error: Exception) -> Exception:
        """The hub's client, transformers and safetensors share no error type."""
        if is_out_of_memory(error) or is_disk_full(error):
            return error
        return UserError(f"Could not get the second model, {self.name}: {first_line(error)}\n{WITHOUT}")


def _as_timm(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    for name in [name for name in weights if ".q_proj." in name]:
        parts = [weights.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        weights[name.replace("self_attn.q_proj", "attn.qkv")] = torch.cat(parts)
    for kind in ("weight", "bias"):
        query, *others = weights.pop(f"head.attention.in_proj_{kind}").chunk(3)
        weights |= {f"attn_pool.q.{kind}": query.clone(), f"attn_pool.kv.{kind}": torch.cat(others)}
    for theirs, ours in _TIMM_NAMES.items():
        weights = {name.replace(theirs, ours): tensor for name, tensor in weights.items()}
    return weights | {"pos_embed": weights["pos_embed"][None]}
