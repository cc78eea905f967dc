"""A real S3 server, which is killed in mid-epoch."""

import os
import pickle
import threading
from importlib.util import find_spec
from itertools import islice

import pytest
from support.epochs import TRAINING, make, rows
from support.object_store import PROGRAM, ObjectStore
from support.stored import write_shards, write_tables

import vicinal as vc

pytestmark = [
    pytest.mark.skipif(PROGRAM is None, reason="needs SeaweedFS's `weed` on the PATH; conda-forge has it as seaweedfs"),
    pytest.mark.skipif(find_spec("s3fs") is None, reason="needs s3fs, which the `s3` extra brings"),
]


@pytest.fixture(scope="module")
def folder(train):
    """More samples than a loader asks for ahead."""
    return vc.ImageFolder(train).subset([*range(70)] * 2)


@pytest.fixture(scope="module")
def store(tmp_path_factory, folder):
    store, local = ObjectStore(tmp_path_factory.mktemp("s3")), tmp_path_factory.mktemp("upload")
    with pytest.MonkeyPatch.context() as patch:
        store.isolate(patch)
        store.start()
        try:
            store.upload(write_tables(write_shards(local, folder, 50), folder, 50), "data")
            yield store
        finally:
            store.kill()


@pytest.fixture(scope="module")
def expected(folder):
    return rows(make(folder, TRAINING))


def test_tables(store, expected):
    table = vc.Table("s3://data/*.parquet", "file", "label", storage_options=store.options)
    assert rows(make(table, TRAINING)) == expected


def test_mistakes(store):
    with pytest.raises(FileNotFoundError, match=r"s3://data/none\*\.tar' matches no files"):
        vc.Shards("s3://data/none*.tar", storage_options=store.options)
    with pytest.raises(PermissionError, match=r"s3://data/part-00\.tar.*credentials"):
        vc.Shards("s3://data/part-00.tar", storage_options=store.options | {"secret": "another dummy"})


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_source_pickles_and_survives_a_fork(store, expected):
    source = pickle.loads(pickle.dumps(vc.Shards("s3://data", storage_options=store.options)))
    first = source[0][0].tobytes()
    if (child := os.fork()) == 0:
        try:
            os._exit(source[0][0].tobytes() != first)
        finally:
            os._exit(2)
    assert (os.waitpid(child, 0)[1], source[0][0].tobytes()) == (0, first)


def test_the_server_restarts_in_mid_epoch(store, expected):
    source = vc.Shards("s3://data/part-{00..02}.tar", storage_options=store.options)
    batches = iter(loader := make(source, TRAINING, cache="none", on_error="skip"))
    found = rows(islice(batches, 1))
    store.kill()
    restart = threading.Timer(1, store.start)
    restart.start()
    try:
        found += rows(batches)
        assert restart.finished.is_set()  # so the rest had not been read before
    finally:
        restart.join()
    assert (found, loader.stats()["skipped"]) == (expected, 0)
