"""The finished model's answers for images whose features are known."""

from dataclasses import dataclass

import numpy as np
import torch

from ..adaptation.adaptor import Adaptor
from ..features.views import OBJECT, Features
from ..matching.head import Head
from ..storage.arrays import Arrays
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
    adaptor: Adaptor, head: Head, second: SecondOpinion, features: Features, pixels: np.ndarray | None
) -> Answered:
    embedding = torch.from_numpy(adaptor.embed(features.values)[0])
    first = head.logits(embedding, pixels)
    probabilities = second.probabilities(second.revise(first, embedding.numpy(), pixels))
    unknown = head.unknown.flags(features.view(OBJECT), embedding)
    return Answered(embedding.numpy(), first.numpy(), Answers(probabilities.numpy(), unknown))
