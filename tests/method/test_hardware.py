"""Falling back from hardware that does not work. Each fault is a stand-in."""

import os
import shutil
import sys
import warnings

import pytest
import timm
import torch
from jobs import shell

from fewlabel.networks import encoder as encoders
from fewlabel.networks import hardware
from fewlabel.networks.encoder import Offloaded
from fewlabel.networks.int8 import Int8Linear
from fewlabel.networks.pretrained import pretrained_encoder
from fewlabel.training.loop import share_batch_statistics

# A driver that answers every call with CUDA's error 803, as after an upgrade without a reboot.
DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return 803; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuGetProcAddress_v2(const char *name, void **found, int version, long flags, int *status) {
    *found = !strcmp(name, "cuDriverGetVersion") ? (void *)cuDriverGetVersion
        : !strcmp(name, "cuGetProcAddress") ? (void *)cuGetProcAddress_v2 : (void *)cuInit;
    return 0;
}
"""
CLUSTER = """
import numpy
from fewlabel.clustering.kmeans import kmeans
print("sizes", numpy.bincount(kmeans(numpy.eye(2, dtype="float32").repeat(5, axis=0), 2).cluster))
"""
IMAGES = torch.rand(2, 3, 64, 64, generator=torch.Generator().manual_seed(1))
no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="stands in for a GPU, and there is a real one")


@pytest.mark.skipif(not (shutil.which("cc") and torch.version.cuda), reason="needs a C compiler and CUDA builds")
def test_faiss_survives_a_faulty_driver(tmp_path):
    (tmp_path / "driver.c").write_text(DRIVER)
    shell(tmp_path, "cc", "-shared", "-fPIC", "-o", "libcuda.so.1", "driver.c")
    output = shell(tmp_path, sys.executable, "-c", CLUSTER, env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    assert "FAISS can't use the GPU" in output and "error 803" in output and "sizes [5 5]" in output


@no_gpu
@pytest.mark.parametrize("fault", ["driver", "kernels"])
def test_torch_leaves_a_gpu_that_does_not_work(monkeypatch, capsys, fault):
    def is_available():
        if fault == "driver":
            warnings.warn("CUDA initialization: Error 803", stacklevel=1)
        return fault == "kernels"

    monkeypatch.setattr(torch.cuda, "is_available", is_available)
    assert hardware.device.__wrapped__().type == "cpu"
    assert "PyTorch can't use the GPU, so it runs on the CPU. The cause: " in capsys.readouterr().err


@no_gpu
@pytest.mark.parametrize(("stand_in", "works"), [("cpu", True), ("meta", False)])
def test_an_apple_gpu_is_used_only_if_it_agrees_with_the_cpu(job, monkeypatch, capsys, stand_in, works):
    monkeypatch.setattr(encoders, "apple_gpu", lambda: torch.device(stand_in))
    encoder = pretrained_encoder("test_vit", 64, 64, views=True, weights=job / "tiny.safetensors")
    fast = encoder.for_inference()
    assert isinstance(fast, Offloaded) == works == ("Apple" in fast.hardware)
    assert ("not on the Apple GPU" in capsys.readouterr().err) != works
    assert torch.cosine_similarity(fast(IMAGES), encoder(IMAGES)).min() > 0.99


@pytest.mark.skipif(not hardware.uses_int8(), reason="integers are not used here")
@pytest.mark.parametrize("kernel", [lambda self, tokens: tokens, lambda self, tokens: torch.ops.onednn.gone(tokens)])
def test_integer_kernels_that_are_wrong_or_gone_are_not_used(monkeypatch, capsys, kernel):
    monkeypatch.setattr(Int8Linear, "forward", kernel)
    assert not hardware.uses_int8.__wrapped__()
    assert "not in int8" in capsys.readouterr().err


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX2" or hardware.uses_bf16(), reason="needs AVX2")
@no_gpu
def test_the_real_integer_kernels_pass_their_check():
    assert hardware.uses_int8()


@pytest.mark.parametrize("name", ["test_efficientnet", "regnetx_002"])
def test_sharing_batch_statistics_keeps_timms_activations(name):
    network = timm.create_model(name).eval()
    before = network(IMAGES)
    share_batch_statistics(network)
    assert any(isinstance(layer, torch.nn.SyncBatchNorm) for layer in network.modules())
    assert torch.equal(network(IMAGES), before)
