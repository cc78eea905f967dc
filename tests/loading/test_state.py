"""Saving a loader's place, and going on from it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import folders
from support.epochs import Dataset, epochs, make, numbers, rows
from torch.utils.data import Subset

import vicinal as vc
from vicinal import image


def stored(version):
    return json.loads(Path(__file__).with_name(f"state_v{version}.json").read_text())


def after(batches, **options):
    """The state after some batches of epoch 1, through JSON."""
    loader = make(numbers(30), **options)
    loader.set_epoch(1)
    iterator = iter(loader)
    for _ in range(batches):
        next(iterator)
    return json.loads(json.dumps(loader.state_dict()))


def resumed(state, **options):
    loader = make(numbers(30), **options)
    loader.load_state_dict(state)
    return loader


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_state_goes_on_as_it_always_has(version):
    # The crop's one pixel tells its place. These figures were recorded when version 1 was made, and must stay.
    pictures = np.broadcast_to(np.arange(256, dtype=np.uint8).reshape(16, 16), (14, 16, 16))
    pipeline = vc.Compose([image.RandomCrop(1), vc.OneOf([image.Identity(), image.Invert()])])
    loader = make(vc.Arrays(pictures), pipeline, seed=None, group_size=2)
    loader.load_state_dict(stored(version))
    assert loader.state_dict() == stored(2)
    [batch] = loader
    assert batch.indices.tolist() == [12, 6, 7, 13, 5, 8]
    assert batch.inputs.ravel().tolist() == [209, 34, 106, 25, 227, 46]


@pytest.mark.parametrize("batches", range(4))
def test_the_saved_epoch_is_finished_from_the_last_batch_handed_out(batches):
    expected = epochs(make(numbers(30)), 3)
    assert epochs(resumed(after(batches)), 2) == [expected[1][8 * batches :], expected[2]]


@pytest.mark.parametrize(("drop_last", "batches"), [(False, 4), (True, 3)])
def test_with_no_batch_left_the_next_epoch_starts(drop_last, batches):
    expected = epochs(make(numbers(30), drop_last=drop_last), 3)
    assert rows(resumed(after(batches, drop_last=drop_last), drop_last=drop_last)) == expected[2]


def test_set_epoch_keeps_the_place_only_in_the_saved_epoch():
    expected, same, other = epochs(make(numbers(30)), 3), resumed(after(2)), resumed(after(2))
    same.set_epoch(1)
    other.set_epoch(2)
    assert (rows(same), rows(other)) == (expected[1][16:], expected[2])


@pytest.mark.parametrize(("chosen", "done"), [(1, 16), (2, 0)])
def test_set_epoch_also_holds_for_an_iterator_that_has_not_begun(chosen, done):
    """In this order Lightning calls them."""
    expected, loader = epochs(make(numbers(30)), 4), resumed(after(2))
    batches = iter(loader)
    loader.sampler.set_epoch(chosen)
    first = next(batches)
    assert [loader.state_dict()[name] for name in ("epoch", "position")] == [chosen, done + 8]
    assert (rows([first, *batches]), rows(loader)) == (expected[chosen][done:], expected[chosen + 1])


def test_a_resumed_loader_can_be_saved_again():
    loader = resumed(after(1))
    assert rows([loader.peek()]) == rows([next(iter(loader))])
    assert loader.state_dict() == after(2)


def test_an_older_iterator_does_not_move_the_state():
    loader = make(numbers(30))
    older, newer = iter(loader), iter(loader)
    next(newer)
    list(older)
    assert loader.state_dict() == after(1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 1 or 2"),
        ({"weights": 5}, "other weights"),
        ({"samples": 31}, "saved with samples=31, but this loader has samples=30"),
        ({"group_size": 4}, "group_size=4"),
        ({"shuffle": 0}, "shuffle=0"),
        ({"reuse": 3}, "reuse=3"),
        ({"seed": 5}, "saved with seed=5, but this loader has seed=0"),
        ({"position": 31}, "position"),
        ({"epoch": None}, "epoch"),
    ],
)
def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(change, message):
    loader = resumed(after(1))
    with pytest.raises(ValueError, match=message):
        loader.load_state_dict(after(2) | change)
    assert loader.state_dict() == after(1)


def test_a_state_follows_its_data_to_another_place_but_not_to_other_data(tmp_path):
    first = folders.photos(tmp_path / "first", 6)
    state, moved = make(vc.ImageFolder(first)).state_dict(), shutil.move(first, tmp_path / "moved")
    make(vc.ImageFolder(moved)).load_state_dict(state)
    path = Path(vc.ImageFolder(moved).paths[3])
    path.rename(path.with_stem(path.stem + "b"))
    with pytest.raises(ValueError, match="other data"):
        make(vc.ImageFolder(moved)).load_state_dict(state)


@pytest.mark.parametrize(
    "source",
    [
        lambda shift: vc.Arrays(np.arange(30.0) + shift),
        lambda shift: vc.Arrays(np.zeros(30), np.arange(30) == shift),
        lambda shift: vc.Arrays([f"text {number + shift}" for number in range(30)]),
        lambda shift: Subset(Dataset(40), range(shift, 30 + shift)),
    ],
)
def test_other_data_of_the_same_length_is_refused(source):
    state = make(source(0)).state_dict()
    make(source(0)).load_state_dict(state)
    with pytest.raises(ValueError, match="other data"):
        make(source(1)).load_state_dict(state)


def test_a_resume_reads_nothing_that_was_done():
    loader, dataset = make(Dataset(30)), Dataset(30)
    done, again = next(iter(loader)).indices.tolist(), make(dataset)
    again.load_state_dict(loader.state_dict())
    rows(again)
    assert sorted(done + dataset.asked) == list(range(30))
