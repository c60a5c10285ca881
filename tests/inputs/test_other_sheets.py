"""Other tools' sheets, rows that mean no image, and labels for a pool in memory."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from fewlabel.errors import UserError
from fewlabel.inputs.answers import NO_CLASS, UNLABELLED, UNSURE
from fewlabel.inputs.labels import given_labels
from fewlabel.inputs.manifest import Manifest
from fewlabel.inputs.paths import PathIndex
from fewlabel.inputs.sheets import read_sheet
from fewlabel.review.sheet import Sheet

KNOWN = ["1.png", "my 2.png", "3.png", "cat/4.png", "cat/5.png"]
RIGHT = {"1.png": "cat", "my 2.png": "big dog"}


@pytest.fixture
def read(tmp_path):
    def read(text, name="labels.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_sheet(tmp_path / name, KNOWN, images=tmp_path / "photos")

    return read


def task(image, *choices, cancelled=False):
    result = [{"type": "choices", "value": {"choices": choices}}]
    return {"data": {"image": image}, "annotations": [{"was_cancelled": cancelled, "result": result}]}


def cvat(*images):
    tags = (
        f'<image name="{name}">' + "".join(f'<tag label="{label}"/>' for label in labels) + "</image>"
        for name, *labels in images
    )
    return f"<annotations>{''.join(tags)}</annotations>"


UPLOADS = ["/data/upload/1/ab12cd30-1.png", "/data/upload/1/ab12cd31-my_2.png"]
TASKS = [task(UPLOADS[0], "cat"), task(UPLOADS[1], "big dog"), task("3.png", "fox", cancelled=True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f"annotator,choice,id,image\n1,cat,1,{UPLOADS[0]}\n1,big dog,2,{UPLOADS[1]}\n"),
        ("a.csv", f"annotation_id,id,image,lead_time,pet\n1,1,{UPLOADS[0]},2,cat\n2,2,{UPLOADS[1]},2,big dog\n"),
        ("a.csv", "image,choice\n/data/local-files/?d=x/1.png,cat\n/data/local-files/?d=x/my%202.png,big dog"),
        ("a.csv", "image,choice\ns3://bucket/x/1.png,cat\ns3://bucket/x/my%202.png?signed=1,big dog"),
        ("a.json", json.dumps(TASKS)),
        ("a.json", json.dumps([{"image": UPLOADS[0], "choice": "cat"}, {"image": UPLOADS[1], "choice": "big dog"}])),
        ("a.xml", cvat(("1.png", "cat"), ("my 2.png", "big dog"), ("3.png",))),
        ("a.jsonl", '{"file_name": "1.png", "label": "cat"}\n\n{"file_name": "my 2.png", "label": ["big dog"]}\n'),
        ("a.csv", "filename, cat, big dog, target\n1.png, 1, 0, 0\nmy 2.png, 0, 1, 0\n3.png, 0, 0, 0\n"),
        ("a.csv", "filename\t cat\t big dog\tRemarks\n1.png\t 1\t 0\tdark\nmy 2.png\t 0\t 1\n"),
        ("a.txt", "1.png cat\nmy 2.png  big dog\n3.png\n"),
        ("a.csv", "id,breed\n1,cat\nmy 2,big dog\n"),
        ("a.csv", "Bild;Tierart\n1.png;cat\nmy 2.png;big dog\n"),
        ("a.csv", "path,label,confidence,given\n1.png,cat,1.0,true\nmy 2.png,big dog,0.4,TRUE\n"),
        ("a.csv", "path,label,unknown,given\n1.png,cat,false,false\nmy 2.png,big dog,false,false\n"),
    ],
)
def test_other_tools_sheets(read, name, text):
    assert read(text, name).labels == RIGHT


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"file_name": "1.png", "label": [1, 2]}', r"several classes \(1, 2\)"),
        ("a.csv", "path,label\n1.png,\"['a', 'b']\"", "row 2: 1.png has several classes"),
        ("a.csv", 'image,choice\n1.png,"{""choices"": [""a"", ""b""]}"', "several classes"),
        ("a.csv", "path,label\n1.png,a\n3.png,b\n4.png,a|b", "row 4: 4.png has several classes"),
        ("a.txt", "1.png 1 2\n3.png 4", "several classes"),
        ("a.csv", "path,a,b\n1.png,1,1\n3.png,0,1", "several classes"),
        ("a.json", json.dumps([task("1.png", "a", "b")]), "several classes"),
        ("a.xml", cvat(("1.png", "a", "b")), "several classes"),
        ("a.xml", '<annotations><image name="1.png"><box label="a"/></image></annotations>', "no tags"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY a "b">]><annotations>&a;</annotations>', "not a readable export"),
        ("a.json", '{"images": []}', "one object for each image"),
        ("a.jsonl", '{"file_name": "1.png", "text": "a cat"}', "headed `label`"),
        ("a.csv", "path,label,confidence,given\n1.png,a,1.0,true\n3.png,b,1.0,false", "1 of its rows are guesses"),
        ("a.csv", "path,label,confidence,unknown\n1.png,a,1.0,false\n3.png,b,0.9,false", "2 of its rows are guesses"),
        ("a.csv", "path;label;confidence\n1.png;a;0,93", "1 of its rows are guesses"),
        ("a.csv", "path,label\n/data/test/cat/4.png,a\n/data/test/cat/5.png,b", "2 of the 2 labels"),
        ("a.csv", "path,label\ntrip/1.png,a\ntrip/3.png,b", "2 of the 2 labels"),
    ],
)
def test_what_is_not_one_given_class_is_named(read, name, text, message):
    with pytest.raises(UserError, match=message):
        read(text, name)


@pytest.mark.parametrize(
    "path", ["trip/3.png", "/data/other/cat/5.png", "C:\\photos\\trip\\3.png", "/x/test/photos/3.png", "5.png", "gone"]
)
def test_a_row_never_labels_another_picture(read, path):
    reading = read(f"path,label\n1.png,a\ncat/4.png,b\n{path},a\n")
    assert reading.labels == {"1.png": "a", "cat/4.png": "b"}
    assert [row.path for row in reading.missing] == [path]


@pytest.mark.parametrize(
    ("others", "found"),
    [(["2.png"], []), (["3.png", "4.png", "5.png"], []), (["3.png", "4.png", "5.png", "6.png"], ["trip/1.png"])],
    ids=["names repeat", "it alone needs a subfolder", "the sheet gives bare names"],
)
def test_the_name_of_a_deleted_file_does_not_pass_to_its_namesake(others, found):
    index = PathIndex(["2.png", "3.png", "4.png", "5.png", "trip/1.png", "trip/2.png", "trip/6.png"])
    assert index.match_all(["1.png", *others])["1.png"] == found


def test_a_binary_target_beside_a_flag_is_not_one_hot(read):
    assert read("file,target,outdoors\n1.png,0,1\n3.png,1,0").labels == {"1.png": "0", "3.png": "1"}


def test_a_file_elsewhere_is_the_pools_only_if_it_is_equal(read, tmp_path):
    for folder, contents in (("photos", "abc"), ("other", "abX")):
        (tmp_path / folder).mkdir()
        for name, content in zip(KNOWN, contents, strict=False):
            (tmp_path / folder / name).write_text(content)
    assert read(f"other/1.png,cat\n{tmp_path}/other/my 2.png,big dog\n{tmp_path}/other/3.png,cat").labels == RIGHT


def test_rewriting_keeps_the_labels_of_missing_images(tmp_path):
    file = tmp_path / "labels.csv"
    file.write_text("path,label\n1.png,a\ngone.png,b\n3.png,(None)\n")
    Sheet.read(file, KNOWN).asking(["cat/4.png", "3.png"]).write(file)
    assert file.read_text() == "\ufeffpath,label\n1.png,a\n3.png,(none)\ngone.png,b\ncat/4.png,\n"


def workbook(file):
    book = openpyxl.Workbook()
    for page, label in ((book.active, "old"), (book.create_sheet(), "new")):
        page.append(["path", "label"])
        page.append(["1.png", label])
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    book.save(file)
    return file


def test_a_hidden_worksheet_is_passed_over(tmp_path):
    assert read_sheet(workbook(tmp_path / "a.xlsx"), KNOWN).labels == {"1.png": "new"}


@pytest.mark.parametrize("rows", [b"<row>" + b"<c/>" * 20_000 + b"</row>", b'<row><c r="XFD9"/></row>' * 700], ids=len)
def test_a_workbook_of_empty_cells_is_refused(tmp_path, rows):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx")) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    with pytest.raises(UserError, match="16,384 cells in a row or 10,000,000 in all"):
        read_sheet(tmp_path / "b.xlsx", KNOWN)


def pool(paths):
    return Manifest(list(paths), np.arange(len(paths)))


def test_a_mapping_labels_images_in_memory():
    mapping = {0: 7, np.int64(1): np.int64(8), "2": "(NONE)", 3: "(Unsure)", 4: None, 5: float("nan"), 6: "(none)"}
    labels = given_labels(pool("0123456"), mapping, per_class=1)
    assert labels.classes == ["7", "8"]
    assert labels.given.tolist() == [0, 1, NO_CLASS, UNSURE, UNLABELLED, UNLABELLED, NO_CLASS]
    assert labels.by_path["3"] == "(unsure)"


def test_a_mapping_is_checked_as_a_sheet_is():
    files = pool(["/a/1.png", "/a/2.png", "/b/3.png"])
    labels = given_labels(files, {Path("/a/1.png"): "x", "2.png": "y", "/a/3.png": "x"})
    assert labels.given.tolist() == [0, 1, UNLABELLED]
    assert "/a/3.png" in labels.notes[0]
    for mapping, message in [
        ({"1.png": "x", "2.png": "(none)"}, "two classes"),
        ({"1.png": "x", "2.png": "X"}, "only by case"),
        ({"1.png": ["x", "y"]}, "several classes"),
        ({"1.png": "x", "2.png": "y", "gone.png": "z"}, "No usable label is left for the class 'z'"),
    ]:
        with pytest.raises(UserError, match=message):
            given_labels(files, mapping)
