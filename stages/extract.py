"""Backbone features for the pool and the test set."""

from dataclasses import asdict, replace

from fewlabel.inputs.scale import read_scale
from fewlabel.networks import ranks
from fewlabel.networks.extract import embed_missing, image_keys, write_features
from fewlabel.networks.hardware import describe_device
from fewlabel.networks.pretrained import pretrained_encoder
from fewlabel.storage.arrays import mapped

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    params = run.params.extract
    pixels = {split: mapped(run.data / "ingest" / f"{split}.npy") for split in ("pool", "test")}
    encoder = pretrained_encoder(
        run.params.backbone,
        side=pixels["pool"].shape[1],
        size=None if params.size == "auto" else params.size,
        views=params.views,
        weights=run.locate(params.weights) if params.weights else None,
        int8=params.int8,
    )
    device = describe_device(encoder.spec.int8)
    weights = {"name": run.params.backbone, "file": params.weights, "sha256": encoder.origin}
    run.facts |= {"device": device, "weights": weights}
    cache = run.cache(asdict(encoder.spec), weights["sha256"], device)
    fast = encoder.for_inference()
    widths = fast.widths()
    keys = {split: image_keys(images) for split, images in pixels.items()}
    with ranks.joined():
        embedded = sum(embed_missing(fast, pixels[split], keys[split], cache) for split in pixels)
        if ranks.rank():
            return {}
    print(f"Embedded {embedded:,} new images on {device}.")
    for split in pixels:
        write_features(run.out / split, keys[split], widths, cache)
    encoder.spec = replace(encoder.spec, scale=read_scale(run.data / "ingest"))
    encoder.save(run.out / "backbone")
    return {"size": encoder.spec.size, "width": sum(widths.values())}
