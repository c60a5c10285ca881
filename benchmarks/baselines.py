"""The plain PyTorch that speed.py and papers.py measure fewlabel against."""

import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from fewlabel.networks.names import STAGE_WIDTHS
from fewlabel.networks.wide_resnet import wide_resnet
from fewlabel.params import Dymatch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
TO_TENSOR = transforms.Compose([transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)])


class Files(Dataset):
    def __init__(self, paths: list[Path], transform: Callable[[Image.Image], Tensor]) -> None:
        self.paths, self.transform = paths, transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Tensor:
        return self.transform(Image.open(self.paths[index]).convert("RGB"))


@torch.inference_mode()
def stock_extract(backbone: str, weights: str, places: list[Path]) -> Tensor:
    """timm in fp32, behind a DataLoader with a worker per core."""
    overlay = {"file": weights} if weights else None
    model = timm.create_model(backbone, pretrained=True, pretrained_cfg_overlay=overlay, img_size=224, num_classes=0)
    config = timm.data.resolve_data_config({"input_size": (3, 224, 224)}, model=model)
    paths = [path for place in places for path in ([place] if place.is_file() else sorted(place.rglob("*.*")))]
    files = Files(paths, timm.data.create_transform(**config))
    loader = DataLoader(files, batch_size=64, num_workers=CORES, pin_memory=DEVICE == "cuda")
    model.to(DEVICE).eval()
    return torch.cat([model(batch.to(DEVICE, non_blocking=True)).cpu() for batch in loader])


def _affine(place: int, moves: bool = False) -> Callable[[Image.Image, float], Image.Image]:
    def operation(image: Image.Image, level: float) -> Image.Image:
        matrix = [1.0, 0, 0, 0, 1, 0]
        matrix[place] = (image.width if moves else 1) * 0.6 * (level - 0.5)
        return image.transform(image.size, Image.Transform.AFFINE, matrix)

    return operation


def _enhance(kind: type) -> Callable[[Image.Image, float], Image.Image]:
    return lambda image, level: kind(image).enhance(0.05 + 0.9 * level)


RAND_AUGMENT = [
    lambda image, _: image,
    lambda image, _: ImageOps.autocontrast(image),
    lambda image, _: ImageOps.equalize(image),
    lambda image, level: ImageOps.posterize(image, 4 + int(5 * level)),
    lambda image, level: ImageOps.solarize(image, int(256 * level)),
    lambda image, level: image.rotate(60 * (level - 0.5)),
    *map(_enhance, (ImageEnhance.Brightness, ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Sharpness)),
    *(_affine(1), _affine(3), _affine(2, moves=True), _affine(5, moves=True)),
]


class Batches(Dataset):
    """FixMatch's batches, augmented with Pillow one image at a time, and the labelled images' classes."""

    def __init__(self, pixels: np.ndarray, given: np.ndarray, params: Dymatch) -> None:
        self.pixels, self.given, self.params, self.side = pixels, given, params, pixels.shape[1]
        self.known = np.flatnonzero(given >= 0).tolist()
        shift = transforms.RandomCrop(self.side, self.side // 8, padding_mode="reflect")
        self.move = transforms.Compose([shift, transforms.RandomHorizontalFlip(0.5 if params.flip else 0)])

    def __len__(self) -> int:
        return self.params.steps

    def __getitem__(self, _: int) -> tuple[Tensor, Tensor]:
        known = random.choices(self.known, k=self.params.labelled)
        rows = known + random.choices(range(len(self.pixels)), k=self.params.unlabelled)
        images = [Image.fromarray(self.pixels[row]) for row in rows]
        views = [*map(self.move, images), *map(self.strong, images[len(known) :])]
        return torch.stack([TO_TENSOR(view) for view in views]), torch.tensor(self.given[known])

    def strong(self, image: Image.Image) -> Image.Image:
        image = self.move(image)
        for operation in random.choices(RAND_AUGMENT, k=2):
            image = operation(image, random.random())
        x, y, half = (random.uniform(0, most) for most in (self.side, self.side, self.side / 4))
        ImageDraw.Draw(image).rectangle((x - half, y - half, x + half, y + half), (127, 127, 127))
        return image


class PlainFixMatch:
    """With a weight average. It leaves out DYMatch's extra work, in the baseline's favour."""

    def __init__(self, pixels: np.ndarray, given: np.ndarray, params: Dymatch, mixed: bool) -> None:
        head = nn.Linear(STAGE_WIDTHS[params.network][-1], given.max() + 1)
        self.network, self.mixed = nn.Sequential(wide_resnet(params.network), head).to(DEVICE), mixed
        batches = Batches(pixels, given, params)
        self.loader = iter(DataLoader(batches, batch_size=None, num_workers=CORES, pin_memory=DEVICE == "cuda"))
        self.optimizer = torch.optim.SGD(self.network.parameters(), params.lr, 0.9, weight_decay=params.weight_decay)
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.optimizer, params.steps, params.lr / 20)
        decay = min(0.999, max(0, 1 - 10 / params.steps))
        self.average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(decay)).eval()
        torch.backends.cudnn.benchmark = True

    def step(self) -> None:
        images, labels = (part.to(DEVICE, non_blocking=True) for part in next(self.loader))
        with torch.autocast(DEVICE, torch.bfloat16, enabled=self.mixed):
            logits = self.network(images)
            known, (weak, strong) = logits[: len(labels)], logits[len(labels) :].chunk(2)
            confidence, guesses = weak.detach().softmax(dim=1).max(dim=1)
            unsupervised = (F.cross_entropy(strong, guesses, reduction="none") * (confidence > 0.95)).mean()
            loss = F.cross_entropy(known, labels) + unsupervised
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.schedule.step()
        self.average.update_parameters(self.network)

    @torch.no_grad()
    def logits(self, pixels: np.ndarray) -> Tensor:
        images = torch.stack([TO_TENSOR(image) for image in np.array(pixels)])
        return torch.cat([self.average(batch.to(DEVICE)).cpu() for batch in images.split(500)])


if __name__ == "__main__":
    stock_extract(sys.argv[1], sys.argv[2], [Path(place) for place in sys.argv[3:]])
