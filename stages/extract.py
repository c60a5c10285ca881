"""Backbone features for the pool and the test set."""

from contextlib import closing
from dataclasses import replace

import torch

from fewlabel.inputs.scale import read_scale
from fewlabel.networks import ranks
from fewlabel.networks.extract import Extractor
from fewlabel.networks.hardware import device
from fewlabel.networks.pretrained import backbone_encoder
from fewlabel.storage.pixels import read_pixels

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    pixels = {split: read_pixels(run.data / "ingest", split) for split in ("pool", "test")}
    encoder = backbone_encoder(run.params, pixels["pool"].shape[1], run.locate)
    with closing(Extractor(encoder, run.caches)) as extractor:
        with ranks.joined():
            if ranks.count() > 1:
                for images in pixels.values():
                    extractor.share(images)
                extractor.embedded = int(ranks.gather(torch.tensor([extractor.embedded], device=device())).sum())
            if ranks.rank():
                return {}
        for split, images in pixels.items():
            extractor.features(images, run.out / split)
    print(f"Embedded {extractor.embedded:,} new images on {extractor.encoder.hardware}.")
    encoder.spec = replace(encoder.spec, scale=read_scale(run.data / "ingest"))
    encoder.save(run.out / "backbone")
    weights = {"name": run.params.backbone, "file": run.params.extract.weights, "sha256": encoder.origin}
    run.facts |= {"device": extractor.encoder.hardware, "weights": weights}
    run.facts["cache"] = extractor.cache and extractor.cache.path.name
    return {"size": encoder.spec.size, "width": sum(extractor.widths.values())}
