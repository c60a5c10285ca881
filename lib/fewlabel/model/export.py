"""A model as one ONNX file, with its class names and preprocessing."""

import json
import logging
import warnings
from pathlib import Path

import torch

from ..storage.files import replacing
from .model import Model


def export_onnx(model: Model, path: Path) -> None:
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
    program.model.metadata_props.update(classes=json.dumps(model.classes), preprocessing=json.dumps(preprocessing))
    with replacing(path) as draft:
        program.save(draft, external_data=False)
