import weakref
from functools import cache, partial

import numpy as np
import pytest
import torch
from method.test_lidam import GIVEN, POINTS, TRUTH
from torch.nn import functional as F

from fewlabel.networks.classifier import Inputs
from fewlabel.networks.hardware import device
from fewlabel.params import load_params, preset
from fewlabel.training import compiling, loop
from fewlabel.training.batches import Balanced
from fewlabel.training.dymatch import DyMatch, batches, schedule
from fewlabel.training.loop import Schedule, Trainer, seeded, train

UNGUIDED = {"guidance": {"start": 0, "end": 0}}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def setup(inputs=None, **changes):
    embedding, neighbours = torch.tensor(POINTS), np.argsort(-POINTS @ POINTS.T)[:, 1:11]
    params = load_params(preset("fast"), {"dymatch": UNGUIDED | changes}).dymatch
    inputs = inputs or Inputs(embedding.numpy())
    with seeded(0):
        objective = DyMatch(inputs.classifier(params.network, 3, params.size), torch.full((3,), 1 / 3), params).to(
            device()
        )
    rows, equal = np.arange(300), np.full((300, 3), 1 / 3, np.float32)
    draw = batches(inputs.of(params.network), GIVEN, equal, rows, neighbours, params)
    return objective, draw, schedule(params, 0), embedding, TRUTH


def test_the_loss_is_the_papers():
    objective, draw, *_ = setup(thresholds="fixed", loss_weight=3)
    objective.thresholds.values.fill_(0.45)
    labelled, labels, weak, strong, *_ = batch = draw(0, np.random.default_rng(0))
    loss, stats = objective(torch.zeros((), device=device()), *batch)

    network = objective.classifier
    (weak_features, weak_logits), (strong_features, strong_logits) = network(weak), network(strong)
    confidence, guesses = weak_logits.softmax(dim=1).max(dim=1)
    passed = confidence > 0.45
    pseudo_label = F.cross_entropy(strong_logits[passed], guesses[passed], reduction="sum") / len(weak)
    consistency = (1 - F.cosine_similarity(objective.project(strong_features), weak_features))[passed].mean()
    assert 0 < stats["mask_rate"] < 1
    torch.testing.assert_close(loss, F.cross_entropy(network(labelled)[1], labels) + 3 * (pseudo_label + consistency))


def test_a_step_in_which_no_image_passes_learns_from_the_labels_alone():
    objective, draw, *_ = setup(thresholds="fixed")
    objective.thresholds.values.fill_(1)
    loss, stats = objective(torch.zeros((), device=device()), *draw(0, np.random.default_rng(0)))
    loss.backward()
    assert stats["mask_rate"] == 0 and loss == stats["supervised_loss"]
    assert all(weight.grad.isfinite().all() for weight in objective.parameters())


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"thresholds": "none"},
        {"consistency": "none"},
        {"consistency": "logits"},
        {"thresholds": "fixed", "consistency": "none"},
    ],
    ids=["dymatch", "no thresholds", "no consistency", "consistency after the classifier", "fixmatch"],
)
def test_every_setting_learns_from_scratch(changes):
    objective, draw, plan, embedding, truth = setup(steps=160, lr=3e-3, **changes)
    history = train(objective, draw, plan)
    assert (
        objective.classifier.logits(embedding.numpy(), np.arange(300), "").argmax(dim=1).numpy() == truth
    ).mean() > 0.95
    assert history["consistency_loss"].any() == (changes.get("consistency") != "none")
    if "thresholds" in changes:
        assert history["threshold"] == pytest.approx({"none": 0, "fixed": 0.95}[changes["thresholds"]])
    else:
        assert history["threshold"][0] < 0.45 and history["threshold"][-1] > 0.8


def test_training_ends_on_the_moving_average_of_the_weights():
    objective, draw, plan, *_ = setup(steps=40)
    trainer, expected = Trainer(objective, draw, plan), objective.classifier.head.weight.detach().clone()
    for step in range(40):
        trainer.step(step)
        expected = 0.75 * expected + 0.25 * objective.classifier.head.weight.detach()
    again, draw, *_ = setup(steps=40)
    train(again, draw, plan)
    torch.testing.assert_close(again.classifier.head.weight, expected)


def test_a_watcher_sees_what_training_would_leave_and_changes_nothing():
    objective, draw, plan, *_ = setup(steps=10)
    seen = {}
    train(objective, draw, plan, watch=lambda step, averaged: seen.update({step: averaged().head.weight}))
    unwatched, draw, *_ = setup(steps=10)
    train(unwatched, draw, plan)
    assert list(seen) == list(range(1, 11)) and not torch.equal(seen[5], seen[10])
    assert torch.equal(seen[10], unwatched.classifier.head.weight)
    assert torch.equal(objective.classifier.head.weight, unwatched.classifier.head.weight)


def test_in_a_long_run_alignment_catches_up_within_a_few_hundred_batches():
    align, skewed = setup(steps=2**20)[0].align, torch.tensor([[0.8, 0.1, 0.1]], device=device())
    aligned = [align(skewed) for _ in range(600)][-1]
    assert aligned[0].tolist() == pytest.approx([1 / 3] * 3, abs=0.01)


def test_the_published_schedule():
    plan = Schedule("", 2**20, 0.02, 0)
    assert plan.momentum == 0.999
    assert [0.02 * plan.lr_share(step) for step in (0, 2**19, 2**20)] == pytest.approx([0.02, 0.0105, 0.001])


def test_labelled_batches_are_balanced():
    given = np.array([0] * 50 + [-1] * 20 + [1])
    assert np.bincount(given[Balanced(given).draw(np.random.default_rng(0), 4000)]) == pytest.approx(2000, rel=0.1)


def pixel_setup(**changes):
    pixels = np.random.default_rng(0).integers(256, size=(300, 32, 32, 3), dtype=np.uint8)
    return setup(
        Inputs(np.zeros((300, 1)), pixels), network="wrn-28-2", size=32, steps=12, optimizer="sgd", lr=1e-3, **changes
    )[:3]


def test_a_finished_trainer_is_freed_at_once():
    for _ in range(2):  # The first one's frames are caught in torch's lazy imports.
        trainer = Trainer(*pixel_setup(labelled=2, unlabelled=2))
        trainer.step(0)
    alive = weakref.ref(trainer)
    del trainer
    assert alive() is None


@needs_gpu
def test_a_replayed_graph_trains_as_plain_steps_do(monkeypatch):
    replayed = train(*pixel_setup())
    monkeypatch.setattr(loop, "Replayed", lambda step: step)
    for name, values in train(*pixel_setup()).items():
        assert replayed[name] == pytest.approx(values, abs=0.1 if name != "threshold" else 0.01)


@needs_gpu
def test_no_step_waits_for_the_gpu():
    trainer = Trainer(*pixel_setup())
    for step in range(5):
        trainer.step(step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.step(5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert trainer.totals.isfinite().all()


def stripes():
    """Noisy images whose class is the channel that holds their stripes."""
    pixels = np.random.default_rng(0).integers(128, size=(300, 8, 8, 3), dtype=np.uint8)
    pixels[np.arange(300), ::2, :, TRUTH] += 127
    return pixels


def test_a_wide_resnet_learns_from_pixels():
    pixels, settings = stripes(), {"network": "wrn-28-2", "steps": 60, "labelled": 12, "unlabelled": 8, "lr": 1e-3}
    objective, draw, plan, _, truth = setup(Inputs(np.zeros((300, 1)), pixels), size=8, **settings)
    first = objective.classifier.encoder.network[0].weight
    before = first.detach().clone()
    train(objective, draw, plan)
    assert (objective.classifier.logits(pixels, np.arange(300), "").argmax(dim=1).numpy() == truth).mean() > 0.9
    assert not torch.equal(first, before)


def compiled_history(monkeypatch, compiler):
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=compiler))
    monkeypatch.setattr(compiling, "can_compile", cache(compiling.can_compile.__wrapped__))
    objective, draw, plan, *_ = setup(steps=6)
    objective.compile_parts()
    return train(objective, draw, plan)


def test_the_compiled_path_trains_as_plain_steps_do(monkeypatch):
    graphs = []

    def compiler(graph, inputs):  # Traces both passes, as the real one does, and spares the minute of C++.
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    history = compiled_history(monkeypatch, compiler)
    assert len(graphs) >= 3  # The trial, the network and the threshold fit.
    for name, values in train(*setup(steps=6)[:3]).items():
        assert history[name] == pytest.approx(values, abs=1e-2)


def test_without_a_compiler_training_runs_uncompiled(monkeypatch, capsys):
    def compiler(graph, inputs):
        raise RuntimeError("Failed to find C compiler")

    assert compiled_history(monkeypatch, compiler)["loss"] == pytest.approx(train(*setup(steps=6)[:3])["loss"])
    assert "Training runs uncompiled" in capsys.readouterr().err
