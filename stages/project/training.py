"""What the three training stages read and record alike."""

from pathlib import Path
from typing import Any

from fewlabel.networks.classifier import Classifier, Inputs
from fewlabel.networks.hardware import describe_device
from fewlabel.storage.arrays import mapped


def training_inputs(data: Path, dam: Path) -> Inputs:
    pixels = mapped(data / "ingest" / "pool.npy")
    return Inputs(mapped(dam / "embedding.npy"), pixels, data / "extract" / "backbone")


def network_facts(classifier: Classifier) -> dict[str, Any]:
    facts: dict[str, Any] = {"device": describe_device(classifier.int8)}
    if classifier.encoder and classifier.pretrained:
        facts["weights"] = {"name": classifier.encoder.spec.architecture, "sha256": classifier.encoder.origin}
    return facts
