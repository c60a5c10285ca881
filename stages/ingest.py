"""Decode every image once, into arrays that later stages memory-map."""

from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.decoded import pixel_cache
from fewlabel.inputs.pack import pack
from fewlabel.storage.cache import Cache

from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    params = run.params.ingest
    images = run.locate(params.images)
    dataset = Dataset(
        images if images.exists() else params.images,
        run.locate(params.test) if params.test else None,
        digest_cache=run.project.digests,
        downloads=run.side / "downloads",
        folders=params.folders,
    )
    packed = pack(dataset, run.out, params.size, Cache(pixel_cache(run.caches)))
    print(*packed.notes(), *dataset.notes, sep="\n")
    return {
        "pool": len(packed.pool),
        "test": len(packed.test),
        "skipped": len(packed.skipped),
        "duplicates": len(packed.duplicates),
    }
