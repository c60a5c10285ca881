import csv

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fewlabel.errors import UserError
from fewlabel.inputs import cells
from fewlabel.inputs.sheets import read_labels, read_rows
from fewlabel.inputs.tables import read_csv, write_csv

CAFE = "b/cafe\u0301 2.JPG"
KNOWN = ["a/1.png", CAFE, "a/same.png", "b/same.png"]
quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_labels(tmp_path / "labels.csv", KNOWN, test_paths=["test/a/1.png"], images=tmp_path / "photos")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na/1.png,NA\nb/café 2.JPG,007\n",
        "\ufeffsep=;\r\nClass;File Name\r\nNA;a\\1.png\r\n007;.\\b\\café 2.JPG\r\n;\r\n",
        "My labels, March\n\nid\timage\tcategory\tnote\n1\t1.png\tNA\ta, b\n\n2\tcafé 2.jpg\t007\n",
        'path, label\nC:\\photos\\a\\1.png, "NA"\nfile:///home/me/photos/b/caf%C3%A9%202.JPG, 007 \n',
        "1.png,NA\n./b/café 2.JPG,007",
        "Pets\nNA\xa0;1.png\n007;café 2.JPG",
        "id,label\n1,NA\ncafé 2,007\n",
        "path,label\n1.png,NA\n1.png,\ngone.png,\npath,label\n1.png,NA\ncafé 2.JPG,007\na/same.png\n",
    ],
)
def test_sheets_as_people_save_them(read, text):
    assert read(text) == {"a/1.png": "NA", CAFE: "007"}


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet()
    for row in [["Labels"], [], ["LABEL", "Path"], [7, "1.png"], [2.0, "a/same.png"], [None, "b/same.png"]]:
        page.append(row)
    page["A4"].number_format = "000"
    book.save(tmp_path / "labels.xlsx")
    assert read_labels(tmp_path / "labels.xlsx", KNOWN) == {"a/1.png": "007", "a/same.png": "2"}
    assert read_rows(tmp_path / "labels.xlsx")[3] == ["007", "1.png"]


@pytest.mark.parametrize("text", ["", "\n,\n", "path,label\n", "path,label\n1.png,\n"])
def test_no_labels_is_no_error(read, text):
    assert read(text) == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\n\ngone.png,x\n", "row 3: 'gone.png' is not among"),
        ("gone.png,x\n1.png,y\nlost.png,y", "row 1: 'gone.png' is not among.*2 of the 3"),
        ("path,label\nc/1.png,x\n", "row 2: 'c/1.png' is not among"),
        ("path,label\nsame.png,x\n", "row 2.*a/same.png or b/same.png"),
        ("path,label\n1.png,x\na/1.png,y\n", "row 2 labels a/1.png 'x', but row 3 labels it 'y'"),
        ("path,label\n1.png,Cat\na/same.png,cat\n", r"'Cat' \(row 2\) and 'cat' \(row 3\)"),
        ("path,label\ntest/a/1.png,x\n", "row 2.*test image"),
        ("path,label\n,x\n", "row 2.*no path"),
        ("path,label\n1.png,cat, big\n", "row 2.*more cells"),
        ('path,label\n1.png,"cat\na/same.png,dog\n', "row 2.*quotation"),
        ("path,label,Label\n1.png,x,y\n", "two columns"),
        ("path,confidence\n1.png,0.5\n", "headed `path`"),
        ("path,label\n1.png,café\n".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_limits(read, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="100,000 characters"):
        read("," * 200_000)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(cells.MAX_BYTES + 1)
    with pytest.raises(UserError, match="500 MB"):
        read_labels(tmp_path / "huge.csv", KNOWN)
    names = [str(number) for number in range(10_001)]
    write_csv(tmp_path / "many.csv", ["path", "label"], zip(names, names, strict=True))
    with pytest.raises(UserError, match="10,000 classes"):
        read_labels(tmp_path / "many.csv", names)
    monkeypatch.setattr(cells, "MAX_ROWS", 100)
    with pytest.raises(UserError, match="100 rows"):
        read("path,label\n" + "1.png,x\n" * 100)


awkward = st.text("=+-@'\",;\t\r\n <a7é", min_size=1, max_size=6)


@quick
@given(rows=st.lists(st.tuples(awkward, awkward), max_size=4))
def test_written_text_is_no_formula_and_comes_back(tmp_path, rows):
    write_csv(tmp_path / "t.csv", ["a", "b", "number"], [(*row, -0.5) for row in rows])
    assert read_csv(tmp_path / "t.csv") == [{"a": a, "b": b, "number": "-0.5"} for a, b in rows]
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        for a, b, number in list(csv.reader(file))[1:]:
            assert not {a[0], b[0]} & set("=+-@\t\r")
            assert number == "-0.5"


@quick
@given(labels=st.dictionaries(awkward.map("{}.png".format), awkward.map(str.strip).filter(bool), max_size=4))
def test_what_we_write_feeds_back_as_a_sheet(tmp_path, labels):
    write_csv(tmp_path / "p.csv", ["path", "label", "size"], [(*row, 0.9) for row in labels.items()])
    assert read_labels(tmp_path / "p.csv", list(labels)) == labels
