"""`look`: a slower, stronger model sees the images that matter most, and reads the classes' names."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .. import constants
from ..clustering.structure import Structure
from ..clustering.subset import Subset
from ..features.names import Names, prompts
from ..features.partial import PartialView
from ..features.views import LOOK, Features, unit
from ..inputs.answers import UNLABELLED
from ..networks.siglip import Siglip
from ..params import load_params
from ..review.suggest import margins
from ..storage.arrays import evenly
from .dam import dam
from .match import match
from .resources import Resources


def look(
    features: Features,
    structure: Structure,
    subset: Subset,
    given: np.ndarray,
    texts: Sequence[str],
    k: int,
    seed: int,
    resources: Resources,
) -> PartialView:
    """It sees the labelled and the most typical images, and then those that a first matching leaves in most doubt.

    `texts` holds each class's name or description.
    """
    model, pixels, clusters = resources.second, resources.pixels, structure.clusters
    assert model and pixels is not None
    budget = int(np.ceil(k * min(constants.LOOKS * len(features) ** 0.5, constants.MOST_LOOKS)))
    labelled = np.flatnonzero(given >= 0)

    def seeing(rows: np.ndarray) -> PartialView:
        return PartialView.fit(features.values, rows, model.images(pixels, rows, resources.cache))

    by_depth = np.argsort((clusters.rank + 0.5) / np.bincount(clusters.cluster)[clusters.cluster], kind="stable")
    typical = by_depth[: max(int(constants.TYPICAL_SHARE * budget), constants.ENOUGH_LABELS * len(texts))]
    # A class with no label needs a stand-in, even if all the typical images are answered.
    spare = by_depth[given[by_depth] == UNLABELLED][: len(texts) - len(np.unique(given[labelled]))]
    rows = np.union1d(labelled[evenly(len(labelled), budget)], np.r_[typical, spare])
    first = seeing(rows)
    if len(rows) == len(features):
        return first

    seen, names = features.adding(LOOK, first), read_names(features, first, given, texts, model, resources.cache)
    quick = load_params()  # The default methods train no network.
    adapted = dam(seen, structure, subset, names.seeded, quick.dam, seed, resources)
    logits = match(seen, structure.neighbours, subset, adapted, given, names, quick.match, seed, resources).logits
    by_doubt = np.argsort(margins(logits.numpy()), kind="stable")
    doubtful = by_doubt[~np.isin(by_doubt, rows)][: int(np.ceil((1 - constants.TYPICAL_SHARE) * budget))]
    return seeing(np.r_[rows, doubtful])


def read_names(
    features: Features, view: PartialView, given: np.ndarray, texts: Sequence[str], model: Siglip, cache: Path | None
) -> Names:
    return Names.read(features.values, view, text_vectors(texts, model, cache), given)


def text_vectors(texts: Sequence[str], model: Siglip, cache: Path | None) -> np.ndarray:
    vectors = model.texts([prompt for text in texts for prompt in prompts(text)], cache)
    return unit(vectors.reshape(len(texts), -1, vectors.shape[1]).mean(axis=1))
