"""DYMatch training, started from the matched labels, and the finished model."""

from fewlabel.inputs.tables import write_csv
from fewlabel.matching.head import Head
from fewlabel.matching.matched import Matched
from fewlabel.model.folder import save_model
from fewlabel.networks.siglip import Siglip
from fewlabel.pipeline.dam import Adapted
from fewlabel.pipeline.dymatch import dymatch
from fewlabel.storage.files import read_json

from .project.run import Metrics, Run, stage
from .project.training import names, resources


@stage
def app(run: Run) -> Metrics:
    adapted = Adapted.load(run.data / "dam")
    matched = Matched.load(run.data / "match" / "matched.safetensors")
    head = Head.load(run.data / "match" / "head.safetensors")
    trained = dymatch(adapted, matched, head, names(run).seeded, run.params.dymatch, run.params.seed, resources(run))
    if trained is None:
        return {}
    history = trained.history
    write_csv(
        run.out / "history.csv", list(history), zip(*(c.round(5).tolist() for c in history.values()), strict=True)
    )
    trained.answers.save(run.out / "pool.safetensors")
    classes, backbone = read_json(run.data / "labels" / "classes.json"), run.data / "extract" / "backbone"
    model, side = run.params.look.model, read_json(backbone / "encoder.json")["side"]
    tower = Siglip(model, run.locate).image_tower(side) if model else None
    save_model(run.out / "model", classes, backbone, adapted.adaptor, head, trained.second, tower)
    changed = (trained.answers.probabilities.argmax(axis=1) != matched.logits.argmax(axis=1)).mean()
    last: Metrics = {name: float(history[name][-10:].mean()) for name in ("mask_rate", "threshold") if name in history}
    return {**last, "labels_changed": float(changed)}
