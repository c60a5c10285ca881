import numpy as np
import pytest
import torch
from method.test_matching import blobs, match

from fewlabel.model.second_opinion import consult
from fewlabel.networks.classifier import UNIT_SCALE, Inputs


@pytest.mark.parametrize(("shuffle", "blend"), [([0, 1, 2, 3], 0.5), ([1, 2, 3, 0], 0)], ids=["sound", "broken"])
def test_a_student_gets_its_say_only_if_it_is_sound(shuffle, blend):
    embedding, graph, truth, given = blobs([150] * 4, spread=2)
    matched, head = match(embedding, graph, given)
    student = Inputs(embedding.numpy()).classifier("features", 4)
    student.head.load_state_dict({"weight": head.weight.T[shuffle] / UNIT_SCALE, "bias": head.bias[shuffle]})
    second, probabilities = consult(student, 0.5, matched, embedding.numpy(), None)
    assert second.blend == pytest.approx(blend, abs=0.02)
    assert (
        np.mean(probabilities.argmax(dim=1).numpy() == truth) > np.mean(matched.logits.argmax(axis=1) == truth) - 0.01
    )
    assert torch.allclose(probabilities.sum(dim=1), torch.tensor(1.0))
