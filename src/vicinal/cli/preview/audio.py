"""Clips, each beside its draws: spectrograms to look at, and files to listen to."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image

import vicinal as vc
from vicinal.cli.preview.draws import draws_of
from vicinal.cli.preview.sheet import MAT, SIDE, Tile
from vicinal.core.arrays import Array
from vicinal.writing import audio_formats

_BANDS, _WINDOW_SECONDS, _SHOWN_DB = 56, 0.032, 70
_PLAYS_ANYWHERE = audio_formats.Form("WAV", "PCM_16")
_MAX_HOP = 2**16
_CLIP_NAME = re.compile(r"\d+-(original|draw-\d+)\.wav")


def strip(
    path: Path, row: int, caption: list[str], op: vc.Op, draws: int, seed: int, sample_rate: int | None
) -> tuple[list[Tile], dict[str, bytes]]:
    """An original and its draws, and their files by name. Where `LogMel` is a stage, the files stop short of it."""
    clip, rate = vc.audio.read(path, sample_rate)
    if op.mixes:
        raise ValueError("A preview of audio can't show a mixing op. Take it out of the pipeline.")
    drawn = draws_of([clip], [str(path)], op, draws, seed, row, sample_rate=rate)
    results = [draw.result for draw in drawn]
    at = next((at for at, stage in enumerate(op.stages) if _has_log_mel(stage)), None)
    if at is None:
        clips = [clip, *results]
        log_mel = _log_mel(rate, max(each.shape[-1] for each in clips))
        spectrograms = [log_mel(each, sample_rate=rate) for each in clips]
    else:
        before = draws_of([clip], [str(path)], vc.Compose(op.stages[:at]), draws, seed, row, sample_rate=rate)
        clips = [clip, *(draw.result for draw in before)]
        log_mel = next(part for part in op.walk() if isinstance(part, vc.audio.LogMel))
        spectrograms = [log_mel(clip, sample_rate=rate), *results]
    names = [f"{row + 1}-original.wav", *(f"{row + 1}-draw-{number}.wav" for number in range(1, draws + 1))]
    captions = [[*caption, f"{rate:,} Hz"], *(draw.labels for draw in drawn)]
    tiles = [
        Tile.of(picture, [f"{name}, {each.shape[-1] / rate:.2f} s", *lines])
        for picture, name, each, lines in zip(_pictures(spectrograms), names, clips, captions, strict=True)
    ]
    files = (audio_formats.encoded(each, rate, _PLAYS_ANYWHERE).data for each in clips)
    return tiles, dict(zip(names, files, strict=True))


def make_room(folder: Path) -> None:
    """Remove an earlier preview's clips, which would pass for this one's."""
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.wav"):
        if _CLIP_NAME.fullmatch(path.name):
            path.unlink()


def _has_log_mel(stage: vc.Op) -> bool:
    return any(isinstance(op, vc.audio.LogMel) for op in stage.walk())


def _log_mel(rate: int, length: int) -> vc.Op:
    n_fft = 2 ** min(max(round(math.log2(rate * _WINDOW_SECONDS)), 8), 14)
    return vc.audio.LogMel(n_fft, min(max(length // SIDE, 1), _MAX_HOP), _BANDS)


def _pictures(spectrograms: Sequence[Array]) -> list[Array]:
    """On one scale of time and of level, so that a change of speed or gain shows."""
    planes = [each.reshape(-1, *each.shape[-2:]).max(axis=0)[::-1] for each in spectrograms]
    loudest, longest = max(plane.max() for plane in planes), max(plane.shape[1] for plane in planes)
    pictures = []
    for plane in planes:
        colours = matplotlib.colormaps["magma"](1 + (plane - loudest) / _SHOWN_DB, bytes=True)[:, :, :3]
        width, picture = max(1, round(SIDE * plane.shape[1] / longest)), Image.new("RGB", (SIDE, SIDE), MAT)
        picture.paste(Image.fromarray(colours).resize((width, SIDE), Image.Resampling.BOX))
        pictures.append(np.asarray(picture))
    return pictures
