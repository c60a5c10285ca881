"""Images, and all that can be known of them without labels."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..clustering.structure import Structure, find_structure_apart
from ..clustering.subset import Subset, select_subset
from ..errors import UserError, notice
from ..features.names import Names
from ..features.partial import PartialView
from ..features.views import LOOK, OBJECT, Features
from ..inputs.items import Listed
from ..inputs.labels import given_labels
from ..inputs.manifest import Manifest
from ..inputs.sources import Source
from ..params import Params, load_params
from ..params import preset as preset_values
from ..review.suggest import pick_typical
from .dam import dam
from .match import match
from .resources import Resources
from .result import Result

Where = str | os.PathLike[str]


@dataclass(eq=False, repr=False)
class Pool:
    """Make one with `from_images`, and `fit` it to labels as often as you like."""

    manifest: Manifest
    features: Features
    params: Params
    resources: Resources = field(default_factory=Resources)
    folder: Path | None = None
    """Where the paths start from."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each file that could not be read, and why."""
    own_labels: dict[str, str] = field(default_factory=dict)
    """The labels that came with the images, such as from class folders."""
    structures: dict[int | None, Structure] = field(default_factory=dict)
    """Those found so far, by number of clusters."""
    seen: PartialView | None = None
    """What the second model saw, in a pool that `look` gave."""

    @classmethod
    def from_images(
        cls,
        images: Source | Iterable[Source] | Listed,
        preset: str | None = None,
        cache: Where | None = None,
        params: dict[str, Any] | None = None,
    ) -> Self:
        """From what `ingest.images` takes, or a list of files, Pillow images or arrays.

        The `cache` folder keeps each image's features. `params` changes keys of params.yaml, such as `{"k": 500}`.
        """
        from .embed import embed_images  # timm takes seconds to import, and a pool of features doesn't need it.

        settings = _params(preset, params)
        pool = cls(params=settings, **embed_images(images, settings, Path(cache).expanduser() if cache else None))
        pool.prepare()
        return pool

    @classmethod
    def from_features(
        cls, vectors: ArrayLike, preset: str | None = "fast", params: dict[str, Any] | None = None
    ) -> Self:
        """From one vector for each image. The paths are the rows' numbers."""
        values = np.ascontiguousarray(vectors, np.float32)
        if values.ndim != 2 or not values.size or not np.isfinite(values).all():
            raise UserError(f"Features should be a table of finite numbers, not an array of shape {values.shape}.")
        manifest = Manifest([str(row) for row in range(len(values))], np.arange(len(values)))
        return cls(manifest, Features(values, {OBJECT: values.shape[1]}), _params(preset, params))

    @property
    def paths(self) -> list[str]:
        return list(self.manifest.paths)

    @property
    def views(self) -> dict[str, np.ndarray]:
        """By name, with a row for each distinct image."""
        return {name: self.features.view(name) for name in self.features.widths}

    def __len__(self) -> int:
        return len(self.manifest.paths)

    def __repr__(self) -> str:
        return f"<Pool of {len(self):,} images, with the views {', '.join(self.features.widths)}>"

    def with_view(self, name: str, vectors: Mapping[Any, ArrayLike]) -> Self:
        """A pool that also has another model's vectors, by path. They are inferred for the images that lack one."""
        if lacking := [path for path in vectors if str(path) not in self.manifest.row_of]:
            raise UserError(f"{lacking[0]} is not an image of the pool. `pool.paths` lists them.")
        rows = np.array([self.manifest.row_of[str(path)] for path in vectors], np.int64)
        values = np.array([np.asarray(vector) for vector in vectors.values()], np.float32)
        if name in self.features.widths or name == LOOK:
            raise UserError(f"There is already a view called {name!r}.")
        if values.ndim != 2 or len(rows) < 2 or not np.isfinite(values).all():
            raise UserError(f"The view {name!r} needs one finite vector for each of its images, and at least two.")
        view = PartialView.fit(self.features.values, rows, values)
        return replace(self, features=self.features.adding(name, view), structures={}, seen=None)

    def prepare(self, classes: int = 2) -> tuple[Structure, Subset]:
        """The stages `cluster` and `subset`. The neighbours are searched for once, whatever the classes."""
        count = self.params.cluster.number(classes)
        if count not in self.structures:
            self.structures[count] = find_structure_apart(
                self.features, count, next(iter(self.structures.values()), None)
            )
        structure = self.structures[count]
        return structure, select_subset(structure.clusters, self.params.k, self.params.subset.split)

    def suggest(self, count: int = 20) -> list[str]:
        """The paths to label first: typical images, unlike each other."""
        rows = pick_typical(self.features, count, np.empty(0, np.int64), self.params.seed)
        return [self.manifest.names[row] for row in rows]

    def fit(
        self, labels: Mapping[Any, Any] | Where, classes: Sequence[str] | Mapping[str, str] | None = None
    ) -> Result:
        """Label every image, from a class by path or a label sheet.

        `classes` are the only ones allowed, in order. They may map to descriptions, and need no labels.
        """
        if isinstance(classes, str):
            raise UserError(f"`classes` is the text {classes!r}, but should be a list of names.")
        chosen = given_labels(
            self.manifest,
            Path(labels) if isinstance(labels, str | os.PathLike) else labels,
            skipped=[path for path, _ in self.skipped],
            images=self.folder,
            named=[str(name) for name in (self.params.labels.classes or () if classes is None else classes)],
            advice="`pool.suggest(20)` gives images to label.",
        )
        for note in chosen.notes:
            notice(note)
        chosen = chosen if classes is None else chosen.ordered([str(name) for name in classes])
        pool = self
        if isinstance(classes, Mapping):
            described = self.params.labels.model_copy(update={"classes": {str(k): v for k, v in classes.items()}})
            pool = replace(self, params=self.params.model_copy(update={"labels": described}))
        return pool.look(chosen.given, chosen.classes).fit_rows(chosen.given, chosen.classes)

    def look(self, given: np.ndarray, classes: list[str]) -> Self:
        """The stage `look`: this pool, with what the second model sees for these labels, if there is one."""
        if not self.resources.second:
            return self
        from .look import look

        texts = self.params.labels.texts(classes)
        seen = look(
            self.features, *self.prepare(len(classes)), given, texts, self.params.k, self.params.seed, self.resources
        )
        return replace(self, seen=seen)

    def search(self, text: str) -> np.ndarray:
        """Each distinct image's similarity to a text, in a pool that `look` gave."""
        if not (self.seen and self.resources.second):
            raise UserError("A search by text needs the second model to have looked. Check look.model.")
        from .look import text_vectors

        vector = text_vectors([text], self.resources.second, self.resources.cache)
        return self.seen.projected(self.features.values, vector.T)[:, 0]

    def fit_rows(self, given: np.ndarray, classes: list[str]) -> Result:
        """From a class number for each distinct image, or a code of `inputs.answers`. It looks at no new image."""
        (structure, subset), params, resources = self.prepare(len(classes)), self.params, self.resources
        if self.seen and resources.second:
            from .look import read_names

            features, texts = self.features.adding(LOOK, self.seen), params.labels.texts(classes)
            names = read_names(features, self.seen, given, texts, resources.second, resources.cache)
        else:
            features, names = self.features, Names.unread(given, classes)
        rest = params.seed, resources, params.dymatch.flip
        adapted = dam(features, structure, subset, names.seeded, params.dam, *rest)
        matching = match(features, structure.neighbours, subset, adapted, given, names, params.match, *rest)
        return Result(self, classes, given, structure.clusters, adapted, matching)


def _params(preset: str | None, changes: dict[str, Any] | None) -> Params:
    return load_params(preset_values(preset) if preset else {}, changes or {})
