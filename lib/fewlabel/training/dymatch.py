"""DYMatch's loss, for any network. Its ablations and FixMatch are settings of it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import UserError
from ..networks import ranks
from ..networks.classifier import Classifier
from ..params import Dymatch
from .augment import strong, weak
from .batches import Balanced, Bank, on_device, uniform_draws
from .compiling import compiled
from .loop import Draw, Objective, Schedule, Stats
from .thresholds import Alignment, DynamicThresholds, FixedThreshold

FIXMATCH_THRESHOLD = 0.95
ALIGNMENT_BATCHES = 128
"""As in ReMixMatch."""
ALIGNMENT_IMAGES_PER_CLASS = 50


def schedule(params: Dymatch, seed: int) -> Schedule:
    return Schedule("dymatch", params.budget, params.lr, seed, params.optimizer, params.weight_decay)


class DyMatch(Objective):
    stats = (
        *("supervised_loss", "pseudo_label_loss", "consistency_loss"),
        *("mask_rate", "threshold", "lowest_threshold", "highest_threshold"),
    )

    def __init__(self, classifier: Classifier, sizes: Tensor, params: Dymatch) -> None:
        super().__init__(classifier)
        self.params, classes, momentum = params, len(sizes), schedule(params, 0).momentum
        # A class's share is too noisy to align to until it rests on enough images.
        steady = max(
            min(momentum, 1 - 1 / ALIGNMENT_BATCHES), 1 - params.unlabelled / (ALIGNMENT_IMAGES_PER_CLASS * classes)
        )
        self.align = nn.Identity() if params.thresholds == "fixed" else Alignment(sizes, steady)
        if params.thresholds == "dynamic":
            self.thresholds: nn.Module = DynamicThresholds(classes, momentum)
        else:
            self.thresholds = FixedThreshold(classes, FIXMATCH_THRESHOLD if params.thresholds == "fixed" else 0)
        if params.consistency != "none":
            width = classifier.head.in_features if params.consistency == "features" else classes
            self.project = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))  # Eq. 25

    def compile_parts(self) -> None:
        super().compile_parts()
        if isinstance(self.thresholds, DynamicThresholds):
            self.thresholds.fit = compiled(self.thresholds.fit)

    def forward(
        self,
        progress: Tensor,
        labelled: Tensor,
        labels: Tensor,
        unlabelled: Tensor,
        neighbours: Tensor,
        matched: Tensor,
        draws: Tensor,
    ) -> tuple[Tensor, Stats]:
        with torch.no_grad():
            labelled, weak_view, strong_view = self._views(labelled, unlabelled, neighbours, draws)
            weak_features, weak_logits = self.classify(weak_view)
            pseudo_labels, mask, thresholds = self._pseudo_labels(weak_logits, matched, progress)
        features, logits = self.classify(torch.cat([labelled, strong_view]))
        strong_features, strong_logits = features[len(labels) :], logits[len(labels) :]
        mine = ranks.mine(len(mask))

        supervised = F.cross_entropy(logits[: len(labels)], labels)  # Eq. 28
        errors = F.cross_entropy(strong_logits, pseudo_labels[mine], reduction="none")
        pseudo_label = (mask[mine] * errors).mean()  # Eq. 24
        consistency = torch.zeros_like(supervised)
        if self.params.consistency != "none":
            on_features = self.params.consistency == "features"
            ours, theirs = (strong_features, weak_features) if on_features else (strong_logits, weak_logits)
            apart = 1 - F.cosine_similarity(self.project(ours).float(), theirs)
            consistency = (mask[mine] * apart).sum() * ranks.count() / mask.sum().clamp(min=1)  # Eq. 26
        loss = supervised + self.params.loss_weight * (pseudo_label + consistency)  # Eq. 27
        figures = (supervised, pseudo_label, consistency, mask.mean())
        spread = (thresholds.mean(), thresholds.min(), thresholds.max())
        return loss, dict(zip(self.stats, (*figures, *spread), strict=True))

    def _views(self, labelled: Tensor, unlabelled: Tensor, neighbours: Tensor, draws: Tensor) -> tuple[Tensor, ...]:
        if not self.classifier.encoder:
            return labelled, unlabelled, neighbours  # Features can't be augmented, so a neighbour stands in.
        labelled, images, flip = *map(self.classifier.prepare, (labelled, unlabelled)), self.params.flip
        first, second, third = draws.split([len(labelled), len(images), len(images)])
        return weak(labelled, first, flip), weak(images, second, flip), strong(images, third, flip)

    def _pseudo_labels(self, logits: Tensor, matched: Tensor, progress: Tensor) -> tuple[Tensor, ...]:
        """For the batch of all ranks together, so that queues, thresholds and alignment agree among them."""
        own = self.align(ranks.gather(logits.softmax(dim=1)))
        guidance = self.params.guidance.start * (1 - progress) + self.params.guidance.end * progress
        scores, labels = torch.lerp(own, matched, guidance).max(dim=1)
        thresholds = self.thresholds(scores, labels)
        return labels, (scores > thresholds[labels]).float(), thresholds


def batches(
    inputs: np.ndarray,
    given: np.ndarray,
    matched: np.ndarray,
    usable: np.ndarray,
    neighbours: np.ndarray,
    params: Dymatch,
) -> Draw:
    """Every rank draws the same batch and takes its own part."""
    if params.labelled % ranks.count() or params.unlabelled % ranks.count():
        raise UserError(f"dymatch.labelled and dymatch.unlabelled must divide among {ranks.count()} processes.")
    bank, targets, balanced = Bank(inputs), Bank(matched), Balanced(given)

    def draw(step: int, random: np.random.Generator) -> tuple[Tensor, ...]:
        labelled, rows = balanced.draw(random, params.labelled), random.choice(usable, params.unlabelled)
        near = neighbours[rows, random.integers(neighbours.shape[1], size=len(rows))]
        draws = [uniform_draws(random, len(part))[ranks.mine(len(part))] for part in (labelled, rows, rows)]
        labelled, mine = labelled[ranks.mine(len(labelled))], ranks.mine(len(rows))
        return (
            bank[labelled],
            on_device(given[labelled]),
            bank[rows[mine]],
            bank[near[mine] if inputs.ndim == 2 else near[:1]],
            targets[rows],
            on_device(np.concatenate(draws)),
        )

    return draw
