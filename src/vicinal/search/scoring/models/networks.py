"""Small networks, laid out for one CPU core."""

from typing import Any

import numpy as np
import torch
from torch import nn

from vicinal.core.arrays import Array
from vicinal.search.scoring.modalities import Images, Modality, Sounds

_BUCKET_BITS, _GRAM_LENGTHS, _HASH_FACTOR = 14, (3, 4, 5), np.uint32(0x9E3779B1)


def _block(inputs: int, outputs: int, kernel: Any, stride: Any = 1, padding: Any = 1, pool: Any = None) -> list[Any]:
    """Pooling comes first, so that the layers whose cost is memory traffic see a quarter of the values."""
    pooling = [nn.MaxPool2d(pool, ceil_mode=True)] if pool else []
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return [convolution, *pooling, nn.BatchNorm2d(outputs, momentum=0.3), nn.ReLU(inplace=True)]


class Network(nn.Module):  # type: ignore[misc]
    """Takes a loader's batch of NumPy arrays or strings, and gives logits."""

    def __init__(self, body: Any, width: int, classes: int) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(width, classes)

    def tensor(self, array: Array) -> Any:
        return torch.from_numpy(array).to(self.head.weight.device)


class PictureNetwork(Network):
    def __init__(self, channels: int, side: int, classes: int) -> None:
        first = _block(channels, 32, 4, 2, pool=2) if side > 20 else _block(channels, 32, 3, pool=2 if side > 8 else 0)
        second = _block(32, 96, 3, padding=0, pool=2)  # on so small a map, padding would nearly double the work
        super().__init__(nn.Sequential(*first, *second, *_block(96, 128, 3)), 128, classes)

    def forward(self, pictures: Array) -> Any:
        # The loader's layout is torch's channels_last already.
        levels = self.tensor(pictures).permute(0, 3, 1, 2).float().sub_(120).div_(64)
        return self.head(self.body(levels).mean((2, 3)))


class SoundNetwork(Network):
    """Convolutions along time alone, with the mel bands as channels."""

    def __init__(self, bands: int, classes: int) -> None:
        widths = ((bands, 48), (48, 64), (64, 96))
        blocks = [layer for pair in widths for layer in _block(*pair, (1, 5), 1, (0, 2), pool=(1, 2))]
        super().__init__(nn.Sequential(*blocks), 96, classes)

    def forward(self, spectrograms: Array) -> Any:
        decibels = self.tensor(spectrograms).unsqueeze(2).contiguous(memory_format=torch.channels_last)
        levels = (decibels - decibels.amax((1, 2, 3), keepdim=True)).div_(20).add_(2)
        return self.head(self.body(levels).amax((2, 3)))


class TextNetwork(Network):
    """A bag of hashed runs of bytes, which needs no vocabulary and takes any language."""

    def __init__(self, classes: int) -> None:
        super().__init__(nn.EmbeddingBag(2**_BUCKET_BITS, 64, mode="mean"), 64, classes)

    def forward(self, texts: list[str]) -> Any:
        encoded = [f" {text.lower()} ".encode(errors="surrogatepass") for text in texts]
        lengths = np.array([len(text) for text in encoded])
        # Zeros follow each text, so that no run reaches into the next.
        gap = bytes(max(_GRAM_LENGTHS))
        codes = np.frombuffer(gap.join([*encoded, b""]), np.uint8)
        starts = np.arange(lengths.sum()) + len(gap) * np.repeat(np.arange(len(texts)), lengths)
        hashes, buckets = np.ones(len(starts), np.uint32), []
        for length in range(1, len(gap) + 1):
            hashes = (hashes ^ codes[starts + length - 1]) * _HASH_FACTOR
            if length in _GRAM_LENGTHS:
                buckets.append(hashes >> (32 - _BUCKET_BITS))
        grams, offsets = np.stack(buckets, axis=1).astype(np.int64), (np.cumsum(lengths) - lengths) * len(buckets)
        bags = self.body(self.tensor(grams.ravel()), self.tensor(offsets))
        return self.head(nn.functional.layer_norm(bags, bags.shape[1:]))


def build(modality: Modality, classes: int, seed: int) -> Network:
    """Its weights come from a generator of its own: torch's global one is shared by all threads, and is the user's."""
    with torch.device("meta"):
        if isinstance(modality, Images):
            network: Network = PictureNetwork(modality.channels, min(modality.height, modality.width), classes)
        else:
            network = SoundNetwork(modality.bands, classes) if isinstance(modality, Sounds) else TextNetwork(classes)
    network.to_empty(device="cpu")
    generator = torch.Generator().manual_seed(seed)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.reset_parameters()
        elif hasattr(module, "weight"):
            nn.init.normal_(module.weight, std=(3 * module.weight[0].numel()) ** -0.5, generator=generator)
    nn.init.zeros_(network.head.bias)
    network.to("cuda" if torch.cuda.is_available() else "cpu", memory_format=torch.channels_last)
    return network
