"""Remote files, on a file system in memory that can be slow and can fail."""

import os
import pickle
import threading
import time
from itertools import count, islice
from pathlib import Path

import pytest
from support import sounds
from support.epochs import TRAINING, epochs, make, rows, workers
from support.stored import members_of, tar_bytes, write_shards, write_tables

import vicinal as vc
from vicinal.loading.storage.remote import without_secrets

fsspec = pytest.importorskip("fsspec")
memory = pytest.importorskip("fsspec.implementations.memory")


@pytest.fixture(scope="module")
def folder(train):
    return vc.ImageFolder(train)


@pytest.fixture(scope="module")
def expected(folder):
    return rows(make(folder, TRAINING))


@pytest.fixture(scope="module", autouse=True)
def uploaded(folder, train, tmp_path_factory):
    system, local = fsspec.filesystem("memory"), tmp_path_factory.mktemp("upload")
    write_tables(write_shards(local, folder), folder)
    names = [os.path.relpath(path, train) for path in folder.paths]
    (local / "paths.csv").write_text("path,label\n" + "".join(f"{name},{name[:3]}\n" for name in names))
    system.pipe({f"/data/{path.name}": path.read_bytes() for path in local.iterdir()})
    system.pipe({f"/data/{name}": Path(train, name).read_bytes() for name in names})
    yield system
    system.rm("/data", recursive=True)


@pytest.fixture
def on_read(monkeypatch):
    """Sets a function that each read goes through. It is given the function that really reads."""
    real = memory.MemoryFileSystem.cat_file

    def set_hook(hook):
        def cat_file(*arguments, **options):
            return hook(lambda: real(*arguments, **options))

        monkeypatch.setattr(memory.MemoryFileSystem, "cat_file", cat_file)

    return set_hook


SOURCES = {
    "shards": lambda **options: vc.Shards("memory://data/part-{00..02}.tar", **options),
    "paths": lambda **options: vc.Table("memory://data/paths.csv", "path", "label", **options),
    "parquet": lambda **options: vc.Table("memory://data", "file", "label", **options),
}
read_each_epoch = pytest.mark.parametrize("kind", ["shards", "paths"])


@pytest.mark.parametrize("kind", SOURCES)
def test_passing_failures_change_nothing(kind, expected, on_read):
    calls = count()

    def flaky(read):
        if (call := next(calls)) % 5 == 0:
            raise ConnectionResetError
        return read()[: -1 if call % 7 == 0 and kind != "paths" else None]

    on_read(flaky)
    source = pickle.loads(pickle.dumps(SOURCES[kind]()))
    assert rows(make(source, TRAINING, on_error="skip")) == expected


@read_each_epoch
@pytest.mark.parametrize("error", [ConnectionRefusedError, FileNotFoundError, PermissionError, ValueError])
def test_an_outage_is_never_skipped(kind, error, on_read):
    def down(read):
        raise error("down")

    loader = make(SOURCES[kind](retry_seconds=0.02), cache="none", on_error="skip")
    on_read(down)
    with pytest.raises(vc.StorageError, match=r"Cannot read memory://data/.*after trying for 0\.02 s"):
        next(iter(loader))
    assert loader.stats()["skipped"] == 0


def test_a_file_that_is_really_missing_can_be_skipped(uploaded):
    uploaded.pipe("/data/lists/two.csv", b"path\n../ant/000.jpg\n../ant/none.jpg\n")
    loader = make(vc.Table("memory://data/lists/two.csv", "path"), on_error="skip")
    assert len(rows(loader)) == 1
    assert loader.stats()["skipped_samples"] == {"memory://data/ant/none.jpg (sample 1)": "No such file"}


@read_each_epoch
def test_reads_are_in_flight_together_and_ahead(kind, on_read):
    """No read is answered until four batches' are waiting."""
    loader, calls, enough = (
        make(SOURCES[kind](retry_seconds=0), TRAINING, threads=1, cache="none"),
        count(1),
        threading.Event(),
    )

    def held(read):
        if next(calls) == 32:
            enough.set()
        assert enough.wait(30)
        return read()

    on_read(held)
    assert len(rows(loader)) == 70


@read_each_epoch
@pytest.mark.parametrize("pipeline", [TRAINING, vc.image.Resize((8, 8))])
def test_each_sample_is_fetched_once_and_cached_ones_never(kind, pipeline, on_read):
    loader, calls = make(SOURCES[kind](), pipeline), count()
    batches = iter(loader)  # which has looked at a few, to size the caches
    on_read(lambda read: (next(calls), read())[1])
    assert len(rows(batches)) + len(rows(loader)) == 140
    assert next(calls) == 70


def test_leaving_in_an_outage_does_not_wait_for_it(on_read):
    def down(read):
        if next(calls) > 40:
            failed.set()
            raise ConnectionError
        return read()

    calls, failed = count(), threading.Event()
    batches = iter(make(SOURCES["shards"](retry_seconds=10**6), TRAINING, cache="none"))
    on_read(down)
    rows(islice(batches, 1))
    assert failed.wait(30)
    batches.close()
    for _ in range(500):
        time.sleep(0.01 * bool(workers()))
    assert not workers()


def test_a_server_that_ignores_ranges_is_refused_at_once(on_read):
    on_read(lambda read: bytes(10**6))
    with pytest.raises(vc.StorageError, match="can't give a part of a file"):
        SOURCES["shards"]()


def test_audio(uploaded, tmp_path):
    for number in range(4):
        sounds.write(tmp_path / "a" / f"{number}.flac", sounds.hiss(900, number))
    folder = vc.AudioFolder(tmp_path, 8000)
    uploaded.pipe("/data/audio/x.tgz", tar_bytes(members_of(folder), mode="w:gz"))
    uploaded.pipe("/data/audio/y.tar", tar_bytes(members_of(folder)))
    for name in ("x.tgz", "y*"):
        assert epochs(make(vc.Shards(f"memory://data/audio/{name}", sample_rate=8000)), 2) == epochs(make(folder), 2)


def test_a_table_sends_requests_only_within_its_root(tmp_path):
    (tmp_path / "t.csv").write_text("path\nmemory://data/ant/000.jpg\n")
    assert len(rows(make(vc.Table(tmp_path / "t.csv", "path", root="memory://data")))) == 1
    for root in (None, "memory://dat"):
        with pytest.raises(ValueError, match="a URL is only followed within root="):
            vc.Table(tmp_path / "t.csv", "path", root=root)


def test_names_hold_no_secrets():
    assert without_secrets("x://me:pw@host/a?.tar?sig=abc&b=1") == "x://host/a?.tar"
