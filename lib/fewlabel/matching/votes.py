"""LiDAM's vote, made soft: the confident members of a cluster pull each other towards their mean belief."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

SWAY = 0.2
"""A cluster follows style as readily as class, so its vote is never final."""


class ClusterVotes:
    def __init__(self, cluster: np.ndarray, subset: np.ndarray) -> None:
        self.rows, self.cluster = torch.tensor(subset), torch.tensor(cluster[subset])

    def sway(self, beliefs: Tensor) -> Tensor:
        members = beliefs[self.rows]
        totals = torch.zeros(int(self.cluster.max()) + 1, beliefs.shape[1]).index_add_(0, self.cluster, members)
        return beliefs.index_copy_(0, self.rows, members.lerp_(F.normalize(totals, p=1, dim=1)[self.cluster], SWAY))
