"""`Pool` and `Result`: the pipeline from Python."""

import gc
import sys
from pathlib import Path

import numpy as np
import pytest
from jobs import NAMES, metrics, predictions, shell, tiny
from PIL import Image

import fewlabel
from fewlabel import Pool, UserError
from fewlabel.inputs.tables import read_csv
from fewlabel.networks.extract import Extractor


def by_path(sheet):
    return {line["path"]: line["label"] for line in read_csv(sheet)}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def pool(job, cache):
    return Pool.from_images(job / "pool", cache=cache, params=tiny(job))


@pytest.fixture(scope="module")
def result(pool, job):
    return pool.fit(job / "labels.csv")


def test_python_and_the_stages_give_the_same_predictions_and_model(result, finished, job):
    assert result.paths == [line["path"] for line in predictions(finished)]
    assert result.expected_accuracy == pytest.approx(metrics(finished)["expected_accuracy"], abs=1e-4)
    final = result.trained.answers.probabilities
    for line, row in zip(predictions(finished), final, strict=True):
        if line["given"] == "false":
            assert (line["label"], float(line["confidence"])) == (
                result.classes[row.argmax()],
                pytest.approx(row.max(), abs=1e-3),
            )
    ours, theirs = result.train(), fewlabel.Model.load(finished / "data/dymatch/model")
    assert ours.predict(job / "test").confidences == pytest.approx(theirs.predict(job / "test").confidences, abs=1e-3)


def test_a_result_has_an_entry_for_each_path_and_given_labels_stand(result, job, tmp_path):
    table, given, truth = result.table(), by_path(job / "labels.csv"), by_path(job / "truth.csv")
    assert {len(column) for column in table.values()} == {len(truth)}
    assert np.mean([truth[path] == label for path, label in zip(result.paths, result.labels, strict=True)]) > 0.85
    assert {path for path, flag in zip(result.paths, table["given"], strict=True) if flag} == set(given)
    assert (result.confidences[table["given"]] == 1).all()
    low, high = result.expected_range
    assert 0 <= low <= result.expected_accuracy <= high <= 1
    result.to_csv(tmp_path / "out.csv")
    assert list(by_path(tmp_path / "out.csv").values()) == result.labels


def test_labels_come_without_the_cross_check_and_a_new_class_without_a_search(pool, job, monkeypatch):
    monkeypatch.setattr("fewlabel.matching.matching.cross_check", None)
    monkeypatch.setattr("fewlabel.pipeline.pool.find_structure_apart", None)
    labels = by_path(job / "labels.csv")
    two = pool.fit({path: label for path, label in labels.items() if label in NAMES[:2]})
    assert set(two.labels) == set(NAMES[:2]) and set(pool.fit(labels).labels) == set(NAMES)
    assert len(two.suggest(5)) == 5


def test_a_pool_of_features_refuses_a_network_of_images():
    lidam = {"match": {"method": "lidam", "training": {"network": "backbone"}}}
    with pytest.raises(UserError, match="needs images"):
        Pool.from_features(np.random.default_rng(0).normal(size=(60, 8)), None, lidam).fit({0: "a", 1: "b"})


def test_a_cluster_for_each_class_keeps_the_neighbours(monkeypatch):
    points = np.random.default_rng(0).normal(size=(60, 8))
    pool = Pool.from_features(points, params={"cluster": {"count": "classes"}})
    assert len(pool.fit({0: "a", 1: "b"}).clusters.centroids) == 2
    pool.structures[2].neighbours[:] = 7  # A second search would not find these.
    assert len(pool.fit({0: "a", 1: "b", 2: "c"}).clusters.centroids) == 3
    assert (pool.structures[3].neighbours == 7).all()


def test_lists_keep_their_names_and_repeats_and_the_cache_spares_the_backbone(pool, job, cache, monkeypatch):
    embed = Extractor._embed
    monkeypatch.setattr(Extractor, "_embed", lambda self, pixels, rows: 1 / 0 if rows else embed(self, pixels, rows))
    files = [str(job / "pool" / path) for path in pool.paths[:30]]
    images = [*files, files[0], Image.open(files[1]), np.array(Image.open(files[2]))]
    listed = Pool.from_images(images, cache=cache, params=tiny(job))
    assert listed.paths == [*files, files[0], "31", "32"]
    assert np.array_equal(listed.views["object"], pool.views["object"][:30])
    labels = listed.fit({Path(files[0]): 0, 31: 1}, classes=[1, 0])
    assert labels.classes == ["1", "0"] and [labels.labels[place] for place in (0, 30, 1, 31)] == ["0", "0", "1", "1"]
    scratch = listed.resources.pixels.folder
    del listed, labels
    gc.collect()
    assert not scratch.parent.exists()


def test_suggestions_are_new_and_a_check_scores_the_guesses(pool, result, job):
    truth, given = by_path(job / "truth.csv"), by_path(job / "labels.csv")
    assert {truth[path] for path in pool.suggest(12)} == set(NAMES)
    assert len(set(result.suggest(20)) - set(given)) == 20
    verdict = (check := result.check(1000)).score({path: truth[path] for path in check.paths})
    right = [truth[path] == label for path, label in zip(result.paths, result.labels, strict=True) if path not in given]
    assert verdict.low == verdict.accuracy == pytest.approx(np.mean(right))


def test_the_report_and_the_notebook_show_names_as_text(pool, job, tmp_path):
    result = pool.fit({path: f"<i>{label}" for path, label in by_path(job / "labels.csv").items()})
    for page in (result.report(tmp_path / "report.html").read_text(), result._repr_html_()):
        assert "&lt;i&gt;zero" in page and "<i>zero" not in page and "data:image/webp" in page


def test_a_second_models_view_helps_the_images_that_it_has_not_seen():
    random, truth = np.random.default_rng(0), np.arange(900) % 3
    signal = np.eye(3)[truth] + 0.15 * random.normal(size=(900, 3))
    pool = Pool.from_features(np.c_[signal, 3 * random.normal(size=(900, 40))])
    labels = {row: truth[row] for row in range(12)}
    better = pool.with_view("second", {row: np.eye(3)[truth[row]] for row in range(300)})
    assert list(better.views) == ["object", "second"]
    before, after = (np.mean(np.array(each.fit(labels).labels[300:], int) == truth[300:]) for each in (pool, better))
    assert before < 0.7 and after > 0.95
    adapted = better.fit(labels).adapted  # A new image has only the backbone's features.
    assert adapted.adaptor.embed(pool.features)[0][300:] == pytest.approx(adapted.embedding[300:], abs=1e-4)


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        ({}, None, "no labels"),
        ({"000.png": "a"}, None, "at least two classes"),
        ({"000.png": "a", "001.png": "b"}, ["a", "c"], "The labels have the class 'b'"),
        ({"000.png": "a", "001.png": "b"}, ["a", "b", "c"], "No image has the class 'c'"),
    ],
)
def test_labels_that_cannot_be_learned_from_are_named(pool, labels, classes, message):
    with pytest.raises(UserError, match=message):
        pool.fit(labels, classes)


def test_a_plain_script_needs_no_project_and_never_loads_faiss(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, numpy, fewlabel\n"
        "result = fewlabel.Pool.from_features(numpy.eye(2)[[0, 1] * 20] + 0.1).fit({0: 'a', 1: 'b'})\n"
        "assert result.labels == ['a', 'b'] * 20 and 'faiss' not in sys.modules and 'dvc' not in sys.modules\n"
    )
    shell(tmp_path, sys.executable, "script.py")
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
