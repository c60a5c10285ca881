"""Whole runs: their results, their repeatability, and the settings that change them."""

import shutil

import numpy as np
import pytest
from jobs import NAMES, change, cli, hashes, metrics, new_project, predictions, run_stages, write_weights
from PIL import Image

from fewlabel import Pool, UserError
from fewlabel.inputs.decoded import images_file
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.matching.matched import Matched
from fewlabel.model.model import Model
from fewlabel.params import preset
from fewlabel.storage.files import read_json
from fewlabel.storage.pixels import encode, read_pixels


def test_every_image_gets_a_label_and_the_result_beats_a_probe(finished, job):
    truth = {row["path"]: row["label"] for row in read_csv(job / "truth.csv")}
    rows = predictions(finished)
    assert list(rows[0])[:3] == ["path", "label", "confidence"]
    assert [row["path"] for row in rows] == list(truth)
    assert np.mean([row["label"] == truth[row["path"]] for row in rows]) > 0.9
    assert metrics(finished)["accuracy"] > max(0.85, metrics(finished)["probe_accuracy"])


def test_two_clean_runs_are_byte_identical(finished, job, tmp_path):
    assert hashes(run_stages(new_project(tmp_path, job)) / "data") == hashes(finished / "data")


def test_scrambling_the_hidden_truth_does_not_change_the_model(finished, job, tmp_path):
    random = np.random.default_rng(0)
    for path in (job / "test").rglob("*.png"):
        folder = tmp_path / "test" / random.choice(NAMES)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    scrambled = [(row["path"], str(random.choice(NAMES))) for row in read_csv(job / "truth.csv")]
    write_csv(tmp_path / "truth.csv", ("path", "label"), scrambled)
    lies = {"ingest": {"test": str(tmp_path / "test")}, "report": {"truth": str(tmp_path / "truth.csv")}}
    project = run_stages(new_project(tmp_path / "project", job, lies))
    assert max(metrics(project)["accuracy"], metrics(project)["pool_accuracy"]) < 0.5
    assert hashes(project / "data/dymatch/model") == hashes(finished / "data/dymatch/model")
    assert predictions(project) == predictions(finished)


def test_only_added_images_are_embedded_and_the_result_is_a_clean_runs(project, job, tmp_path, capsys):
    images = shutil.copytree(job / "pool", tmp_path / "more")
    for number in range(3):
        Image.fromarray(np.random.default_rng(number).integers(256, size=(8, 8), dtype=np.uint8)).save(
            images / f"0{number}a.png"
        )
    run_stages(change(project, {"ingest": {"images": str(images)}}), last="extract")
    assert "Embedded 3 new images" in capsys.readouterr().out
    grown = hashes(project / "data/extract")
    shutil.rmtree(project / ".fewlabel")
    run_stages(project, last="extract")
    assert "Embedded 423 new images" in capsys.readouterr().out
    assert hashes(project / "data/extract") == grown


def test_the_paper_preset_runs_on_resnet152_from_a_local_file(job, tmp_path):
    weights = write_weights(tmp_path / "resnet152.safetensors", "resnet152")
    few = {"training": {"network": "wrn-28-2", "steps": 2}}
    short = {"extract": {"weights": str(weights), "size": 32, "int8": False}, "dam": few, "match": few | {"rounds": 1}}
    short |= {"dymatch": {"steps": 2, "labelled": 8, "unlabelled": 16}}
    project = run_stages(new_project(tmp_path / "project", job, preset("paper"), short))
    assert metrics(project, "extract")["width"] == 2048
    assert metrics(project, "cluster")["clusters"] == len(NAMES)
    assert read_json(project / "data/extract/record.json")["weights"]["file"] == str(weights)
    assert len(predictions(project)) == 320


@pytest.mark.parametrize(("network", "steps", "lr"), [("features", 60, 0.01), ("backbone", 24, 0.003)])
def test_lidam_learns_and_classifier_d_is_the_model(project, job, network, steps, lr):
    training = {"training": {"network": network, "steps": steps, "lr": lr}}
    lidam = {"dam": {"method": "adversarial"} | training, "match": {"method": "lidam", "rounds": 2} | training}
    run_stages(change(project, lidam, {"dymatch": {"steps": 0}}), "dam")
    assert min(metrics(project)["pool_accuracy"], metrics(project)["accuracy"]) > 0.6  # Chance is 0.25.
    matched = Matched.load(project / "data/match/matched.safetensors").logits.argmax(axis=1)
    predicted = Model.load(project / "data/dymatch/model").predict(job / "pool").answers.probabilities
    assert predicted.argmax(axis=1).tolist() == matched.tolist()


def test_the_dymatch_paper_preset_trains_a_wide_resnet_that_predicts(project, job):
    run_stages(
        change(project, preset("dymatch-paper"), {"dymatch": {"steps": 3, "labelled": 8, "unlabelled": 16}}), "dymatch"
    )
    assert [row["step"] for row in read_csv(project / "data/dymatch/history.csv")] == ["1", "2", "3"]
    cli(project, "predict", job / "test")
    expected = [row["label"] for row in read_csv(project / "data/report/test_predictions.csv")]
    assert [row["label"] for row in read_csv(project / "predictions.csv")] == expected


def odd_job(job, folder, paths, labelled, *changes):
    truth = {row["path"]: row["label"] for row in read_csv(job / "truth.csv")}
    (folder / "images").mkdir()
    for number, path in enumerate(paths):
        shutil.copy(job / "pool" / path, folder / "images" / f"{number}.png")
    write_csv(folder / "labels.csv", ("path", "label"), [(f"{n}.png", truth[paths[n]]) for n in range(labelled)])
    files = {"ingest": {"images": "images", "test": None}, "labels": {"sheet": "labels.csv"}, "report": {"truth": None}}
    rows = {row["path"]: row for row in predictions(run_stages(new_project(folder, job, files, *changes)))}
    assert all(0 <= float(row["confidence"]) <= 1 for row in rows.values())
    assert {row["label"] for row in rows.values()} == {truth[path] for path in paths}
    return np.mean([rows[f"{number}.png"]["label"] == truth[path] for number, path in enumerate(paths)])


@pytest.mark.parametrize(
    ("images", "labelled", "least"),
    [(range(200), 4, 0.3), (range(40), 40, 1), (range(20), 8, 0.7), ([0, 1], 2, 1), ([0, 1] * 10, 2, 1)],
    ids=["one label per class", "no unlabelled images", "twenty images", "two images", "identical images"],
)
def test_odd_jobs_give_sensible_results(job, tmp_path, images, labelled, least):
    assert odd_job(job, tmp_path, [f"{number:03}.png" for number in images], labelled) >= least


def test_fewer_images_than_clusters_is_refused(job, tmp_path):
    with pytest.raises(SystemExit, match=r"cluster\.count is 50, but there are only 20"):
        odd_job(job, tmp_path, [f"{number:03}.png" for number in range(20)], 8, {"cluster": {"count": 50}})


def test_only_added_images_are_decoded_though_the_cache_keeps_no_pixels(job, tmp_path, monkeypatch):
    images = shutil.copytree(job / "pool", tmp_path / "images")
    project = run_stages(new_project(tmp_path, job, {"ingest": {"images": "images"}}), last="ingest")
    assert not images_file(project / ".fewlabel/cache").exists()
    decoded = []
    monkeypatch.setattr("fewlabel.inputs.pack.encode", lambda image: decoded.append(image) or encode(image))
    Image.new("L", (8, 8), 1).save(images / "new.png")
    run_stages(project, last="ingest")
    assert len(decoded) == 1
    piece = project / "data/ingest/pool/00000.bin"
    piece.write_bytes(piece.read_bytes()[::-1])
    Image.new("L", (8, 8), 2).save(images / "newer.png")
    run_stages(project, last="ingest")
    assert np.array_equal(read_pixels(project / "data/ingest")[0], Image.open(images / "000.png").convert("RGB"))


def test_the_default_backbone_labels_the_example_from_forty_labels():
    try:
        pool = Pool.from_images("digits", preset="fast")
    except UserError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip(str(error))
    truth = pool.own_labels
    given = {path: digit for digit in "0123456789" for path in [p for p in truth if truth[p] == digit][:4]}
    result = pool.fit(given)
    right = [label == truth[path] for path, label in zip(result.paths, result.labels, strict=True) if path not in given]
    assert np.mean(right) > 0.97
