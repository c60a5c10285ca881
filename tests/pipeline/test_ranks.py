"""Two real processes under torchrun, over gloo on loopback."""

import os
import shutil

import pytest
import torch
from jobs import change, hashes, run_stages, shell, stage_command
from safetensors.torch import load_file

from fewlabel.inputs.tables import read_csv

TWO = "--nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=127.0.0.1:0 --local-addr=127.0.0.1"
pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="compares CPU runs, and a GPU would take over")


def test_sharded_features_equal_one_processs(project, finished):
    shutil.rmtree(project / ".fewlabel" / "cache")
    output = shell(change(project, {"extract": {"torchrun": TWO}}), *stage_command("extract"))
    assert output.count("Embedded 420 new images") == 1
    for split in ("pool", "test"):
        assert hashes(project / "data/extract" / split) == hashes(finished / "data/extract" / split)


@pytest.mark.skipif(torch.cpu._is_avx512_bf16_supported(), reason="bf16 rounds too coarsely to compare")
def test_training_equals_one_processs_on_the_same_global_batches(project):
    def result():
        return load_file(project / "data/dymatch/model/student.safetensors"), read_csv(
            project / "data/dymatch/history.csv"
        )

    run_stages(change(project, {"dymatch": {"optimizer": "sgd", "lr": 1e-3, "steps": 6}}), "dymatch", "dymatch")
    alone, alone_history = result()
    shell(change(project, {"dymatch": {"torchrun": TWO}}), *stage_command("dymatch"), env=os.environ)
    together, history = result()
    backbone = load_file(project / "data/extract/backbone/weights.safetensors")
    moved = alone["encoder.network.blocks.5.mlp.fc2.weight"] - backbone["blocks.5.mlp.fc2.weight"]
    assert moved.abs().max() > 1e-4
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=1e-4)
    for name in ("loss", "mask_rate", "threshold", "lowest_threshold"):
        assert [float(r[name]) for r in history] == pytest.approx([float(r[name]) for r in alone_history], abs=1e-3)
