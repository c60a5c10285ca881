import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from review.browser import chromium, needs_chromium
from review.synthetic import embedding_of, finished_run
from sklearn.metrics import silhouette_score

from fewlabel.review import pool_map
from fewlabel.review.galleries import class_galleries, cluster_galleries
from fewlabel.review.page import report_page
from fewlabel.review.plots import plots
from fewlabel.review.pool_map import PoolMap

DAM = {"domains": 2, "object": 0.25, "layout": 0.75}
ODD_NAMES = ("<i id=leak>", "$\\nope{$ 猫", '"><b id=leak>')


def page_of(run, pictures=None):
    return report_page(run, embedding_of(run), DAM, pictures or {})


@pytest.fixture(scope="module")
def odd_run():
    run = finished_run(classes=ODD_NAMES)
    run = replace(run, pool=replace(run.pool, names=[f'"><u id=leak>{name}' for name in run.pool.names]))
    return run, plots(run)


def test_the_page_gives_the_figures_and_keeps_names_as_text(odd_run):
    page = page_of(*odd_run)
    for text in ("83.3%", "+50.0 points", "2 domains aligned", "layout 75%, object 25%", "1 doubtful label<"):
        assert text in page
    assert "&lt;i id=leak&gt;" in page
    assert "id=leak>" not in page
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_two_runs_give_the_same_bytes(odd_run):
    run, pictures = odd_run
    assert list(pictures) == ["stages", "confusion", "kept", "purity", "thresholds", "losses"]
    assert page_of(run, plots(run)) == page_of(run, pictures)


@pytest.mark.parametrize(
    ("run", "names"),
    [
        (finished_run(20, "ab", test=False, truth=False, steps=0), ["kept", "purity"]),
        (finished_run(4, "ab", labelled=4, test=False, steps=0), ["purity"]),
    ],
    ids=["no truth", "no unlabelled images"],
)
def test_what_has_no_data_is_left_out(run, names):
    pictures = plots(run)
    page = page_of(run, pictures)
    assert list(pictures) == names
    assert "90.0%" in page
    assert not re.search(r"Test accuracy|Recall|\bnan%|>nan", page)


def test_a_thousand_classes_of_noise_fit_in_the_page(monkeypatch):
    monkeypatch.setattr(pool_map, "SAMPLE", 50)
    run = finished_run(2500, [f"class {n}" for n in range(1000)], labelled=1000, test=False, truth=False, side=32)
    page = page_of(run)
    assert "class 999<" in page
    assert len(page) < 13e6  # The plots add under 1 MB.


def test_galleries_show_the_ends_of_each_class_and_the_middle_of_each_cluster():
    run = finished_run(90)
    galleries = class_galleries(run)
    assert [run.class_table["recall"][gallery.label] for gallery in galleries] == [0.75, 0.75, 1]
    for gallery in galleries:
        members = np.flatnonzero((run.labels == gallery.label) & ~run.unknown)
        ranked = sorted(members, key=lambda row: -run.pool.confidence[row])
        assert [*gallery.surest, *gallery.least_sure] == ranked[:7] + ranked[-7:]
    assert [gallery.nearest[:2].tolist() for gallery in cluster_galleries(run)] == [[0, 3], [1, 4], [2, 5]]


def test_the_map_keeps_classes_apart_and_names_them_where_there_is_room():
    run = finished_run(90)
    drawn = PoolMap.of(embedding_of(run))
    assert silhouette_score(drawn.points, run.labels) > 0.6
    landmarks = drawn.landmarks(run.labels, np.array([0.05, 0.05]))
    assert {label: run.labels[point] for label, point in landmarks.items()} == {0: 0, 1: 1, 2: 2}
    assert len(drawn.landmarks(run.labels, np.array([2, 2]))) == 1


@pytest.mark.parametrize("images", [2, 20])
def test_images_that_look_the_same_still_have_a_place(images):
    assert np.isfinite(PoolMap.of(np.ones((images, 4), np.float32)).points).all()


@needs_chromium
def test_chromium_shows_every_picture_within_the_window(odd_run, tmp_path):
    check = """<script>onload = () => document.title = JSON.stringify([
        [...document.images].every(image => image.naturalWidth), document.querySelectorAll(".plot").length,
        document.documentElement.scrollWidth <= innerWidth, document.getElementById("leak")])</script>"""
    page = tmp_path / "report.html"  # The check goes before the page's ban on scripts.
    page.write_text(page_of(*odd_run).replace("<meta name=", f"{check}<meta name=", 1), encoding="utf-8")
    command = [*chromium(tmp_path / "profile"), "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, timeout=90)
    assert b"<title>[true,5,true,null]</title>" in shown.stdout
