"""The page in headless Chromium: real keystrokes in, the saved sheet out."""

import json
import subprocess
import time
from itertools import count

import numpy as np
import pytest
from review.browser import chromium, needs_chromium

from fewlabel.inputs.manifest import Manifest
from fewlabel.review.labelling import Sheet, write_page

PATHS = [f"{number}.png" for number in range(8)]
CONTROL = 2

pytestmark = needs_chromium


class Browser:
    """Speaks the DevTools protocol, which Chromium reads from descriptor 3 and answers on 4."""

    def __init__(self, profile):
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            *chromium(profile),
            "--remote-debugging-pipe",
        ]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers, self.session = count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := json.loads(b"".join(iter(self._byte, b"\0")))).get("id") != request["id"]:
            pass
        return reply.get("result", {})

    def _byte(self):
        return self.process.stdout.read(1) or pytest.fail("Chromium has quit")

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True).get("result", {}).get("value")

    def visit(self, page):
        self.value("window.left = true")
        time.sleep(0.5)  # Chromium passes stored values between its processes in its own time.
        self.call("Page.navigate", url=page.as_uri())
        wait_for(lambda: self.value("!window.left && document.readyState == 'complete'"))

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = key if len(key) == 1 and not modifiers else ""
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, modifiers=modifiers)


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    with browser.process:  # It quits when its pipe closes.
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(labels, paths=PATHS):
        pool, pixels = Manifest(paths, np.arange(len(paths))), np.zeros((len(paths), 8, 8, 3), np.uint8)
        browser.visit(write_page(tmp_path / "labels.csv", Sheet(labels, []).asking(paths), pool, pixels))

    return show


@pytest.fixture
def save(browser, tmp_path):
    def save(paths=PATHS):
        browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
        browser.value("delete window.showSaveFilePicker")  # As in Firefox and Safari.
        browser.press("s", modifiers=CONTROL)
        wait_for(lambda: (tmp_path / "labels.csv").exists() and (tmp_path / "labels.csv").stat().st_size)
        sheet = Sheet.read(tmp_path / "labels.csv", paths)
        assert not sheet.has_extras
        assert len(sheet.rows) == len(paths)
        return [sheet.labels.get(path, "") for path in paths]

    return save


def test_digits_completion_and_new_classes(browser, show, save):
    show({"0.png": "dog", "1.png": "cattle"})
    browser.press("2", *"ca", "Enter", *"cat", "ArrowDown", "Enter", "3", *"DOG", "Enter", *"og", "Enter")
    assert save() == ["dog", "cattle", "dog", "cattle", "cat", "cat", "dog", "og"]


def test_moving_clearing_and_undo(browser, show, save):
    show({"0.png": "a", "1.png": "b"})
    browser.press("1", "ArrowRight", "1", "1", "ArrowLeft", "2", "ArrowLeft", "ArrowLeft", "Delete", *"typo", "Enter")
    browser.press("z", modifiers=CONTROL)
    browser.press("x", "Escape", "Enter", "Enter", "2", "1")
    browser.press("z", modifiers=CONTROL)
    assert save() == ["a", "b", "a", "", "", "b", "b", ""]


def test_classes_that_are_numbers_keep_their_own_digits(browser, show, save):
    show({"0.png": "7", "1.png": "cat"})
    browser.press("7", "1", "3", "Enter", "3", *" 12", "Enter", *"13", "Enter")
    assert save() == ["7", "cat", "7", "cat", "3", "3", "12", "13"]


def test_unsaved_work_outlives_a_reload_but_never_overrules_the_sheet(browser, show, save):
    show({})
    browser.press(*"dog", "Enter", *"cat", "Enter", "1")
    show({})
    browser.press("2")
    show({"0.png": "Cat"})
    assert save() == ["Cat", "Cat", "dog", "Cat", "", "", "", ""]


def test_odd_text_stays_text(browser, show, save):
    paths = ["</script><b id=leak>.png", '=a,"b".png', " 猫\n.png", "<!--.png", "__proto__"]
    typed = ["=1+1", "'@x", '<i id=leak>,"é"']
    show({paths[0]: "</script><u id=leak>", paths[1]: "-007"}, paths)
    for name in typed:
        browser.press(*name, "Enter")
    assert browser.value("!document.getElementById('leak') && [...document.images].every(i => /^data:/.test(i.src))")
    assert save(paths) == ["</script><u id=leak>", "-007", *typed]


def test_the_save_dialog_gets_the_sheet_and_cancelling_it_saves_nothing(browser, show):
    show({}, PATHS[:1])
    browser.press("a", "Enter")
    browser.value("showSaveFilePicker = async () => { throw new DOMException('', 'AbortError') }")
    browser.press("s", modifiers=CONTROL)
    assert browser.value("document.getElementById('status').textContent") == "Not saved yet"
    browser.value("showSaveFilePicker = () => ({createWritable: () => ({write(t) { window.got = t }, close() {}})})")
    browser.press("s", modifiers=CONTROL)
    assert browser.value("window.got") == 'path,label\n"0.png","a"\n'
