"""Tensors and PIL images as NumPy arrays. Imports neither library: whoever holds such an object has done that."""

import sys
from typing import Any

import numpy as np

from vicinal.core.arrays import Array, Bytes


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_pillow_image(value: object) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def is_stack(value: object) -> bool:
    """Whether its rows all have one shape."""
    return is_tensor(value) or (isinstance(value, np.ndarray) and value.dtype != object)


def to_tensor(array: Any) -> Any:
    """An array of numbers as a tensor. Anything else comes back as it is."""
    is_numbers = isinstance(array, np.ndarray) and array.dtype.kind in "biufc"
    return sys.modules["torch"].from_numpy(array) if is_numbers else array


def to_array(value: Any) -> Any:
    """A tensor's memory or a PIL image's pixels as an array. Anything else comes back as it is."""
    if isinstance(value, np.ndarray):
        return value
    if is_tensor(value):
        if value.device.type != "cpu":
            raise ValueError(f"Ops run on the CPU, but this tensor is on {value.device}. Pass tensor.cpu().")
        try:
            return value.detach().numpy()
        except TypeError as cause:
            raise ValueError(
                f"Ops take dense tensors of NumPy's dtypes, but this is a {value.layout} tensor of {value.dtype}. "
                "Convert it first."
            ) from cause
    return pillow_pixels(value) if is_pillow_image(value) else value


def pillow_pixels(picture: Any) -> Bytes:
    """8-bit grey (height, width) or RGB (height, width, 3). 16 bits are scaled, and alpha goes on white."""
    if picture.mode.startswith(("I", "F")):
        return _scaled_grey(picture)
    if picture.has_transparency_data:
        picture = picture.convert("LA") if picture.mode == "La" else picture
        pillow = sys.modules["PIL.Image"]
        white = pillow.new("RGBA", picture.size, "white")
        picture = pillow.alpha_composite(white, picture.convert("RGBA")).convert(
            "L" if picture.mode in ("1", "L", "LA") else "RGB"
        )
    elif picture.mode not in ("L", "RGB"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    return np.asarray(picture)


def _scaled_grey(picture: Any) -> Bytes:
    levels: Array = np.asarray(picture)
    full_scale = 1 if picture.mode == "F" else 65535
    if not (levels.min(initial=0) >= 0 and levels.max(initial=0) <= full_scale):
        raise ValueError(f"its {levels.dtype} pixels lie outside 0..{full_scale}, so their scale is unknown")
    grey: Bytes = np.rint(levels * np.float32(255 / full_scale)).astype(np.uint8)
    if "transparency" in picture.info:
        grey[levels == picture.info["transparency"]] = 255
    return grey
