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
    second, probabilities = consult(student, 0.5, matched, given, Inputs(embedding.numpy()))
    assert second.blend == pytest.approx(blend, abs=0.02)
    assert (
        np.mean(probabilities.argmax(dim=1).numpy() == truth) > np.mean(matched.logits.argmax(axis=1) == truth) - 0.01
    )
    assert torch.allclose(probabilities.sum(dim=1), torch.tensor(1.0))


def test_confidence_is_set_on_the_images_without_a_label():
    embedding, graph, _, given = blobs([100] * 8, spread=4.5, labels=80, width=128)
    matched, _ = match(embedding, graph, given)
    confidence = consult(None, 0, matched, given, Inputs(embedding.numpy()))[1].amax(dim=1).numpy()
    assert confidence[given < 0].mean() == pytest.approx(matched.accuracy, abs=1e-3)
    assert confidence[given >= 0].mean() > matched.accuracy + 0.02
