import numpy as np
import pytest
import timm
import torch
from jobs import write_weights
from PIL import Image

from fewlabel.networks.encoder import Encoder
from fewlabel.networks.inference import run_rows
from fewlabel.networks.pretrained import pretrained_encoder
from fewlabel.networks.wide_resnet import wide_resnet

PICTURE = Image.fromarray(np.random.default_rng(0).integers(256, size=(6, 6, 3), dtype=np.uint8)).resize((48, 48))
PIXELS = torch.tensor(np.array(PICTURE))[None]


@pytest.mark.parametrize(
    "name", ["test_vit", "resnet18", "test_convnext", "test_efficientnet", "vit_small_patch16_dinov3", "hiera_tiny_224"]
)
def test_features_equal_timms_with_its_own_preprocessing(name, tmp_path):
    weights = write_weights(tmp_path / "weights.safetensors", name)
    encoder = pretrained_encoder(name, side=48, views=True, weights=weights)
    reference = timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": weights}, num_classes=0).eval()
    config = timm.data.resolve_model_data_config(reference, use_test_size=True)
    expected = timm.data.create_transform(**config | {"input_size": (3, *[encoder.spec.size] * 2)})(PICTURE)[None]
    images = encoder.resize(PIXELS)
    assert ((images - encoder.mean) / encoder.std - expected).abs().max() < 0.03
    assert list(encoder.widths()) == ["object", "texture", "middle", "layout", "style"]
    assert torch.cosine_similarity(encoder.views(images)["object"], reference(expected)) > 0.999

    encoder.save(tmp_path / "saved")
    loaded = Encoder.load(tmp_path / "saved")
    assert loaded.origin == encoder.origin and torch.equal(loaded(loaded.resize(PIXELS)), encoder(images))


def test_the_middle_view_leaves_out_the_edge_of_the_image(tmp_path):
    encoder = pretrained_encoder(
        "test_vit", 160, views=True, weights=write_weights(tmp_path / "w.safetensors", "test_vit")
    )
    for block in encoder.network.blocks:  # Without attention, a patch's features are its own.
        block.attn.proj.weight.data.zero_()
    images = torch.rand(160, 160, generator=torch.Generator().manual_seed(0)).repeat(3, 3, 1, 1)
    images[1, :, :32], images[2, :, 32:48, 32:48] = 0, 0
    views = encoder.views(images)
    moved = {name: ((view[1:] - view[0]).abs().amax(dim=1) > 1e-4).tolist() for name, view in views.items()}
    assert (moved["texture"], moved["middle"]) == ([True, True], [False, True])


@pytest.mark.parametrize("size", [None, 64])
def test_a_resized_copy_is_what_timm_makes_of_the_saved_weights_and_shares_none(job, tmp_path, size):
    encoder = pretrained_encoder("test_vit", side=48, views=True, weights=job / "tiny.safetensors")
    encoder.save(tmp_path)
    expected = pretrained_encoder("test_vit", 48, size, views=True, weights=job / "tiny.safetensors")
    for copy in (encoder.resized(size), Encoder.load(tmp_path, size)):
        assert torch.equal(copy(copy.resize(PIXELS)), expected(expected.resize(PIXELS)))
        copy.network.norm.weight.data.zero_()
    assert encoder.network.norm.weight.all()


def test_only_the_top_blocks_train(job):
    encoder = pretrained_encoder("test_vit", side=48, weights=job / "tiny.safetensors")
    encoder.train_only_top(2)
    learning = {".".join(name.split(".")[:2]) for name, w in encoder.network.named_parameters() if w.requires_grad}
    assert learning == {"blocks.4", "blocks.5", "norm.weight", "norm.bias"}


@pytest.mark.parametrize(
    ("name", "millions", "width"),
    [("wrn-10-2", 0.30, 128), ("wrn-28-2", 1.47, 128), ("wrn-28-8", 23.35, 512), ("wrn-37-2", 5.93, 256)],
)
def test_wide_resnets_have_their_published_size(name, millions, width):
    network = wide_resnet(name)
    assert sum(weight.numel() for weight in network.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    assert network(torch.zeros(2, 3, 32, 32)).shape == (2, width)


def test_rows_come_back_in_order_and_the_threads_are_restored():
    pixels, rows, threads = (
        np.arange(50, dtype=np.uint8).reshape(50, 1, 1, 1),
        np.arange(49, 0, -2),
        torch.get_num_threads(),
    )
    assert np.concatenate(list(run_rows(torch.flatten, pixels, rows, ""))).tolist() == rows.tolist()
    assert torch.get_num_threads() == threads
