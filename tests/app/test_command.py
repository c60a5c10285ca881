"""`fewlabel label` as a user runs it: from a folder to a checked result, with real DVC."""

import re
import signal
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from jobs import NAMES, change, cli, predictions, shell, tiny
from playwright.sync_api import expect

from fewlabel.inputs.tables import read_csv
from fewlabel.stages.project.layout import Project
from fewlabel.storage.files import read_json

LONG = 300_000


@pytest.fixture
def fresh(job, tmp_path):
    said = cli(tmp_path, "init", "project", "--images", job / "pool", "--classes", ", ".join(NAMES))
    assert said.endswith("fewlabel label\n")
    return change(tmp_path / "project", tiny(job), {"dymatch": {"steps": 0}})


@contextmanager
def running(project):
    with subprocess.Popen(["fewlabel", "label", "--no-browser"], cwd=project, stdout=subprocess.PIPE, text=True) as app:
        try:
            yield app, re.search(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", app.stdout.readline())[0]
        finally:
            app.send_signal(signal.SIGINT)


def answer(page, truth):
    path = page.wait_for_selector(".photo[data-ready] figcaption", state="attached", timeout=LONG).text_content()
    page.keyboard.press(str(NAMES.index(truth[path]) + 1))
    expect(page.locator(".photo[data-ready] figcaption", has_text=path)).to_have_count(0)


@pytest.mark.parametrize(("classes", "message"), [("cat", "two classes"), ("cat,Cat", "case"), ("a,(none)", "answer")])
def test_init_refuses_bad_classes_before_it_writes(job, tmp_path, classes, message):
    assert message in cli(tmp_path, "init", "project", "--images", job / "pool", "--classes", classes, ok=False)
    assert not (tmp_path / "project").exists()


def test_an_answer_survives_a_kill_and_a_project_has_one_server(fresh):
    assert Project(fresh).params().labels.classes == list(NAMES)
    with running(fresh) as (app, address):
        assert "running on this project already" in shell(fresh, "fewlabel", "label", "--no-browser", ok=False)
        httpx.post(f"{address}answers", json=[[5, "", "=two"]], headers={"X-Tab": "1"}, trust_env=False, timeout=60)
        app.kill()
    with running(fresh) as (app, address):
        assert httpx.get(f"{address}about/5", trust_env=False, timeout=60).json()["said"] == "=two"
        app.send_signal(signal.SIGINT)
        assert app.wait() == 0


def test_from_a_folder_to_a_checked_and_sorted_result(page, fresh, truth):
    page.set_default_timeout(LONG)
    with running(fresh) as (_, address):
        page.goto(address)
        for _ in range(24):
            answer(page, truth)
        page.click("nav >> text=Check")
        page.click("text=Run the pipeline, then check 100")
        for _ in range(12):
            answer(page, truth)
            assert not page.locator("main .guess, main .offer").count()
        page.click("text=Verdict so far")
        headline = page.text_content("text=checked labels are right")
        expect(page.locator("tr")).to_have_count(len(NAMES))
        assert len([row for row in read_csv(fresh / "labels.csv") if row["label"]]) == 24

        page.click("nav >> text=Finish")
        page.click("text=Run the pipeline")
        with page.expect_download() as download:
            page.click("text=predictions.csv")
        assert read_csv(download.value.path()) == predictions(fresh)
        assert headline.startswith(f"{read_json(fresh / 'data/report/verdict.json')['right']} of 12 checked")
        assert sum(row["given"] == "true" for row in predictions(fresh)) == 24 + 12
        page.click("button:text-is('Sort')")
        page.wait_for_selector("text=Sorting: done")
        assert len(list((fresh / "sorted").rglob("*.png"))) == 320
    cli(fresh, "audit")
