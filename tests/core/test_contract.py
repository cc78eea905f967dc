"""What holds for every op, of any modality. An op joins by being exported."""

import copy
import dataclasses
import math
import pickle
from functools import partial

import numpy as np
import pytest
from examples import ALL
from support.epochs import make
from support.pictures import assert_same

import vicinal as vc

SEEDS = range(6)
CHANGE_NO_INPUT = ("image.Identity", "image.SanitizeBoundingBoxes")


@pytest.fixture(params=sorted(ALL))
def name(request):
    return request.param


@pytest.fixture
def op(name):
    return ALL[name].op


@pytest.fixture
def kind(name):
    return ALL[name].kind


@pytest.fixture
def samples(kind):
    return [kind.usual(seed) for seed in range(7)]


@pytest.fixture
def call(op, kind):
    """Of several views, the last."""

    def run(sample, seed, op=op):
        result = op(sample, seed, **kind.keywords)
        return result[-1] if isinstance(op, vc.Views) else result

    return run


@pytest.fixture
def batch(op, kind):
    def run(samples, seed):
        result = op.batch(samples, seed, **kind.keywords)
        return result[-1] if isinstance(op, vc.Views) and len(samples) else result

    return run


def stacked(samples):
    return np.stack(samples) if isinstance(samples[0], np.ndarray) else samples


def assert_rows_same(actual, expected):
    for actual_row, expected_row in zip(actual, expected, strict=True):
        assert_same(actual_row, expected_row)


def fingerprint(result):
    return result if isinstance(result, str) else (result.shape, result.tobytes())


def test_the_example_does_something(name, batch, samples):
    changed = any(
        fingerprint(a) != fingerprint(b) for seed in SEEDS for a, b in zip(batch(samples, seed), samples, strict=True)
    )
    assert changed == (name not in CHANGE_NO_INPUT)


def test_a_seed_repeats_whatever_ran_in_between(call, batch, kind, samples):
    first = [batch(samples, seed) for seed in SEEDS]
    call(kind.odd[-1], 1)
    for seed in reversed(SEEDS):
        assert_rows_same(batch(samples, seed), first[seed])


def test_input_is_untouched_and_results_share_no_memory(call, batch, kind, samples):
    stack = stacked(samples)
    results = [call(stack[0], 0), call(stack[0], 0), batch(stack, 0)[1], batch(list(stack), 0)[1]]
    arrays = [result for result in results if not isinstance(result, str)]
    for position, result in enumerate(arrays):
        assert result.flags.writeable
        assert result.flags.c_contiguous
        assert not any(np.shares_memory(result, other) for other in [stack, *arrays[:position]])
    assert_rows_same(stack, map(kind.usual, range(len(stack))))


def test_a_single_call_is_row_0_of_a_batch(op, call, batch, samples):
    for seed in SEEDS:
        assert_same(call(samples[0], seed), batch(stacked(samples[:1] if op.mixes else samples), seed)[0])


def test_a_row_depends_on_its_neighbours_only_if_the_op_mixes(op, batch, kind, samples):
    whole = batch(stacked(samples), 3)
    assert_rows_same(batch(samples, 3), whole)
    others = [samples[0], *map(kind.usual, range(10, 16))]
    depends = any(fingerprint(batch(others, seed)[0]) != fingerprint(batch(samples, seed)[0]) for seed in SEEDS)
    assert depends == op.mixes
    if not op.mixes:
        assert_rows_same(batch(stacked(samples[:3]), 3), whole[:3])
        ragged = batch([kind.odd[0], samples[1], kind.odd[-1], samples[3]], 3)
        assert_rows_same([ragged[1], ragged[3]], [whole[1], whole[3]])


def test_takes_the_smallest_and_oddest_samples(call, kind, samples):
    like = call(samples[0], 0)
    for sample in kind.odd:
        for seed in SEEDS:
            result = call(sample, seed)
            assert type(result) is type(like)
            assert isinstance(result, str) or (result.dtype == like.dtype and np.isfinite(result).all())


def test_the_strides_do_not_matter(batch, samples):
    stack = stacked(samples)
    if isinstance(stack, np.ndarray):
        spaced = np.repeat(stack, 2, axis=-1)[..., ::2]
        for view in (spaced, list(spaced), np.asfortranarray(stack), stack[::-1].copy()[::-1]):
            assert_rows_same(batch(view, 2), batch(stack, 2))
    else:
        assert_rows_same(batch(tuple(samples), 2), batch(samples, 2))


def test_a_loader_gives_what_a_batch_call_does(name, op, batch, kind, samples):
    loader = make(vc.Arrays(samples, **kind.keywords), op, shuffle=False, seed=5, stack=False)
    inputs = loader.peek().inputs
    assert_rows_same(inputs[-1] if isinstance(op, vc.Views) else inputs, batch(samples, 5))
    assert name == "vc.Compose" or loader.explain(1, 0)


def test_survives_saving(op, call, samples, tmp_path):
    path = tmp_path / "op.json"
    if op.calls_users_code:
        with pytest.raises(ValueError, match="holds no code"):
            op.save(path)
        return
    op.save(path)
    assert vc.load(path) == op
    assert_rows_same(map(partial(call, samples[0], op=vc.load(path)), SEEDS), map(partial(call, samples[0]), SEEDS))


@pytest.mark.parametrize("clone", [lambda op: pickle.loads(pickle.dumps(op)), copy.deepcopy, dataclasses.replace])
def test_survives_copying(op, call, samples, clone):
    expected = [call(samples[0], seed) for seed in SEEDS]  # fills its cached tables
    twin = clone(op)
    assert (twin, hash(twin)) == (op, hash(op))
    assert_rows_same([call(samples[0], seed, twin) for seed in SEEDS], expected)


def test_is_frozen(op):
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(op, dataclasses.fields(op)[0].name, None)


def test_no_argument_takes_nonsense(name, op):
    op = next(inner for inner in op.walk() if type(inner) is ALL[name].op_type)
    for field in dataclasses.fields(op):
        for nonsense in (math.nan, math.inf, -(10**40), object(), [[1, 2, -3]], 1j):
            with pytest.raises((ValueError, TypeError), match=f"^{type(op).__name__}: .* must be .*, got "):
                dataclasses.replace(op, **{field.name: nonsense})


def test_is_random_tells_the_truth(op, batch, samples):
    across_seeds = {fingerprint(batch(samples[:2], seed)[0]) for seed in range(24)}
    assert op.is_random == (len(across_seeds) > 1)
    if not op.mixes:
        assert op.is_random == (len(set(map(fingerprint, batch(samples[:1] * 24, 0)))) > 1)


def test_an_empty_batch_stays_empty(batch, samples):
    assert batch([], 0) == []
    assert len(batch(stacked(samples)[:0], 0)) == 0
