"""That params.yaml, dvc.yaml and the imports say what the design says."""

import re
import sys

import pytest
from jobs import shell

from fewlabel.errors import UserError
from fewlabel.params import PACKAGE, PRESETS, load_params, preset, read_yaml, template
from fewlabel.stages.project.fingerprints import stage_sources
from fewlabel.stages.project.layout import STAGES

PIPELINE = read_yaml(template("dvc.yaml"))["stages"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_exactly_the_params_that_it_reads(stage):
    source = stage_sources(stage)[f"fewlabel.stages.{stage}"].read_text()
    read = set(re.findall(r"run\.params\.(\w+)", source)) | ({"ingest"} if stage == "labels" else set())
    assert {key.split(".")[0] for key in PIPELINE[stage].get("params", [])} == read


def test_every_key_belongs_to_a_stage_and_is_documented():
    params = read_yaml(template("params.yaml"))
    assert set(params) <= {key for stage in PIPELINE.values() for key in stage.get("params", [])}
    page = template("params.yaml").with_name("docs").joinpath("parameters.md").read_text()
    for section, keys in params.items():
        for key in [f"{section}.{key}" for key in keys] if isinstance(keys, dict) else [section]:
            assert f"`{key}`" in page


def test_no_stage_that_learns_depends_on_hidden_truth():
    for stage in ("cluster", "subset", "look", "dam", "match", "dymatch"):
        assert {dep for dep in PIPELINE[stage]["deps"] if "ingest" in dep} <= {"data/ingest/pool.safetensors"}
        assert "fewlabel.inputs.truth" not in stage_sources(stage)


def test_imports_run_one_way():
    for stage in STAGES:
        assert not {f"fewlabel.stages.{other}" for other in STAGES if other != stage} & set(stage_sources(stage))
    layers = [
        "storage",
        "inputs",
        "features",
        "clustering",
        "networks",
        "training",
        "adaptation",
        "matching",
        "model",
        "checking",
        "review",
        "pipeline",
        "app",
    ]
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(layers)
    for path in PACKAGE.glob("*/*.py"):
        allowed = {"constants", "errors", "params", "progress", *layers[: layers.index(path.parent.name)]}
        assert set(re.findall(r"from \.\.(\w+)", path.read_text())) <= allowed, path
        assert not re.search(r"(from|import) (dvc|fewlabel)\b", path.read_text()), path


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("fewlabel.stages.cluster, fewlabel.stages.subset, fewlabel.stages.fingerprint", "torch"),
        (
            ", ".join(f"fewlabel.stages.{stage}" for stage in ("extract", *STAGES[5:]))
            + ", fewlabel.pipeline.estimator",
            "faiss",
        ),
        ("fewlabel.stages.report", "torch"),
        ("fewlabel.stages.report", "scipy.stats"),
        ("fewlabel.stages.commands.app", "numpy"),
    ],
)
def test_heavy_libraries_stay_apart(modules, absent, tmp_path):
    shell(tmp_path, sys.executable, "-c", f"import sys, {modules}; assert {absent!r} not in sys.modules")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kk": 5}, "unknown key kk (did you mean k?)"),
        ({"dymatch": {"step": 5}}, "unknown key dymatch.step (did you mean dymatch.steps?)"),
        ({"k": 0}, "k is 0, but should be greater than 0"),
        ({"k": True}, "k is True, but should be a valid integer"),
        ({"dymatch": {"lr": "nan"}}, "dymatch.lr is 'nan', but should be a finite number"),
        (
            {"cluster": {"count": "many"}},
            "cluster.count is 'many', but should be a valid integer or 'auto' or 'classes'",
        ),
        ({"subset": "circle"}, "subset is 'circle'"),
    ],
)
def test_a_bad_key_is_named(changes, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load_params(changes)


def test_numbers_that_yaml_reads_as_text_are_numbers():
    params = load_params({"dymatch": {"lr": "1e-5", "steps": 1e3}}).dymatch
    assert (params.lr, params.steps) == (1e-5, 1000)


def test_presets_hold_the_published_settings():
    assert PRESETS == ["best", "dymatch-paper", "fast", "paper"]
    assert load_params(preset("best")).dymatch.steps > load_params().dymatch.budget
    for name in ("paper", "dymatch-paper"):
        params = load_params(preset(name)).dymatch
        assert (params.optimizer, params.lr, params.weight_decay) == ("sgd", 0.02, 1e-3)
        assert (params.labelled, params.unlabelled, params.loss_weight) == (64, 448, 3)
    paper = load_params(preset("paper"))
    assert (paper.backbone, paper.k, paper.match.training.network) == ("resnet152.tv_in1k", 500, "resnet50.tv_in1k")
