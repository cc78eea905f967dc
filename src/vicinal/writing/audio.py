"""Folders of audio. Each clip keeps its own rate and channels."""

from collections.abc import Sequence
from pathlib import Path

from vicinal.audio.codec import reading
from vicinal.audio.ops.spectral import LogMel, SpecAugment
from vicinal.loading.sources.audio_folder import AudioFolder
from vicinal.loading.sources.folders import lone_classes
from vicinal.writing import audio_formats
from vicinal.writing.files import Decoded, Encoded, Files, Part
from vicinal.writing.recipe import Recipe, Result, Sample


class Clips(Files):
    @classmethod
    def of(cls, recipe: Recipe, path: Path) -> "Clips":
        """From a folder that `AudioFolder` takes, or one file."""
        for op in recipe.op.walk():
            if isinstance(op, LogMel | SpecAugment):
                problem = f"{type(op).__name__} gives spectrograms, which an audio file can't hold"
                raise ValueError(f"{problem}. Use a pipeline that ends before it, and apply it while training.")
        if not path.is_dir():
            return cls(recipe, path, [Part(path.parent, [path.name])])
        folder = AudioFolder(path, 1, lone_classes(path))  # it only lists the files
        return cls(recipe, path, [Part.of(path, folder.paths)], folder.classes)

    def decode(self, files: Sequence[bytes], index: int) -> Decoded:
        clip, rate = reading.decode(files[0], self.parts[0].path(index))
        return Decoded(Sample(reading.resampled(clip, rate, rate)), audio_formats.form_of(files[0]), rate)

    def encode(self, result: Result, original: Decoded) -> Sequence[Encoded]:
        assert original.sample_rate
        return [audio_formats.encoded(result.input, original.sample_rate, original.form)]
