"""The finished model's answers for images whose features are known."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..features.views import OBJECT, Features
from ..storage.arrays import Arrays

if TYPE_CHECKING:  # Reading stored answers should not cost the seconds that torch takes to import.
    from ..adaptation.adaptor import Adaptor
    from ..matching.head import Head
    from ..networks.encoder import Encoder
    from .second_opinion import SecondOpinion


@dataclass(frozen=True)
class Answers(Arrays):
    probabilities: np.ndarray
    unknown: np.ndarray
    """Whether each image seems to be of no known class."""


@dataclass(frozen=True)
class Answered:
    """With the steps on the way."""

    embedding: np.ndarray
    matched_logits: np.ndarray
    answers: Answers


def answer(
    adaptor: "Adaptor",
    head: "Head",
    second: "SecondOpinion",
    features: Features,
    pixels: np.ndarray | None,
    tower: "Encoder | None" = None,
    cache: Path | None = None,
) -> Answered:
    """`tower` is the second model's image tower, whose outputs the `cache` folder keeps."""
    import torch

    from .second_look import looked_at

    values, embedding = adaptor.completed(torch.tensor(features.values)), torch.from_numpy(adaptor.embed(features)[0])
    if tower and pixels is not None:
        from ..networks.extract import extract

        def see(rows: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(extract(tower, pixels[rows.numpy()], cache, what="look").values)

        values = looked_at(values, head.logits(embedding, values, pixels), see)
        embedding = adaptor(values)
    first = head.logits(embedding, values, pixels)
    probabilities = second.probabilities(second.revise(first, embedding.numpy(), pixels))
    unknown = head.unknown.flags(features.view(OBJECT), embedding, head.name_scores(values))
    return Answered(embedding.numpy(), first.numpy(), Answers(probabilities.numpy(), unknown))
