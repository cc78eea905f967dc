"""Writing a clip in the format of another. The same samples always give the same bytes."""

import io
import zlib
from typing import Any, NamedTuple

import numpy as np

from vicinal.core.arrays import Array
from vicinal.core.extras import require
from vicinal.writing.files import Encoded

_BLOCK = 1 << 14  # frames. The Vorbis encoder keeps a whole block on its stack
_FLOATS = ("FLOAT", "DOUBLE")
_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_24": 24, "PCM_32": 32, "ALAC_20": 20, "ALAC_24": 24, "ALAC_32": 32}  # else 16
_LOSSY: dict[str, dict[str, Any]] = {
    "VORBIS": {"compression_level": 0.1},
    "OPUS": {"compression_level": 0.5},
    "MPEG_LAYER_III": {"compression_level": 0.0, "bitrate_mode": "VARIABLE"},
}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Form(NamedTuple):
    format: str  # these three by soundfile's names
    subtype: str
    endian: str = "FILE"
    ending: str | None = None
    notes: tuple[str, ...] = ()


def _soundfile() -> Any:
    return require("soundfile", "audio", "Writing audio files")


def form_of(data: bytes) -> Form:
    """That of a file that can be read, or the nearest one that can be written."""
    soundfile = _soundfile()
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            form = Form(file.format, file.subtype, file.endian if file.format != "WAVEX" else "FILE")
    except soundfile.LibsndfileError:
        form = Form("FLAC", "PCM_24") if data.startswith(b"fLaC") else Form("WAV", "PCM_32")
        return form._replace(notes=(f"a rare depth written as {form.subtype}",))
    if soundfile.check_format(*form[:3]) and (form.subtype in _LOSSY or not form.subtype.startswith("MPEG")):
        return form
    return Form("WAV", "FLOAT", ending=".wav", notes=(f"{form.subtype} written as WAV",))


def encoded(clip: Array, rate: int, form: Form) -> Encoded:
    """From (time,) or (channels, time). What passes full scale is clipped, unless the file holds floats."""
    frames, notes = np.atleast_2d(clip).T, form.notes
    if form.subtype not in _FLOATS:
        if np.abs(frames).max(initial=0) > 1:
            frames, notes = np.clip(frames, -1, 1), (*notes, "clipped at full scale")
        if form.subtype not in _LOSSY:
            frames = _whole_numbers(frames, _BITS.get(form.subtype, 16))
    soundfile, stream = _soundfile(), io.BytesIO()
    options = {"format": form.format, "subtype": form.subtype, "endian": form.endian, **_LOSSY.get(form.subtype, {})}
    try:
        with soundfile.SoundFile(stream, "w", rate, frames.shape[1], **options) as file:
            for start in range(0, len(frames), _BLOCK):
                file.write(frames[start : start + _BLOCK])
    except soundfile.LibsndfileError as cause:
        raise ValueError(f"{form.format} with {form.subtype} can't hold it ({cause.error_string})") from cause
    data = bytearray(stream.getbuffer())
    if form.format == "OGG":
        _fix_serial_number(data)
    elif form.subtype in _FLOATS and (peak := data.find(b"PEAK", 0, 128)) > 0:
        data[peak + 12 : peak + 16] = bytes(4)  # the time of writing
    return Encoded(bytes(data), form.ending, notes)


def _whole_numbers(frames: Array, bits: int) -> Array:
    """Rounded here, because libsndfile rounds down, and wraps 1.0 around in some formats."""
    full_scale, width = 2.0 ** (bits - 1), 16 if bits <= 16 else 32
    levels = np.minimum(np.rint(frames * (np.float32 if bits <= 16 else np.float64)(full_scale)), full_scale - 1)
    return np.asarray(levels.astype(f"i{width // 8}") << (width - bits))


def _fix_serial_number(ogg: bytearray) -> None:
    """libsndfile draws one at random. Each page has it, and a checksum, which is zlib's with its bits reversed."""
    start = 0
    while start < len(ogg):
        body = start + 27 + ogg[start + 26]
        end = body + sum(ogg[start + 27 : body])
        ogg[start + 14 : start + 18], ogg[start + 22 : start + 26] = b"vcnl", bytes(4)
        checksum = zlib.crc32(ogg[start:end].translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
        ogg[start + 22 : start + 26] = checksum.to_bytes(4).translate(_REVERSED_BITS)
        start = end
