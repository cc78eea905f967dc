"""Runs the image kernels on pictures that touch unreadable memory. A read past either end kills the process.

So does an access past the working memory that a kernel asked for.
"""

import ctypes
import faulthandler
import itertools
import mmap
import resource
import sys
from unittest import mock

import numpy as np
from examples import FOR_PICTURES
from support.guards import guarded_memory

import vicinal as vc
from vicinal import image
from vicinal.core.scratch import Scratch

ROOM = 32 * mmap.PAGESIZE
SIZES = [(1, 1), (1, 2), (2, 1), (3, 3), (1, 43), (43, 1), (5, 8), (9, 9), (4, 17), (17, 16), (7, 33), (40, 70)]
LAYOUTS = {
    "dense": lambda make, h, w: make(h, w, 3),
    "grey": lambda make, h, w: make(h, w),
    "grey, upside down": lambda make, h, w: make(h, w)[::-1],
    "grey, turned": lambda make, h, w: make(w, h).T,
    "upside down": lambda make, h, w: make(h, w, 3)[::-1],
    "mirrored": lambda make, h, w: make(h, w, 3)[:, ::-1],
    "half turn": lambda make, h, w: make(h, w, 3)[::-1, ::-1],
    "BGR": lambda make, h, w: make(h, w, 3)[..., ::-1],
    "transposed": lambda make, h, w: make(w, h, 3).swapaxes(0, 1),
    "turned left": lambda make, h, w: np.rot90(make(w, h, 3)),
    "turned right": lambda make, h, w: np.rot90(make(w, h, 3), -1),
    "planar": lambda make, h, w: make(3, h, w).transpose(1, 2, 0),
    "last three of four channels": lambda make, h, w: make(h, w, 4)[..., 1:],
    "every other pixel": lambda make, h, w: make(2 * h - 1, 2 * w - 1, 3)[::2, ::2],
    "right part": lambda make, h, w: make(h, w + 5, 3)[:, 5:],
    "one row repeated": lambda make, h, w: np.broadcast_to(make(1, w, 3), (h, w, 3)),
    "one column repeated": lambda make, h, w: np.broadcast_to(make(h, 1, 3), (h, w, 3)),
    "one channel repeated": lambda make, h, w: np.broadcast_to(make(h, w, 1), (h, w, 3)),
}
# Other pixels: the type, and the channels.
OTHER_PIXELS = [("uint8", 5), ("uint16", 3), ("float32", 1), ("float32", 5)]
# Each kernel comes first once, since only the first pass reads the user's memory.
NAMES = """Identity Invert AutoContrast Equalize ToTensor Color Contrast Sharpness Resize RandomResizedCrop RandomCrop
Hue Gamma Grayscale RandomChannelPermutation GaussianBlur MotionBlur GaussianNoise JPEG CLAHE
RandomAffine RandomPerspective ElasticTransform RandomRotate90 Pad RandomErasing"""
OPS = [
    *(FOR_PICTURES[name] for name in NAMES.split()),
    *(image.Rotate((-180, 180), method) for method in ("nearest", "bilinear")),
    image.ShearY((-2, 2), "bilinear"),
    image.Resize((50, 3), "nearest"),
    image.Resize((11, 29), "bicubic"),
    image.TranslateX((-3, 3)),
    image.RandomHorizontalFlip(1),
    image.GaussianBlur(51, 7),
]
PIPELINES = [
    FOR_PICTURES["Normalize"],
    vc.Compose([image.RandomVerticalFlip(1), image.TrivialAugmentWide(interpolation="bilinear")]),
    vc.Compose([image.RandomCrop(5, pad_if_needed=True), image.TrivialAugmentWide(interpolation="bilinear")]),
]


def placed(memory, gap, dtype="uint8"):
    """Makes arrays that end `gap` bytes before the upper guard, or that start at the lower one if `gap` is None."""

    def make(*shape):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        start = 0 if gap is None else ROOM - gap - size
        return memory[start : start + size].view(dtype).reshape(shape)

    return make


def ops_for(picture):
    channels = np.atleast_3d(picture).shape[2]
    fitting = [op for op in OPS if picture.dtype.name in op.dtypes and (op.any_channels or channels in (1, 3))]
    return fitting + PIPELINES if picture.dtype == np.uint8 and channels in (1, 3) else fitting


def compare(pictures, note):
    """Also shows that no byte outside a picture reaches the result."""
    copies, ops = [picture.copy() for picture in pictures], ops_for(pictures[0])
    for op in ops:
        print(note, op, file=sys.stderr)
        for actual, expected in zip(op.batch(pictures, 0), op.batch(copies, 0), strict=True):
            assert actual.tobytes() == expected.tobytes()
    return len(ops) * len(pictures)


def sweep(memory):
    runs = 0
    for name, layout in LAYOUTS.items():
        runs += compare([layout(placed(memory, gap), *size) for gap in (0, None) for size in SIZES], f"{name}:")
    # From 128 bytes before the guard, the kernels stop copying a picture and read it where it lies.
    gaps = (1, 8, 29, 64, 99, 120, 126, 127, 128, 129, 130, 131, 135, 139)
    for name in ("dense", "grey", "upside down", "right part"):
        runs += compare([LAYOUTS[name](placed(memory, gap), *size) for gap in gaps for size in SIZES], f"{name}, gaps:")
    for dtype, channels in OTHER_PIXELS:
        makers = [placed(memory, gap, dtype) for gap in (None, 0, 124, 128, 132)]
        # The other sizes would be taken for pictures with their channels first.
        sizes = [(height, width) for height, width in SIZES[::-1] if channels < 5 or height > 4 or width <= height]
        pictures = [make(*size, channels)[::order] for make in makers for size in sizes for order in (1, -1)]
        runs += compare(pictures, f"{dtype}, {channels} channels:")
    return runs


def sweep_working_memory(memory):
    """With just the bytes that were asked for, on pictures long enough for the kernels to have to ask."""

    def exactly(scratch, size):
        return guarded_memory(size, mmap.PROT_READ | mmap.PROT_WRITE)[-size:]

    for (dtype, channels), size in itertools.product([("uint8", 3), *OTHER_PIXELS[::2]], [(5, 4099), (2305, 9)]):
        picture = placed(memory, None, dtype)(*size, channels)
        for op in ops_for(picture):
            print(f"{dtype}, {picture.shape}:", op, file=sys.stderr)
            with mock.patch.object(Scratch, "at_least", exactly):
                actual = op(picture, 0)
            assert actual.tobytes() == op(picture, 0).tobytes()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    guarded = guarded_memory(ROOM, mmap.PROT_READ)
    sweep_working_memory(guarded)
    print(sweep(guarded), flush=True)
    # The guard must be real: this read ends the process.
    faulthandler.disable()
    ctypes.string_at(guarded.ctypes.data + ROOM, 1)
