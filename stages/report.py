"""Predictions, metrics, plots and the report page. No stage that learns reads the hidden truth."""

from contextlib import closing

import numpy as np

from fewlabel.clustering.clusters import Clusters
from fewlabel.features.views import Features
from fewlabel.inputs.labels import nameable_paths
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.sheets import read_labels
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.inputs.truth import scored_rows
from fewlabel.matching.matched import Matched
from fewlabel.model.answers import Answers
from fewlabel.review.findings import Findings
from fewlabel.review.page import report_page
from fewlabel.review.plots import plots
from fewlabel.review.pool_map import PoolMap, mapped_view
from fewlabel.review.predictions import POOL_COLUMNS, PREDICTION_COLUMNS, pool_rows, prediction_rows, with_copies
from fewlabel.review.scores import table_rows
from fewlabel.review.split import Split
from fewlabel.review.truth import Truth
from fewlabel.storage.arrays import mapped
from fewlabel.storage.cache import Cache
from fewlabel.storage.files import read_json, value_digest, write_json
from fewlabel.storage.pixels import read_pixels

from .project.checking import read_check
from .project.record import libraries
from .project.run import Metrics, Run, stage


@stage
def app(run: Run) -> Metrics:
    pool, test = (Manifest.read(run.data / "ingest" / f"{split}.csv") for split in ("pool", "test"))
    features, findings = Features.load(run.data / "extract" / "pool"), _findings(run, pool)
    if findings.pool.truth or test.paths:
        from .project.scoring import scored  # It imports torch and scikit-learn.

        findings = scored(run, findings, features, test)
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
    dam = read_json(run.data / "dam" / "metrics.json")
    page = report_page(findings, _pool_map(run, features, dam), dam, pictures)
    (run.out / "report.html").write_bytes(page.encode())
    for note in findings.unscored:
        print(note)
    if findings.near_copy_table:
        print("The near-copies are listed in data/report/near_copies.csv.")
    return findings.metrics


def _findings(run: Run, pool: Manifest) -> Findings:
    classes, given = read_json(run.data / "labels" / "classes.json"), np.load(run.data / "labels" / "given.npy")
    truth = Truth.named(*_pool_truth(run, pool), classes).hidden(given)
    matched = Matched.load(run.data / "match" / "matched.safetensors")
    answers = Answers.load(run.data / "dymatch" / "pool.safetensors")
    pixels, earlier = read_pixels(run.data / "ingest"), {"match": matched.logits.argmax(axis=1)}
    steps = read_csv(run.data / "dymatch" / "history.csv")
    return Findings(
        classes=classes,
        given=given,
        pool=Split(pool.names, pixels, truth, earlier, answers),
        test=None,
        clusters=Clusters.load(run.data / "cluster" / "clusters.safetensors"),
        k=run.params.k,
        matched=matched,
        history={name: np.array([step[name] for step in steps], float) for name in (steps[0] if steps else ())},
        embedding=mapped(run.data / "dam" / "embedding.npy"),
        check=read_check(run.project),
        error=run.params.report.error,
    )


def _pool_map(run: Run, features: Features, weights: dict[str, float]) -> PoolMap:
    """It takes longer than all the rest, and new labels seldom change it."""
    view = mapped_view(features, weights)
    pool = {name: digest for name, digest in run.causes["inputs"].items() if name.startswith("data/extract/pool/")}
    key = value_digest([view, pool, run.causes["code"], libraries()])
    with closing(Cache(run.side / "maps.sqlite")) as maps:
        if (drawn := maps.get(key)) is None:
            maps.update([(key, drawn := PoolMap.of(features.view(view)).to_bytes())])
    return PoolMap.from_bytes(drawn)


def _pool_truth(run: Run, pool: Manifest) -> tuple[np.ndarray, list[str]]:
    if not run.params.report.truth:
        return scored_rows(run.data / "ingest", "pool")
    sheet, images = run.locate(run.params.report.truth), run.locate(run.project.params().ingest.images)
    by_path = read_labels(sheet, nameable_paths(run.data / "ingest", pool), images=images)
    by_row = pool.row_labels({path: label for path, label in by_path.items() if path in pool.row_of})
    return np.fromiter(by_row, np.int64), list(by_row.values())
