import pytest

from fewlabel.review.sheet import Sheet

KNOWN = ["a/1.png", "a/2.png", "=3.png"]


def test_our_own_sheet_is_rewritten_exactly_and_without_a_backup(tmp_path):
    file, sheet = tmp_path / "labels.csv", Sheet({"a/1.png": "-1", "a/2.png": "007"}, ["=3.png"])
    sheet.write(file)
    assert file.read_text() == "\ufeffpath,label\na/1.png,'-1\na/2.png,007\n'=3.png,\n"
    assert Sheet.read(file, KNOWN) == sheet
    assert Sheet.read(file, KNOWN).write(file) is None


@pytest.mark.parametrize(
    "text",
    [
        "path,note,label\na/1.png,blurred,cat\na/2.png,,\n",
        "My pets\npath,label\na/1.png,cat\na/2.png,\n",
        "path,label\na/1.png,cat\na/2.png,\ngone.png,\n",
        "id;Class;File name\n1;cat;1.png\n;;C:\\pets\\a\\2.png\n",
    ],
)
def test_a_sheet_with_more_in_it_is_backed_up_beside_earlier_backups(tmp_path, text):
    file, earlier = tmp_path / "labels.csv", tmp_path / "labels.backup-1.csv"
    file.write_text(text)
    earlier.write_text("earlier")
    backup = Sheet.read(file, KNOWN, images=tmp_path / "pets").asking(["=3.png"]).write(file)
    assert (backup.name, backup.read_text(), earlier.read_text()) == ("labels.backup-2.csv", text, "earlier")
    assert file.read_text() == "\ufeffpath,label\na/1.png,cat\na/2.png,\n'=3.png,\n"


def test_columns_after_ours_stay_with_their_rows(tmp_path):
    file = tmp_path / "labels.csv"
    file.write_text("path,label,note\na/1.png,cat,blurred\na/2.png,dog\n")
    assert Sheet.read(file, KNOWN).changing({"a/1.png": "", "=3.png": "cat"}).write(file) is None
    assert file.read_text() == "\ufeffpath,label,note\na/2.png,dog,\n'=3.png,cat,\na/1.png,,blurred\n"


def test_a_label_from_elsewhere_fills_a_waiting_row():
    sheet = Sheet({"a/1.png": "cat"}, ["a/2.png", "=3.png"]).adding(
        Sheet({"a/1.png": "cat", "=3.png": "dog"}, []), "old.csv"
    )
    assert sheet.rows == [("a/1.png", "cat"), ("=3.png", "dog"), ("a/2.png", "")]
