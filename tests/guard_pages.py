"""Runs the image kernels on pictures that touch unreadable memory. A read past either end kills the process."""

import ctypes
import faulthandler
import itertools
import mmap
import resource
import sys

import numpy as np
from examples import FOR_PICTURES

import vicinal as vc
from vicinal import image

ROOM = 16 * mmap.PAGESIZE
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
# Each kernel comes first once, since only the first pass reads the user's memory.
OPS = [
    *(FOR_PICTURES[name] for name in ("Identity", "Invert", "AutoContrast", "Equalize", "ToTensor", "Normalize")),
    *(FOR_PICTURES[name] for name in ("Color", "Contrast", "Sharpness", "Resize", "RandomResizedCrop", "RandomCrop")),
    *(image.Rotate((-180, 180), method) for method in ("nearest", "bilinear")),
    image.ShearY((-2, 2), "bilinear"),
    image.Resize((50, 3), "nearest"),
    image.TranslateX((-3, 3)),
    image.RandomHorizontalFlip(1),
    vc.Compose([image.RandomVerticalFlip(1), image.TrivialAugmentWide(interpolation="bilinear")]),
    vc.Compose([image.RandomCrop(5, pad_if_needed=True), image.TrivialAugmentWide(interpolation="bilinear")]),
]


def guarded_memory():
    """Read-only noise between two pages that allow no access."""
    whole = np.frombuffer(mmap.mmap(-1, ROOM + 2 * mmap.PAGESIZE), np.uint8)
    memory = whole[mmap.PAGESIZE : -mmap.PAGESIZE]
    memory[:] = np.random.default_rng(0).integers(20, 230, ROOM)
    mprotect = ctypes.CDLL(None).mprotect
    mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    assert mprotect(whole.ctypes.data, whole.nbytes, 0) == 0
    assert mprotect(memory.ctypes.data, ROOM, mmap.PROT_READ) == 0
    return memory


def placed(memory, gap):
    """Makes arrays that end `gap` bytes before the upper guard, or that start at the lower one if `gap` is None."""

    def make(*shape):
        size = int(np.prod(shape))
        start = 0 if gap is None else ROOM - gap - size
        return memory[start : start + size].reshape(shape)

    return make


def compare(pictures, note):
    """Also shows that no byte outside a picture reaches the result."""
    copies = [picture.copy() for picture in pictures]
    for op in OPS:
        print(note, op, file=sys.stderr)
        for actual, expected in zip(op.batch(pictures, 0), op.batch(copies, 0), strict=True):
            assert np.array_equal(actual, expected)
    return len(OPS) * len(pictures)


def sweep(memory):
    runs = 0
    for (name, layout), gap in itertools.product(LAYOUTS.items(), (0, None)):
        runs += compare([layout(placed(memory, gap), *size) for size in SIZES], f"{name}, gap {gap}:")
    # A little further from the guard, the kernels stop copying a picture and read it where it lies.
    for name, size in itertools.product(("dense", "grey", "upside down", "right part"), SIZES):
        gaps = [*range(1, 120, 7), *range(120, 140)]
        runs += compare([LAYOUTS[name](placed(memory, gap), *size) for gap in gaps], f"{name}, {size}:")
    return runs


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    guarded = guarded_memory()
    print(sweep(guarded), flush=True)
    # The guard must be real: this read ends the process.
    faulthandler.disable()
    ctypes.string_at(guarded.ctypes.data + ROOM, 1)
