"""DYMatch training, started from the matched labels, and the finished model."""

import numpy as np

from fewlabel.adaptation.adaptor import Adaptor
from fewlabel.inputs.tables import write_csv
from fewlabel.matching.head import Head
from fewlabel.matching.matched import Matched
from fewlabel.model.answers import Answers
from fewlabel.model.folder import save_model
from fewlabel.model.second_opinion import consult
from fewlabel.model.student import new_student, train_student
from fewlabel.networks import ranks
from fewlabel.storage.files import read_json

from .project.run import Metrics, Run, stage
from .project.training import network_facts, training_inputs


@stage
def app(run: Run) -> Metrics:
    params, seed = run.params.dymatch, run.params.seed
    inputs = training_inputs(run.data, run.data / "dam")
    adaptor = Adaptor.load(run.data / "dam" / "adaptor.safetensors")
    head = Head.load(run.data / "match" / "head.safetensors")
    matched = Matched.load(run.data / "match" / "matched.safetensors")
    given = np.load(run.data / "labels" / "given.npy")

    student, history = None, {"step": np.empty(0)}
    with ranks.joined():
        if params.steps:
            student = new_student(inputs, adaptor, head, params, seed)
            run.facts |= network_facts(student)
            history = train_student(student, inputs, matched, given, params, seed, run.checkpoints)
        if ranks.rank():
            return {}
    write_csv(
        run.out / "history.csv", list(history), zip(*(c.round(5).tolist() for c in history.values()), strict=True)
    )

    second, probabilities = consult(student, params.blend, matched, given, inputs)
    Answers(probabilities.numpy(), matched.unknown).save(run.out / "pool.safetensors")
    classes, backbone = read_json(run.data / "labels" / "classes.json"), run.data / "extract" / "backbone"
    save_model(run.out / "model", classes, backbone, adaptor, head, second)
    changed = (probabilities.numpy().argmax(axis=1) != matched.logits.argmax(axis=1)).mean()
    last: Metrics = {name: float(history[name][-10:].mean()) for name in ("mask_rate", "threshold") if name in history}
    return {**last, "labels_changed": float(changed)}
