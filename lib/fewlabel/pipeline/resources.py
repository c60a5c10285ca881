"""What the stages that may train a network need besides features."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..networks.classifier import Classifier, Inputs

if TYPE_CHECKING:
    from ..networks.encoder import Encoder
    from ..networks.siglip import Siglip


@dataclass(frozen=True)
class Resources:
    pixels: np.ndarray | None = None
    backbone: "Encoder | Callable[[], Encoder] | None" = None
    """Or a function that loads it, which is called only if a network needs it."""
    locate: Callable[[str], Path] = Path
    """Finds the folder of a `local-dir:` network."""
    checkpoints: Path | None = None
    record: Callable[[Classifier], None] = lambda classifier: None
    """Is shown each network before it is trained."""
    second: "Siglip | None" = None
    """The model of `look`."""
    cache: Path | None = None

    def inputs(self, embedding: np.ndarray) -> Inputs:
        return Inputs(embedding, self.pixels, self.backbone, self.locate)
