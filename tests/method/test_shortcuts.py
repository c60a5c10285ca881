import copy

import numpy as np
import pytest
import torch
from jobs import write_weights
from torch import nn

from fewlabel.errors import UserError
from fewlabel.networks import encoder as encoders
from fewlabel.networks.hardware import device
from fewlabel.networks.int8 import Int8Linear
from fewlabel.networks.pretrained import pretrained_encoder

PIXELS = torch.tensor(np.random.default_rng(0).integers(256, size=(5, 12, 12, 3), dtype=np.uint8))
on_x86 = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512") or device().type != "cpu",
    reason="integers are used on x86 CPUs only",
)


@pytest.fixture(autouse=True)
def integers_beside_fp32(monkeypatch):
    monkeypatch.setattr(encoders, "uses_bf16", lambda: False)
    monkeypatch.setattr(encoders, "uses_int8", lambda: True)
    with torch.no_grad(), torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


def tiny(job, int8):
    return pretrained_encoder("test_vit", side=12, size=96, views=True, weights=job / "tiny.safetensors", int8=int8)


def features(encoder, pixels=PIXELS):
    return encoder(encoder.resize(pixels.to(encoder.mean.device))).cpu()


def error(ours, exact):
    """As a share of how much the exact values vary."""
    return float((ours - exact).square().sum() / (exact - exact.mean(dim=0)).square().sum())


@pytest.mark.parametrize("fused", [True, False])
def test_the_shortcuts_change_nothing(job, monkeypatch, fused):
    monkeypatch.setattr(encoders, "fuses_attention", lambda: fused)
    encoder = tiny(job, int8=False)
    assert error(features(encoder.for_inference()), features(encoder)) < 1e-4


@on_x86
def test_integers_stay_close_and_no_image_affects_another(job):
    encoder = tiny(job, int8=True)
    fast = encoder.for_inference()
    together = features(fast)
    assert 1e-7 < error(together, features(encoder)) < 0.01
    assert error(torch.cat([features(fast, image[None]) for image in PIXELS]), together) < 1e-8
    assert torch.equal(features(copy.deepcopy(fast)), together)


@pytest.mark.parametrize("fused", [True, False])
def test_bf16_stays_close(job, monkeypatch, fused):
    monkeypatch.setattr(encoders, "uses_bf16", lambda: True)
    monkeypatch.setattr(encoders, "uses_int8", lambda: False)
    monkeypatch.setattr(encoders, "fuses_attention", lambda: fused)
    encoder = tiny(job, int8=True)
    assert error(features(encoder.for_inference()), features(encoder)) < 0.05


@on_x86
@pytest.mark.parametrize("signs", [(1, 1), (-1, -1), (1, -1), (1, 0)])
def test_the_largest_products_do_not_overflow(signs):
    layer, tokens = nn.Linear(64, 16), torch.zeros(1, 3, 64)
    layer.weight.copy_(torch.tensor(signs).repeat(16, 32))
    tokens[0, 1, 1:], tokens[0, 2, 1:] = 1, -1
    assert torch.allclose(Int8Linear(layer.weight, layer.bias)(tokens), layer(tokens), atol=0.02, rtol=0.01)


@on_x86
def test_an_offset_that_all_tokens_share_costs_no_precision():
    layer, tokens = nn.Linear(64, 32, bias=False), torch.randn(2, 50, 64)
    tokens[..., 3] += 1000
    exact = layer(tokens)
    assert error(Int8Linear(layer.weight, None)(tokens), exact) < 1e-3


def test_integers_are_for_measured_backbones_unless_asked_for(job, tmp_path):
    assert not tiny(job, int8="auto").spec.int8
    default = "vit_small_patch14_dinov2.lvd142m"
    assert pretrained_encoder(
        default, 12, weights=write_weights(tmp_path / "a.safetensors", default), int8="auto"
    ).spec.int8
    with pytest.raises(UserError, match=r"extract\.int8 needs a plain vision transformer"):
        pretrained_encoder("resnet18", 12, weights=write_weights(tmp_path / "b.safetensors", "resnet18"), int8=True)
