"""Decode every image once, for all later stages."""

from contextlib import closing

from fewlabel.inputs.dataset import Dataset
from fewlabel.inputs.decoded import PixelCache, images_file
from fewlabel.inputs.pack import pack
from fewlabel.storage.files import remove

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
    with closing(PixelCache(run.caches)) as cache:
        packed = pack(dataset, run.out, params.size, cache)
    remove(images_file(run.caches))  # `fingerprint` puts them back before this stage runs again.
    print(*packed.notes(), *dataset.notes, sep="\n")
    return {
        "pool": len(packed.pool),
        "test": len(packed.test),
        "skipped": len(packed.skipped),
        "duplicates": len(packed.duplicates),
    }
