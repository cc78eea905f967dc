import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from support.tasks import bars, sentences, tones

import vicinal as vc
from vicinal import image
from vicinal.search.scoring import Task


def folder(root, counts, size=(50, 40)):
    rng = np.random.default_rng(len(root.name))
    for name, count in counts.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            picture = Image.fromarray(rng.integers(0, 256, (size[0] + number, size[1], 3), np.uint8))
            picture.save(root / name / f"{number}.png")
    return vc.ImageFolder(root)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shares", [(0.2, 0.2), (0.45, 0.45), (0.01, 0.45)])
def test_each_sample_is_in_one_part_with_its_label_and_each_class_is_in_all(seed, shares):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([7, 20, 3, 11], [3, 4, 5, rng.integers(6, 60)]))
    pictures = rng.integers(0, 256, (len(labels), 9, 11, 3), np.uint8)
    task = Task(vc.Arrays(pictures, labels), *shares, seed=seed)
    parts = (task.train, task.validation, task.test)
    assert task.classes == ["3", "7", "11", "20"]
    assert sorted(np.concatenate([part.indices for part in parts])) == list(range(len(labels)))
    for part in parts:
        assert set(part.labels) == {0, 1, 2, 3}
        assert [task.classes[label] for label in part.labels] == [str(label) for label in labels[part.indices]]
        np.testing.assert_array_equal(part.inputs, pictures[part.indices])


def test_the_seed_decides_the_split():
    first, again, other = (Task(bars(), seed=seed).test.indices.tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 24


def test_copies_never_lie_on_both_sides_of_a_split():
    source = sentences(20)
    task = Task(vc.Arrays(source.inputs * 3, np.tile(source.labels, 3)))
    assert task.copies == 40
    assert sorted([*task.train.inputs, *task.validation.inputs, *task.test.inputs]) == sorted(source.inputs)


def test_a_class_too_small_to_split_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"needs 3 different samples, but 'owl' has 2\. Add"):
        Task(folder(tmp_path, {"cat": 5, "owl": 2}))


def test_photos_are_shrunk_and_an_own_test_source_is_matched_by_class_name(tmp_path):
    train, test = folder(tmp_path / "old", {"cat": 4, "dog": 4, "owl": 4}), folder(tmp_path / "newer", {"owl": 2})
    task = Task(train, test=test, size=16)
    assert (task.train.inputs.shape, task.classes) == ((9, 16, 16, 3), ["cat", "dog", "owl"])
    assert task.test.labels.tolist() == [2, 2]
    with pytest.raises(ValueError, match=r"test has classes that the source lacks: \['elk'\]"):
        Task(train, test=folder(tmp_path / "elsewhere", {"elk": 2}))
    with pytest.raises(ValueError, match="the source holds image, but validation holds text"):
        Task(train, validation=sentences())


@pytest.mark.parametrize("kind", ["arrays", "rows", "files"])
def test_a_large_source_is_sampled_by_class_and_keeps_its_rare_ones(kind, tmp_path):
    labels = np.repeat([0, 1], [100, 4])
    pictures = np.broadcast_to(np.arange(104, dtype=np.uint8)[:, None, None, None], (104, 8, 8, 3))
    source = vc.Arrays(pictures, labels) if kind == "arrays" else list(zip(pictures, labels, strict=True))
    if kind == "files":
        for row, (picture, label) in enumerate(source):
            (tmp_path / str(label)).mkdir(exist_ok=True)
            Image.fromarray(picture).save(tmp_path / str(label) / f"{row:03}.png")
        source = vc.ImageFolder(tmp_path)
    task = Task(source, max_samples=26)
    whole = task.train + task.validation + task.test
    common, rare = np.bincount(whole.labels)
    assert (common, rare) == (pytest.approx(25, abs=3), 4)
    assert whole.inputs[:, 0, 0, 0].tolist() == whole.indices.tolist()


def test_tensors_and_grey_pictures_come_with_channels_last():
    source = bars(20)
    tensors = Task(vc.Arrays(torch.from_numpy(source.inputs).permute(0, 3, 1, 2), source.labels))
    np.testing.assert_array_equal(tensors.train.inputs, source.inputs[tensors.train.indices])
    grey = Task(vc.Arrays(source.inputs[..., 0], source.labels), test=source)
    np.testing.assert_array_equal(grey.train.inputs, source.inputs[grey.train.indices, ..., :1])
    assert grey.test.inputs.shape == (20, 12, 12, 1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (vc.Arrays(bars().inputs), "no labels"),
        (vc.Arrays(bars().inputs / 255, bars().labels), "float64 of shape .* as uint8"),
        (vc.Arrays(bars().inputs, np.linspace(0, 1, 120)), "each label must be one class"),
        (vc.Arrays(bars().inputs, np.eye(120, 2, dtype=int)), "each label must be one class"),
        (vc.Arrays(bars().inputs, np.zeros(120, int)), "two classes or more"),
        (vc.Arrays(tones().inputs, tones().labels), "sample_rate=16000"),
    ],
)
def test_what_is_no_classification_task_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        Task(source)


@pytest.mark.parametrize(("sides", "flips"), [(("left", "right"), False), (("top", "bottom"), True)])
def test_the_standard_recipe_flips_only_where_that_keeps_the_label(sides, flips):
    task = Task(bars(sides=sides))
    crop, flip, policy = image.RandomCrop(12, padding=1), image.RandomHorizontalFlip(), image.Invert()
    assert list(task.recipe(policy).ops) == ([crop, flip, policy] if flips else [crop, policy])
    assert list(task.baselines) == ["none", "standard", "TrivialAugment"]
    assert (flip in task.baselines["TrivialAugment"].ops) == flips
    assert Task(bars(sides=sides), flips=not flips).flips != flips


def test_audio_and_text_have_a_preset_and_no_standard_recipe():
    for source, modality in ((tones(), "audio"), (sentences(), "text")):
        task = Task(source)
        assert (task.modality, list(task.baselines)) == (modality, ["none", "preset"])


def test_a_task_is_read_without_torch():
    code = (
        "import sys, vicinal as vc; from vicinal.search.scoring import Task;"
        "Task(vc.Arrays(list('abcdef'), [0, 1] * 3)); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_last_trainings_take_the_validation_samples_only_if_they_came_from_the_source():
    split, given = Task(bars()), Task(bars(), validation=bars(seed=1))
    assert sorted(split.final.indices) == sorted([*split.train.indices, *split.validation.indices])
    assert given.final is given.train


def test_unreadable_files_are_named_or_skipped(tmp_path):
    source = folder(tmp_path, {"cat": 30, "dog": 30})
    for path in list(source.paths)[4:56]:
        open(path, "wb").close()
    with pytest.raises(vc.DecodeError, match=r"\.png.*empty"):
        Task(source)
    task = Task(source, on_error="skip")
    assert sorted([*task.final.indices, *task.test.indices]) == [0, 1, 2, 3, 56, 57, 58, 59]


def test_long_clips_are_cut_around_their_middle_and_mixed_down():
    ramps = [np.arange(8000, dtype=np.float32) + np.array([[row], [row + 2]], np.float32) for row in range(6)]
    task = Task(vc.Arrays(ramps, [0, 1] * 3, sample_rate=1000))
    for clip, row in zip(task.final.inputs, task.final.indices, strict=True):
        np.testing.assert_array_equal(clip, np.arange(1500, 6500) + row + 1)
