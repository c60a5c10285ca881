"""A trained model, for new images."""

import os
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..adaptation.adaptor import Adaptor
from ..errors import UserError
from ..features.views import OBJECT
from ..inputs.items import Items
from ..inputs.sources import GivenImages, Source, read_images
from ..matching.head import Head
from ..networks.encoder import Encoder
from ..networks.hardware import device
from ..networks.inference import batch_size, run_batches
from ..progress import progress
from .answers import Answers
from .folder import load_backbone, load_parts, load_tower, save_model
from .second_look import looked_at
from .second_opinion import SecondOpinion


@dataclass(frozen=True)
class Predictions:
    paths: list[str]
    """For an image in memory, its place in the list."""
    classes: list[str]
    answers: Answers
    skipped: list[tuple[str, str]]
    """Each file that could not be read, and why."""

    @property
    def labels(self) -> list[str]:
        return [self.classes[index] for index in self.answers.probabilities.argmax(axis=1)]

    @property
    def confidences(self) -> np.ndarray:
        return self.answers.probabilities.max(axis=1)

    def top(self, count: int) -> Iterator[list[tuple[str, float]]]:
        """Each image's likeliest classes, with their probabilities."""
        for row in self.answers.probabilities:
            yield [(self.classes[index], float(row[index])) for index in np.argsort(-row, kind="stable")[:count]]


class Model(nn.Module):
    def __init__(
        self,
        encoder: Encoder,
        classes: list[str],
        adaptor: Adaptor,
        head: Head,
        second: SecondOpinion,
        tower: Encoder | None = None,
    ):
        """`tower` is the second model's image tower."""
        super().__init__()
        self.encoder, self.classes, self.adaptor, self.head = encoder, classes, adaptor, head
        self.second, self.student, self.tower = second, second.student, tower
        self.eval()

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "Model":
        classes, adaptor, head, second = load_parts(Path(folder))
        return cls(
            load_backbone(Path(folder), adaptor), classes, adaptor, head, second, load_tower(Path(folder), adaptor)
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """To a new or empty folder, or over an earlier model."""
        save_model(Path(folder), self.classes, self.encoder, self.adaptor, self.head, self.second, self.tower)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Class probabilities, and whether each image is of no known class, from uint8 N x side x side x 3."""
        features = self.adaptor.completed(self.encoder(self.encoder.resize(pixels)))
        if tower := self.tower:
            first = self.head(self.adaptor(features), features, pixels)
            features = looked_at(features, first, lambda rows: tower(tower.resize(pixels[rows])))
        embedding = self.adaptor(features)
        logits = self.head(embedding, features, pixels)
        if student := self.student:
            inputs = pixels if student.encoder else embedding
            logits = self.second.revised(logits, lambda rows: student(student.prepare(inputs[rows]))[1])
        unknown = self.head.unknown(self.adaptor.views(features)[OBJECT], embedding, self.head.name_scores(features))
        return self.second.probabilities(logits), unknown

    @cached_property
    def _for_inference(self) -> "Model":
        second = replace(self.second, student=self.student and self.student.for_inference())
        adaptor, head = deepcopy(self.adaptor), self.head.for_inference()
        tower = self.tower and self.tower.for_inference()
        return Model(self.encoder.for_inference(), self.classes, adaptor, head, second, tower).to(device())

    def predict(self, images: Source | Iterable[Source]) -> Predictions:
        """For a folder, a file, a Pillow image or an array, or a list of any of these."""
        return self.predict_items(GivenImages(images))

    def predict_items(self, items: Items) -> Predictions:
        spec, paths, skipped = self.encoder.spec, list[str](), list[tuple[str, str]]()
        stream = iter(progress("predict", read_images(items, spec.side, skipped, spec.scale), total=len(items)))

        def batches() -> Iterator[np.ndarray]:
            while batch := list(islice(stream, batch_size())):
                paths.extend(name for name, _ in batch)
                yield np.stack([pixels for _, pixels in batch])

        model = self._for_inference
        outputs = list(run_batches(lambda pixels: torch.column_stack(model(pixels)), batches()))
        if not outputs:
            cause = "{}: {}".format(*skipped[0]) if skipped else "no image files were found"
            raise UserError(f"There are no readable images ({cause}).")
        table = np.concatenate(outputs)
        return Predictions(paths, self.classes, Answers(table[:, :-1], table[:, -1] > 0), skipped)
