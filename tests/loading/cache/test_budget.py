"""How much memory the caches take."""

import gc
import sys
import weakref

import psutil
import pytest
from support import folders, jpegs
from support.epochs import TRAINING, epochs, layers, make, rows

import vicinal as vc
from vicinal import image
from vicinal.loading import machine

COUNT, PICTURE = 100, 96 * 128 * 3
DATA = COUNT * PICTURE


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return vc.ImageFolder(folders.photos(tmp_path_factory.mktemp("photos"), COUNT))


def taken(*loaders):
    return sum(layer["bytes"] for loader in loaders for layer in layers(loader).values())


@pytest.mark.parametrize("cache", ["auto", "decoded"])
def test_with_ten_times_the_budget_a_fixed_part_is_decoded_and_the_rest_indexed(source, cache):
    loader = make(source, TRAINING, cache=cache, cache_bytes=DATA // 10, threads=3)
    assert epochs(loader, 4) == epochs(make(source, TRAINING, cache="none"), 4)
    decoded, index = layers(loader)["decoded"], layers(loader)["index"]
    assert 0.8 * DATA / 10 < taken(loader) <= DATA / 10
    assert decoded["bytes"] > decoded["samples"] * PICTURE > 0
    assert decoded["samples"] + index["samples"] == COUNT
    assert (decoded["hits"], index["hits"]) == (3 * decoded["samples"], 3 * index["samples"])


@pytest.mark.parametrize("pipeline", [TRAINING, image.CenterCrop(80)], ids=["training", "validation"])
@pytest.mark.parametrize("cache", ["auto", "index", "decoded"])
@pytest.mark.parametrize("budget", [0, 1, 5000, 40_000, 200_000])
def test_any_budget_is_kept_and_changes_no_byte(source, pipeline, cache, budget):
    loader = make(source, pipeline, cache=cache, cache_bytes=budget)
    assert epochs(loader, 2) == epochs(make(source, pipeline, cache="none"), 2)
    assert (budget >= 5000) <= taken(loader) <= budget


def test_the_operating_system_agrees_and_gets_the_memory_back(tmp_path):
    budget, original = 20_000_000, folders.write(tmp_path / ".photo", jpegs.encode(jpegs.scene(800, 840, noise=4)))
    for number in range(100):
        (tmp_path / f"{number}.jpg").symlink_to(original)
    loader = make(vc.ImageFolder(tmp_path), image.RandomCrop(8), cache_bytes=budget)
    epochs(loader, 2)
    gc.collect()
    with_cache = psutil.Process().memory_info().rss
    del loader
    assert 0.8 * budget < with_cache - psutil.Process().memory_info().rss < 1.1 * budget


def test_the_index_is_a_twentieth_of_the_files_at_most(source):
    loader = make(source, TRAINING, cache="index")
    rows(loader)
    assert layers(loader)["index"]["samples"] == COUNT
    assert taken(loader) <= 0.05 * sum(len(source.file_bytes(index)) for index in range(COUNT))


@pytest.fixture
def filled(source, monkeypatch):
    """Makes loaders with filled caches, on a machine with four times the data's size free before any of them."""
    monkeypatch.setattr("vicinal.loading.cache.budget._ledgers", weakref.WeakValueDictionary())  # no other test's
    monkeypatch.delenv("LOCAL_WORLD_SIZE", raising=False)

    def fill(*others, **options):
        free = 4 * DATA - taken(*others)
        monkeypatch.setattr(machine, "available_bytes", lambda: free)
        loader = make(source, TRAINING, **options)
        rows(loader)
        return loader

    gc.disable()
    yield fill
    gc.enable()


def test_loaders_share_a_quarter_of_the_free_memory_and_give_it_back(filled):
    first = filled()
    second = filled(first)
    assert first.stats()["cache"]["budget_bytes"] == DATA
    assert 0.9 * DATA < taken(first) <= taken(first, second) <= DATA
    del first
    assert 0.9 * DATA < taken(filled(second), second) <= DATA


def test_cache_bytes_is_a_budget_of_the_loaders_own_up_to_the_free_memory(filled):
    first = filled()
    second = filled(first, cache_bytes=1e15)
    assert layers(second)["decoded"]["samples"] == COUNT
    assert second.stats()["cache"]["budget_bytes"] == 4 * DATA - taken(first)


def test_ranks_that_cannot_share_memory_split_the_share(filled, monkeypatch):
    monkeypatch.setattr("vicinal.loading.cache.block._TRIES", 0)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    assert 0.2 * DATA < taken(filled()) <= DATA / 4


@pytest.mark.usefixtures("splice_all")
@pytest.mark.parametrize(
    ("layer", "pipeline", "cache"),
    [
        ("index", image.RandomCrop(4), "index"),
        ("decoded", image.RandomCrop(4), "auto"),
        ("fixed ops", image.CenterCrop(4), "auto"),
        ("refurbish", vc.Refurbish([image.RandomCrop(4)], 2), "none"),
    ],
)
def test_there_is_no_python_object_for_each_file(many, layer, pipeline, cache):
    def objects(source):
        gc.collect()
        before = sys.getallocatedblocks()
        loader = make(source(), pipeline, cache=cache, batch_size=100)
        assert sum(1 for _ in loader) == len(loader)
        assert layers(loader)[layer]["samples"] == len(loader.source)
        gc.collect()
        return sys.getallocatedblocks() - before

    objects(lambda: vc.ImageFolder(many).subset(range(50)))  # imports and compiles
    assert 0 < objects(lambda: vc.ImageFolder(many)) < 1000


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    root, data = tmp_path_factory.mktemp("many"), jpegs.encode(jpegs.scene(16, 16))
    for number in range(3000):
        folders.write(root / str(number % 2) / f"{number}.jpg", data)
    return root
