from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from support.pictures import dull

import vicinal as vc
from vicinal import audio, image, search, text
from vicinal.search.grades import GRADES

SPACES = [search.AutoAugmentSpace, search.RandAugmentSpace, search.WeightSpace]
SAMPLES = {
    "image": (dull(16, 16, 3), {}),
    "audio": (np.sin(np.arange(3000, dtype=np.float32)), {"sample_rate": 8000}),
    "text": ("Please tell me where my card has gone today", {}),
}


@dataclass(frozen=True)
class Louder(vc.Op):
    strength: float


def shout(text, rng):
    return text.upper()


def turning(strength):
    return image.Rotate(90 * strength)


def test_autoaugments_space_has_its_published_size():
    space = search.AutoAugmentSpace()
    assert [len(decision.values) for decision in space.decisions] == [14, 11, 10] * 10
    steps = [step for seed in range(30) for step in space.sample(seed).steps]
    assert {step.probability for step in steps} == {tenths / 10 for tenths in range(11)}
    assert {step.magnitude for step in steps} == set(range(10))
    assert [len(steps) for steps in search.AutoAugmentSpace(None, 2, 3).sample(0).sub_policies] == [3, 3]


def test_randaugments_magnitude_means_what_torchvisions_does():
    policy = search.RandAugmentSpace(["Rotate"]).policy({"num_ops": 3, "magnitude": 9})
    assert policy.usage == {"Rotate": 1.5}
    assert {op.degrees for op in policy.steps[0].op.ops} == {(9, 9), (-9, -9)}


def test_the_weight_space_holds_trivialaugment_and_nothing_and_can_drop_an_op():
    space = search.WeightSpace()
    trivial, _, nothing = map(space.policy, space.starts)
    assert trivial.usage == pytest.approx(dict.fromkeys(space.names, 1 / 14))
    assert next(step.op for step in trivial.steps if step.name == "Rotate").degrees == (-135, 135)
    np.testing.assert_array_equal(nothing(SAMPLES["image"][0]), SAMPLES["image"][0])
    assert "Rotate" not in [step.name for step in space.policy({"Rotate weight": 0}).steps]


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("modality", SAMPLES)
def test_the_default_ops_of_each_modality_run(space, modality):
    sample, settings = SAMPLES[modality]
    results = [each for seed in range(3) for each in space(modality).sample(seed).batch([sample] * 8, 0, **settings)]
    assert any(not np.array_equal(result, sample) for result in results)


@pytest.mark.parametrize("space", SPACES)
def test_every_grade_is_valid_at_every_strength(space):
    for modality, grades in GRADES.items():
        assert space([f"{modality}.{name}" for name in grades]).names == list(grades)


@pytest.mark.parametrize(
    ("given", "name", "op", "strength"),
    [
        (image.Rotate(180), "Rotate", image.Rotate(180), None),
        (image.RandomHorizontalFlip, "RandomHorizontalFlip", image.RandomHorizontalFlip(1), None),
        ("Solarize", "Solarize", image.Solarize(0), 1),
        ("Gain", "Gain", audio.Gain((-24, 24)), 1),
        (text.SwapWords, "SwapWords", text.SwapWords(0.4), 1),
        (vc.Lambda(shout), "shout", vc.Lambda(shout), None),
        (shout, "shout", vc.Lambda(shout), None),
        (turning, "turning", image.Rotate(90), 1),
        (lambda strength: image.Hue(strength / 2), "Hue", image.Hue(0.5), 1),
        (partial(image.Hue, p=0.5), None, None, None),
        (Louder, "Louder", Louder(1), 1),
    ],
)
def test_ops_come_in_many_forms(given, name, op, strength):
    if name is None:
        with pytest.raises(ValueError, match=r"'Hue' must be .* For 0\.5556 it raised"):
            search.AutoAugmentSpace([given])
        return
    space = search.AutoAugmentSpace([given], 1, 1)
    step = space.policy({decision.name: decision.values[-1] for decision in space.decisions}).steps[0]
    assert (step.name, step.op, step.probability, step.strength) == (name, op, 1, strength)


def test_names_come_from_a_dict_and_are_never_the_same():
    assert search.WeightSpace({"half turn": image.Rotate(180), "turn": "Rotate"}).names == ["half turn", "turn"]
    assert search.WeightSpace([image.Rotate(9), "Invert", "Rotate"]).names == ["Rotate 1", "Invert", "Rotate 2"]
    assert search.WeightSpace(vc.text).names == search.WeightSpace("text").names


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([[]], "number of ops must be from 1"),
        ([["rotat"]], "no op 'rotat'. Did you mean 'Rotate'"),
        ([["read"]], "no op 'read'"),
        ([{"Rotate", "Invert"}], "a list or a dict"),
        ([[3]], "each op must be"),
        ([[image.Resize]], "Resize needs size. Pass an instance"),
        ([[lambda sample: sample]], "wrap other code in vc.Lambda"),
        ([[image.ToTensor()]], "ToTensor must apply to every sample"),
        ([None, 0], "sub_policies must be"),
        ([None, 10**9], "sub_policies must be"),
        ([None, 5, 1.5], "depth must be"),
    ],
)
def test_a_bad_space_is_refused_at_once(arguments, said):
    with pytest.raises((ValueError, TypeError), match=said):
        search.AutoAugmentSpace(*arguments)


@pytest.mark.parametrize(("params", "said"), [({"turns": 1}, "each name"), ({"Rotate weight": 7}, "one of")])
def test_a_point_outside_the_space_is_refused(params, said):
    with pytest.raises(ValueError, match=said):
        search.WeightSpace().policy(params)
