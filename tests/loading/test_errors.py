"""Promise 6: an error names the file, the cause and the way out, and reaches the loop that asked for the batch."""

import numpy as np
import pytest
from support import folders, jpegs
from support.epochs import MODES, TRAINING, Dataset, epochs, make, numbers, rows

import vicinal as vc
from vicinal import image

BAD = {3: b"", 8: b"<html>404</html>", 9: folders.photo(9)[:-900], 10: folders.photo(10)[:-900] + b"\xff\xd9", 23: None}
PIPELINES = {
    "training": TRAINING,
    "validation": vc.Compose([image.Resize(40), image.CenterCrop(32)]),
    "refurbished": vc.Refurbish([image.RandomResizedCrop(32)], 2),
}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return vc.ImageFolder(folders.photos(tmp_path_factory.mktemp("good"), 24))


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """Like `good`, but for the files in BAD. The last of them is gone."""
    root = folders.photos(tmp_path_factory.mktemp("damaged"), 24)
    source = vc.ImageFolder(root)
    for index, data in BAD.items():
        [path] = root.glob(f"*/{index:03}.jpg")
        path.unlink() if data is None else path.write_bytes(data)
    return source


@pytest.mark.parametrize("cache", MODES)
@pytest.mark.parametrize(("index", "cause"), [(3, "empty"), (8, "HTML"), (10, "truncated"), (23, "No such file")])
def test_an_unreadable_file_is_named_with_the_cause_and_the_way_out(damaged, cache, index, cause):
    loader = make(damaged.subset([0, 1, 2, 4, index, 5]), TRAINING, batch_size=2, shuffle=False, cache=cache)
    batches = iter(loader)
    assert [next(batches).indices.tolist() for _ in range(2)] == [[0, 1], [2, 3]]
    with pytest.raises(vc.DecodeError, match=f'sample 4.*{cause}.*on_error="skip"') as caught:
        next(batches)
    assert damaged.paths[index] in str(caught.value)
    assert isinstance(caught.value.__cause__, ValueError | OSError)
    assert loader.state_dict()["position"] == 4


@pytest.mark.parametrize("cache", MODES)
@pytest.mark.parametrize(("batch_size", "threads"), [(1, 2), (5, 7), (64, 1)])
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_skipping_leaves_the_other_samples_and_their_labels_as_they_were(
    good, damaged, pipeline, cache, batch_size, threads
):
    options = {"batch_size": batch_size, "threads": threads, "cache": cache, "group_size": 3}
    loader = make(damaged, PIPELINES[pipeline], on_error="skip", **options)
    expected = epochs(make(good, PIPELINES[pipeline], **options), 2)
    assert epochs(loader, 2) == [[row for row in epoch if row[0] not in BAD] for epoch in expected]
    stats = loader.stats()
    assert (stats["samples"], stats["skipped"]) == (2 * 19, 2 * 5)
    assert stats["skipped_samples"].keys() == {f"{damaged.paths[index]} (sample {index})" for index in BAD}


def test_skipping_everything_is_an_error(damaged):
    loader = make(damaged.subset([3, 8]), on_error="skip", shuffle=False)
    with pytest.raises(vc.DecodeError, match=r"None of the samples.*003\.jpg.*empty"):
        list(loader)
    with pytest.raises(vc.DecodeError, match="None of the epoch's samples"):
        loader.peek()


def test_a_data_sets_own_error_is_chained_and_can_be_skipped():
    source = Dataset(30, lambda index: (np.array([index + 0 / (index - 17)]), 10 * index))
    with pytest.raises(vc.DecodeError, match="sample 17: ZeroDivisionError") as caught:
        list(make(source))
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    source.asked.clear()
    assert rows(make(source, on_error="skip")) == [row for row in rows(make(numbers(30))) if row[0] != 17]
    assert sorted(source.asked) == list(range(30))


def test_an_op_inside_a_data_set_is_blamed_on_the_right_sample():
    crop = image.RandomCrop(8)
    source = Dataset(300, lambda index: crop(np.zeros((4 if index == 251 else 9, 9, 3), np.uint8), seed=0))
    with pytest.raises(vc.SampleError, match=r"sample 251: .*RandomCrop"):
        list(make(source, shuffle=False))


def refuse_700(sample, rng):
    if (sample == 700).any():
        raise KeyError("no such word")
    return sample


@pytest.mark.parametrize("on_error", ["raise", "skip"])
@pytest.mark.parametrize("threads", [1, 7])
@pytest.mark.parametrize("wrap", [lambda op: op, lambda op: vc.Refurbish([op], 2)], ids=["plain", "refurbished"])
def test_an_ops_error_comes_with_its_samples_batch_and_is_never_skipped(wrap, threads, on_error):
    options = {"batch_size": 3, "shuffle": False, "threads": threads, "on_error": on_error}
    seen = []
    with pytest.raises(vc.SampleError, match=r"sample 700: Lambda\(refuse_700\) raised KeyError") as caught:
        seen.extend(make(numbers(1000), wrap(vc.Lambda(refuse_700)), **options))
    assert isinstance(caught.value.__cause__, KeyError)
    assert rows(seen) == rows(make(numbers(699), **options))


def test_a_tiny_batchs_error_comes_with_its_first_sample():
    order = [index for index, _, _ in rows(make(numbers(1000), group_size=10))]
    first, seen = order.index(700) // 10 * 10, []
    ops = vc.Compose([vc.Lambda(refuse_700), vc.Lambda(lambda group, rng: group[::-1], batched=True)])
    loader = make(numbers(1000), ops, group_size=10, batch_size=1)
    with pytest.raises(vc.SampleError, match="sample 700"):
        seen.extend(loader)
    assert [batch.indices.item() for batch in seen] == order[:first]
    loader.load_state_dict(loader.state_dict() | {"position": first + 9})
    with pytest.raises(vc.SampleError, match="sample 700"):
        next(iter(loader))


@pytest.mark.parametrize("cache", MODES)
def test_a_picture_that_an_op_cannot_take_is_named(tmp_path, cache):
    source = vc.ImageFolder(folders.photos(tmp_path, 12))
    folders.write(tmp_path / "owl" / "007.jpg", jpegs.encode(jpegs.scene(20, 20)))
    with pytest.raises(vc.SampleError, match=r"007\.jpg.*larger than the 20x20 picture.*pad_if_needed"):
        list(make(source, image.RandomCrop(32), cache=cache))


def test_samples_of_different_sizes_are_refused_with_the_way_out(train):
    with pytest.raises(vc.SampleError, match=r"\.(jpg|png) .*another in its batch.*Resize"):
        list(make(vc.ImageFolder(train)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be a whole number"),
        ({"batch_size": 2.0}, "batch_size must be a whole number"),
        ({"shuffle": "no"}, "shuffle must be True or False"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"group_size": 0}, "group_size must be"),
        ({"cache": "ram"}, "cache must be one of 'auto', 'none', 'index', 'decoded'"),
        ({"cache_bytes": "1GB"}, "cache_bytes must be"),
        ({"cache": "none", "cache_dir": "anywhere"}, "nothing to put in cache_dir"),
        ({"on_error": "ignore"}, "on_error must be one of"),
        ({"drop_last": True, "batch_size": 11}, "would drop all 10 samples"),
        ({"rank": 2, "world_size": 2}, "rank must be"),
        ({"world_size": 2}, "rank and world_size together"),
    ],
)
def test_a_bad_argument_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        make(numbers(10), **options)


def test_what_is_no_source_or_no_pipeline_is_refused():
    with pytest.raises(TypeError, match=r"vc\.ImageFolder\(path\)"):
        make("train")
    with pytest.raises(TypeError, match=r"vc\.Compose"):
        make(numbers(10), [image.ToTensor()])
    with pytest.raises(ValueError, match="no samples"):
        make([])
    with pytest.raises(TypeError, match="shuffle"):
        vc.Loader(numbers(10), batch_size=2)


def _stop(*_):
    raise StopIteration


@pytest.mark.parametrize(
    ("source", "pipeline"),
    [
        (Dataset(20, lambda index: _stop() if index == 11 else np.zeros(1)), None),
        (numbers(20), vc.Lambda(lambda sample, rng: _stop() if sample[0] == 11 else sample)),
        (numbers(20), vc.Lambda(lambda samples, rng: _stop() if 11 in samples else samples, batched=True)),
        (vc.Arrays(list("abcdefghijklmnop")), vc.Lambda(lambda text, rng: _stop() if text == "l" else text)),
    ],
)
def test_a_stop_iteration_in_a_users_code_is_an_error_and_not_the_end(source, pipeline):
    with pytest.raises(vc.SampleError, match=r"sample 11.*StopIteration"):
        list(make(source, pipeline, shuffle=False))
