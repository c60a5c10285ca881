"""A project's result against its hidden truth. Only `report` may use this, and only a run with truth waits for it."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np

from fewlabel.features.views import Features
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.truth import scored_rows
from fewlabel.model.answers import answer
from fewlabel.model.folder import load_parts, load_tower
from fewlabel.networks.hardware import describe_device
from fewlabel.review.findings import Findings
from fewlabel.review.near_copies import Images, NearCopies, copies_of_labelled, copies_of_pool
from fewlabel.review.probe import Probes, most_labels
from fewlabel.review.split import Split
from fewlabel.review.truth import Truth
from fewlabel.storage.cache import Cache
from fewlabel.storage.files import value_digest
from fewlabel.storage.pixels import read_pixels

from .record import RECORD
from .run import Run


def scored(run: Run, findings: Findings, features: Features, test: Manifest) -> Findings:
    """With the baselines and the test set, and without the pool's near-copies."""
    run.facts["device"] = describe_device()
    pool, given, classes = findings.pool, findings.given, len(findings.classes)
    images, probes = Images(features, pool.pixels), Probes.fit(features, findings.embedding, given, classes)
    truth = pool.truth.without(copies_of_labelled(images, pool.truth.rows, given))
    earlier = (probes.labels(features, findings.embedding) if probes else {}) | pool.earlier
    return replace(
        findings,
        pool=replace(pool, truth=truth, earlier=earlier),
        test=_test_split(run, test, probes, images) if test.paths else None,
        probe_sampled=bool(np.count_nonzero(given >= 0) > most_labels(classes)),
    )


def _test_split(run: Run, test: Manifest, probes: Probes | None, pool: Images) -> Split:
    classes, adaptor, head, second = load_parts(run.data / "dymatch" / "model")
    run.facts["device"] = describe_device(second.student is not None and second.student.int8)
    features, pixels = Features.load(run.data / "extract" / "test"), read_pixels(run.data / "ingest", "test")
    tower = load_tower(run.data / "dymatch" / "model", adaptor)
    answered = answer(adaptor, head, second, features, pixels, tower, run.caches)
    earlier = probes.labels(features, answered.embedding) if probes else {}
    earlier["match"] = answered.matched_logits.argmax(axis=1)
    truth = Truth.named(*scored_rows(run.data / "ingest", "test"), classes)
    truth = truth.without(_copies_of_pool(run, Images(features, pixels), truth.rows, pool))
    return Split(test.names, pixels, truth, earlier, answered.answers)


def _copies_of_pool(run: Run, test: Images, rows: np.ndarray, pool: Images) -> NearCopies:
    """Remembered, since the search is slow and new labels don't change it."""
    inputs = [run.causes["inputs"][f"data/{stage}/{RECORD}"] for stage in ("ingest", "extract")]
    key = value_digest([inputs, rows.tolist(), run.causes["code"], describe_device()])
    with closing(Cache(run.side / "near_copies.sqlite")) as cache:
        if (known := cache.get(key)) is None:
            known = json.dumps(list(copies_of_pool(test, rows, pool).items())).encode()
            cache.update([(key, known)])
    return dict(json.loads(known))
