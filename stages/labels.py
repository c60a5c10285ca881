"""Read and check the labels, or draw them for a benchmark."""

import numpy as np

from fewlabel.inputs.labels import choose_labels, describe_classes
from fewlabel.inputs.tables import write_csv
from fewlabel.storage.files import write_json

from .project.draws import labels_per_class
from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    params = run.params.labels
    sheet = run.locate(params.sheet) if params.sheet else None
    per_class = labels_per_class(run.project, run.params, from_sheet=bool(sheet))
    images, named = run.locate(run.params.ingest.images), params.classes or ()
    labels = choose_labels(run.data / "ingest", sheet, per_class, run.params.seed, images, named)
    print(describe_classes(labels.by_path.values()), *labels.notes, sep="\n")
    if unlabelled := [name for index, name in enumerate(labels.classes) if index not in labels.given]:
        print(f"Known by name alone: {', '.join(unlabelled[:100])}.")
    if labels.missing:
        print("They stay in the sheet, and data/labels/missing.csv lists them.")
    write_csv(run.out / "missing.csv", ("path", "label"), ((row.path, row.label) for row in labels.missing))
    write_csv(run.out / "labels.csv", ("path", "label"), labels.by_path.items())
    write_json(run.out / "classes.json", labels.classes)
    # `cluster` depends on this and not on the classes, so that a new class does not rerun it.
    write_json(run.out / "cluster_count.json", run.params.cluster.number(len(labels.classes)))
    np.save(run.out / "given.npy", labels.given)
    return {"labelled": int((labels.given >= 0).sum()), "classes": len(labels.classes)}
