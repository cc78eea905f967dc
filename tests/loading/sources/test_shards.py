"""Tar files give what a folder of the same files gives."""

import json
import pickle
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support import folders, sounds
from support.epochs import MODES, TRAINING, Dataset, epochs, layers, make, rows
from support.stored import members_of, tar_bytes, write_shards, write_tar

import vicinal as vc
from vicinal.loading.sources.shards import tar
from vicinal.loading.storage import copies
from vicinal.loading.storage.files import MemoryFile

JPEG = folders.photo(0)


@pytest.fixture(scope="module")
def folder(train):
    return vc.ImageFolder(train)


@pytest.fixture(scope="module")
def shards(folder, tmp_path_factory):
    return write_shards(tmp_path_factory.mktemp("shards"), folder)


def texts(source):
    return [source[index] for index in range(len(source))]


def numbered(count, start=0):
    pairs = ({f"{n}.txt": f"text {n}", f"{n}.cls": str(n % 3)} for n in range(start, start + count))
    return {name: data for pair in pairs for name, data in pair.items()}


@pytest.mark.parametrize("cache", MODES)
def test_the_same_bytes_as_from_a_folder(folder, shards, cache):
    loader, other = (make(source, TRAINING, cache=cache) for source in (vc.Shards(shards), folder))
    assert epochs(loader, 2) == epochs(other, 2)
    assert layers(loader) == layers(other)


def test_the_seek_index_is_saved(shards, tmp_path):
    rows(make(vc.Shards(shards), TRAINING, cache="index", cache_dir=tmp_path))
    again = make(vc.Shards(shards), TRAINING, cache="index", cache_dir=tmp_path)
    rows(again)
    assert layers(again)["index"]["hits"] > 0


def test_patterns(shards):
    patterns = ["*.tar", "part-{00..02}.tar", "part-0{0,1,2}.tar", "part-{00..02}.*", "**/part-0[0-2].tar"]
    sources = [vc.Shards(f"{shards}/{pattern}") for pattern in patterns] + [vc.Shards(sorted(shards.iterdir()))]
    assert {source.fingerprint() for source in sources} == {vc.Shards(shards).fingerprint()}
    assert len(vc.Shards(shards / "part-{01..02}.tar")) == 45


def test_shards_come_in_the_order_of_their_numbers(tmp_path):
    for number in (10, 2, 1):
        write_tar(tmp_path / f"s{number}.tar", numbered(1, number))
    assert texts(vc.Shards(tmp_path, label=False)) == ["text 1", "text 2", "text 10"]
    assert texts(vc.Shards(tmp_path / "s{1..2}.tar", label=False)) == ["text 1", "text 2"]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("none-*.tar", r"the pattern .*none-\*\.tar' matches no files"),
        ("part-{00..03}.tar", "there is no file .*part-03.tar"),
        ("part-{02..00}.tar", "must name 1 to 1,000,000 files"),
        ("part-{0..99999999999}.tar", "must name 1 to 1,000,000 files"),
        ("part-{00,0*}.tar", "part-00.tar is named 2 times"),
    ],
)
def test_bad_patterns(shards, pattern, said):
    with pytest.raises((ValueError, FileNotFoundError), match=said):
        vc.Shards(shards / pattern)


@pytest.mark.parametrize("names", [("train-0.tar", "val-0.tar"), ("test-0.tar", "validation-0.tar")])
def test_a_folder_of_several_splits_is_refused(tmp_path, names):
    for name in names:
        write_tar(tmp_path / name, numbered(2))
    with pytest.raises(ValueError, match=f"several splits, such as {' and '.join(names)}"):
        vc.Shards(tmp_path)


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_headers_are_read_as_tarfile_reads_them(format):
    rng = np.random.default_rng(format)
    names = [f"{'ordner-ä/' * rng.integers(0, 16)}{n}{'x' * rng.integers(0, 90)}.bin" for n in range(150)]
    data = tar_bytes([(name, rng.bytes(rng.choice([0, 1, 511, 512, 513, 40_000]))) for name in names], format)
    file = MemoryFile(data, "x.tar", "")
    with tarfile.open(fileobj=file.open()) as archive:
        expected = [(member.name, member.offset_data, member.size) for member in archive]
    assert [(member.name, member.offset, member.size) for member in tar.named_members(file)] == expected
    assert tar.members(file, [tar.Ending("bin", 1)])[0][:, :2].tolist() == [list(each[1:]) for each in expected]


@pytest.mark.parametrize("format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_member_over_8_gib_is_stepped_over(tmp_path, format):
    video = tarfile.TarInfo("0.mp4")
    video.size = 9 << 30
    with (tmp_path / "x.tar").open("wb") as file:
        file.write(video.tobuf(format))
        file.seek(video.size, 1)
        file.write(tar_bytes(numbered(2)))
    assert texts(vc.Shards(tmp_path / "x.tar")) == [("text 0", 0), ("text 1", 1)]


@pytest.mark.skipif(shutil.which("tar") is None, reason="needs the tar program")
def test_what_tar_makes_of_a_folder(tmp_path):
    """Members come in any order, after ./, among folders, hidden files and a README."""
    files = {f"{'deep/' * 30}{name}": text for name, text in numbered(30).items()}
    for name, text in (files | {"README.md": "x", "._0.txt": "x", "__meta__/a.txt": "x"}).items():
        folders.write(tmp_path / "in" / name, text.encode())
    subprocess.run(["tar", "cf", tmp_path / "x.tar", "-C", tmp_path / "in", "."], check=True)
    assert sorted(texts(vc.Shards(tmp_path / "x.tar"))) == sorted((f"text {n}", n % 3) for n in range(30))


@pytest.mark.parametrize("small_bytes", [0, 1 << 30])
@pytest.mark.parametrize("order", [("jpg", "cls", "txt"), ("txt", "cls", "jpg")])
def test_members_that_are_sorted_by_their_endings(tmp_path, monkeypatch, order, small_bytes):
    monkeypatch.setattr(copies, "SMALL_BYTES", small_bytes)
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(tmp_path / "cache"))
    members = {f"{n}.{ending}": JPEG if ending == "jpg" else str(n % 3) for ending in order for n in range(201)}
    path = write_tar(tmp_path / "x.tar", members)
    for source in (vc.Shards(path), vc.Shards(path, input="jpg", label="cls")):
        assert (source.kind, source.labels.tolist()) == ("image", [0, 1, 2] * 67)


def test_notes_beside_pictures_are_no_labels(tmp_path):
    source = vc.Shards(write_tar(tmp_path / "x.tar", {"README.txt": "x", "info.json": '{"label": 1}', "a.jpg": JPEG}))
    assert (len(source), source.labels) == (1, None)


def test_a_picture_with_a_second_dot_is_not_lost(tmp_path):
    path = write_tar(tmp_path / "x.tar", {"a.jpg": JPEG, "a.small.jpg": JPEG, "v1.2.jpg": JPEG})
    with pytest.raises(vc.DecodeError, match=r"v1\.2\.jpg in .*sample 1.*its \.jpg member is missing"):
        rows(make(vc.Shards(path, input="jpg")))


def test_what_webdataset_writes(tmp_path):
    webdataset = pytest.importorskip("webdataset")
    with (tmp_path / "x.tar").open("wb") as file, webdataset.TarWriter(file) as writer:
        for number in range(3):
            writer.write({"__key__": f"a/{number}", "jpg": JPEG, "cls": 7 * number, "json": {"label": "abc"[number]}})
    source = vc.Shards(tmp_path / "x.tar")
    assert (source.kind, source.labels.tolist(), len(source.classes)) == ("image", [0, 7, 14], 15)
    assert source.paths[1] == f"a/1.jpg in {tmp_path / 'x.tar'}"
    assert vc.Shards(tmp_path / "x.tar", label="json").classes == ["a", "b", "c"]


def test_shards_that_were_joined_end_to_end_lose_nothing(tmp_path):
    (tmp_path / "x.tar").write_bytes(tar_bytes(numbered(2)) + tar_bytes(numbered(2) | {"0.cls": "5"}))
    assert vc.Shards(tmp_path / "x.tar").labels.tolist() == [0, 1, 5, 1]


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz"])
def test_compressed_shards(tmp_path, compression):
    path = write_tar(tmp_path / f"x.tar.{compression}", numbered(40), mode=f"w:{compression}")
    assert texts(vc.Shards(tmp_path)) == [(f"text {n}", n % 3) for n in range(40)]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=f"{path.name} is truncated or damaged"):
        vc.Shards(path)


CAPTIONS = ["a cat on a mat", "an owl in a tree"]


@pytest.mark.parametrize(
    ("ending", "values", "options", "labels", "classes"),
    [
        ("cls", ["2\n", "0"], {}, [2, 0], ["0", "1", "2"]),
        ("cls", ["2", "0"], {"classes": ["x", "y", "z"]}, [2, 0], ["x", "y", "z"]),
        ("cls", ["7", "3"], {"classes": [3, 5, 7]}, [2, 0], ["3", "5", "7"]),
        ("cls", ["owl", "cat"], {}, [1, 0], ["cat", "owl"]),
        ("cls", ["0.5", "2e+16"], {}, [0.5, float(np.float32(2e16))], []),
        ("cls", ["1", "0"], {"label": False}, None, []),
        ("txt", ["owl", "cat"], {"classes": ["owl", "bee", "cat"]}, [0, 2], ["owl", "bee", "cat"]),
        ("txt", CAPTIONS, {}, CAPTIONS, []),
        ("json", ['{"label": 3, "id": 1}', '{"label": 1}'], {}, [3, 1], ["0", "1", "2", "3"]),
        ("json", ['{"a": {"b": 0.5}}', '{"a": {"b": 2}}'], {"label": "json:a.b"}, [0.5, 2], []),
        ("json", ['{"pet": "owl"}', '{"pet": "cat"}'], {"label": "pet"}, [1, 0], ["cat", "owl"]),
        ("json", ["1", "0"], {"label": ".json"}, [1, 0], ["0", "1"]),
        ("json", ['{"url": "x"}'] * 2, {}, None, []),
    ],
)
def test_labels(tmp_path, ending, values, options, labels, classes):
    members = {"a.jpg": JPEG, f"a.{ending}": values[0], f"b.{ending}": values[1], "b.JPEG": JPEG}
    source = vc.Shards(write_tar(tmp_path / "x.tar", members), **options)
    batch = make(source, shuffle=False).peek()
    assert (batch.labels if labels is None else batch.labels.tolist(), source.classes) == (labels, classes)


def test_audio(tmp_path):
    for number in range(6):
        name = f"{'ab'[number % 2]}/{number}.{('wav', 'flac')[number % 2]}"
        sounds.write(tmp_path / "clips" / name, sounds.hiss(900, number), 8000)
    folder = vc.AudioFolder(tmp_path / "clips", 16_000)
    path = write_tar(tmp_path / "x.tar", members_of(folder))
    loader = make(vc.Shards(path, sample_rate=16_000), vc.audio.Gain((-6, 6)))
    assert epochs(loader, 2) == epochs(make(folder, vc.audio.Gain((-6, 6))), 2)
    assert layers(loader)["decoded"]["hits"] == 6
    assert vc.Shards(path).sample_rate == 8000


def test_texts_in_json(tmp_path):
    path = write_tar(tmp_path / "x.tar", {f"{n}.json": json.dumps({"text": f"é{n}", "label": n}) for n in range(3)})
    batch = make(vc.Shards(path, input="json"), shuffle=False).peek()
    assert (list(batch.inputs), batch.labels.tolist()) == (["é0", "é1", "é2"], [0, 1, 2])


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"b.jpg": JPEG}, r"b\.jpg in .*x\.tar \(sample 1\): its \.cls member is missing"),
        ({"b.cls": "1"}, r"b\.cls in .*x\.tar \(sample 1\): its picture member is missing"),
        ({"b.jpg": JPEG, "b.cls": " "}, r"b\.jpg in .*its \.cls member has no name or number"),
        ([("b.jpg", JPEG), ("b.jpg", JPEG), ("b.cls", "1")], r"b\.jpg in .*several picture members"),
        ({"b.jpg": JPEG[:3000], "b.cls": "1"}, r"b\.jpg in .*x\.tar.*truncated"),
    ],
)
def test_a_bad_sample_is_named_or_skipped(tmp_path, members, said):
    bad = members.items() if isinstance(members, dict) else members
    path = write_tar(tmp_path / "x.tar", [("a.jpg", JPEG), ("a.cls", "4"), *bad, ("c.jpg", JPEG), ("c.cls", "5")])
    with pytest.raises(vc.DecodeError, match=said):
        rows(make(vc.Shards(path)))
    assert [row[:2] for row in rows(make(vc.Shards(path), shuffle=False, on_error="skip"))] == [(0, 4), (2, 5)]


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "other.txt").write_text("outside")
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        link = tarfile.TarInfo("../0.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "other.txt")
        archive.addfile(link)
    with pytest.raises(vc.DecodeError, match="it is a link"):
        texts(vc.Shards(tmp_path / "x.tar"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.txt", "x.tar"]


@pytest.mark.parametrize(
    ("members", "options", "said"),
    [
        ({"a.jpg": JPEG, "a.seg.png": JPEG}, {}, r"cannot tell which member is the input.*\.jpg, \.seg\.png"),
        ({"a.jpg": JPEG, "a.wav": JPEG}, {}, "both pictures and sounds"),
        ({"a.jpg": JPEG}, {"label": "cls"}, r"no member for label='cls' in .*x\.tar.*\.jpg"),
        ({"a.jpg": JPEG, "a.json": '{"x": 1}'}, {"label": "json"}, "fields 'x'.*label=\"json:x\""),
        ({"a.jpg": JPEG, "a.json": '{"x": 1}'}, {"label": "json:y"}, "none of the .json members holds a label"),
        ({"a.jpg": JPEG, "a.cls": "2"}, {"classes": ["a", "b"]}, "classes= lacks: '2'"),
        ({"a.jpg": JPEG, "a.pyd": pickle.dumps(1)}, {"label": "pyd"}, "never loaded"),
        ({"a.pyd": pickle.dumps(1)}, {}, "no member is a picture, a sound or a text"),
        ({}, {}, "there are no samples"),
    ],
)
def test_unclear_shards_are_refused(tmp_path, members, options, said):
    with pytest.raises(ValueError, match=said):
        vc.Shards(write_tar(tmp_path / "x.tar", members), **options)


def test_every_truncation_is_refused(tmp_path):
    data, path = tar_bytes({f"{'n' * 120}.txt": "x" * 700, "b.txt": "y"}, tarfile.GNU_FORMAT), tmp_path / "x.tar"
    for size in range(128, 7 * 512 + 1, 128):
        path.write_bytes(data[:size])
        with pytest.raises(ValueError, match=f"x.tar is truncated: it stops after {size:,} bytes"):
            vc.Shards(path)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "is empty"),
        (b"<html>Access denied</html>", "is HTML"),
        (b"\x28\xb5\x2f\xfd" + bytes(600), "is compressed with Zstandard"),
        (JPEG, "is not a tar file"),
        (tar_bytes(numbered(2)).replace(b"1.txt", b"7.txt"), "is damaged: there is no valid header at byte 2,048"),
        (tar_bytes(numbered(2)) + bytes(5 << 20), "has only zeros"),
    ],
    ids=range(6),
)
def test_other_files_are_named_as_what_they_are(tmp_path, data, said):
    with pytest.raises(ValueError, match=f"x.tar {said}"):
        vc.Shards(folders.write(tmp_path / "x.tar", data))


def test_mangled_headers_stay_within_bounds(monkeypatch):
    """The kernel runs as Python, where NumPy checks each index. Checksums are mended, so that the damage is parsed."""
    for name, function in vars(tar.h).items():
        if hasattr(function, "py_func"):
            monkeypatch.setattr(tar.h, name, function.py_func)
    rng, outcomes = np.random.default_rng(0), set()
    originals = [tar_bytes({f"{'é' * 60}.txt": "x", "b.cls": "1"}, format)[:4096] for format in (1, 2)]
    for number in range(120):
        data = bytearray(originals[number % 2])
        for at in rng.choice([*range(124, 136), 156, *range(512, 524), *range(1148, 1160), 1180], 2):
            data[at] = rng.choice(list(b"01479 \0\x80\xffLxS"))
        for start in (0, 1024):
            data[start + 148 : start + 156] = b" " * 8
            data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
        try:
            with np.errstate(over="ignore"):
                found = tar.members(MemoryFile(bytes(data), "x.tar", ""), [tar.Ending("txt", 1), tar.Ending("cls", 2)])
            assert (found[0][:, :2].sum(axis=1) <= len(data)).all()
            outcomes.add("read")
        except ValueError as error:
            outcomes.add(str(error).split()[3])
    assert outcomes >= {"read", "truncated:", "damaged:"}


def test_a_shard_that_changes_or_goes_is_never_skipped(tmp_path):
    source = vc.Shards(path := write_tar(tmp_path / "x.tar", numbered(5)))
    write_tar(path, numbered(5, start=1))
    with pytest.raises(vc.StorageError, match=r"x\.tar has changed"):
        list(make(source, on_error="skip"))
    path.unlink()
    with pytest.raises(vc.StorageError, match=r"x\.tar: No such file"):
        list(make(source, on_error="skip"))
    with pytest.raises(vc.StorageError):
        list(make(Dataset(5, source.__getitem__), on_error="skip"))


def test_the_index_of_large_shards_is_kept_until_they_change(tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "SMALL_BYTES", 0)
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(tmp_path / "cache"))
    first = vc.Shards(path := write_tar(tmp_path / "x.tar", numbered(5)))
    with monkeypatch.context() as patch:
        patch.delattr(tar, "members")
        assert texts(vc.Shards(path)) == texts(first)
    write_tar(path, numbered(5) | {"0.cls": "9"})
    assert vc.Shards(path).labels[0] == 9
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(path / "no folder"))
    assert vc.Shards(path).labels[0] == 9


def test_the_fingerprint_follows_the_data_and_not_its_place(tmp_path):
    def fingerprint(name, members):
        return vc.Shards(write_tar(tmp_path / name, members), label=False).fingerprint()

    assert (
        fingerprint("a.tar", numbered(3)) == fingerprint("b.tar", numbered(3)) != fingerprint("c.tar", numbered(3, 3))
    )


def test_pickles_subsets_and_resumes(shards, folder, monkeypatch):
    from torch.utils.data import Subset

    source = pickle.loads(pickle.dumps(vc.Shards(shards)))
    part = make(Subset(source, [60, 3, 41]), TRAINING)
    assert (type(part.source), rows(part)) == (vc.Shards, rows(make(folder.subset([60, 3, 41]), TRAINING)))
    np.testing.assert_array_equal(source[-1][0], vc.image.read(Path(folder.paths[-1])))

    loader, resumed = make(source, TRAINING), make(vc.Shards(shards), TRAINING, cache="none")
    batches = iter(loader)
    next(batches)
    resumed.load_state_dict(loader.state_dict())
    rest, read, kind = rows(batches), [], type(source.paths)
    monkeypatch.setattr(kind, "read", lambda self, index, real=kind.read: read.append(index) or real(self, index))
    assert rows(resumed) == rest
    assert sorted(read) == sorted(row[0] for row in rest)
