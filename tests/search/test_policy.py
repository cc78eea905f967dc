import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from support.pictures import dull

import vicinal as vc
from vicinal import image, search
from vicinal.search import Policy, Step

PICTURE = dull(12, 14, 3)


def appends(letter, probability=1.0):
    return Step(letter, vc.Lambda(lambda text, rng: text + letter), probability)


def test_outcomes_have_the_chances_that_the_structure_states():
    policy = Policy([[appends("a", 0.5), appends("b", 0.2)], [appends("c")]], weights=[3, 1])
    expected = {"": 0.3, "a": 0.3, "b": 0.075, "ab": 0.075, "c": 0.25}

    counts = Counter(policy.batch([""] * 4000, seed=0))

    assert {text: count / 4000 for text, count in counts.items()} == pytest.approx(expected, abs=0.025)
    assert policy.usage == pytest.approx({"a": 0.375, "b": 0.15, "c": 0.25})


def test_turns_are_independent():
    counts = Counter(Policy([[appends("a", 0.5)], [appends("b", 0.5)]], turns=2).batch([""] * 4000, seed=0))
    expected = {"": 1 / 4, "a": 1 / 4, "b": 1 / 4} | dict.fromkeys(["aa", "ab", "ba", "bb"], 1 / 16)
    assert {text: count / 4000 for text, count in counts.items()} == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("space", [search.AutoAugmentSpace, search.RandAugmentSpace, search.WeightSpace])
def test_the_table_gives_what_the_explained_ops_do_by_themselves(space):
    policy = space([name for name in space().names if name != "RandomErasing"] + ["Hue", "Invert"]).sample(3)
    loader = vc.Loader(vc.Arrays([PICTURE] * 40), policy, batch_size=40, shuffle=False, seed=0)
    ran = set()
    for row, actual in enumerate(loader.peek().inputs):
        expected = PICTURE
        for name, values in loader.explain(row, 0):
            if name != "Policy":
                smooth = {"interpolation": "bilinear"} if name in ("Rotate", "ShearX", "ShearY") else {}
                expected = getattr(image, name)(**values, **smooth)(expected)
                ran.add(name)
        np.testing.assert_array_equal(actual, expected)
    assert len(ran) > 3


def test_masks_move_with_their_picture():
    mask = np.arange(12 * 14, dtype=np.uint8).reshape(12, 14)
    policy = search.WeightSpace(["TranslateX", "RandomVerticalFlip"]).policy({"ops per sample": 2})
    pictures, masks = policy.batch(np.stack([mask[..., None]] * 20), 0, masks=np.stack([mask] * 20))
    np.testing.assert_array_equal(pictures[..., 0], masks)
    assert len(np.unique(masks, axis=0)) > 5


@pytest.mark.parametrize(("wrap", "fewest", "most"), [(lambda op: op, 5, 10), (vc.PerSample, 25, 80)])
def test_a_tiny_batch_shares_every_pick(wrap, fewest, most):
    policy = search.WeightSpace(["Rotate", "Brightness", "Invert"]).policy({"ops per sample": 1.5})
    loader = vc.Loader(vc.Arrays([PICTURE] * 80), wrap(policy), batch_size=80, shuffle=True, group_size=8, seed=0)
    assert fewest <= len(np.unique(loader.peek().inputs, axis=0)) <= most


def test_diversity_counts_sub_policies_that_differ():
    a, b = Step("a", image.Invert()), Step("b", image.Equalize())
    policy = Policy([[a], [b], [a, Step("never", image.Rotate(9), 0)]])
    actual, expected = (vc.diversity.analyze(100, each, 5, 4) for each in (policy, [2, 1]))
    assert (actual.mean, actual.variance) == pytest.approx((expected.mean, expected.variance))


def test_joining_keeps_each_ops_use():
    one, three = Policy([[appends("a", 0.5)]]), Policy([[appends("b")], [appends("c")]], [2, 1], turns=3)
    joined = Policy.join([one, three, Policy([])])
    assert joined.usage == pytest.approx({"a": 0.5 / 3, "b": 2 / 3, "c": 1 / 3})
    assert joined.without("b").usage == pytest.approx({"a": 0.5 / 3, "c": 1 / 3})
    assert len(Policy.join([search.AutoAugmentSpace().sample(seed) for seed in range(5)]).sub_policies) == 25


def test_an_op_that_cannot_take_the_pixels_is_named():
    policy = search.WeightSpace(["Rotate", "Posterize"]).policy({})
    with pytest.raises(ValueError, match="Posterize takes uint8"):
        policy(PICTURE.astype(np.float32))


def test_a_saved_policy_is_readable_and_needs_no_extra(tmp_path):
    policy = search.AutoAugmentSpace().policy({"1.1 op": "Solarize", "1.1 probability": 0.7, "1.1 magnitude": 9})
    policy.save(tmp_path / "policy.json")
    step = json.loads((tmp_path / "policy.json").read_text())["pipeline"]["sub_policies"][0][0]
    program = """
import sys
sys.modules.update(dict.fromkeys(["optuna", "torch", "jinja2", "sqlalchemy"]))
import vicinal as vc
print(vc.load("policy.json"))
try:
    vc.search.run(len, vc.search.WeightSpace(), "random", 1)
except ImportError as error:
    print(error)
"""
    said = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)

    assert (step["name"], step["probability"], step["op"]["threshold"]) == ("Solarize", 0.7, [0, 0])
    assert "20%  Solarize(p=0.7, strength=1), then" in said.stdout
    assert "the `search` extra" in said.stdout
