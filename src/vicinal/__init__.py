"""Fast, exactly repeatable data augmentation."""

from importlib import import_module
from typing import TYPE_CHECKING

# Names load on first use, so that `import vicinal` costs nothing.
_SUBPACKAGES = ("audio", "diversity", "image", "ray", "risk", "search", "text")
_HOMES = {
    "Arrays": "loading.sources.arrays",
    "AudioFolder": "loading.sources.audio_folder",
    "Batch": "loading.batch",
    "Coco": "loading.sources.coco",
    "Compose": "core.compose",
    "DecodeError": "core.errors",
    "GaussianNoise": "core.gaussian",
    "ImageFolder": "loading.sources.image_folder",
    "Lambda": "core.custom",
    "Loader": "loading.loader",
    "MaskFolder": "loading.sources.mask_folder",
    "MixUp": "core.mixup",
    "OneOf": "core.compose",
    "Op": "core.op",
    "PerSample": "core.compose",
    "RandomApply": "core.compose",
    "Refurbish": "core.refurbish",
    "SampleError": "core.errors",
    "Shards": "loading.sources.shards",
    "Shared": "core.compose",
    "StorageError": "core.errors",
    "Table": "loading.sources.table",
    "Views": "core.views",
    "Wrap": "loading.sources.wrap",
    "load": "core.saving",
}

if TYPE_CHECKING:
    from vicinal import audio, diversity, image, ray, risk, search, text
    from vicinal.core.compose import Compose, OneOf, PerSample, RandomApply, Shared
    from vicinal.core.custom import Lambda
    from vicinal.core.errors import DecodeError, SampleError, StorageError
    from vicinal.core.gaussian import GaussianNoise
    from vicinal.core.mixup import MixUp
    from vicinal.core.op import Op
    from vicinal.core.refurbish import Refurbish
    from vicinal.core.saving import load
    from vicinal.core.views import Views
    from vicinal.loading.batch import Batch
    from vicinal.loading.loader import Loader
    from vicinal.loading.sources.arrays import Arrays
    from vicinal.loading.sources.audio_folder import AudioFolder
    from vicinal.loading.sources.coco import Coco
    from vicinal.loading.sources.image_folder import ImageFolder
    from vicinal.loading.sources.mask_folder import MaskFolder
    from vicinal.loading.sources.shards import Shards
    from vicinal.loading.sources.table import Table
    from vicinal.loading.sources.wrap import Wrap
else:

    def __getattr__(name: str) -> object:
        if name in _SUBPACKAGES:
            return import_module(f"vicinal.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'vicinal' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"vicinal.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Arrays",
    "AudioFolder",
    "Batch",
    "Coco",
    "Compose",
    "DecodeError",
    "GaussianNoise",
    "ImageFolder",
    "Lambda",
    "Loader",
    "MaskFolder",
    "MixUp",
    "OneOf",
    "Op",
    "PerSample",
    "RandomApply",
    "Refurbish",
    "SampleError",
    "Shards",
    "Shared",
    "StorageError",
    "Table",
    "Views",
    "Wrap",
    "audio",
    "diversity",
    "image",
    "load",
    "ray",
    "risk",
    "search",
    "text",
]
