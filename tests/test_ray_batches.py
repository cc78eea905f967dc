"""A step of Ray Data is a plain function, and needs no cluster."""

import numpy as np
import pytest
from support.pictures import noise

import vicinal as vc
from vicinal import image


@pytest.mark.parametrize(
    ("cell", "said"),
    [(None, "is null"), ({"bytes": None, "path": "b.jpg"}, "only a path"), (noise(2, 2, 3), "RandomCrop")],
)
def test_an_error_names_the_rows_key(cell, said):
    step = vc.ray.Augment(image.RandomCrop(3), "x", "id", seed=0)
    with pytest.raises(vc.SampleError, match=f"row 77: .*{said}"):
        step({"x": np.fromiter([noise(9, 9, 3), cell], object), "id": np.array([5, 77])})
