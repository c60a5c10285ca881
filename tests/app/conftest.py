import shutil

import pytest
from jobs import new_project
from serving import serving

from fewlabel.inputs.tables import read_csv


@pytest.fixture
def truth(job):
    return {row["path"]: row["label"] for row in read_csv(job / "truth.csv")}


@pytest.fixture
def folder(job, tmp_path):
    """A project in which nothing has run, with no labels."""
    return new_project(tmp_path / "project", job, {"labels": {"sheet": "labels.csv"}})


@pytest.fixture
def blank(folder):
    with serving(folder) as app:
        yield app


@pytest.fixture
def app(folder, job):
    """With four labels for each of four classes."""
    shutil.copy(job / "labels.csv", folder)
    with serving(folder) as app:
        yield app
