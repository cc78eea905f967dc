"""Audio files as people save them."""

import io
import re
import struct
import wave

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from support.sounds import RATE, hiss, pitch, power_db, tone, write

import vicinal as vc
from vicinal import audio

STEREO = np.stack([tone(440, 2001), -tone(880, 2001) / 2])
STEPS = {"PCM_U8": 2**-7, "PCM_16": 2**-15, "PCM_24": 2**-23, "PCM_32": 2**-24, "FLOAT": 0, "DOUBLE": 0, "ULAW": 0.02}
LOSSY = [("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")]


def encoded(clip, kind="WAV", subtype=None, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, clip.T, rate, subtype, format=kind, **options)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read_bytes(data, name="clip.wav"):
        (tmp_path / name).write_bytes(data)
        return audio.read(tmp_path / name)[0]

    return read_bytes


def with_sizes(data, size):
    at = data.index(b"data") + 4
    return data[:4] + struct.pack("<I", size) + data[8:at] + struct.pack("<I", size) + data[at + 4 :]


@pytest.mark.parametrize("subtype", STEPS)
@pytest.mark.parametrize(("kind", "endian"), [("WAV", "FILE"), ("WAV", "BIG"), ("WAVEX", "FILE"), ("RF64", "FILE")])
def test_wav_of_any_depth(read, kind, endian, subtype):
    for clip in (STEREO, STEREO[0], STEREO[0, 5:6]):
        actual = read(encoded(clip, kind, subtype, endian=endian))
        assert_allclose(actual, clip, rtol=0, atol=STEPS[subtype], strict=True)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_from_the_standard_library(read, width):
    levels, file = np.array([-128, -1, 0, 64, 127]), io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, width, 8000, 0, "NONE", ""))
        writer.writeframes(b"".join(bytes(width - 1) + bytes([level + 128 * (width == 1) & 255]) for level in levels))
    assert_array_equal(read(file.getvalue()), levels / 128)


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000])
@pytest.mark.parametrize("subtype", STEPS)
def test_a_streamed_wav_is_read_to_its_end(read, subtype, size):
    for clip in (STEREO, np.pad(STEREO[0], (51, 0))):
        whole = encoded(clip, "WAV", subtype)
        assert_array_equal(read(with_sizes(whole, size)), read(whole))


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_streamed_wav_may_stop_within_a_frame(read, subtype):
    whole = encoded(STEREO, "WAV", subtype)
    assert_array_equal(read(with_sizes(whole, 0xFFFFFFFF)[:-1]), read(whole)[:, :-1])


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_streamed_rf64_is_read_to_its_end(read, subtype):
    whole = encoded(STEREO, "RF64", subtype)
    assert_array_equal(read(whole[:20] + bytes(24) + whole[44:]), read(whole))


def test_tags_are_not_sound(read):
    whole, tags = encoded(STEREO), b"LIST\5\0\0\0INFO!\0"
    assert_array_equal(read(whole[:36] + tags + whole[36:] + tags), read(whole))
    with pytest.raises(vc.DecodeError, match="no samples"):
        read(encoded(STEREO[:, :0]) + tags)


@pytest.mark.parametrize("kind", ["FLAC", "AIFF", "AU", "CAF", "W64", "NIST"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_other_lossless_formats(read, kind, subtype):
    assert_allclose(read(encoded(STEREO, kind, subtype)), STEREO, rtol=0, atol=STEPS[subtype], strict=True)


def test_a_streamed_flac_is_read_to_its_end(read):
    whole = encoded(STEREO, "FLAC")
    assert_array_equal(read(whole[:22] + bytes(4) + whole[26:]), read(whole))


@pytest.mark.parametrize(("kind", "subtype"), LOSSY)
def test_lossy_formats_keep_their_length_and_timing(read, kind, subtype):
    clip = np.stack([tone(440), tone(880)])
    actual = read(encoded(clip, kind, subtype))
    assert actual.shape == clip.shape
    assert power_db(actual - clip) < power_db(clip) - 20


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("tags", [b"", b"ID3\3\0\0\0\0\1\2" + bytes(140)], ids=["bare", "tagged"])
def test_an_mp3_of_variable_bit_rate_that_states_no_length_is_read_to_its_end(read, rate, channels, tags):
    # Large frames and then small ones, so that a guess from the first is too short.
    clip = np.hstack([3 * hiss((channels, 4000)), np.zeros((channels, 30_000)), [tone(440, 4000, rate)] * channels])
    whole = encoded(clip, "MP3", rate=rate)
    expected, actual = read(whole), read(tags + whole[whole.index(whole[:2], 100) :])
    delay = 1105  # of LAME and the decoder. Only the frame that was taken off states it
    assert_allclose(actual[..., delay : delay + clip.shape[1]], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "FLOAT", "IMA_ADPCM")),
        *((kind, None) for kind in ("WAVEX", "RF64", "FLAC", "AIFF", "AU", "CAF", "W64", "NIST")),
        *LOSSY,
    ],
)
def test_a_truncated_file_is_refused(read, kind, subtype):
    whole = encoded(hiss(20_000), kind, subtype)
    for size in (len(whole) // 2, len(whole) * 9 // 10):
        with pytest.raises(vc.DecodeError, match=r"clip\.wav: it is truncated"):
            read(whole[:size])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><title>404</title>", "HTML"),
        (b"\0\0\0\x20ftypM4A " + bytes(99), "M4A"),
        (b"\0\5\x16\7" + bytes(99), "macOS"),
        (b"version https://example.com/spec/v1\n", "not audio"),
        (encoded(STEREO)[:30], "truncated"),
        (encoded(STEREO[:, :0]), "no samples"),
        (encoded(np.float32([0, np.nan]), "WAV", "FLOAT"), "NaN"),
        (encoded(np.float64([0, np.inf]), "WAV", "DOUBLE"), "NaN"),
        (encoded(np.float32([0, np.nan]), "AIFF", "FLOAT"), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_sound_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(vc.DecodeError, match=rf"clip\.wav: .*{cause}"):
        read(data)


@pytest.mark.parametrize(("kind", "subtype"), [("WAV", "PCM_16"), ("RF64", "PCM_24"), ("FLAC", None), *LOSSY])
def test_a_damaged_header_gives_samples_or_a_refusal(read, kind, subtype):
    whole, rng, refused = np.frombuffer(encoded(STEREO, kind, subtype), np.uint8), np.random.default_rng(0), 0
    for _ in range(150):
        data = whole.copy()
        data[rng.integers(0, 110, 2)] = rng.choice([0, 1, 127, 255], 2)
        try:
            clip = read(data.tobytes())
        except vc.DecodeError:
            refused += 1
        else:
            assert clip.size
            assert np.isfinite(clip).all()
    assert refused


@pytest.mark.parametrize("name", ["clip.mp3", "clip.raw", "clip", "café 猫 (1).v2.FLAC"])
def test_the_content_decides_the_format(read, name):
    assert_allclose(read(encoded(STEREO, "FLAC"), name), STEREO, atol=2**-15)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(vc.DecodeError, match=re.escape(f"{tmp_path / 'a.wav'}: No such file")):
        audio.read(tmp_path / "a.wav")


@pytest.mark.parametrize("rate", [8000, 11_025, 48_000])
def test_resampling_keeps_pitch_level_and_timing(tmp_path, rate):
    clip, new_rate = audio.read(write(tmp_path / "a.wav", tone(1000, rate, rate), rate), RATE)
    assert (len(clip), new_rate) == (RATE, RATE)
    assert pitch(clip) == pytest.approx(1000, abs=0.1)
    assert_allclose(clip[500:-500], tone(1000)[500:-500], atol=1e-4)


def test_resampling_leaves_at_least_one_sample(tmp_path):
    assert audio.read(write(tmp_path / "a.wav", np.float32([0.5]), 48_000), 8000)[0].tolist() == [0.5]
