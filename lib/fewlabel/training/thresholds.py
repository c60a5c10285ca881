"""Which pseudo-labels to trust: DYMatch's dynamic thresholds (Eq. 20 to 23) and distribution alignment."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .mixture import positive_mode

QUEUE = 100


class Alignment(nn.Module):
    """Scales predictions so that their running mean becomes the expected class sizes."""

    expected: Tensor
    seen: Tensor

    def __init__(self, sizes: Tensor, momentum: float) -> None:
        super().__init__()
        self.momentum = momentum
        self.register_buffer("expected", sizes.clone())
        self.register_buffer("seen", sizes.clone())

    def forward(self, probabilities: Tensor) -> Tensor:
        self.seen.lerp_(probabilities.mean(dim=0), 1 - self.momentum)
        return F.normalize(probabilities * self.expected / self.seen.clamp(min=1e-8), p=1, dim=1)


class DynamicThresholds(nn.Module):
    queues: Tensor
    pushed: Tensor
    local: Tensor
    overall: Tensor

    def __init__(self, classes: int, momentum: float) -> None:
        super().__init__()
        self.momentum, self.fit = momentum, positive_mode
        self.register_buffer("queues", torch.zeros(classes, QUEUE + 1))  # The last column takes overflow.
        self.register_buffer("pushed", torch.zeros(classes, dtype=torch.int64))
        self.register_buffer("local", torch.full((classes,), 1 / classes))
        self.register_buffer("overall", torch.tensor(1 / classes))

    def forward(self, scores: Tensor, labels: Tensor) -> Tensor:
        """Take in a batch's predictions, and give each class's threshold."""
        self._push(scores, labels)
        valid = torch.arange(QUEUE, device=scores.device) < self.pushed[:, None]
        estimate = torch.where(self.pushed > 0, self.fit(self.queues[:, :QUEUE], valid), self.local)
        self.local.lerp_(estimate, 1 - self.momentum)  # Eq. 21
        self.overall.lerp_(scores.mean(), 1 - self.momentum)  # Eq. 22
        return self.overall * self.local / self.local.max()  # Eq. 23

    def _push(self, scores: Tensor, labels: Tensor) -> None:
        arrivals = (labels == torch.arange(len(self.pushed), device=labels.device)[:, None]).cumsum(dim=1)
        order, totals = arrivals.gather(0, labels[None])[0] - 1, arrivals[:, -1]
        slots = torch.where(totals[labels] - order <= QUEUE, (self.pushed[labels] + order) % QUEUE, QUEUE)
        self.queues.view(-1).scatter_(0, labels * (QUEUE + 1) + slots, scores)
        self.pushed += totals


class FixedThreshold(nn.Module):
    values: Tensor

    def __init__(self, classes: int, value: float) -> None:
        super().__init__()
        self.register_buffer("values", torch.full((classes,), float(value)))

    def forward(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.values
