"""Users' own functions and ops."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from PIL import Image
from support.pictures import assert_same, dull
from torchvision.transforms import v2

import vicinal as vc
from vicinal import image
from vicinal.core import checks
from vicinal.image import primitives
from vicinal.image.ops.base import ChanceOp


@pytest.mark.parametrize(
    "make",
    [lambda: np.ones(2), lambda: torch.ones(2), lambda: [1, 1], lambda: {0: 1}, lambda: [np.ones(2)]],
    ids=["array", "tensor", "list", "dict", "nested"],
)
@pytest.mark.parametrize("batched", [False, True])
def test_a_function_may_change_its_input_and_the_original_stays(make, batched):
    def double(given, rng):
        (given[0] if batched else given)[0] *= 2
        return given

    sample = make()
    result = vc.Lambda(double, batched)(sample, 0)
    assert np.all(np.asarray(result[0]) == 2)
    assert np.all(np.asarray(sample[0]) == 1)


@pytest.mark.parametrize("buffer", [np.zeros(1), torch.zeros(1), [0]], ids=["array", "tensor", "list"])
def test_a_function_may_reuse_its_buffer(buffer):
    def into_buffer(sample, rng):
        buffer[0] = sample
        return buffer

    assert [row[0] for row in vc.Lambda(into_buffer).batch([1, 2, 3], 0)] == [1, 2, 3]


def test_each_sample_has_a_generator_of_its_own():
    modest, greedy = vc.Lambda(lambda _, rng: rng.random()), vc.Lambda(lambda _, rng: rng.random(100)[0])
    assert len(set(modest.batch([0] * 50, 0))) == 50
    assert_same(modest.batch([0] * 50, 0), greedy.batch([0] * 50, 0))


@pytest.mark.parametrize(
    ("sample", "kind", "shape"),
    [
        (dull(4, 5, 3), np.ndarray, (4, 5, 3)),
        (Image.new("RGB", (5, 4)), np.ndarray, (4, 5, 3)),
        (torch.zeros(3, 4, 5, dtype=torch.uint8), torch.Tensor, (3, 4, 5)),
    ],
)
def test_a_function_sees_the_layout_that_was_given(sample, kind, shape):
    seen = []
    look = vc.Lambda(lambda given, rng: seen.append((type(given), tuple(given.shape))) or given)
    vc.Compose([look, image.Invert(), look])(sample, 0)
    assert seen == [(kind, shape)] * 2


def test_a_function_may_return_a_pil_image():
    picture = dull(4, 5, 3)
    pipeline = vc.Compose([vc.Lambda(lambda sample, rng: Image.fromarray(sample)), image.Invert()])
    assert_same(pipeline(picture, 0), 255 - picture)


def test_a_batched_function_gets_whole_tiny_batches():
    sums = vc.Lambda(lambda group, rng: np.full_like(group, group.sum()), batched=True)
    loader = vc.Loader(vc.Arrays(np.arange(22)[:, None]), sums, batch_size=5, shuffle=True, seed=0, group_size=4)
    results, order = map(np.concatenate, zip(*[(batch.inputs, batch.indices) for batch in loader], strict=True))
    assert results.ravel().tolist() == [order[place // 4 * 4 :][:4].sum() for place in range(22)]


def test_an_error_names_the_function_and_keeps_its_cause():
    def broken(sample, rng):
        raise KeyError("hue")

    with pytest.raises(ValueError, match=r"Lambda\(broken\) raised KeyError: 'hue'") as caught:
        vc.Lambda(broken)("text")
    assert isinstance(caught.value.__cause__, KeyError)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (vc.Lambda(lambda sample, rng: None), "returned None"),
        (vc.Lambda(lambda group, rng: [], batched=True), "must return as many"),
        (vc.Lambda(lambda group, rng: 3, batched=True), "must return as many"),
        (vc.Lambda(v2.RandomInvert()), "returned its generator"),
    ],
)
def test_a_wrong_result_is_refused(op, message):
    with pytest.raises(ValueError, match=message):
        op(torch.zeros(3, 4, 4), 0)


@dataclass(frozen=True)
class Darken(ChanceOp):
    amount: float = 0.5
    p: float = 1.0
    drawn = "amount"
    limits = (0, 1)

    def step(self, rows, values):
        return primitives.blend(rows, primitives.BLACK, 1 - values)


def test_a_users_op_runs_saves_and_loads(tmp_path):
    picture, pipeline = dull(6, 7, 3), vc.Compose([Darken(0.25), image.Invert()])
    pipeline.save(tmp_path / "own.json")
    assert vc.load(tmp_path / "own.json") == pipeline
    assert_same(pipeline(picture), 255 - image.Brightness(0.75)(picture))


def test_a_users_op_with_slots_keeps_its_checked_arguments():
    @dataclass(frozen=True, slots=True)
    class Slotted(vc.Op):
        size: object

        def __post_init__(self):
            self._set(size=checks.span(self, "size", self.size, checks.number))

    assert Slotted(3).size == (3, 3)
