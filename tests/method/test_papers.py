"""The command that runs the papers' tables."""

from importlib import import_module
from pathlib import Path

import pytest
from jobs import TINY

from fewlabel.training import loop


@pytest.fixture
def papers(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("papers")


def test_a_table_run_in_slices_is_that_of_one_run(papers, monkeypatch, tmp_path, capsys):
    small = ["dymatch.steps=4", "dymatch.size=8", "dymatch.labelled=4", "dymatch.unlabelled=4"]

    def table(work):
        papers.main("dymatch", tmp_path / work, "digits", "40", seeds=1, changes=small)
        return capsys.readouterr().out

    def stopping(trainer, number, step=loop.Trainer.step):
        if number == 2:
            raise KeyboardInterrupt
        step(trainer, number)

    whole = table("whole")
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop.Trainer, "step", stopping)
        assert "| 95.11 | not finished | 0 of 1 | step 1:" in table("sliced")
    assert "| 1 of 1 |" in whole
    assert table("sliced") == "dymatch: resuming after step 2 of 4.\n" + whole


def test_lidams_table_scores_classifier_d_on_the_test_set(papers, job, tmp_path, capsys):
    tiny = [f"backbone={TINY}", f"extract.weights={job / 'tiny.safetensors'}", "extract.size=32", "k=50"]
    for stage, steps in (("dam", 20), ("match", 200)):
        tiny += [f"{stage}.training={{network: features, steps: {steps}, lr: 0.01}}"]
    papers.main("lidam", tmp_path, "digits", "250", seeds=1, changes=[*tiny, "match.rounds=1"])
    _, variant, _, published, ours, _, way, _ = capsys.readouterr().out.splitlines()[-1].split("|")
    assert (variant, published) == (" lidam ", " 80.8 ") and way.endswith(f"round 1:{ours}")
    assert float(ours) > 40  # Chance is 10.
