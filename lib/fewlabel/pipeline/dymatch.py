"""`dymatch`: a network trained on the matched labels, and the answers that it and matching give together."""

from dataclasses import dataclass

import numpy as np

from .. import constants
from ..matching.head import Head
from ..matching.matched import Matched
from ..model.answers import Answers
from ..model.second_opinion import SecondOpinion, consult
from ..model.student import new_student, train_student
from ..networks import ranks
from ..params import Dymatch
from .dam import Adapted
from .resources import Resources


@dataclass(frozen=True)
class Trained:
    second: SecondOpinion
    answers: Answers
    """For the pool."""
    history: dict[str, np.ndarray]


def dymatch(
    adapted: Adapted, matched: Matched, head: Head, seeded: np.ndarray, params: Dymatch, seed: int, resources: Resources
) -> Trained | None:
    """Under torchrun, only the first process gets the result."""
    inputs, student, history = resources.inputs(adapted.embedding), None, {"step": np.empty(0)}
    with ranks.joined():
        if matched.accuracy < constants.LITTLE_TO_GAIN if params.steps == "auto" else params.steps:
            student = new_student(inputs, adapted.adaptor, head, params, seed)
            resources.record(student)
            history = train_student(student, inputs, matched, seeded, params, seed, resources.checkpoints)
        if ranks.rank():
            return None
    second, probabilities = consult(student, params.blend, matched, seeded, inputs)
    return Trained(second, Answers(probabilities.numpy(), matched.unknown), history)
