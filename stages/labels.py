"""Read and check the labels, or draw them for a benchmark."""

import numpy as np

from fewlabel.inputs.builtin import BUILT_IN
from fewlabel.inputs.labels import choose_labels
from fewlabel.inputs.tables import write_csv
from fewlabel.storage.files import write_json

from .project.run import Run, stage


@stage
def app(run: Run) -> dict[str, float]:
    params = run.params.labels
    sheet = run.locate(params.sheet) if params.sheet else None
    built_in = run.params.ingest.images in BUILT_IN and not run.locate(run.params.ingest.images).exists()
    per_class = (4 if built_in and not sheet else None) if params.per_class == "auto" else params.per_class
    labels = choose_labels(run.data / "ingest", sheet, per_class, run.params.seed)
    for note in labels.notes:
        print(note)
    write_csv(run.out / "labels.csv", ("path", "label"), labels.by_path.items())
    write_json(run.out / "classes.json", labels.classes)
    np.save(run.out / "given.npy", labels.given)
    return {"labelled": int((labels.given >= 0).sum()), "classes": len(labels.classes)}
