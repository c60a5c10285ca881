"""Files that hold many images: Hugging Face parquet, and NumPy arrays."""

import io
import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ..errors import UserError
from .archives import Member
from .items import Item, content_digest
from .layout import class_name, named_split
from .samples import is_one_image

_LABEL_NAMES = ("label", "labels", "fine_label", "class", "category", "target", "targets", "y")


def read_container(path: Path | Member, name: str) -> Iterator[Item]:
    """Items named `name#row`, with the split that the file gives them. A fault is the last item."""
    try:
        file = io.BytesIO(path.read_bytes()) if isinstance(path, Member) else path
        yield from (_parquet if name.lower().endswith(".parquet") else _arrays)(file, name)
    except UserError as error:
        yield Item(name, error, split="")
    except Exception as error:  # Arrow, zip and NumPy each have their own errors for a damaged file.
        reason = str(getattr(error, "strerror", None) or error).replace(str(path), name)
        yield Item(name, UserError(f"can't be read: {reason}"), split="")


def _parquet(path: Path | io.BytesIO, name: str) -> Iterator[Item]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def holds_images(kind: pa.DataType) -> bool:
        if pa.types.is_struct(kind):
            return kind.get_field_index("bytes") >= 0
        return pa.types.is_binary(kind) or pa.types.is_large_binary(kind)

    with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        schema = file.schema_arrow
        images = [field.name for field in schema if holds_images(field.type)]
        if not images:
            raise UserError(f"no column of images among {', '.join(schema.names)}")
        image = "image" if "image" in images else images[0]
        labels = [column for wanted in _LABEL_NAMES for column in schema.names if column.lower() == wanted][:1]
        about = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
        classes = about.get("info", {}).get("features", {}).get(labels[0], {}).get("names") if labels else None
        split = named_split(Path(name).stem)
        batches = file.iter_batches(batch_size=32, columns=[image, *labels])
        for index, row in enumerate(row for batch in batches for row in batch.to_pylist()):
            cell = row[image] if isinstance(row[image], dict) else {"bytes": row[image]}
            # The original file name comes last, so that a sheet may use it alone.
            row_name = f"{name}#{index}/{PureWindowsPath(cell.get('path') or '').name}".rstrip("/")
            label = _label(row[labels[0]], classes) if labels else ""
            if content := cell["bytes"]:
                yield Item(row_name, content, label, split, content_digest(content))
            else:
                yield Item(row_name, UserError("the row holds no image bytes"), label, split)


def _arrays(path: Path | io.BytesIO, name: str) -> Iterator[Item]:
    loaded = np.load(path, mmap_mode="r" if isinstance(path, Path) else None, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        arrays = {"": loaded}
    else:
        with loaded:
            arrays = dict(loaded)
    stacks = {key: array for key, array in arrays.items() if array.ndim in (3, 4)}
    if not stacks:
        shapes = ", ".join(str(array.shape) for array in arrays.values())
        raise UserError(f"no array of shape (N, H, W) or (N, H, W, C), only {shapes}")
    for key, stack in stacks.items():
        prefix, split = f"{name}/{key}".rstrip("/"), named_split(key) or named_split(Path(name).stem)
        # Three grey images look like one with its channels first, unless other arrays go with them.
        if is_one_image(stack) and (len(arrays) == 1 or stack.shape[2] <= 4):
            yield Item(prefix, stack, split=split)
            continue
        labels = _labels_of(key, arrays)
        for index, image in enumerate(stack):
            yield Item(f"{prefix}#{index}", image, _label(labels[index]) if labels else "", split)


def _labels_of(images: str, arrays: dict[str, np.ndarray]) -> list[Any]:
    """`labels` for `images`, `y_train` for `x_train`, `test_labels` for `test_images`."""
    for key, array in arrays.items():
        if set(key.lower().split("_")) & set(_LABEL_NAMES) and named_split(key) == named_split(images):
            if array.size != len(arrays[images]):
                raise UserError(f"{key} has shape {array.shape}, not one label for each of {images}")
            return array.ravel().tolist()
    return []


def _label(value: Any, classes: list[str] | None = None) -> str:
    """Null, NaN and -1 are the usual marks of an unlabelled row."""
    if value is None or value != value or value == -1:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if classes and isinstance(value, int):
        value = classes[value]
    return class_name(value.decode() if isinstance(value, bytes) else str(value))
