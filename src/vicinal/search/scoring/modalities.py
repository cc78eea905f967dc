"""What differs between images, audio and text: a sample's form, the usual recipe, and what a model is fed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

import vicinal as vc
from vicinal.core.arrays import Array
from vicinal.core.op import Op

_SMALLEST_SIDE, _MAX_SECONDS, _MAX_CHARACTERS = 8, 5.0, 2000
_FRAMES, _SHORTEST_HOP_SECONDS = 64, 0.016


class Modality(ABC):
    name: ClassVar[str]
    preset_name: ClassVar[str] = "preset"
    sample_rate: int | None = None

    def __str__(self) -> str:
        return f"{self.name} at {self.sample_rate} Hz" if self.sample_rate else self.name

    @property
    def preparation(self) -> Sequence[Op]:
        """From a source's samples to those of a task."""
        return ()

    @property
    @abstractmethod
    def sample_bytes(self) -> int:
        """About the most that a prepared sample takes."""

    @abstractmethod
    def stack(self, samples: Sequence[Any]) -> Array:
        """Prepared samples in one array."""

    def standard(self, flips: bool) -> Sequence[Op]:
        """What nearly everybody does, and what comes before a policy."""
        return ()

    @property
    @abstractmethod
    def preset(self) -> Op:
        """The policy to take without a search."""

    @property
    def features(self) -> Sequence[Op]:
        """From augmented samples to a model's inputs."""
        return ()


@dataclass(frozen=True)
class Images(Modality):
    height: int
    width: int
    channels: int
    shorter_side: int | None  # to resize to, unless all the pictures are small and alike
    name = "image"
    preset_name = "TrivialAugment"

    @classmethod
    def like(cls, shapes: Sequence[tuple[int, ...]], size: int) -> "Images":
        sides = {shape[:2] for shape in shapes}
        (height, width), channels = max(sides), max((*shape, 1)[2] for shape in shapes)
        if len(sides) == 1 and min(height, width) >= _SMALLEST_SIDE and height * width <= size * size:
            return cls(height, width, channels, None)
        return cls(size, size, channels, size)

    @property
    def preparation(self) -> Sequence[Op]:
        side = self.shorter_side or min(self.height, self.width)
        grey = [vc.image.Grayscale()] if self.channels == 1 else []
        return vc.image.Resize(side), vc.image.CenterCrop((self.height, self.width)), *grey

    @property
    def sample_bytes(self) -> int:
        return self.height * self.width * self.channels

    def stack(self, samples: Sequence[Any]) -> Array:
        shape = (self.height, self.width, self.channels)
        return np.stack([np.broadcast_to(np.atleast_3d(picture), shape) for picture in samples])

    def standard(self, flips: bool) -> Sequence[Op]:
        crop = vc.image.RandomCrop((self.height, self.width), padding=min(self.height, self.width) // 8)
        return (crop, vc.image.RandomHorizontalFlip()) if flips else (crop,)

    @property
    def preset(self) -> Op:
        return vc.image.TrivialAugmentWide(interpolation="bilinear")

    @property
    def features(self) -> Sequence[Op]:
        return (vc.image.CenterCrop((self.height, self.width)),)


@dataclass(frozen=True)
class Sounds(Modality):
    seconds: float
    sample_rate: int = field()  # or it would inherit None as its default
    name = "audio"
    bands = 40

    @classmethod
    def like(cls, shapes: Sequence[tuple[int, ...]], sample_rate: int) -> "Sounds":
        """Long enough for nearly all the clips."""
        seconds = float(np.quantile([shape[-1] for shape in shapes], 0.95, method="higher")) / sample_rate
        return cls(min(seconds, _MAX_SECONDS), sample_rate)

    @property
    def sample_bytes(self) -> int:
        return 4 * max(1, round(self.seconds * self.sample_rate))

    def stack(self, samples: Sequence[Any]) -> Array:
        """Clips keep their own lengths, as noise is scaled to a clip's power without its padding."""
        clips, length = np.empty(len(samples), object), round(self.seconds * self.sample_rate)
        for row, clip in enumerate(samples):
            start = max(0, (clip.shape[-1] - length) // 2)
            clips[row] = np.atleast_2d(clip)[:, start : start + length].mean(axis=0, dtype=np.float32)
        return clips

    @property
    def preset(self) -> Op:
        from vicinal.audio.presets import PRESETS

        return PRESETS["speech"]

    @property
    def features(self) -> Sequence[Op]:
        hop = max(1, round(max(_SHORTEST_HOP_SECONDS, self.seconds / _FRAMES) * self.sample_rate))
        n_fft = max(128, 1 << (2 * hop - 1).bit_length())
        return vc.audio.FixLength(self.seconds, "center"), vc.audio.LogMel(n_fft, hop, self.bands, top_db=60)


@dataclass(frozen=True)
class Texts(Modality):
    name = "text"
    sample_bytes = _MAX_CHARACTERS

    def stack(self, samples: Sequence[Any]) -> Array:
        return np.array([text[:_MAX_CHARACTERS] for text in samples], object)

    @property
    def preset(self) -> Op:
        from vicinal.text.presets import PRESETS

        return PRESETS["text"]
