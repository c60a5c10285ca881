"""What the three training stages read and record alike."""

from typing import TYPE_CHECKING

from fewlabel.networks.classifier import Classifier
from fewlabel.networks.hardware import describe_device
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

    return Resources(read_pixels(run.data / "ingest"), backbone, run.locate, run.checkpoints, record)
