"""Classes that are named beside the labels."""

import numpy as np
import pytest

from fewlabel.errors import UserError
from fewlabel.inputs.labels import given_labels
from fewlabel.inputs.manifest import Manifest


def test_a_name_that_is_a_label_in_another_case_is_refused():
    pool, labels = Manifest(["1.png", "2.png", "3.png"], np.arange(3)), {"1.png": "cat", "2.png": "dog"}
    assert given_labels(pool, labels, named=["cat", "fox"]).classes == ["cat", "dog", "fox"]
    with pytest.raises(UserError, match=r"'cat' \(a label\) and 'Cat' \(no label\)"):
        given_labels(pool, labels, named=["Cat"])
