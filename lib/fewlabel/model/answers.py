"""The finished model's answers for images whose embedding is known."""

from dataclasses import dataclass

import numpy as np
import torch

from ..matching.head import Head
from ..storage.arrays import Arrays, pieces
from .second_opinion import SecondOpinion


@dataclass(frozen=True)
class Answers(Arrays):
    probabilities: np.ndarray
    unknown: np.ndarray
    """Whether each image seems to be of no known class."""


def first_opinion(head: Head, embedding: np.ndarray) -> torch.Tensor:
    logits = [head(torch.tensor(embedding[rows])) for rows in pieces(len(embedding), 1024)]
    return torch.cat([torch.empty(0, len(head.bias)), *logits])


def answer(head: Head, second: SecondOpinion, embedding: np.ndarray, pixels: np.ndarray | None) -> Answers:
    logits = second.revise(first_opinion(head, embedding), embedding, pixels)
    return Answers(second.probabilities(logits).numpy(), head.unknown(torch.from_numpy(embedding)).numpy())
