"""The server, as its page uses it."""

import io
import shutil
from threading import Event

import numpy as np
import pytest
from jobs import change, cli, new_project, run_stages
from PIL import Image
from serving import Home, serving, until

from fewlabel.app import learner
from fewlabel.errors import UserError
from fewlabel.stages.project.layout import Project


def paths_of(app, **query):
    return [app.workspace.images.paths[number] for number in app.get("grid", **query)["ids"]]


def test_the_guesses_are_those_of_the_library_and_never_reach_the_sheet(app, truth):
    app.answer({path: truth[path] for path in ("100.png", "101.png")})
    grid = app.learnt().get("grid")
    result = app.workspace.learner.embedded.pool.fit(app.sheet)
    for number, guess, percent in zip(grid["ids"], grid["guess"], grid["percent"], strict=True):
        assert grid["words"][guess] == ("(none)" if result.unknown[number] else result.labels[number])
        assert result.unknown[number] or percent == min(99, round(100 * result.confidences[number]))
    assert np.all(np.diff(result.confidences[grid["ids"]]) >= 0)
    assert (len(grid["ids"]), set(grid["said"]), len(app.labels())) == (320 - 18, {-1}, 18)
    assert {app.workspace.images.paths[number] for number in app.post("queue", [])[:12]} == set(result.suggest(12))


def test_grids_show_a_class_a_cluster_look_alikes_and_a_wrong_label(app, truth):
    app.answer({path: truth[path] for path in list(truth)[40:100]} | {"200.png": "(none)"})
    wrong = next(path for path in list(truth)[100:] if truth[path] == "zero")
    app.answer({wrong: "one"})
    app.learnt()
    assert wrong in paths_of(app, kind="suspect")
    assert "200.png" in paths_of(app, kind="unknown", show="both")
    assert np.mean([truth[path] == "one" for path in paths_of(app, kind="class", of="one")]) > 0.8
    assert set(paths_of(app, kind="class", of="one", show="labelled")) == {
        path for path, label in app.labels().items() if label == "one"
    }
    alike = paths_of(app, kind="similar", of=app.number["000.png"], show="both")
    assert alike[0] == "000.png"
    assert {truth[path] for path in alike[:8]} == {truth["000.png"]}
    clusters = range(app.get("grid", kind="cluster")["clusters"])
    assert sorted(path for of in clusters for path in paths_of(app, kind="cluster", of=of, show="both")) == list(truth)
    assert sorted(paths_of(app, kind="path", of="31", show="both")) == [path for path in truth if "31" in path]


def test_labelling_starts_before_any_image_is_embedded_and_the_model_on_a_part(folder, truth, monkeypatch):
    monkeypatch.setattr(learner, "FIRST_PART", 100)
    gates = [Event(), Event()]

    class Slow(Home):
        def open_pool(self, items):
            gates[len(items) == 320].wait()
            return super().open_pool(items)

    with serving(folder, Slow) as app:
        first = [app.workspace.images.paths[number] for number in app.post("queue", [])[:20]]
        assert app.client.get(f"picture/{app.number[first[0]]}?side=64").status_code == 200
        for name in {truth[path] for path in first}:
            app.post("classes", {"new": name})
        app.answer({path: truth[path] for path in first})
        assert (len(app.labels()), app.get("state")["model"]["seen"]) == (20, 0)
        gates[0].set()
        until(lambda: app.get("state")["model"]["guessing"])
        assert sum(guess >= 0 for guess in app.get("grid")["guess"]) == 80
        gates[1].set()
        assert min(app.learnt().get("grid")["guess"]) >= 0


def test_the_pipeline_waits_for_the_images_that_the_app_is_embedding(folder):
    gate, started = Event(), Event()

    class Slow(Home):
        def open_pool(self, items):
            gate.wait()
            return super().open_pool(items)

        def commands(self, task):
            started.set()
            return []

    with serving(folder, Slow) as app:
        app.post("job", {"kind": "run"})
        until(lambda: started.is_set() or app.get("state")["job"]["lines"])
        early = started.is_set()
        gate.set()
        until(lambda: app.get("state")["job"]["status"] == "done")
        assert not early and started.is_set()


def test_a_model_that_cannot_load_says_why_and_labelling_goes_on(folder):
    class Broken(Home):
        def open_pool(self, items):
            raise UserError("No weights.")

    with serving(folder, Broken) as app:
        until(lambda: app.get("state")["model"]["fault"] == "No weights.")
        app.answer({"001.png": "(unsure)"})
        assert app.labels() == {"001.png": "(unsure)"}


def test_a_tab_overwrites_and_undoes_nothing_of_another(app):
    app.answer({"100.png": "one", "101.png": "one"})
    assert app.answer({"100.png": "zero", "102.png": "zero"}, tab="two")["refused"] == 1
    app.answer({"101.png": "NA"}, was="one", tab="two")
    assert app.post("undo")["refused"] == 1
    assert [app.labels().get(f"{number}.png") for number in (100, 101, 102)] == [None, "NA", "zero"]
    app.post("redo")
    assert app.labels()["100.png"] == "one"


def test_classes_are_renamed_merged_and_removed_in_place_and_all_is_undone(folder, job):
    shutil.copy(job / "labels.csv", folder)
    described = {"one": "a stroke", "zero": None, "spare": None}
    with serving(change(folder, {"labels": {"classes": described}})) as app:
        before, keys = app.labels(), app.keys()
        assert keys == {"one": "1", "zero": "2", "spare": "3", "=two": "4", "NA": "5"}
        app.post("classes", {"old": "one", "new": " uno "})
        app.post("classes", {"old": "zero", "new": "NA"})
        app.post("classes", {"old": "=two"})
        assert app.keys() == {"uno": "1", "spare": "3", "NA": "5"}
        assert Project(folder).params().labels.classes == {"uno": "a stroke", "spare": None, "NA": None}
        new = {"one": "uno", "zero": "NA", "NA": "NA"}
        assert app.labels() == {path: new[label] for path, label in before.items() if label in new}
        assert "no class 'one'" in app.answer({"100.png": "one"})["error"]
        for _ in range(3):
            app.post("undo")
        assert (app.labels(), app.keys()) == (before, keys)
        assert Project(folder).params().labels.classes == described | {"=two": None, "NA": None}


def test_a_check_takes_a_new_class_and_its_answers_stay_apart_until_they_are_joined(project, job):
    shutil.copy(job / "labels.csv", project)
    run_stages(change(project, {"labels": {"sheet": "labels.csv"}}), "labels")
    cli(project, "check", "-n", 5)
    with serving(project) as app:
        before, sample = app.labels(), app.get("check/sample")
        answers = dict(zip((image["path"] for image in sample), ("one", "bird", "(none)"), strict=False))
        for path, word in answers.items():
            app.post("check/answer", [app.number[path], "", word])
        standing = app.get("standing")
        assert (standing["current"], standing["waiting"], standing["verdict"]["new_classes"]) == (True, 2, ["bird"])
        assert (app.labels(), app.labels(project / "check.csv")) == (before, answers)
        assert not set(answers) & set(paths_of(app, show="both"))
        app.post("check/join")
        assert (app.labels(), app.get("standing")["current"]) == (before | answers, False)
        assert app.client.get("download/predictions.csv").status_code == 409
        app.post("undo")
        app.post("classes", {"old": "one", "new": "uno"})
        assert app.labels()[sample[0]["path"]] == "uno"


def test_a_name_that_would_spoil_the_sheet_is_refused(app):
    for name in ("", "(None)", "ONE", "one", "one, zero", "[a, b]", "a\nb"):
        assert "error" in app.post("classes", {"new": name}), name
    assert len(app.keys()) == 4


def test_copies_share_an_answer_and_pictures_keep_their_proportions(job, tmp_path):
    images = shutil.copytree(job / "pool", tmp_path / "images")
    shutil.copy(images / "000.png", images / "copy.png")
    (images / "secret.jpg").write_text("not an image")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (600, 200)).save(images / "turned.jpg", exif=exif)
    (tmp_path / "labels.csv").write_text("path,label\ncopy.png,cat\n001.png,dog\n")
    changes = {"ingest": {"images": str(images), "test": None}, "labels": {"sheet": str(tmp_path / "labels.csv")}}
    with serving(new_project(tmp_path / "project", job, changes)) as app:
        assert not {"000.png", "copy.png", "secret.jpg"} & set(paths_of(app.learnt()))
        app.answer({"000.png": "dog"}, was="cat")
        assert app.labels() == {"copy.png": "dog", "001.png": "dog"}
        picture = app.client.get(f"picture/{app.number['turned.jpg']}?side=300").content
        assert Image.open(io.BytesIO(picture)).size == (100, 300)
        assert app.client.get(f"picture/{app.number['secret.jpg']}?side=300").status_code == 409


def test_the_built_in_example_hands_on_its_draw_and_not_its_hidden_labels(job, tmp_path):
    class Unembedded(Home):
        def open_pool(self, items):
            raise UserError("Not needed.")

    changes = {"ingest": {"images": "digits", "test": None}, "labels": {"sheet": None}}
    with serving(new_project(tmp_path, job, changes), Unembedded) as app:
        assert len(app.labels()) == 40
        assert app.keys() == {digit: digit for digit in "0123456789"}
        assert Project(tmp_path).params().labels.sheet == "labels.csv"


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("state", {"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),
        ("state", {"Host": "example.test"}, 403),
        ("state", {"Host": "localhost.example.test"}, 403),
        ("state", {"Origin": "http://example.test"}, 403),
        ("state", {"Origin": "null"}, 403),
        ("../state", {}, 403),
        ("../wrong/picture/0?side=64", {}, 403),
        ("%2e%2e/routes.py", {}, 404),
        ("picture/-1?side=64", {}, 409),
        ("download/labels.csv", {}, 422),
    ],
)
def test_only_its_own_page_is_served_and_only_what_is_meant_for_it(blank, path, headers, status):
    assert blank.server.address.startswith("http://127.0.0.1:")
    response = blank.client.get(path, headers=headers)
    assert response.status_code == status
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self'")
