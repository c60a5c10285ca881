"""Ridge regression from the embedding to labels, in closed form."""

import torch
from torch import Tensor

from .. import constants
from ..storage.arrays import pieces


class Ridge:
    """Fits any targets on fixed rows. Its scores for those rows leave each one's own target out."""

    def __init__(self, embedding: Tensor, rows: Tensor) -> None:
        self.embedding, self.rows = embedding, rows
        self.trained = embedding[rows]
        self.mean = self.trained.mean(dim=0)
        self.trained -= self.mean
        gram = self.trained.T @ self.trained
        penalty = constants.RIDGE_PENALTY * max(1, len(rows) / len(gram))  # It keeps up with the mean variance.
        self.inverse = torch.linalg.inv(gram + penalty * torch.eye(len(gram)))
        self.leverage = torch.zeros(len(embedding), 1)
        for piece in pieces(len(rows), 8192):
            vectors = self.trained[piece]
            leverage = (vectors @ self.inverse * vectors).sum(dim=1) + 1 / len(rows)
            self.leverage[rows[piece], 0] = leverage.clamp(max=0.99)

    def fit(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The weights and the intercept. `targets` has one row for each of `rows`."""
        weight = self.inverse @ (self.trained.T @ targets)
        return weight, targets.mean(dim=0) - self.mean @ weight

    def left_out(self, targets: Tensor, weight: Tensor, intercept: Tensor) -> Tensor:
        """Scores for the whole pool. No image can vouch for itself, so a wrong label is not locked in."""
        scores = torch.addmm(intercept, self.embedding, weight)
        scores[self.rows] -= self.leverage[self.rows] * targets
        return scores.div_(1 - self.leverage)
