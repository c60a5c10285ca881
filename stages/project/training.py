"""What the three training stages read and record alike."""

from typing import TYPE_CHECKING

from fewlabel.features.names import Names
from fewlabel.features.partial import PartialView
from fewlabel.features.views import LOOK, Features
from fewlabel.networks.classifier import Classifier
from fewlabel.networks.hardware import describe_device
from fewlabel.networks.siglip import Siglip
from fewlabel.pipeline.resources import Resources
from fewlabel.storage.pixels import read_pixels

from .run import Run

if TYPE_CHECKING:
    from fewlabel.networks.encoder import Encoder


def resources(run: Run) -> Resources:
    def backbone() -> "Encoder":
        from fewlabel.networks.encoder import Encoder  # timm takes seconds to import.

        return Encoder.load(run.data / "extract" / "backbone")

    def record(classifier: Classifier) -> None:
        run.facts["device"] = describe_device(classifier.int8)
        if classifier.encoder and classifier.pretrained:
            run.facts["weights"] = {"name": classifier.encoder.spec.architecture, "sha256": classifier.encoder.origin}

    second = Siglip(run.params.look.model, run.locate) if run.params.look.model else None
    pixels = read_pixels(run.data / "ingest")
    return Resources(pixels, backbone, run.locate, run.checkpoints, record, second, run.caches)


def looked_features(run: Run) -> Features:
    """The pool's, with the second model's view if there is one."""
    features, view = Features.load(run.data / "extract" / "pool"), run.data / "look" / "view.safetensors"
    return features.adding(LOOK, PartialView.load(view)) if view.exists() else features


def names(run: Run) -> Names:
    return Names.load(run.data / "look" / "names.safetensors")
