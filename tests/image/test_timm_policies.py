"""TimmAugment against timm: its pixels at the values that we drew, and its rates."""

import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import stats
from support.pictures import levels_apart
from support.policies import drawn_by, parsed, smooth
from timm.data import auto_augment, create_transform

from vicinal import image

PICTURE = smooth(45, 58)
WARPS = ("Rotate", "Shear", "Translate")


def timms(config, interpolation="random"):
    return create_transform(48, True, auto_augment=config, interpolation=interpolation, separate=True)[1].transforms[0]


def timms_ops(policy):
    return list(getattr(policy, "ops", None) or itertools.chain(*policy.policy))


def replayed(policy, words, magnitude, pil, monkeypatch):
    """timm's own op of that name, with our magnitude, sign and interpolation."""
    name, values = parsed(words)
    theirs = next(op for op in timms_ops(policy) if op.name == name)
    value = next(iter(values.values()), 0)
    # Pillow's matrix says where a pixel comes from, and our fraction where it goes.
    negated = value > 0 if name.startswith("Translate") else value < (1 if "factor" in values else 0)
    monkeypatch.setattr(auto_augment, "_randomly_negate", lambda size: -size if negated else size)
    monkeypatch.setattr(random, "uniform", lambda low, high: value)
    method = {"resample": Image.Resampling[values["interpolation"].upper()]} if "interpolation" in values else {}
    arguments = theirs.level_fn(magnitude, theirs.hparams) if theirs.level_fn else ()
    return theirs.aug_fn(pil, *arguments, **theirs.kwargs | method)


@pytest.mark.parametrize(
    ("config", "interpolation"),
    [
        ("rand-n1-p1-mstd101", "random"),
        ("rand-n1-p1-m9-mstd0.5-inc1", "bicubic"),
        ("rand-n1-p1-m30-mstd101-mmax25", "bilinear"),
        ("rand-n1-p1-m30-mstd101-mmax25-inc1", "nearest"),
        ("rand-n1-p1-m0-inc1", "random"),
        ("rand-n1-p1-m5", "random"),
        ("rand-n1-p1-m12-mstd101-mmax12-t3a", "random"),
        ("3a-mstd3", "random"),
    ],
)
def test_each_op_gives_timms_pixels(config, interpolation, monkeypatch):
    theirs, seen = timms(config, interpolation), set()
    for result, drawn in drawn_by(image.TimmAugment(config, interpolation), PICTURE, 250):
        (words,), (magnitude,) = drawn["ops"], drawn["magnitudes"]
        apart = levels_apart(result, replayed(theirs, words, magnitude, Image.fromarray(PICTURE), monkeypatch))
        seen.add(parsed(words)[0])
        if words.startswith(WARPS):  # a pixel may lie on the very edge, or midway between two
            assert (apart > (interpolation != "nearest")).mean() < 0.002, words
        elif words.startswith("GaussianBlur"):  # Pillow's is three box filters, with another border
            assert apart[6:-6, 6:-6].max() <= 5, words
            assert apart[6:-6, 6:-6].mean() < 0.6, words
        else:
            assert apart.max() == 0, words
    assert seen == {op.name for op in timms_ops(theirs)}


@pytest.mark.parametrize(
    "config", ["rand-n3-m7-mstd2-inc1", "rand-tweights", "original", "originalr", "v0", "v0r-mstd1"]
)
def test_ops_run_in_the_order_that_explain_gives(config, monkeypatch):
    theirs, same = timms(config, "nearest"), []
    for result, drawn in drawn_by(image.TimmAugment(config, "nearest"), PICTURE, 200):
        pil = Image.fromarray(PICTURE)
        for words, magnitude in zip(drawn["ops"], drawn["magnitudes"], strict=True):
            pil = replayed(theirs, words, magnitude, pil, monkeypatch)
        apart = levels_apart(result, pil)
        assert any(words.startswith(WARPS) for words in drawn["ops"]) or apart.max() == 0, drawn
        same.append((apart <= 1).mean())
    assert min(same) > 0.9
    assert np.mean(same) > 0.998


def timms_draws(policy, count):
    """For each call, the name and the magnitude of each op that ran."""
    ran = []
    for op in timms_ops(policy):
        op.level_fn = lambda magnitude, _: (magnitude,)
        op.aug_fn = lambda pil, magnitude, name=op.name, **_: ran[-1].append((name, magnitude)) or pil
    random.seed(0)
    np.random.seed(0)
    for _ in range(count):
        ran.append([])
        policy(Image.new("RGB", (1, 1)))
    return ran


def assert_same_rates(ours, theirs):
    counts = Counter(ours), Counter(theirs)
    common = [key for key, count in (counts[0] + counts[1]).items() if count >= 20]
    table = np.array(
        [
            [each[key] for key in common] + [each.total() - sum(map(each.get, common, [0] * len(common)))]
            for each in counts
        ]
    )
    assert stats.chi2_contingency(table[:, table.sum(axis=0) > 0]).pvalue > 1e-4


@pytest.mark.parametrize(
    "config",
    [
        "rand-m9-mstd0.5-inc1",
        "rand-n3-p0.2-m20-mstd5-mmax22",
        "rand-m6-mstd200-t3a",
        "rand-p1-tweights",
        "rand-p1-n5-t3aw",
        "original",
        "originalr-mstd0.5",
        "v0",
        "v0r",
        "3a",
        "augmix-w1",
        "augmix-m5-w2-d2-mstd1",
    ],
)
def test_ops_and_magnitudes_come_at_timms_rates(config):
    ours = [
        list(zip(re.findall(r"(\w+)\(", " ".join(drawn["ops"])), drawn["magnitudes"], strict=True))
        for _, drawn in drawn_by(image.TimmAugment(config), PICTURE[:1, :1], 4000)
    ]
    theirs = timms_draws(timms(config), 4000)
    ungraded = ("AutoContrast", "Equalize", "Invert")
    for summary in (
        lambda ops: [tuple(name for name, _ in ops[:2])],
        lambda ops: [(len(ops), *(name for name, _ in ops[-1:]))],
        lambda ops: [(name, round(2 * magnitude)) for name, magnitude in ops if name not in ungraded],
    ):
        assert_same_rates(*([key for ops in side for key in summary(ops)] for side in (ours, theirs)))


def test_signs_and_interpolations_are_fair_coins_of_their_own():
    warps = [
        values
        for _, drawn in drawn_by(image.TimmAugment("rand-n4-p1"), PICTURE[:1, :1], 2000)
        for name, values in map(parsed, drawn["ops"])
        if name.startswith(WARPS)
    ]
    counts = Counter((next(iter(values.values())) > 0, values["interpolation"]) for values in warps)
    assert len(counts) == 4
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize(("config", "bound"), [("augmix-m8-w2-d1", 2), ("augmix-m8-w2-d1-b1", 3)])
def test_augmix_blends_as_timm_does(config, bound, monkeypatch):
    theirs = timms(config)
    for result, drawn in drawn_by(image.TimmAugment(config), PICTURE, 60):
        pil, (own, *weights) = Image.fromarray(PICTURE), drawn["weights"]
        chains = iter(
            [replayed(theirs, *op, pil, monkeypatch) for op in zip(drawn["ops"], drawn["magnitudes"], strict=True)]
        )
        monkeypatch.setattr(np.random, "choice", lambda *_, chains=chains, **__: [lambda pil: next(chains)])
        blend = theirs._apply_blended if theirs.blended else theirs._apply_basic
        assert (levels_apart(result, blend(pil, np.float32(weights) / (1 - own), 1 - own)) > bound).mean() < 0.002


def test_new_area_gets_the_mean_unless_a_fill_is_given():
    black = np.zeros((200, 20, 20, 3), np.uint8)
    for arguments, fill in [({}, (124, 116, 104)), ({"mean": 0.2}, (51, 51, 51)), ({"fill": (1, 2, 3)}, (1, 2, 3))]:
        colours = np.unique(image.TimmAugment("rand-n1", **arguments).batch(black, 0).reshape(-1, 3), axis=0)
        assert {tuple(colour) for colour in colours.tolist()} == {(0, 0, 0), (110,) * 3, (255,) * 3, fill}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("rand-inc0", "older releases"),
        ("rand-mstdinf", "write mstd101"),
        ("rand-w0", "tweights"),
        ("rand-mmax0", "mmax10"),
        ("rand-m9-m5", "a second 'm'"),
        ("rand-m9.5", "m<whole number>"),
        ("rand-tbest", r"t<weights\|3a\|3aw>"),
        ("rand-inc", "without 'inc'"),
        ("rand-", "without ''"),
        ("rand-p2", "p must be a finite number from 0 to 1"),
        ("rand-n16-tweights", "n must be a whole number from 0 to 15"),
        ("rand-mmax999", "mmax must be"),
        ("augmix-d-1", "leave d out"),
        ("augmix-w0", "w must be"),
        ("v0-m9", "v0 takes mstd<number>"),
        ("randaugment", "starts with one of rand, augmix, original"),
    ],
)
def test_a_config_that_timm_would_misread_is_refused(config, message):
    with pytest.raises(ValueError, match=message):
        image.TimmAugment(config)
