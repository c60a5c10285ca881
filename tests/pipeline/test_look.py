"""The second model, with its real weights."""

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
import torch
from jobs import change, cli, metrics, new_project, predictions, run_stages, tiny
from PIL import Image, ImageDraw

from fewlabel import Model, Pool
from fewlabel.errors import UserError
from fewlabel.features.names import Names, prompts
from fewlabel.features.partial import PartialView
from fewlabel.networks.siglip import Siglip
from fewlabel.params import load_params

SIGLIP, COLOURS = load_params().look.model, ("blue", "green", "red")
CHANGES = {"k": 6, "look": {"model": SIGLIP}, "dymatch": {"network": "features"}}


def disc(number):
    image, (x, y) = Image.new("RGB", (48, 48), "white"), np.random.default_rng(number).uniform(0, 14, 2)
    ImageDraw.Draw(image).ellipse((x, y, x + 22 + number / 6, y + 33), COLOURS[number % 3])
    return image


def is_right(paths, labels, classes=COLOURS):
    return np.mean([classes[int(path[-6:-4]) % 3] == label for path, label in zip(paths, labels, strict=True)])


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("discs")
    for number in range(60):
        disc(number).save(folder / f"{number:02}.png")
    return folder


@pytest.fixture(scope="module")
def pool(discs, job):
    return Pool.from_images(discs, params=tiny(job) | CHANGES)


@pytest.fixture(scope="module")
def named(pool):
    return pool.fit({}, classes=COLOURS)


def test_the_image_tower_equals_that_of_transformers(pool):
    from transformers import SiglipVisionModel

    tower = pool.resources.second.image_tower(48)
    images = tower.resize(torch.tensor(np.array(disc(0)))[None])
    with torch.no_grad():
        expected = SiglipVisionModel.from_pretrained(SIGLIP)(2 * images - 1).pooler_output
        assert torch.cosine_similarity(tower(images), expected) > 0.999


def test_names_alone_label_the_pool_and_the_result_says_that_nothing_checked_it(named):
    assert is_right(named.paths, named.labels) > 0.95 and len(named.pool.seen.rows) < 30
    assert named.expected_range == (0, 1) and "Nothing has checked" in named.summary().headline
    assert not named.table()["given"].any()


def test_descriptions_stand_for_names_and_a_class_needs_no_label(pool):
    classes = {"n0": "a blue disc", "n1": "a green disc", "n2": "a red disc"}
    result = pool.fit({"00.png": "n0", "01.png": "n1"}, classes)
    assert is_right(result.paths, result.labels, list(classes)) > 0.95


def test_a_class_without_a_label_is_found_among_the_last_unanswered_images(pool):
    answers = {f"{number:02}.png": COLOURS[number % 3] if number % 3 < 2 else "(unsure)" for number in range(60)}
    with pytest.raises(UserError, match=r"classes without a label \(1\) than images without one \(0\)"):
        pool.fit(answers, COLOURS)
    clusters = pool.prepare()[0].clusters
    last = max(range(2, 60, 3), key=lambda row: clusters.rank[row])
    assert pool.fit(answers | {f"{last:02}.png": ""}, COLOURS).labels[last] == "red"


@pytest.mark.parametrize(
    ("classes", "message"),
    [(["blue", "Blue"], "case"), (["blue", "(none)"], "answer"), (["blue", " red"], "spaces"), ("blue,red", "list")],
)
def test_names_that_would_make_false_classes_are_refused(pool, classes, message):
    with pytest.raises(UserError, match=message):
        pool.fit({}, classes)


def test_labels_overrule_names_that_mislead(pool):
    swapped = COLOURS[1:] + COLOURS[:1]
    result = pool.fit({f"{number:02}.png": swapped[number % 3] for number in range(6)})
    assert is_right(result.paths, result.labels, swapped) > 0.95


def test_a_result_does_not_depend_on_what_was_seen_before(pool, named):
    pool.fit({"57.png": "blue", "58.png": "green", "59.png": "red"})
    assert torch.equal(pool.fit({}, classes=COLOURS).matching.logits, named.matching.logits)


def test_a_text_finds_its_images(named):
    assert {row % 3 for row in np.argsort(-named.pool.search("a red disc"))[:15]} == {2}


def test_a_project_runs_on_names_alone_as_python_does_and_its_model_stands_alone(
    discs, job, named, tmp_path, monkeypatch
):
    files = {"ingest": {"images": str(discs), "test": None}, "report": {"truth": None}}
    project = new_project(tmp_path, job, CHANGES, files, {"labels": {"sheet": None, "classes": list(COLOURS)}})
    run_stages(project)
    assert [row["label"] for row in predictions(project)] == named.labels
    assert metrics(project, "look")["seen"] == len(named.pool.seen.rows)
    assert "expected_accuracy" not in metrics(project, "match")
    assert "Nothing has checked" in cli(project, "audit") and "dymatch" in cli(project, "audit", "00.png")

    cli(project, "export", "--out", "model.onnx")
    monkeypatch.delattr(Siglip, "fetch")
    new = [disc(number) for number in range(60, 66)]
    predicted = Model.load(project / "data/dymatch/model").predict(new)
    exported = onnxruntime.InferenceSession(project / "model.onnx").run(None, {"pixels": np.stack(new)})[0]
    assert predicted.labels == [*COLOURS] * 2 and exported == pytest.approx(predicted.answers.probabilities, abs=0.05)

    with pytest.raises(SystemExit, match="Every class needs at least one label"):
        run_stages(change(project, {"look": {"model": None}}), "look")


def test_once_it_is_downloaded_it_asks_the_hub_nothing(named, monkeypatch):
    asked = []
    monkeypatch.setattr("socket.getaddrinfo", lambda *address, **_: asked.append(address) or [])
    huggingface_hub.close_session()  # An open connection would need no address.
    assert np.array_equal(Siglip(SIGLIP).texts(["Red"]), named.pool.resources.second.texts(["red"])) and not asked


def test_weights_that_cannot_be_had_name_the_way_to_run_without_them(discs, job, tmp_path):
    with pytest.raises(UserError, match=r"Could not get the second model(?s:.*)look\.model to null"):
        Pool.from_images(discs, params=tiny(job) | {"look": {"model": f"local-dir:{tmp_path}"}})


def test_a_linear_view_is_inferred_and_seen_rows_keep_their_own():
    random = np.random.default_rng(0)
    backbone = random.normal(size=(400, 8)).astype(np.float32)
    true, rows = backbone @ random.normal(size=(8, 3)).astype(np.float32) + 5, np.arange(399, 0, -2)
    view = PartialView.fit(backbone, rows, true[rows])
    completed = view.completed(np.arange(400), backbone)
    assert np.array_equal(completed[rows], true[rows]) and completed == pytest.approx(true, abs=0.15)
    assert view.projected(backbone, np.eye(3, dtype=np.float32)) == pytest.approx(completed, abs=1e-4)


def test_a_name_reads_the_same_however_it_is_written():
    assert prompts("AnnualCrop") == prompts("annual_crop") == prompts(" Annual crop")


def test_a_class_that_is_most_of_the_pool_keeps_its_name():
    random, truth = np.random.default_rng(0), np.repeat(np.arange(3), [380, 10, 10])
    texts = np.eye(3, 8, dtype=np.float32)
    vectors = texts[truth] + 0.15 * random.normal(size=(400, 8)).astype(np.float32)
    view = PartialView.fit(vectors, np.arange(400), vectors)
    for given in (np.full(400, -1), np.where(np.arange(400) < 2, 0, -1)):
        assert np.mean(Names.read(vectors, view, texts, given).scores.argmax(axis=1) == truth) > 0.99
