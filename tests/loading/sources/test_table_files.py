"""Tables of pictures and sounds give what a folder of the same files gives."""

import io
import json
import os
import pickle
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet
from support import folders, sounds
from support.epochs import MODES, TRAINING, epochs, layers, make, rows
from support.shared import SHARED
from support.stored import write_parquet, write_tables

import vicinal as vc
from vicinal.loading.storage import copies

JPEG, OTHER = folders.photo(0), folders.photo(1)
CIFAR = SHARED / "data" / "cifar10" / "test.parquet"


@pytest.fixture(scope="module")
def folder(train):
    return vc.ImageFolder(train)


@pytest.fixture(scope="module")
def tables(folder, tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), folder)


@pytest.fixture
def large(monkeypatch, tmp_path):
    """Every table counts as too large for memory. Returns the folder of their copies."""
    monkeypatch.setattr(copies, "SMALL_BYTES", 0)
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("cache", MODES)
def test_the_same_bytes_as_from_a_folder(folder, tables, cache):
    table = vc.Table(tables / "*.parquet", "file", "label")
    loader, other = (make(source, TRAINING, cache=cache) for source in (table, folder))
    assert (table.classes, epochs(loader, 2)) == (folder.classes, epochs(other, 2))
    assert layers(loader) == layers(other)


@pytest.mark.skipif(not CIFAR.exists(), reason="needs ../shared/data/cifar10")
def test_cifar():
    table, cells = vc.Table(CIFAR, "img", "label"), parquet.read_table(CIFAR)
    assert (table.classes[:2], table.labels.tolist()) == (["airplane", "automobile"], cells["label"].to_pylist())
    for index in (0, 999, 1000, 9999):
        np.testing.assert_array_equal(table[index][0], Image.open(io.BytesIO(cells["img"][index]["bytes"].as_py())))


def test_a_large_table_is_unpacked_once(folder, tables, large, monkeypatch):
    expected, first = rows(make(folder, TRAINING)), vc.Table(tables, "file", "label")
    assert len(pickle.dumps(first)) < 20_000
    with monkeypatch.context() as patch:
        patch.delattr(parquet.ParquetFile, "iter_batches")
        assert rows(make(vc.Table(tables, "file", "label"), TRAINING)) == expected
    shutil.rmtree(large)  # as on another machine
    assert rows(make(pickle.loads(pickle.dumps(first)), TRAINING)) == expected


def test_a_changed_table_replaces_its_copy(tmp_path, large):
    old = vc.Table(path := write_parquet(tmp_path / "t.parquet", [JPEG, OTHER], [0, 1]), "file", "label")
    first = old[0][0]
    new = vc.Table(write_parquet(path, [OTHER, JPEG], [1, 0]), "file", "label")
    np.testing.assert_array_equal(new[1][0], first)
    assert len([path for path in large.rglob("*") if path.is_file() and path.stat().st_size]) == 1
    with pytest.raises(vc.StorageError, match=r"t\.parquet has changed"):
        rows(make(old, on_error="skip"))


def test_copies_that_are_unused_or_half_written_are_removed(tmp_path, large):
    unused, stalled, running = (
        folders.write(large / "copies-v1" / name, b"x") for name in ("a/whole", "b/part", "c/part")
    )
    for path in (unused.parent, stalled):
        os.utime(path, (0, 0))
    vc.Table(write_parquet(tmp_path / "t.parquet", [JPEG], [0]), "file")
    assert [path.exists() for path in (unused, stalled, running)] == [False, False, True]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_kill_ranks_make_one_copy_together(tmp_path, large, monkeypatch):
    path = write_parquet(tmp_path / "t.parquet", [JPEG, OTHER], [0, 1])
    if (child := os.fork()) == 0:
        try:
            os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
            vc.Table(path, "file")
        finally:
            os._exit(0)
    assert (os.waitpid(child, 0)[1], len(list(large.rglob("part")))) == (signal.SIGKILL, 1)
    written = []
    monkeypatch.setattr(os, "fsync", lambda file: (written.append(file), time.sleep(0.05)))
    with ThreadPoolExecutor(3) as ranks:
        tables = list(ranks.map(lambda _: vc.Table(path, "file"), range(3)))
    assert (len(written), list(large.rglob("part"))) == (1, [])
    assert [table.behind.file_bytes(1) for table in tables] == [OTHER] * 3


def test_no_room_for_the_copy(tmp_path, large):
    large.touch()
    with pytest.raises(OSError, match=r"local copy of .*t\.parquet.*Set VICINAL_CACHE_DIR"):
        vc.Table(write_parquet(tmp_path / "t.parquet", [JPEG], [0]), "file")


def test_a_column_that_is_larger_than_its_file_says_leaves_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(tmp_path / "cache"))
    path = write_parquet(tmp_path / "t.parquet", [JPEG] * 1500, [0] * 1500, row_group_size=1500)
    assert len(pickle.dumps(vc.Table(path, "file"))) < 50_000


def test_a_large_table_of_texts(tmp_path, large):
    parquet.write_table(pa.table({"text": ["é", None, ""], "label": ["b", "a", "b"]}), tmp_path / "t.parquet")
    table = vc.Table(tmp_path / "t.parquet", "text", "label")
    assert (table.inputs, large.exists()) == (["é", None, ""], True)
    batch = make(table, shuffle=False, on_error="skip").peek()
    assert (list(batch.inputs), batch.labels.tolist()) == (["é", ""], [1, 1])


def test_several_tables_of_texts(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\none,y\n")
    (tmp_path / "b.jsonl").write_text('{"text": "two", "label": "x"}\n{"label": "y"}\n')
    table = vc.Table(tmp_path, "text", "label")
    assert (table.inputs, table.labels.tolist()) == (["one", "two", None], [1, 0, 1])
    with pytest.raises(vc.DecodeError, match=r"line 2 of .*b\.jsonl \(sample 0\): 'text' has no value"):
        list(make(table.subset([2])))


def test_the_files_classes_keep_their_order(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", [JPEG] * 3, [2, -1, 0], ["owl", "bee", "cat "])
    table = vc.Table(path, "file", "label")
    assert (table.classes, table.labels.tolist()) == (["owl", "bee", "cat"], [2, -1, 0])
    write_parquet(tmp_path / "b.parquet", [JPEG], [0], ["cat"])
    with pytest.raises(ValueError, match=r"a\.parquet and .*b\.parquet name other classes"):
        vc.Table(tmp_path, "file", "label")
    assert vc.Table(tmp_path, "file", "label", ["cat", "owl"]).labels.tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.dictionary(pa.int32(), pa.binary())])
def test_plain_bytes_are_known_by_their_start(tmp_path, kind):
    parquet.write_table(pa.table({"x": pa.array([None, OTHER, JPEG]).cast(kind)}), tmp_path / "t.parquet")
    np.testing.assert_array_equal(vc.Table(tmp_path / "t.parquet", "x")[2], Image.open(io.BytesIO(JPEG)))


def test_a_null_cell_is_named_or_skipped(tmp_path):
    folders.write(tmp_path / "in" / "a.jpg", OTHER)
    table = vc.Table(
        write_parquet(tmp_path / "t.parquet", [JPEG, None, "in/a.jpg", JPEG], [0, 1, 2, 3]), "file", "label"
    )
    with pytest.raises(vc.DecodeError, match=r"row 2 of .*t\.parquet \(sample 1\): 'file' has no value"):
        rows(make(table))
    found = rows(make(table, shuffle=False, on_error="skip"))
    assert [row[1] for row in found] == [0, 2, 3]
    assert found[0][2] == found[2][2] != found[1][2] == np.asarray(Image.open(io.BytesIO(OTHER))).tobytes()


@pytest.mark.parametrize(
    ("labels", "said"), [([0, None], "no label"), ([0, 2], "the label 2, but the file names only")]
)
def test_bad_labels(tmp_path, labels, said):
    with pytest.raises(ValueError, match=rf"row 2 of .*t\.parquet has {said}"):
        vc.Table(write_parquet(tmp_path / "t.parquet", [JPEG] * 2, labels, ["a", "b"]), "file", "label")


def test_a_truncated_table(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", [JPEG], [0])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"t\.parquet as Parquet: it is truncated"):
        vc.Table(path, "file")


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("spelling", ["absolute", "relative", "windows"])
def test_a_column_of_paths(folder, train, tmp_path, format, spelling):
    names = [path if spelling == "absolute" else os.path.relpath(path, train) for path in folder.paths]
    cells = [
        {"path": name.replace("/", "\\") if spelling == "windows" else name, "label": folder.classes[label]}
        for name, label in zip(names, folder.labels, strict=True)
    ]
    path = tmp_path / f"t.{format}"
    if format == "parquet":
        parquet.write_table(pa.Table.from_pylist(cells), path)
    else:
        lines = map(json.dumps, cells) if format == "jsonl" else ["path,label", *(",".join(c.values()) for c in cells)]
        path.write_text("\n".join(lines))
    table = vc.Table(path, "path", "label", root=None if spelling == "absolute" else train)
    assert (table.paths, table.labels.tolist()) == (folder.paths, folder.labels.tolist())
    assert rows(make(table.subset([1, 69]), TRAINING)) == rows(make(folder.subset([1, 69]), TRAINING))


def test_named_files_that_change_or_are_missing(tmp_path):
    (tmp_path / "t.csv").write_text("path,label\na.jpg,x\nb.jpg,y\n,z\n")
    with pytest.raises(FileNotFoundError, match=r"t\.csv names are not there, such as .*a\.jpg.*root="):
        vc.Table(tmp_path / "t.csv", "path")
    assert vc.Table(tmp_path / "t.csv", "path", kind="text").inputs[0] == "a.jpg"
    folders.write(tmp_path / "a.jpg", JPEG)
    loader = make(vc.Table(tmp_path / "t.csv", "path"), on_error="skip")
    before = rows(loader)
    assert loader.stats()["skipped_samples"] == {
        f"{tmp_path / 'b.jpg'} (sample 1)": "No such file or directory",
        f"line 4 of {tmp_path / 't.csv'} (sample 2)": "'path' has no value",
    }
    folders.write(tmp_path / "a.jpg", OTHER)
    assert rows(loader) != before


def test_audio_with_transcripts(tmp_path):
    paths = [sounds.write(tmp_path / "clips" / f"{n}.flac", sounds.hiss(900, n), 8000) for n in range(3)]
    said, feature = [f"this is clip {n}" for n in range(3)], {"_type": "Audio", "sampling_rate": 16_000}
    files = list(map(Path.read_bytes, paths))
    table = vc.Table(write_parquet(tmp_path / "a.parquet", files, [0] * 3, ["a"], feature), "file")
    assert rows(make(table)) == rows(make(vc.AudioFolder(tmp_path / "clips", 16_000)))
    table = vc.Table(write_parquet(tmp_path / "b.parquet", files, said), "file", "label")
    assert (table.sample_rate, make(table, shuffle=False).peek().labels.tolist()) == (8000, said)


def test_the_fingerprint_follows_the_data_and_not_its_place(tmp_path):
    files = {"a": [JPEG, JPEG], "b": [JPEG, JPEG], "c": [JPEG, JPEG[:-3] + b"abc"]}
    a, b, c = (vc.Table(write_parquet(tmp_path / f"{name}.pq", own, [0, 1]), "file") for name, own in files.items())
    assert a.fingerprint() == b.fingerprint() != c.fingerprint()
