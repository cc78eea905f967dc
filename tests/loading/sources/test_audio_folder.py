"""AudioFolder, and the loader's promises for audio."""

import pickle
import shutil
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from support.epochs import MODES, layers, make
from support.sounds import RATE, hiss, room, snr_db, write

import vicinal as vc
from vicinal import audio

COUNT = 24


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Mono and stereo clips of different lengths, rates and formats."""
    root = tmp_path_factory.mktemp("words")
    for number in range(COUNT):
        rate, ending = [(8000, "wav"), (RATE, "flac"), (22_050, "wav"), (RATE, "ogg")][number % 4]
        clip = hiss((1 + (number % 5 == 0), 900 + 101 * number), number)
        write(root / ("10", "2", "1")[number % 3] / f"{number:02}.{ending}", clip, rate)
    (root / "1" / "transcript.txt").write_text("one")
    return root


@pytest.fixture
def source(root):
    return vc.AudioFolder(root, RATE)


@pytest.fixture(scope="module")
def pipeline(root):
    noise = vc.OneOf([audio.BackgroundNoise(root / "2"), audio.PinkNoise(), audio.Reverb([room(300), room(900)])])
    tempo = [audio.Speed(p=0.5), vc.RandomApply([audio.PitchShift(), audio.LowPass()])]
    return vc.Compose([audio.Shift((-0.01, 0.01)), *tempo, noise, audio.LogMel(128, 64, 16), audio.SpecAugment(3, 5)])


def clips(batches):
    """Each sample's index and result, without padding."""
    found = []
    for batch in batches:
        assert batch.inputs.shape[-1] == batch.lengths.max()
        for index, row, length in zip(batch.indices.tolist(), batch.inputs, batch.lengths, strict=True):
            assert not row[..., length:].any()
            found.append((index, row[..., :length]))
    return found


def run(source, pipeline=None, epochs=2, **options):
    loader = make(source, pipeline, **options)
    return [[(index, clip.tobytes()) for index, clip in clips(loader)] for _ in range(epochs)]


def test_clips_are_mixed_down_resampled_padded_and_labelled(source):
    assert (len(source), source.classes) == (COUNT, ["1", "2", "10"])
    for batch in make(source):
        assert [source.classes[label] for label in batch.labels] == [
            Path(source.paths[index]).parent.name for index in batch.indices
        ]
        for index, clip in clips([batch]):
            samples, rate = soundfile.read(source.paths[index], always_2d=True)
            assert_allclose(clip, soxr.resample(samples.mean(axis=1), rate, RATE), atol=1e-6)
            assert_array_equal(clip, source[index][0], strict=True)


def test_a_flat_folder_has_no_labels(root):
    assert make(vc.AudioFolder(root / "2", RATE)).peek().labels is None


def test_channels(root):
    own = dict(enumerate(make(vc.AudioFolder(root, RATE, channels=None), shuffle=False, stack=False).peek().inputs))
    assert {len(clip) for clip in own.values()} == {1, 2}
    for index, clip in clips([make(vc.AudioFolder(root, RATE, channels=2), shuffle=False).peek()]):
        assert_array_equal(clip, np.broadcast_to(own[index], (2, own[index].shape[1])))
    with pytest.raises(vc.SampleError, match="channels="):
        list(make(vc.AudioFolder(root, RATE, channels=None)))
    with pytest.raises(vc.DecodeError, match="it has 2 channels, and the source was given channels=3"):
        list(make(vc.AudioFolder(root, RATE, channels=3)))


@pytest.mark.parametrize(
    "options",
    [
        *({"cache": mode} for mode in MODES),
        {"cache": "decoded", "cache_bytes": 100_000},
        {"threads": 4, "batch_size": 1},
        {"threads": 3, "batch_size": 5},
        {"threads": 1, "batch_size": COUNT},
    ],
    ids=repr,
)
@pytest.mark.parametrize("group_size", [1, 4])
def test_the_bytes_depend_on_no_setting(source, pipeline, group_size, options):
    first, second = run(source, pipeline, group_size=group_size, cache="none", threads=1)
    assert run(source, pipeline, group_size=group_size, **options) == [first, second]
    assert sorted(dict(first)) == list(range(COUNT))
    assert not set(first) & set(second)


def test_arrays_padded_or_not_give_what_files_do(source, pipeline):
    whole = make(source, batch_size=COUNT, shuffle=False).peek()
    padded = vc.Arrays(whole.inputs, lengths=whole.lengths, sample_rate=RATE)
    listed = vc.Arrays([clip for _, clip in clips([whole])], sample_rate=RATE)
    wrapped = vc.Wrap([source[index] for index in range(COUNT)], sample_rate=RATE)
    for other in (padded, listed, wrapped, pickle.loads(pickle.dumps(source))):
        assert run(other, pipeline) == run(source, pipeline)


def test_a_resumed_epoch_goes_on_with_the_same_bytes(source, pipeline):
    stopped, resumed = make(source, pipeline), make(source, pipeline, seed=None, threads=1)
    before = clips(islice(stopped, 1))
    resumed.load_state_dict(stopped.state_dict())
    assert [(index, clip.tobytes()) for index, clip in before + clips(resumed)] == run(source, pipeline)[0]


def test_lengths_follow_the_ops(source):
    own = np.array([len(source[index][0]) for index in range(COUNT)])
    for op, expected in [
        (audio.Gain(), own),
        (audio.Speed(0.5), 2 * own),
        (audio.FixLength(0.1), np.full(COUNT, 1600)),
        (audio.RandomCrop(0.1, pad=False), np.minimum(own, 1600)),
        (audio.LogMel(), 1 + own // 160),
        (vc.Lambda(lambda clip, rng: clip[10:]), own - 10),
    ]:
        assert_array_equal(make(source, op, batch_size=COUNT, shuffle=False).peek().lengths, expected)


def test_each_view_has_its_lengths(source):
    batch = make(source, vc.Views([audio.Gain(), audio.Speed(0.5)])).peek()
    assert_array_equal(2 * batch.lengths[0], batch.lengths[1])


def test_a_torch_subset_keeps_the_rate_and_gives_tensors(source):
    torch = pytest.importorskip("torch")
    batch = make(torch.utils.data.Subset(source, [3, 1]), audio.FixLength(0.5), device="cpu").peek()
    assert batch.inputs.shape == (2, 8000)
    assert torch.equal(batch.lengths, torch.tensor([8000, 8000]))


@pytest.mark.parametrize(("cache", "reads"), [("none", 3), ("index", 3), ("auto", 1), ("decoded", 1)])
def test_the_cache_decodes_each_file_once(source, monkeypatch, cache, reads):
    asked, file_bytes = [], source.file_bytes
    monkeypatch.setattr(source, "file_bytes", lambda index: asked.append(index) or file_bytes(index))
    run(source, audio.Gain(), epochs=3, cache=cache)
    assert np.bincount(asked).tolist() == [reads] * COUNT


def test_the_cache_keeps_to_its_budget(source):
    loader = make(source, cache_bytes=100_000)
    first, second = dict(clips(loader)), dict(clips(loader))
    kept = layers(loader)["decoded"]
    assert 0 < kept["hits"] <= kept["samples"] < COUNT
    assert kept["bytes"] <= 100_000
    assert all(np.array_equal(first[index], second[index]) for index in first)


def test_a_changed_batch_spoils_no_cache_and_a_changed_file_is_read_again(tmp_path):
    paths = [write(tmp_path / f"{number}.wav", hiss(100), subtype="FLOAT") for number in range(2)]
    loader = make(vc.AudioFolder(tmp_path, RATE), shuffle=False)
    for batch in loader:
        batch.inputs[:] = 7
    write(paths[1], hiss(900, 1), subtype="FLOAT")
    (_, same), (_, changed) = clips(loader)
    assert_array_equal(same, hiss(100))
    assert_array_equal(changed, hiss(900, 1))


@pytest.mark.parametrize("cache", ["none", "auto"])
def test_refurbish_keeps_clips_and_where_their_signal_lies(source, cache):
    kept = vc.Refurbish([audio.Gain(), audio.FixLength(0.5, "center")], reuse=2)
    clean, noisy = (make(source, vc.Compose([kept, *ops]), cache=cache) for ops in ([], [audio.WhiteNoise(10)]))
    seen = {index: set() for index in range(COUNT)}
    for _ in range(4):
        for (index, before), (_, after) in zip(clips(clean), clips(noisy), strict=True):
            length = len(source[index][0])
            assert snr_db(before[(8000 - length) // 2 :][:length], before, after) == pytest.approx(10, abs=0.01)
            seen[index].add(before.tobytes())
    assert set(map(len, seen.values())) == {2, 3}
    assert layers(noisy)["refurbish"]["hits"] >= 1.5 * COUNT


def test_refurbish_keeps_spectrograms(source):
    front, masks = [audio.FixLength(0.5), audio.LogMel()], audio.SpecAugment()
    kept = vc.Compose([vc.Refurbish(front, 3), masks])
    frames = {index: 1 + len(source[index][0]) // 160 for index in range(COUNT)}
    loader = make(source, kept)
    assert [len(clips(loader)) for _ in range(2)] == [COUNT] * 2
    for index in range(COUNT):
        ((_, stop),) = loader.explain(index, 1)[-1].values["frames"]
        assert stop <= frames[index]
    with pytest.raises(vc.SampleError, match="Put it before LogMel"):
        list(make(source, vc.Compose([vc.Refurbish(front, 3), audio.Gain()])))


def test_a_tiny_batch_shares_its_choice_of_op_and_nothing_else(source):
    loader = make(source, vc.OneOf([audio.Gain(), audio.Speed(), audio.WhiteNoise()]), group_size=4, batch_size=4)
    drawn = [[loader.explain(index, 0)[-1] for index in batch.indices] for batch in loader]
    assert all(len({op for op, _ in group}) == 1 and len(set(map(str, group))) == 4 for group in drawn)
    assert len({group[0].op for group in drawn}) > 1


def test_explain_gives_all_that_is_needed_to_make_a_clip_again(source, root):
    loader = make(source, vc.Compose([audio.Gain(p=0.5), audio.BackgroundNoise(root / "2")]))
    loader.set_epoch(3)
    for index, actual in clips(loader):
        (_, gain), (_, noise) = loader.explain(index, 3)
        clean = source[index][0] * 10 ** (gain.get("db", 0) / 20)
        recording = np.atleast_2d(audio.read(noise["recording"], RATE)[0]).mean(axis=0)
        part = np.resize(np.roll(recording, -noise["first_sample"]), len(clean))
        scale = np.linalg.norm(clean) / np.linalg.norm(part) * 10 ** (-noise["snr_db"] / 20)
        assert_allclose(actual, clean + scale * part, atol=1e-6)


@pytest.mark.parametrize("cache", ["none", "auto"])
def test_a_bad_file_is_named_or_left_out(root, tmp_path, pipeline, cache):
    source = vc.AudioFolder(shutil.copytree(root, tmp_path / "copy"), RATE)
    expected, bad = run(source, pipeline), Path(source.paths[5])
    bad.write_bytes(bad.read_bytes()[:-500])
    with pytest.raises(vc.DecodeError, match=rf'{bad.name} \(sample 5\): it is truncated.*on_error="skip"'):
        run(source, pipeline, cache=cache)
    actual = run(source, pipeline, cache=cache, on_error="skip")
    assert actual == [[row for row in epoch if row[0] != 5] for epoch in expected]


def test_a_file_in_a_format_that_cannot_be_read_is_not_passed_over(tmp_path):
    (tmp_path / "memo.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    with pytest.raises(vc.DecodeError, match=r"memo\.m4a.*Convert it"):
        list(make(vc.AudioFolder(tmp_path, RATE)))


def test_diversity_counts_what_an_audio_loader_delivers(source):
    pipeline = vc.OneOf([audio.Gain(3), audio.Speed(2), audio.LowPass(500)])
    analysis = vc.diversity.analyze(COUNT, pipeline, 5, group_size=4)
    assert (analysis.outcomes, analysis.not_counted) == (3, ())
    assert analysis.mean == pytest.approx(COUNT * 3 * (1 - (2 / 3) ** 5))
    delivered = {row for epoch in run(source, pipeline, 5, group_size=4) for row in epoch}
    assert vc.diversity.measure(make(source, pipeline, group_size=4), 5).distinct == len(delivered)
    assert len(vc.diversity.analyze(COUNT, vc.Compose([audio.Gain(), audio.PinkNoise(9)]), 5).not_counted) == 2
