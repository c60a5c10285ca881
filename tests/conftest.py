import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run two at a time, and so do the processes that they start.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """A user's files: images, a sheet, a test tree, the pool's truth, and weights for a tiny backbone."""
    from jobs import write_job

    return write_job(tmp_path_factory.mktemp("job"))


@pytest.fixture(scope="session")
def finished(job, tmp_path_factory):
    """A project in which every stage has run. Tests that change it take `project`."""
    from jobs import new_project, run_stages

    return run_stages(new_project(tmp_path_factory.mktemp("finished"), job))


@pytest.fixture
def project(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "project"))


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, through Playwright. `.ci/run` installs one, so there a missing one is a failure."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A fresh tab. An error in its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors
