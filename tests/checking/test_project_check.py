"""A check in a project: its files, its verdict, and what its answers do."""

import shutil

import pytest
from jobs import NAMES, change, cli, hashes, metrics, predictions, run_stages, shell

from fewlabel.errors import UserError
from fewlabel.inputs.tables import read_csv, write_csv
from fewlabel.stages.project.checking import answer_check, read_check
from fewlabel.stages.project.layout import Project
from fewlabel.storage.files import read_json


@pytest.fixture
def truth(job):
    return {row["path"]: row["label"] for row in read_csv(job / "truth.csv")}


@pytest.fixture
def own(project):
    """Without hidden truth or training, as a user in a hurry has it."""
    return run_stages(change(project, {"report": {"truth": None}, "dymatch": {"steps": 0}}), "dymatch")


def fill(sheet, truth):
    rows = [(row["path"], row["label"] or truth[row["path"]]) for row in read_csv(sheet)]
    write_csv(sheet, ("path", "label"), rows)
    return dict(rows)


def verdict(project):
    return read_json(project / "data/report/verdict.json")


def test_answers_give_a_verdict_and_correct_their_images_and_nothing_else(own, truth):
    before, model = {row["path"]: row for row in predictions(own)}, hashes(own / "data/dymatch")
    cli(own, "check", "-n", 30, "--out", "check.csv", "--error", 0.3)
    asked = read_csv(own / "check.csv")
    assert [list(row.values())[1:] for row in asked] == [[""]] * 30
    assert all(before[row["path"]]["given"] == "false" for row in asked)

    fill(own / "check.csv", truth)
    cli(own, "check", "-n", 20)
    cli(own, "check", "-n", 20)  # Unanswered rows count towards it.
    answers = fill(own / "check.csv", truth)
    assert list(answers)[:30] == [row["path"] for row in asked]
    assert "report.check" in cli(own, "audit", ok=False)
    run_stages(own, "report")

    found, right = verdict(own), sum(before[path]["label"] == answer for path, answer in answers.items())
    assert (found["current"], found["asked"], found["right"], found["threshold"]["error"]) == (True, 50, right, 0.3)
    assert metrics(own)["checked_accuracy"] == pytest.approx(right / 50)
    for row in predictions(own):
        said = {"label": answers.get(row["path"]), "confidence": "1.0", "unknown": "false", "given": "true"}
        assert row == before[row["path"]] | (said if row["path"] in answers else {})
    assert hashes(own / "data/dymatch") == model
    assert f"{right} of 50 checked labels are right" in cli(own, "audit")
    (own / "data/report/verdict.json").write_text("{}")
    assert "altered: data/report/verdict.json" in cli(own, "audit", ok=False)


def test_new_predictions_outdate_the_verdict_and_get_a_check_of_their_own(own, truth):
    cli(own, "check", "-n", 30)
    first = fill(own / "check.csv", truth)
    change(own, {"match": {"method": "probe"}})
    assert "stale" in cli(own, "check", ok=False)
    run_stages(own, "match")
    assert (verdict(own)["current"], verdict(own)["asked"]) == (False, 30)
    assert "checked_accuracy" not in metrics(own)
    assert "out of date" in cli(own, "stage", "summary")

    assert "new check" in cli(own, "check", "-n", 20, "--out", "second.csv")
    both = fill(own / "second.csv", truth)
    run_stages(own, "report")
    assert (verdict(own)["current"], verdict(own)["asked"], len(both)) == (True, 20, 50)
    assert not first.keys() & verdict(own)["answers"].keys()
    assert both.items() <= {(row["path"], row["label"]) for row in predictions(own) if row["given"] == "true"}


def test_an_app_answers_one_image_at_a_time_and_takes_answers_back(own, truth):
    cli(own, "check", "-n", 3)
    project = Project(own)
    first, second, third = read_check(project).paths
    assert answer_check(project, {first: "(Unsure)"}).verdict is None
    answer_check(project, {second: "bird", third: truth[third]})
    answer_check(project, {third: ""})
    record = read_check(project)
    assert (record.answers, record.waiting) == ({first: "(unsure)", second: "bird"}, [third])
    assert record.verdict.new_classes == ["bird"]
    with pytest.raises(UserError, match="not an image"):
        answer_check(project, {"other.png": "one"})
    run_stages(own, "report")
    assert next(row["label"] for row in predictions(own) if row["path"] == second) == "bird"


def test_a_lost_check_comes_back(own, truth):
    shell(own, "git", "init")
    cli(own, "check", "-n", 10)
    answers = {path: truth[path] for path in read_check(Project(own)).paths}
    answer_check(Project(own), answers)
    (own / "check.csv").unlink()
    (own / "check.drawn").unlink()
    run_stages(own, "report")
    assert verdict(own)["answers"] == answers


def test_a_file_that_is_not_a_check_is_left_alone(project, job):
    (project / "notes.csv").write_text("path,label\n000.png,zero\n")
    before = hashes(job), (project / "params.yaml").read_text()
    assert "not the sheet of a check" in cli(project, "check", "--out", "notes.csv", ok=False)
    assert "holds labels" in cli(project, "check", "--out", job / "labels.csv", ok=False)
    assert "--error is 5" in cli(project, "check", "--error", 5, ok=False)
    assert (hashes(job), (project / "params.yaml").read_text()) == before
    assert (project / "notes.csv").read_text() == "path,label\n000.png,zero\n"


def test_answers_join_the_labels_once_and_a_given_label_stands(own, job, truth):
    shutil.copy(job / "labels.csv", own / "labels.csv")
    run_stages(change(own, {"labels": {"sheet": "labels.csv"}}), "labels", "labels")
    assert "no answers" in cli(own, "check", "--join", ok=False)
    given = {row["path"]: row["label"] for row in read_csv(own / "labels.csv")}
    cli(own, "check", "-n", 5)
    *paths, last = read_check(Project(own)).paths
    answer_check(Project(own), {path: truth[path].upper() for path in paths} | {last: "(none)", "000.png": "(unsure)"})
    assert "Added 5 " in cli(own, "check", "--join")
    assert "Added 0 " in cli(own, "check", "--join")
    joined = {row["path"]: row["label"] for row in read_csv(own / "labels.csv")}
    assert joined == given | {path: truth[path] for path in paths} | {last: "(none)"}


def test_none_and_unsure_reach_the_predictions_and_the_sort_and_are_not_asked_again(own, job, tmp_path):
    rows = [tuple(row.values()) for row in read_csv(job / "labels.csv")]
    write_csv(own / "labels.csv", ("path", "label"), [*rows, ("300.png", "(None)"), ("301.png", "(unsure)")])
    run_stages(change(own, {"labels": {"sheet": "labels.csv"}}), "labels")
    none, unsure = (next(row for row in predictions(own) if row["path"] == path) for path in ("300.png", "301.png"))
    assert list(none.values())[1:] == ["(none)", "1.0", "true", "true", "false"]
    assert (unsure["label"] in NAMES, unsure["given"]) == (True, "false")
    assert "A person put 1 image outside" in (own / "data/report/report.html").read_text()
    assert "given as (none)" in cli(own, "audit", "300.png")

    cli(own, "check", "-n", 1000)
    asked = read_check(Project(own)).paths
    assert len(asked) == len({*asked} - {"300.png", "301.png"}) == 320 - 18
    answer_check(Project(own), {asked[0]: "(none)", asked[1]: "(unsure)"})
    run_stages(own, "report")
    cli(own, "sort", "--to", tmp_path / "sorted")
    parts = {row["path"]: row["part"] for row in read_csv(tmp_path / "sorted/manifest.csv")}
    assert [parts[path] for path in ("300.png", "301.png", *asked[:2])] == ["unknown", "doubtful"] * 2
