"""MixUp, for arrays of any shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vicinal.core import checks
from vicinal.core.arrays import Array, Floats, Ints
from vicinal.core.errors import RowError
from vicinal.core.jit import kernel
from vicinal.core.keys import Keys
from vicinal.core.mixing import Mixer, Mixture
from vicinal.core.samples import Located
from vicinal.core.simd import copy_bytes, is_float, pointer

_DTYPES = ("float16", "float32", "float64", "uint8", "uint16", "int16")


@dataclass(frozen=True)
class MixUp(Mixer):
    """Blend each sample, and its label, with the one before it in the batch (Zhang et al. 2018).

    Each sample draws its own share from Beta(alpha, alpha). Whole numbers are rounded.
    """

    alpha: float = 1.0
    num_classes: int | None = None
    label_smoothing: float = 0.0
    why_not_moved = "A blend has two values at every place. For images, use CutMix or Mosaic."
    other_draws = ("the share",)

    def __post_init__(self) -> None:
        self._check_labelling()
        self._set(alpha=checks.number(self, "alpha", self.alpha, 1e-6, 1e6))

    def draw(self, keys: Keys, samples: Located) -> Mixture:
        if samples.dtype.name not in _DTYPES or not samples.dtype.isnative:
            raise RowError(
                f"MixUp takes floats or the levels of an image, got {samples.dtype}. Convert them to floats."
            )
        self._check_one_shape(samples)
        parts = np.stack([keys.rows, (keys.rows - 1) % len(samples)], axis=1)
        blend = _Blend(keys.rows, parts, keys.dirichlet("share", self.alpha, 2))
        keys.note(self, partner=keys.partners(parts[:, 1]), share=blend.shares[:, 0])
        return blend


@dataclass
class _Blend(Mixture):
    rows: Ints
    parts: Ints
    shares: Floats

    def write(self, located: Located, name: str, addresses: Ints) -> None:
        count = int(located.shapes[0].prod())
        if located.dtype != np.float16:
            exact = np.empty(0, np.float64 if located.dtype == np.float64 else np.float32)
            _blend(located.addresses, self.parts, self.shares, count, np.empty(0, located.dtype), exact, addresses)
            return
        for address, parts, shares in zip(addresses.tolist(), self.parts.tolist(), self.shares.tolist(), strict=True):
            own, other = (located.copy_of(row).astype(np.float32) for row in parts)  # Numba has no float16
            _put(address, (own + (other - own) * shares[1]).astype(np.float16).reshape(-1).view(np.uint8))


@kernel
def _put(address: int, data: Array) -> None:
    copy_bytes(address, np.int64(data.ctypes.data), len(data))


@kernel
def _blend(sources: Ints, parts: Ints, shares: Floats, count: int, like: Any, exact: Any, targets: Ints) -> None:
    """`like` has the samples' type, and `exact` the one to work in."""
    kind, real = like.dtype.type, exact.dtype.type
    for row in range(len(targets)):
        own, other = pointer(sources[parts[row, 0]], kind), pointer(sources[parts[row, 1]], kind)
        target, share = pointer(targets[row], kind), real(shares[row, 1])
        for at in range(count):
            value = real(own[at]) + (real(other[at]) - real(own[at])) * share
            target[at] = kind(value) if is_float(kind) else kind(np.int32(np.floor(value + real(0.5))))
