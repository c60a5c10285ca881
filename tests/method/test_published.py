"""Backbones named by `hf-hub:` and `local-dir:`. The hub is a server of the test's own."""

import hashlib
import json
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import timm
import torch
from huggingface_hub import constants
from timm.models._hub import save_for_hf

from fewlabel.errors import UserError
from fewlabel.networks.encoder import Encoder
from fewlabel.networks.pretrained import pretrained_encoder
from fewlabel.networks.trial import try_networks
from fewlabel.params import load_params

IMAGES = torch.rand(2, 3, 64, 64, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def folder(tmp_path):
    """A model that departs from its architecture, in shape and in preprocessing."""
    arguments = {"depth": 3, "img_size": 64}
    network = timm.create_model("test_vit", pretrained_cfg_overlay={"mean": (0.1, 0.2, 0.3)}, **arguments)
    save_for_hf(network, tmp_path / "model", model_args=arguments, safe_serialization=True)
    return tmp_path / "model"


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, name = self.path.split("/")[2], self.path.split("/")[-1]
            there = (folder / name).exists() and (repository != "bare" or name == "config.json")
            locked = repository == "gated" or (repository == "half-gated" and name != "config.json")
            status, fault = (200, "") if there else (404, "EntryNotFound")
            status, fault = (
                (401, "GatedRepo") if locked else (401, "RepoNotFound") if repository == "absent" else (status, fault)
            )
            content = b"" if fault else (folder / name).read_bytes()
            self.send_response(status)
            headers = {"X-Repo-Commit": "0" * 40, "ETag": hashlib.sha256(content).hexdigest(), "X-Error-Code": fault}
            for key, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(key, value)
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("source", ["hf-hub", "local-dir"])
def test_a_published_model_gives_timms_features_and_is_saved_whole(folder, hub, tmp_path, source):
    name = "hf-hub:lab/model" if source == "hf-hub" else f"local-dir:{folder}"
    reference = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval()
    expected = reference((IMAGES - torch.tensor([0.1, 0.2, 0.3]).view(3, 1, 1)) / 0.5)
    pretrained_encoder(name, 64).save(tmp_path / "saved")
    hub.RequestHandlerClass = None  # Any further request would fail.
    torch.testing.assert_close(pretrained_encoder(name, 64)(IMAGES), expected)
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "hub", ignore_errors=True)
    torch.testing.assert_close(Encoder.load(tmp_path / "saved")(IMAGES), expected)
    assert Encoder.load(tmp_path / "saved", 32).widths() == {"object": 64}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("hf-hub:lab/gated", "is gated. Ask for access"),
        ("hf-hub:lab/half-gated", "is gated. Ask for access"),
        ("hf-hub:lab/absent", "has no repository for"),
        ("hf-hub:lab/bare", "holds no weights"),
        ("local-dir:absent", r"config\.json, which is not a file"),
        ("lab/model", "Did you mean hf-hub:lab/model"),
        ("resnet200", "timm has no pretrained weights for resnet200"),
    ],
)
def test_a_model_that_cannot_be_had_gets_its_true_cause(hub, name, cause):
    with pytest.raises(UserError, match=cause):
        pretrained_encoder(name, 64)


def test_a_folder_that_holds_no_timm_model_is_named(folder):
    (folder / "model.safetensors").unlink()
    with pytest.raises(UserError, match="does not hold weights"):
        pretrained_encoder(f"local-dir:{folder}", 64)
    (folder / "config.json").write_text(json.dumps({"architectures": ["ViTModel"]}))
    with pytest.raises(UserError, match="is not a timm model"):
        pretrained_encoder(f"local-dir:{folder}", 64)


def test_a_size_is_tried_on_the_network_that_will_take_it(folder):
    def attempt(**dymatch):
        try_networks(load_params({"backbone": f"local-dir:{folder}", "dymatch": {"size": 8} | dymatch}))

    attempt(steps=0)
    attempt(network="test_resnet")
    for network in ("backbone", f"local-dir:{folder}"):
        with pytest.raises(UserError, match=r"dymatch\.size: test_vit can't take images of 8 pixels"):
            attempt(network=network)
