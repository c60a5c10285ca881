"""The page, in Chromium."""

import pytest
from jobs import new_project
from PIL import Image, ImageDraw
from playwright.sync_api import expect
from serving import serving, until

from fewlabel.errors import UserError
from fewlabel.params import load_params

expect.set_options(timeout=30_000)


def shown(page):
    """The path of the image that is ready for an answer."""
    return page.wait_for_selector(".photo[data-ready] figcaption", state="attached").text_content()


def opened(page, app, view=""):
    page.goto(f"{app.server.address}#{view}")
    return page.wait_for_selector(".tile") if view.startswith("review") else shown(page)


def name(page, text, *keys):
    page.keyboard.type(text)
    for key in (*keys, "Enter"):
        page.keyboard.press(key)


def answered(page, path):
    expect(page.locator("figcaption")).not_to_have_text(path)
    return shown(page)


def test_from_nothing_names_are_taken_as_typed_and_stay_text(page, blank):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    path, expected = opened(page, blank), {}
    markup = "<img src=x onerror=alert(1)>"
    for typed, keys, label in [("cattle", (), "cattle"), ("cat", (), "cat"), ("catt", ("ArrowDown",), "cattle"),
                               ("CAT", (), "cat"), (markup, (), markup)]:  # fmt: skip
        name(page, typed, *keys)
        expected[path], path = label, answered(page, path)
    for key, label in {"2": "cat", "-": "(none)", "?": "(unsure)"}.items():
        page.keyboard.press(key)
        expected[path], path = label, answered(page, path)
    assert blank.labels() == expected
    page.reload()
    expect(page.locator(".class .name")).to_have_text(["cattle", "cat", markup, "None of these", "Can't tell"])
    expect(page.locator("#undo")).to_be_enabled()
    assert all(url.startswith(blank.server.address) for url in requests)


def test_a_double_click_or_a_held_key_labels_one_image(page, app):
    path = opened(page, app)
    page.dblclick('.class[value="one"]')
    second = answered(page, path)
    page.keyboard.down("1")
    third = answered(page, second)
    page.keyboard.down("1")  # It repeats.
    page.keyboard.up("1")
    page.keyboard.press("ArrowRight")
    answered(page, third)
    assert list(app.labels().items())[16:] == [(path, "one"), (second, "zero")]


def test_enter_confirms_the_guess_or_presses_the_focused_button_and_backspace_clears(page, app):
    path = opened(page, app.learnt())
    guess = page.text_content(".offer.first .name").removesuffix("?").replace("None of these", "(none)")
    page.keyboard.press("Enter")
    second = answered(page, path)
    page.focus(".palette input")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    answered(page, second)
    assert (app.labels()[path], app.labels()[second]) == (guess, "=two")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".photo[data-ready] figcaption")).to_have_text(second)
    page.keyboard.press("Backspace")
    expect(page.locator(".mine")).to_have_count(0)
    assert second not in app.labels()
    page.keyboard.press("Control+z")
    expect(page.locator(".mine .said")).to_have_text("=two")


def test_a_key_at_the_end_changes_nothing_and_keys_stay_when_a_class_empties(page, app):
    zeros = [path for path, label in app.labels().items() if label == "zero"]
    app.answer(dict.fromkeys(zeros, "one"), was="zero")
    app.answer({path: "one" for path in list(app.number)[:-1] if path not in app.labels()})
    path = opened(page, app)
    page.keyboard.press("4")
    expect(page.get_by_text("Every image has an answer")).to_be_visible()
    page.keyboard.press("2")
    page.reload()
    assert app.labels()[path] == "NA"


def test_a_grid_relabels_a_range_and_confirms_only_what_is_on_screen(page, app):
    grid, paths = app.learnt().get("grid", order="sure"), app.workspace.images.paths
    opened(page, app, "review?order=sure")
    page.click('[data-index="1"]')
    page.click('[data-index="4"]', modifiers=["Shift"])
    page.click('[data-index="2"]')
    page.keyboard.press("?")
    expect(page.locator(".tile .said")).to_have_count(3)
    expected = {paths[grid["ids"][index]]: "(unsure)" for index in (1, 3, 4)}
    assert dict(list(app.labels().items())[16:]) == expected

    box = page.locator(".tiles").bounding_box()
    tiles = [tile.bounding_box() for tile in page.locator(".tile").all()]
    whole = sum(tile["y"] + tile["height"] <= box["y"] + box["height"] + 16 for tile in tiles)
    page.wait_for_function("() => [...document.querySelectorAll('.tile img')].every(image => image.complete)")
    page.keyboard.press("Shift+Enter")
    until(lambda: len(app.labels()) > 19)
    guesses = {paths[grid["ids"][index]]: grid["words"][grid["guess"][index]] for index in range(whole)}
    assert dict(list(app.labels().items())[16:]) == guesses | expected
    page.click("#undo")
    until(lambda: len(app.labels()) == 19)


def test_a_grid_of_100_000_holds_only_the_tiles_near_the_screen(page, app):
    columns = {"ids": [number % 320 for number in range(100_000)], "said": [-1] * 100_000}
    grid = {"words": ["one"], "total": 100_000, "guess": [0] * 100_000, "percent": [50] * 100_000, **columns}
    page.route("**/grid?*", lambda route: route.fulfill(json=grid))
    opened(page, app, "review")
    for share in (0.3, 0.6, 1):
        page.eval_on_selector(".tiles", f"tiles => tiles.scrollTop = {share} * tiles.scrollHeight")
    expect(page.locator('[data-index="99999"]')).to_be_in_viewport()
    assert page.locator(".tile").count() < 100


def test_in_a_narrow_window_the_photo_and_the_classes_stay_in_view(page, app):
    for number in range(30):
        app.post("classes", {"new": f"class {number}"})
    page.set_viewport_size({"width": 380, "height": 640})
    path = opened(page, app)
    page.click('.class[value="class 29"]')
    answered(page, path)
    for part in (".frame", ".palette", "nav"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator(".frame").bounding_box()["height"] > 150


@pytest.mark.parametrize("fault", ["disk", "server"])
def test_an_answer_that_is_not_on_disk_is_not_shown_as_saved(page, app, monkeypatch, fault):
    def full(_):
        raise UserError("labels.csv can't be written: the disk is full.")

    path = opened(page, app)
    if fault == "disk":
        monkeypatch.setattr(app.workspace.record, "_save", full)
    else:
        app.server.stop()
        expect(page.locator("#banners")).to_contain_text("The server is gone")
    page.keyboard.press("1")
    expect(page.locator("#saved")).to_have_text("Not saved")
    assert (shown(page), len(app.labels())) == (path, 16)


def test_a_save_from_an_older_copy_is_reported_and_can_be_accepted(page, app):
    path, opened_copy = opened(page, app), app.sheet.read_text()
    page.keyboard.press("1")
    answered(page, path)
    app.sheet.write_text(opened_copy)
    expect(page.locator("#banners")).to_contain_text("1 newer answer put back")
    assert path in app.labels()
    page.click("text=Use the copy as it was saved")
    expect(page.locator("#banners")).to_be_empty()
    assert path not in app.labels()


def test_with_the_second_model_names_alone_give_guesses_and_text_finds_images(page, job, tmp_path):
    colours = ["blue", "green", "red"]
    (images := tmp_path / "discs").mkdir()
    for number in range(18):
        disc = Image.new("RGB", (48, 48), "white")
        ImageDraw.Draw(disc).ellipse((number / 2, 4, 30 + number / 2, 40), colours[number % 3])
        disc.save(images / f"{number}.png")
    changes = {
        "ingest": {"images": str(images), "test": None},
        "labels": {"sheet": "labels.csv", "classes": colours},
        "look": {"model": load_params().look.model},
    }
    with serving(new_project(tmp_path / "project", job, changes)) as app:
        opened(page, app.learnt(), "review")
        page.fill("[type=search]", "a red circle")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Order")).to_have_count(0)
        expect(page.locator(".tile .guess").first).to_have_text("red?")
        assert page.locator(".tile .guess").all_text_contents()[:6] == ["red?"] * 6
        assert (app.labels(), app.get("state")["model"]["estimate"]) == ({}, None)


def test_the_dialog_merges_classes(page, app):
    opened(page, app)
    page.click("text=Edit classes")
    page.fill('[aria-label="Name of zero"]', "one")
    page.click("dialog button:text-is('Merge')")
    expect(page.locator("dialog .rows form")).to_have_count(3)
    assert list(app.labels().values()).count("one") == 8
