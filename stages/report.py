"""Predictions, metrics, plots and the report page. No stage that learns reads the hidden truth."""

import numpy as np

from fewlabel.clustering.clusters import Clusters
from fewlabel.features.views import Features
from fewlabel.inputs.labels import nameable_paths
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.sheets import read_labels
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.inputs.truth import scored_rows
from fewlabel.matching.matched import Matched
from fewlabel.model.answers import Answers, answer
from fewlabel.model.folder import load_parts
from fewlabel.networks.hardware import describe_device
from fewlabel.review.findings import Findings
from fewlabel.review.near_copies import Images, copies_of_labelled, copies_of_pool
from fewlabel.review.page import report_page
from fewlabel.review.plots import plots
from fewlabel.review.predictions import (
    POOL_COLUMNS,
    PREDICTION_COLUMNS,
    pool_rows,
    prediction_rows,
    with_copies,
)
from fewlabel.review.scores import table_rows
from fewlabel.review.split import Probes, Split
from fewlabel.review.truth import Truth
from fewlabel.storage.arrays import mapped
from fewlabel.storage.files import read_json, write_json
from fewlabel.storage.pixels import read_pixels

from .project.checking import read_check
from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    run.facts["device"] = describe_device()
    pool, test = (Manifest.read(run.data / "ingest" / f"{split}.csv") for split in ("pool", "test"))
    embedding = mapped(run.data / "dam" / "embedding.npy")
    findings = _findings(run, pool, test, embedding)
    classes = findings.classes

    (run.out / "summary.txt").write_text("\n".join(findings.summary.lines()) + "\n", encoding="utf-8")
    if findings.verdict_record:
        write_json(run.out / "verdict.json", findings.verdict_record)
    write_csv(run.out / "predictions.csv", POOL_COLUMNS, pool_rows(findings.corrected, findings.suspects.rows, pool))
    if findings.test:
        rows = prediction_rows(test.names, classes, findings.test.answers)
        write_csv(run.out / "test_predictions.csv", PREDICTION_COLUMNS, with_copies(rows, test))
    for name, table in findings.tables().items():
        write_csv(run.out / f"{name}.csv", list(table), table_rows(table))

    pictures = plots(findings)
    (run.out / "plots").mkdir()
    for name, png in pictures.items():
        (run.out / "plots" / f"{name}.png").write_bytes(png)
    page = report_page(findings, read_json(run.data / "dam" / "metrics.json"), pictures)
    (run.out / "report.html").write_bytes(page.encode())
    for note in findings.unscored:
        print(note)
    if findings.near_copy_table:
        print("The near-copies are listed in data/report/near_copies.csv.")
    return findings.metrics


def _findings(run: Run, pool: Manifest, test: Manifest, embedding: np.ndarray) -> Findings:
    classes, given = read_json(run.data / "labels" / "classes.json"), np.load(run.data / "labels" / "given.npy")
    truth = Truth.named(*_pool_truth(run, pool), classes).hidden(given)
    features = Features.load(run.data / "extract" / "pool")
    images = Images(features, read_pixels(run.data / "ingest"))
    truth = truth.without(copies_of_labelled(images, truth.rows, given))
    matched = Matched.load(run.data / "match" / "matched.safetensors")
    answers = Answers.load(run.data / "dymatch" / "pool.safetensors")
    probes = Probes.fit(features, embedding, given)
    earlier = probes.earlier(features, embedding, matched.logits)
    steps = read_csv(run.data / "dymatch" / "history.csv")
    return Findings(
        classes=classes,
        given=given,
        pool=Split(pool.names, images.pixels, truth, earlier, answers),
        test=_test_split(run, test, probes, images) if test.paths else None,
        clusters=Clusters.load(run.data / "cluster" / "clusters.safetensors"),
        k=run.params.k,
        matched=matched,
        history={name: np.array([step[name] for step in steps], float) for name in (steps[0] if steps else ())},
        embedding=embedding,
        check=read_check(run.project),
        error=run.params.report.error,
    )


def _test_split(run: Run, test: Manifest, probes: Probes, pool: Images) -> Split:
    classes, adaptor, head, second = load_parts(run.data / "dymatch" / "model")
    run.facts["device"] = describe_device(second.student is not None and second.student.int8)
    features, pixels = Features.load(run.data / "extract" / "test"), read_pixels(run.data / "ingest", "test")
    answered = answer(adaptor, head, second, features, pixels)
    earlier = probes.earlier(features, answered.embedding, answered.matched_logits)
    truth = Truth.named(*scored_rows(run.data / "ingest", "test"), classes)
    truth = truth.without(copies_of_pool(Images(features, pixels), truth.rows, pool))
    return Split(test.names, pixels, truth, earlier, answered.answers)


def _pool_truth(run: Run, pool: Manifest) -> tuple[np.ndarray, list[str]]:
    if not run.params.report.truth:
        return scored_rows(run.data / "ingest", "pool")
    sheet, images = run.locate(run.params.report.truth), run.locate(run.project.params().ingest.images)
    by_path = read_labels(sheet, nameable_paths(run.data / "ingest", pool), images=images)
    by_row = pool.row_labels({path: label for path, label in by_path.items() if path in pool.row_of})
    return np.fromiter(by_row, np.int64), list(by_row.values())
