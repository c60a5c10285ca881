"""A model as ONNX, with its class names and preprocessing."""

import json
import logging
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from .model import Model


def export_onnx(model: Model, path: Path) -> list[Path]:
    """The files written: torch puts weights of over 1.5 GB in a second one."""
    side = model.encoder.spec.side
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # They are about the exporter's own insides.
        program = torch.onnx.export(
            model.cpu(),
            (torch.zeros(2, side, side, 3, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=["probabilities", "unknown"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # They hold stack traces, with this machine's paths.
    preprocessing = {"input": "uint8 RGB, N x side x side x 3", "side": side, "resize": "whole image, bicubic"}
    if scale := model.encoder.spec.scale:
        preprocessing["scale"] = scale
    program.model.metadata_props.update(classes=json.dumps(model.classes), preprocessing=json.dumps(preprocessing))
    path.parent.mkdir(parents=True, exist_ok=True)
    # The graph refers to the weights' file by name, so both are drafted under their final names.
    with TemporaryDirectory(dir=path.parent, prefix=".draft-") as draft:
        program.save(Path(draft, path.name), external_data=False)
        weights = [file.replace(path.with_name(file.name)) for file in Path(draft).iterdir() if file.name != path.name]
        return [Path(draft, path.name).replace(path), *weights]
