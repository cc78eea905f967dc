"""Hugging Face's data sets, against their own rows."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support import sounds
from support.epochs import TRAINING, epochs, layers, make, rows

import vicinal as vc
from vicinal.loading.cache.block import name_for

datasets = pytest.importorskip("datasets")


@pytest.fixture(scope="module")
def folder(train):
    return vc.ImageFolder(train).subset(range(0, 70, 3))


@pytest.fixture(scope="module")
def dataset(folder, tmp_path_factory):
    """On disk, in two files. Every third picture is only a path."""
    cells = [
        {"path": path} if n % 3 == 0 else {"bytes": Path(path).read_bytes()} for n, path in enumerate(folder.paths)
    ]
    label = datasets.ClassLabel(names=folder.classes)
    features = datasets.Features({"id": datasets.Value("int32"), "photo": datasets.Image(), "label": label})
    made = datasets.Dataset.from_dict({"id": range(24), "photo": cells, "label": folder.labels}, features)
    made.select(range(5, 24)).save_to_disk(path := tmp_path_factory.mktemp("dataset"), num_shards=2)
    return datasets.concatenate_datasets([made.select(range(5)), datasets.load_from_disk(path)])


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data,
        lambda data: data.select(range(3, 20)),
        lambda data: data.shuffle(seed=0).select([7, 2, 2, 20]),
        lambda data: data.filter(lambda number: number % 2, input_columns="id"),
    ],
)
def test_our_decoder_reads_their_rows(dataset, folder, change, monkeypatch):
    data = change(dataset)
    expected = epochs(make(folder.subset(list(data["id"])), TRAINING), 2)
    monkeypatch.delattr(datasets.Image, "decode_example")
    loader = make(data, TRAINING, cache="decoded")
    assert (epochs(loader, 2), loader.source.classes) == (expected, folder.classes)
    assert layers(loader)["decoded"]["hits"] == len(data)


def test_a_transform_is_respected(dataset):
    def transform(rows):
        return {"x": [np.array([number]) for number in rows["id"]], "label": rows["label"]}

    data = dataset.select([4, 9])
    wrapped = make(data, TRAINING)
    data.set_transform(transform)
    assert make(data, shuffle=False).peek().inputs.tolist() == [[4], [9]]
    with pytest.raises(ValueError, match="got a transform or a format after"):
        wrapped.peek()


def test_a_mode_and_a_mask_are_respected(dataset):
    data = dataset.select([0])
    assert make(data.cast_column("photo", datasets.Image(mode="L"))).peek().inputs.ndim == 3
    grey = data[0]["photo"].convert("L")
    assert make(datasets.Dataset.from_dict({"image": [grey]})).peek().inputs.ndim == 3
    batch = make(datasets.Dataset.from_dict({"image": [data[0]["photo"]], "annotation": [grey]})).peek()
    np.testing.assert_array_equal(batch.masks[0], grey)


def test_a_null_picture_is_named():
    data = datasets.Dataset.from_dict({"image": [None]}, datasets.Features({"image": datasets.Image()}))
    with pytest.raises(vc.DecodeError, match=r"row 1 of the Hugging Face data set.*'image' has no value"):
        make(data).peek()


def test_audio_comes_at_the_features_rate(tmp_path):
    paths = [sounds.write(tmp_path / f"{n}.wav", sounds.hiss(900, n), 8000) for n in range(3)]
    data = datasets.Dataset.from_dict({"audio": [{"bytes": path.read_bytes(), "path": path.name} for path in paths]})
    data = data.cast_column("audio", datasets.Audio(sampling_rate=16_000))
    assert rows(make(data)) == rows(make(vc.AudioFolder(tmp_path, 16_000)))


def test_it_pickles_without_its_pictures_and_ranks_agree_on_it(dataset):
    source = vc.Wrap(data := datasets.load_from_disk(Path(dataset.cache_files[0]["filename"]).parent))
    copy = pickle.loads(pickled := pickle.dumps(source))
    assert (len(pickled) < 20_000, rows(make(copy, TRAINING))) == (True, rows(make(source, TRAINING)))
    assert name_for(source.behind) == name_for(vc.Wrap(data).behind)
    unlabelled = data.select_columns("photo")
    first, second = (vc.Wrap(unlabelled.shuffle(seed=seed)).fingerprint() for seed in range(2))
    assert (source.fingerprint(), first != second) == (copy.fingerprint(), True)
