"""What labelling tools write as JSON or XML, as the rows of a sheet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from ..errors import UserError
from .folders import PICTURES

EXPORTS = (".json", ".jsonl", ".ndjson", ".xml")


def export_rows(sheet: Path) -> list[list[str]]:
    """A header and rows. A cell with several values holds them as a JSON list."""
    try:
        records = list(_cvat(sheet) if sheet.suffix.lower() == ".xml" else _json(sheet))
    except UserError:
        raise
    except UnicodeDecodeError:
        raise UserError(f"{sheet.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ElementTree.ParseError) as error:
        raise UserError(
            f"{sheet.name} is not a readable export of Label Studio, CVAT or Hugging Face ({error})."
        ) from None
    header = list(dict.fromkeys(key for record in records for key in record))
    if len(header) > 1000:
        raise UserError(f"{sheet.name} has more than the limit of 1,000 different keys.")
    return [header, *([_cell(record.get(key)) for key in header] for record in records)]


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _json(sheet: Path) -> Iterator[dict[str, Any]]:
    text = sheet.read_text(encoding="utf-8-sig")
    if sheet.suffix.lower() == ".json":
        records = json.loads(text)
    else:
        records = [json.loads(line) for line in text.split("\n") if line.strip()]
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError("it should list one object for each image")
    for record in records:
        yield _label_studio(record) if isinstance(record.get("data"), dict) else record


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    """People's choices, never the `predictions`."""
    data = task["data"]
    pictures = (value for value in data.values() if str(value).lower().endswith(PICTURES))
    results = [
        result
        for annotation in task.get("annotations") or ()
        if not annotation.get("was_cancelled")
        for result in annotation["result"]
    ]
    choices = [choice for result in results for choice in result.get("value", {}).get("choices", ())]
    choices += [branch[-1] for result in results for branch in result.get("value", {}).get("taxonomy", ())]
    if results and not choices and any(result["type"].endswith("labels") for result in results):
        raise ValueError("it labels regions, and a choice for the whole image is needed")
    return {"path": data.get("image") or next(pictures, ""), "label": choices}


def _cvat(sheet: Path) -> Iterator[dict[str, Any]]:
    root = ElementTree.parse(sheet).getroot()
    if root.tag != "annotations" or (root.find("image/tag") is None and root.find(".//*[@label]") is not None):
        raise ValueError("it has no tags for whole images, as `CVAT for images` writes them")
    for image in root.iter("image"):
        yield {"path": image.attrib["name"], "label": [tag.attrib["label"] for tag in image.findall("tag")]}
