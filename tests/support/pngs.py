"""PNG as its specification defines it, from zlib and NumPy alone. Pillow can't be the oracle for what it decodes."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# Adam7: each pass's first row and column, and its steps.
_PASSES = ((0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1))


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def encode(samples, depth, colour_type, *extra_chunks, size=None):
    """`samples` has the shape (height, width, channels). `size` overrides the header's (height, width)."""
    height, width = size or samples.shape[:2]
    bits = (samples.reshape(len(samples), -1, 1) >> np.arange(depth)[::-1] & 1).reshape(len(samples), -1)
    lines = np.pad(np.packbits(bits.astype(np.uint8), axis=1), ((0, 0), (1, 0)))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(lines.tobytes()))
    return b"".join([SIGNATURE, header, *extra_chunks, pixels, chunk(b"IEND", b"")])


def decode(data):
    """The samples, the chunks by name, the depth and the colour type."""
    chunks, at = {}, len(SIGNATURE)
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name], at = chunks.get(name, b"") + data[at + 8 : at + 8 + size], at + 12 + size
    width, height, depth, colour_type, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    samples, stream = np.zeros((height, width, _CHANNELS[colour_type]), int), iter(zlib.decompress(chunks[b"IDAT"]))
    for top, left, down, across in _PASSES if interlaced else [(0, 0, 1, 1)]:
        _read_pass(stream, samples[top::down, left::across], depth)
    return samples, chunks, depth, colour_type


def on_white(data):
    """RGB levels from 0 to 255, not rounded."""
    samples, chunks, depth, colour_type = decode(data)
    full, transparent = 2**depth - 1, chunks.get(b"tRNS", b"")
    if colour_type == 3:
        colour = np.frombuffer(chunks[b"PLTE"], np.uint8).reshape(-1, 3)[samples[..., 0]] / 255
        alpha = np.frombuffer(transparent.ljust(256, b"\xff"), np.uint8)[samples] / 255
    elif colour_type >= 4:
        colour, alpha = samples[..., :-1] / full, samples[..., -1:] / full
    else:
        colour = samples / full
        alpha = (samples != np.frombuffer(transparent, ">u2")).any(axis=2, keepdims=True) if transparent else 1
    return np.broadcast_to(255 * (colour * alpha + 1 - alpha), (*samples.shape[:2], 3))


def _read_pass(stream, samples, depth):
    if samples.size == 0:
        return
    count, back = samples[0].size, max(samples.shape[2] * depth // 8, 1)
    above = [0] * (back + (count * depth + 7) // 8)
    for row in samples:
        kind, line = next(stream), [0] * back
        for at in range(back, len(above)):
            left, up, corner = line[at - back], above[at], above[at - back]
            paeth = min((left, up, corner), key=lambda value, guess=left + up - corner: abs(guess - value))
            line.append((next(stream) + (0, left, up, (left + up) // 2, paeth)[kind]) % 256)
        bits = np.unpackbits(np.array(line[back:], np.uint8))[: count * depth].reshape(count, depth)
        row[:], above = (bits @ (1 << np.arange(depth)[::-1])).reshape(row.shape), line
