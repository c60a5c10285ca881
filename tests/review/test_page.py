import re
from dataclasses import replace

import numpy as np
import pytest
from review.synthetic import finished_run
from sklearn.metrics import silhouette_score

from fewlabel.checking.record import CheckRecord
from fewlabel.inputs.answers import NO_CLASS
from fewlabel.model.answers import Answers
from fewlabel.review.galleries import class_galleries, cluster_galleries
from fewlabel.review.page import notebook_card, report_page
from fewlabel.review.plots import plots
from fewlabel.review.pool_map import PoolMap

DAM = {"domains": 2, "object": 0.25, "layout": 0.75}
ODD_NAMES = ("<i id=leak>", "$\\nope{$ 猫", '"><b id=leak>')


def page_of(run, pictures=None):
    return report_page(run, PoolMap(np.arange(4), np.eye(4, 2)), DAM, pictures or {})


@pytest.fixture(scope="module")
def odd_run():
    run = finished_run(classes=ODD_NAMES)
    run = replace(run, pool=replace(run.pool, names=[f'"><u id=leak>{name}' for name in run.pool.names]))
    return run, plots(run)


def test_the_page_gives_the_figures_and_keeps_names_as_text(odd_run):
    page = page_of(*odd_run)
    for text in ("83.3%", "+50.0 points", "2 domains aligned", "layout 75%, object 25%", "Test accuracy: 83.3%"):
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
    assert ("90% (likely 80 to 95%)" in page) == (run.given < 0).any()
    assert not re.search(r"Test accuracy|Recall|\bnan%|>nan", page)


def test_a_thousand_classes_of_noise_fit_in_the_page():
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
    drawn = PoolMap.of(run.embedding)
    assert silhouette_score(drawn.points, run.labels) > 0.6
    assert (PoolMap.from_bytes(drawn.to_bytes()).points == drawn.points).all()
    landmarks = drawn.landmarks(run.labels, np.array([0.05, 0.05]))
    assert {label: run.labels[point] for label, point in landmarks.items()} == {0: 0, 1: 1, 2: 2}
    assert len(drawn.landmarks(run.labels, np.array([2, 2]))) == 1


@pytest.mark.parametrize("images", [2, 20])
def test_images_that_look_the_same_still_have_a_place(images):
    assert np.isfinite(PoolMap.of(np.ones((images, 4), np.float32)).points).all()


def test_the_verdict_and_next_step_come_before_the_method():
    page = page_of(finished_run(test=False, truth=False))
    places = [page.index(text) for text in ("90% (likely 80 to 95%)", "fewlabel check -n 18", "Most certain", "t-SNE")]
    assert places == sorted(places)
    assert "Is this <b>a</b>, or b?" in page


def test_a_check_is_shown_only_while_it_is_about_the_predictions():
    run = finished_run(300, test=False, truth=False)
    record = CheckRecord.asking(run.guesses, 100)
    run = replace(run, check=replace(record, answers={path: "abc"[int(path[:-4]) % 3] for path in record.paths}))
    assert all(text in page_of(run) for text in ("of 100 checked labels are right", "Precision"))
    changed = page_of(replace(run, given=np.where(np.arange(300) == 6, NO_CLASS, run.given)))
    assert "out of date" in changed
    assert not re.search("checked labels are right|Precision", changed)


@pytest.mark.parametrize("truth", [False, True])
def test_names_alone_make_a_page_that_claims_nothing(truth):
    run = finished_run(labelled=0, test=False, truth=truth)
    answers = Answers(run.pool.answers.probabilities * [1, 1, 0], np.zeros(24, bool))  # No image is of the last class.
    run = replace(run, pool=replace(run.pool, answers=answers, earlier={"match": run.pool.labels}))
    page = page_of(run, plots(run))
    assert "Nothing has checked this result" in page
    assert page.count(">Not tested<") == 2
    assert not re.search(r"Expected accuracy|None were|\bnan%|>nan", page + notebook_card(run))
    assert not {"expected_accuracy", "unknown"} & run.metrics.keys()


def test_a_class_that_no_label_reaches_is_shown():
    run = finished_run(300, labelled=2, test=False, truth=False)
    assert {row % 3 for group in run.unreached for row in group.rows} == {2}
    shown = page_of(run).partition('id="unreached"')[2].partition('id="suspects"')[0]
    assert f'alt="{run.unreached[0].rows[0]}.png"' in shown


@pytest.mark.parametrize(
    ("width", "scheme", "paper"), [(1280, "light", "247"), (900, "light", "247"), (360, "dark", "19")]
)
def test_chromium_shows_and_enlarges_every_picture_within_the_window(odd_run, tmp_path, page, width, scheme, paper):
    (tmp_path / "report.html").write_text(page_of(*odd_run), encoding="utf-8")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("main img").evaluate_all("images => images.every(image => image.naturalWidth)")
    assert page.locator("html").evaluate("html => html.scrollWidth") <= width
    assert page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor").startswith(f"rgb({paper},")
    small, large = page.locator("img.picture"), page.locator("dialog img")
    small.first.press("Enter")
    assert large.bounding_box()["width"] > 4 * small.first.bounding_box()["width"]
    page.keyboard.press("ArrowRight")
    assert small.nth(1).get_attribute("alt") in page.locator("dialog p").inner_text()
    large.click()
    assert (large.is_visible(), page.locator("#leak").count()) == (False, 0)
