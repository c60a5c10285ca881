"""What the three training stages read and record alike."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabel.networks.classifier import Classifier, Inputs
from fewlabel.networks.hardware import describe_device
from fewlabel.storage.arrays import mapped

from .layout import Project

if TYPE_CHECKING:
    from fewlabel.networks.encoder import Encoder


def training_inputs(data: Path, dam: Path) -> Inputs:
    def backbone() -> "Encoder":
        from fewlabel.networks.encoder import Encoder  # timm takes seconds to import.

        return Encoder.load(data / "extract" / "backbone")

    pixels = mapped(data / "ingest" / "pool.npy")
    return Inputs(mapped(dam / "embedding.npy"), pixels, backbone, Project(data.parent).locate)


def network_facts(classifier: Classifier) -> dict[str, Any]:
    facts: dict[str, Any] = {"device": describe_device(classifier.int8)}
    if classifier.encoder and classifier.pretrained:
        facts["weights"] = {"name": classifier.encoder.spec.architecture, "sha256": classifier.encoder.origin}
    return facts
