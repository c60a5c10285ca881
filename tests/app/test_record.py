"""The sheet loses nothing, whoever else saves it."""

import errno
import os

import pytest

from fewlabel.app import record as module
from fewlabel.app.record import Record
from fewlabel.errors import UserError
from fewlabel.review.sheet import Sheet

KNOWN = [f"{number}.png" for number in range(6)]
OPENED = "path,label\n0.png,cat\n1.png,dog\n"


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "SETTLING", 0)
    (tmp_path / "labels.csv").write_text(OPENED)
    return Record(tmp_path / "labels.csv", lambda file: Sheet.read(file, KNOWN))


def on_disk(record):
    return Sheet.read(record.file, KNOWN).labels


def test_an_edit_elsewhere_is_taken_in_before_the_next_answer(record):
    record.file.write_text("path,label\n0.png,bird\n2.png,cat\n")
    record.change({"3.png": "dog"})
    assert on_disk(record) == {"0.png": "bird", "2.png": "cat", "3.png": "dog"}
    assert not record.overruled


def test_saves_from_an_older_copy_bring_their_edits_and_undo_no_answer(record):
    record.change({"2.png": "cat", "3.png": "cat", "1.png": "cat"})
    for added in ("3.png,bird\n", "3.png,bird\n4.png,dog\n"):
        record.file.write_text(OPENED + added)
        record.refresh()
        assert record.overruled == {"2.png": "", "1.png": "dog"}
    assert on_disk(record) == {"0.png": "cat", "1.png": "cat", "2.png": "cat", "3.png": "bird", "4.png": "dog"}


def test_a_deleted_sheet_is_written_again(record):
    record.file.unlink()
    record.refresh()
    assert on_disk(record) == {"0.png": "cat", "1.png": "dog"}


def test_a_sheet_that_cannot_be_read_is_not_overwritten(record):
    record.file.write_text(broken := OPENED + "0.png,bird\n")
    with pytest.raises(UserError, match="Keep one"):
        record.change({"3.png": "dog"})
    assert record.file.read_text() == broken
    record.file.write_text(OPENED)
    record.change({"3.png": "dog"})
    assert (len(on_disk(record)), record.fault) == (3, "")


def test_a_full_disk_refuses_the_answer_and_keeps_the_sheet(record, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UserError, match="the disk is full"):
        record.change({"3.png": "dog"})
    assert [file.read_text() for file in record.file.parent.iterdir()] == [OPENED]
    assert record.sheet.labels == on_disk(record)
