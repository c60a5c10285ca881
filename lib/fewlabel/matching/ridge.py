"""Ridge regression from the embedding to labels, in closed form."""

import torch
from torch import Tensor

from ..storage.arrays import pieces

PENALTY = 0.15
"""As a share of the mean variance."""


class Ridge:
    """Fits any targets on fixed rows. Its scores for those rows leave each one's own target out."""

    def __init__(self, embedding: Tensor, rows: Tensor) -> None:
        self.embedding, self.rows = embedding, rows
        self.trained = embedding[rows]
        gram = (self.trained.T @ self.trained).double()
        self.inverse = torch.linalg.inv(gram + PENALTY * len(rows) / len(gram) * torch.eye(len(gram))).float()
        self.leverage = torch.zeros(len(embedding), 1)
        for piece in pieces(len(rows), 8192):
            vectors = self.trained[piece]
            self.leverage[rows[piece], 0] = (vectors @ self.inverse * vectors).sum(dim=1).clamp(max=0.99)

    def weights(self, targets: Tensor) -> Tensor:
        """`targets` has one row for each of `rows`."""
        return self.inverse @ (self.trained.T @ (targets - targets.mean(dim=0)))

    def left_out(self, targets: Tensor, weights: Tensor) -> Tensor:
        """Scores for the whole pool. No image can vouch for itself, so a wrong label is not locked in."""
        scores = self.embedding @ weights
        scores[self.rows] -= self.leverage[self.rows] * (targets - targets.mean(dim=0))
        return scores.div_(1 - self.leverage)
