"""LiDAM's DAM: partial adversarial domain adaptation (PADA, Cao et al., 2018) on the confident subset."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..clustering.clusters import Clusters
from ..clustering.subset import Subset
from ..errors import UserError
from ..networks.classifier import Classifier
from ..params import Training
from ..training.batches import Bank, on_device, uniform_draws
from ..training.loop import Schedule, Stats, seeded, train
from ..training.supervised import Supervised

BATCH = 36
BOTTLENECK, DISCRIMINATOR = 256, 1024
REFRESH_STEPS = 500


def reverse_gradient(features: Tensor, strength: Tensor) -> Tensor:
    """The same values, with the gradient multiplied by `-strength`."""
    return features.detach() + strength * (features.detach() - features)


def reversal_strength(progress: Tensor) -> Tensor:
    return 2 / (1 + torch.exp(-10 * progress)) - 1


class PartialAdaptation(Supervised):
    stats = ("class_loss", "domain_loss")
    class_weights: Tensor

    def __init__(self, classifier: Classifier, steps: int, flip: bool = False) -> None:
        super().__init__(classifier, flip)
        width = classifier.head.in_features
        self.discriminator = nn.Sequential(
            *(nn.Linear(width, DISCRIMINATOR), nn.ReLU(), nn.Dropout(0.5)),
            *(nn.Linear(DISCRIMINATOR, DISCRIMINATOR), nn.ReLU(), nn.Dropout(0.5)),
            nn.Linear(DISCRIMINATOR, 1),
        )
        self.register_buffer("class_weights", torch.ones(classifier.head.out_features))
        self.refresh_every = max(1, min(REFRESH_STEPS, steps // 4))

    def forward(self, progress: Tensor, inputs: Tensor, labels: Tensor, draws: Tensor) -> tuple[Tensor, Stats]:
        """`inputs` holds the source images, one for each label, and then the target's."""
        features, logits = self.classify_weak(inputs, draws)
        source = len(labels)
        weights = self.class_weights[labels]
        class_loss = (weights * F.cross_entropy(logits[:source], labels, reduction="none")).mean()
        verdict = self.discriminator(reverse_gradient(features, reversal_strength(progress)))[:, 0].float()
        domain_loss = torch.cat([weights * F.softplus(-verdict[:source]), F.softplus(verdict[source:])]).mean()
        return class_loss + domain_loss, {"class_loss": class_loss, "domain_loss": domain_loss}

    def refresh(self, target_probabilities: Tensor) -> None:
        mean = target_probabilities.mean(dim=0)
        self.class_weights.copy_(mean / mean.max())


def adapt(
    classifier: Classifier,
    inputs: np.ndarray,
    clusters: Clusters,
    subset: Subset,
    params: Training,
    seed: int,
    checkpoints: Path | None = None,
    flip: bool = False,
) -> np.ndarray:
    """Train DAM, and return its probability of each cluster for every image."""
    if not len(subset.target):
        raise UserError("The subset is too small to have a target domain. Set k to at least 5.")
    with seeded(seed):
        objective = PartialAdaptation(classifier, params.steps, flip)
    bank = Bank(inputs)

    def draw(step: int, random: np.random.Generator) -> tuple[Tensor, ...]:
        if step and step % objective.refresh_every == 0:
            objective.refresh(classifier.logits(inputs, subset.target, "class weights").softmax(dim=1))
        source, target = random.choice(subset.source, BATCH), random.choice(subset.target, BATCH)
        rows = np.concatenate([source, target])
        return bank[rows], on_device(clusters.cluster[source]), on_device(uniform_draws(random, len(rows)))

    train(objective, draw, Schedule("dam", params.steps, params.lr, seed), checkpoints)
    return classifier.logits(inputs, np.arange(len(inputs)), "pseudo-labels").softmax(dim=1).numpy()
