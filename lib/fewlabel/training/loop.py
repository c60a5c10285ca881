"""The loop that DAM, classifier D and DYMatch share: optimiser, precision, averaging, checkpoints."""

import math
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ..errors import UserError
from ..networks import ranks
from ..networks.classifier import Classifier
from ..networks.hardware import autocast, device
from ..progress import progress
from .checkpoint import load_checkpoint, save_checkpoint
from .compiling import compiled
from .replay import Replayed

Stats = dict[str, Tensor]
Draw = Callable[[int, np.random.Generator], tuple[Tensor, ...]]
Watch = Callable[[int, Callable[[], Classifier]], None]
"""Is told the number of steps done, and may ask for the classifier that stopping there would leave."""

NEW_LAYER_BOOST = 10
FINAL_LR_SHARE = 0.05
HISTORY_POINTS = 200
CHECK_EVERY = 500
CHECKPOINT_SECONDS = 15.0
COMPILE_FROM_STEPS = 5_000
"""Compiling and tuning take about a minute, which only a long run wins back."""


class Objective(nn.Module):
    """A loss: `forward(progress, *batch)` gives it, with the figures named in `stats`."""

    stats: tuple[str, ...] = ()

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.classifier = classifier
        self.classify: Callable[[Tensor], tuple[Tensor, Tensor]] = classifier.forward

    def compile_parts(self) -> None:
        """Those that take the most time."""
        self.classify = compiled(self.classify)


@dataclass(frozen=True)
class Schedule:
    name: str
    steps: int
    lr: float
    seed: int
    optimizer: str = "sgd"
    weight_decay: float = 5e-4

    @property
    def momentum(self) -> float:
        """For moving averages: the published 0.999, or less where a run is too short for that to move."""
        return min(0.999, max(0.0, 1 - 10 / max(1, self.steps)))

    def lr_share(self, step: int) -> float:
        warm = min(1.0, 20 * (step + 1) / self.steps) if self.optimizer == "adamw" else 1.0
        return warm * (FINAL_LR_SHARE + (1 - FINAL_LR_SHARE) * (1 + math.cos(math.pi * step / self.steps)) / 2)


class Trainer:
    def __init__(self, objective: Objective, draw: Draw, schedule: Schedule) -> None:
        self.draw, self.schedule, on_gpu = draw, schedule, device().type == "cuda"
        if on_gpu and ranks.count() > 1:
            share_batch_statistics(objective)
        objective.to(device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.objective = objective
        self.optimizer = _optimizer(objective, schedule)
        self.weights = _averaged_tensors(objective.classifier)
        self.average = [tensor.clone() for tensor in self.weights]
        self.progress = torch.zeros((), device=device())
        self.totals = torch.zeros(1 + len(objective.stats), device=device())
        self.loss: Callable[..., tuple[Tensor, Stats]] = objective
        # A cycle would keep a finished trainer's gigabytes on the GPU until the collector came by.
        self._run: Callable[..., None] = partial(Trainer._update, weakref.proxy(self))
        if ranks.count() > 1:
            self.loss = DistributedDataParallel(objective, broadcast_buffers=False)
        elif on_gpu:
            self._run = Replayed(self._run)
            if schedule.steps >= COMPILE_FROM_STEPS:
                torch.backends.cudnn.benchmark = True
                objective.compile_parts()

    def step(self, step: int) -> None:
        # All chance follows from the seed and the step, so resuming needs no random state.
        random = np.random.default_rng([self.schedule.seed, step])
        generator = torch.cuda.default_generators[device().index] if device().type == "cuda" else None
        (generator or torch.default_generator).manual_seed(int(random.integers(2**62)))
        self.progress.fill_(step / self.schedule.steps)
        for group in self.optimizer.param_groups:
            group["lr"].fill_(group["peak"] * self.schedule.lr_share(step))
        self._run(*self.draw(step, random))

    def _update(self, *batch: Tensor) -> None:
        self.optimizer.zero_grad()
        with autocast():
            loss, stats = self.loss(self.progress, *batch)
        loss.backward()
        self.optimizer.step()
        torch._foreach_lerp_(self.average, self.weights, 1 - self.schedule.momentum)
        self.totals += torch.stack([loss, *(stats[name] for name in self.objective.stats)]).detach()

    def averaged(self) -> Classifier:
        """A copy of the classifier, with the averaged weights."""
        classifier = deepcopy(self.objective.classifier)
        torch._foreach_copy_(_averaged_tensors(classifier), self.average)
        return classifier

    def state(self) -> list[Tensor]:
        """Every tensor that a step changes."""
        moments = [value for state in self.optimizer.state.values() for value in state.values()]
        learned = [weight for weight in self.objective.parameters() if weight.requires_grad]
        return [*learned, *self.objective.buffers(), *self.average, *moments, self.totals]


def share_batch_statistics(network: nn.Module) -> None:
    """Among the ranks, in place. PyTorch's own converter drops the activation inside timm's norm layers."""
    from timm.layers import convert_sync_batchnorm  # timm takes seconds to import.

    convert_sync_batchnorm(network)


def train(
    objective: Objective, draw: Draw, schedule: Schedule, checkpoints: Path | None = None, watch: Watch | None = None
) -> dict[str, np.ndarray]:
    """Leave the classifier with its averaged weights, and return the run's history by name."""
    with seeded(schedule.seed):
        trainer = Trainer(objective, draw, schedule)
        ends = np.unique(np.linspace(0, schedule.steps, HISTORY_POINTS + 1).astype(int))
        history = torch.zeros(len(ends) - 1, len(trainer.totals), device=device())
        _run_steps(trainer, history, ends, checkpoints and checkpoints / f"{schedule.name}.safetensors", watch)
    torch._foreach_copy_(trainer.weights, trainer.average)
    means = ranks.gather(history[None]).mean(dim=0).cpu().numpy() / np.diff(ends)[:, None]
    return {"step": ends[1:], **dict(zip(("loss", *objective.stats), means.T, strict=True))}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's chance repeatable, and leave the caller's as it was."""
    with torch.random.fork_rng([device()] if device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def _run_steps(
    trainer: Trainer, history: Tensor, ends: np.ndarray, checkpoint: Path | None, watch: Watch | None
) -> None:
    schedule, done, saved = trainer.schedule, 0, time.monotonic()
    if checkpoint and checkpoint.exists():
        trainer.step(0)  # The optimiser makes its state at its first step.
        done = load_checkpoint(checkpoint, [*trainer.state(), history])
        print(f"{schedule.name}: resuming after step {done:,} of {schedule.steps:,}.")
    ranks.wait()
    point = {int(end): index for index, end in enumerate(ends[1:])}
    for step in progress(schedule.name, range(done, schedule.steps), total=schedule.steps, done=done):
        trainer.step(step)
        if step + 1 in point:
            history[point[step + 1]] = trainer.totals
            trainer.totals.zero_()
        if watch:
            watch(step + 1, trainer.averaged)
        last, due = step + 1 == schedule.steps, time.monotonic() - saved > CHECKPOINT_SECONDS
        # Reading a loss makes a GPU wait, so there it is read now and then.
        if last or due or step % CHECK_EVERY == 0 or device().type == "cpu":
            _check_finite(trainer, history, step)
        if checkpoint and (due or last) and ranks.rank() == 0:
            save_checkpoint(checkpoint, step + 1, [*trainer.state(), history])
        saved = time.monotonic() if due else saved


def _check_finite(trainer: Trainer, history: Tensor, step: int) -> None:
    finite = (history.sum(dim=0) + trainer.totals).isfinite().tolist()
    if not all(finite):
        names = [name for name, ok in zip(("loss", *trainer.objective.stats), finite, strict=True) if not ok]
        raise UserError(
            f"{trainer.schedule.name} diverged by step {step + 1}: {', '.join(names)} stopped being finite "
            f"at a learning rate of {trainer.schedule.lr:g}. Lower its lr in params.yaml."
        )


def _averaged_tensors(classifier: Classifier) -> list[Tensor]:
    learned = [weight for weight in classifier.parameters() if weight.requires_grad]
    statistics = [value for name, value in classifier.named_buffers() if ".running_" in name]
    return [tensor.detach() for tensor in (*learned, *statistics)]


def _optimizer(objective: Objective, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, weight in objective.named_parameters():
        if weight.requires_grad:
            is_new = objective.classifier.pretrained and not name.startswith("classifier.encoder.")
            peak = schedule.lr * (NEW_LAYER_BOOST if is_new else 1)
            groups.setdefault((peak, schedule.weight_decay if weight.ndim > 1 else 0), []).append(weight)
    settings = [
        {"params": weights, "peak": peak, "lr": torch.tensor(peak, device=device()), "weight_decay": decay}
        for (peak, decay), weights in groups.items()
    ]
    if schedule.optimizer == "sgd":
        return torch.optim.SGD(settings, momentum=0.9, fused=True)
    return torch.optim.AdamW(settings, fused=True, capturable=device().type == "cuda")
