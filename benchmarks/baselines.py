"""The plain PyTorch that speed.py measures fewlabel against."""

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
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def _affine(place: int, scale: float = 1) -> Callable[[Image.Image, float], Image.Image]:
    def operation(image: Image.Image, level: float) -> Image.Image:
        matrix = [1.0, 0, 0, 0, 1, 0]
        matrix[place] = scale * 0.6 * (level - 0.5)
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
    *(_affine(1), _affine(3), _affine(2, 32), _affine(5, 32)),
]


class Batches(Dataset):
    """FixMatch's batches, augmented with Pillow one image at a time."""

    def __init__(self, pixels: np.ndarray, labelled: int, unlabelled: int) -> None:
        self.pixels, self.labelled, self.unlabelled = pixels, labelled, unlabelled
        self.move = transforms.Compose(
            [transforms.RandomCrop(32, 4, padding_mode="reflect"), transforms.RandomHorizontalFlip()]
        )
        self.tensor = transforms.Compose([transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)])

    def __len__(self) -> int:
        return 10**6

    def __getitem__(self, _: int) -> Tensor:
        images = [Image.fromarray(random.choice(self.pixels)) for _ in range(self.labelled + self.unlabelled)]
        views = [*map(self.move, images), *map(self.strong, images[self.labelled :])]
        return torch.stack([self.tensor(view) for view in views])

    def strong(self, image: Image.Image) -> Image.Image:
        image = self.move(image)
        for operation in random.choices(RAND_AUGMENT, k=2):
            image = operation(image, random.random())
        x, y, half = random.uniform(0, 32), random.uniform(0, 32), random.uniform(0, 8)
        ImageDraw.Draw(image).rectangle((x - half, y - half, x + half, y + half), (127, 127, 127))
        return image


def plain_step(network: nn.Module, pixels: np.ndarray, labelled: int, unlabelled: int, mixed: bool) -> Callable:
    """A FixMatch step with a weight average. It leaves out DYMatch's extra work, in the baseline's favour."""
    network.to(DEVICE)
    batches = Batches(pixels, labelled, unlabelled)
    loader = iter(DataLoader(batches, batch_size=None, num_workers=CORES, pin_memory=DEVICE == "cuda"))
    optimizer = torch.optim.SGD(network.parameters(), 0.02, momentum=0.9, weight_decay=1e-3)
    average = torch.optim.swa_utils.AveragedModel(network, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn())
    labels = torch.randint(10, (labelled,), device=DEVICE)
    torch.backends.cudnn.benchmark = True

    def step() -> None:
        with torch.autocast(DEVICE, torch.bfloat16, enabled=mixed):
            logits = network(next(loader).to(DEVICE, non_blocking=True))
            known, weak, strong = logits.split([labelled, unlabelled, unlabelled])
            confidence, guesses = weak.detach().softmax(dim=1).max(dim=1)
            unsupervised = (F.cross_entropy(strong, guesses, reduction="none") * (confidence > 0.95)).mean()
            loss = F.cross_entropy(known, labels) + unsupervised
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        average.update_parameters(network)

    return step


if __name__ == "__main__":
    stock_extract(sys.argv[1], sys.argv[2], [Path(place) for place in sys.argv[3:]])
