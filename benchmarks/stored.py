"""The photos workload from tar shards and from Parquet, against the folder, webdataset and Hugging Face's datasets."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from torchvision.io import decode_image

import vicinal as vc
from benchmarks import harness, peers
from benchmarks.workloads import PHOTOS, files, photo_folder, scratch

OF_THE_FOLDER, AGAINST_PEERS = 0.9, 1.5
SHARDS = 4
FOLDER, FIRST, LATER = "Folder", 'first epoch, cache="none"', "later epochs, defaults"


def main() -> None:
    options = harness.parser(__doc__, PHOTOS.samples, selects=["peers"]).parse_args()
    with photo_folder(options.data, options.samples) as folder, scratch() as packed:
        os.environ |= {"VICINAL_CACHE_DIR": str(packed / "ours"), "HF_HUB_OFFLINE": "1"}
        paths, in_folder = files(folder), vc.ImageFolder(folder)
        shards, table = write_shards(packed, paths), write_parquet(packed, paths)
        sources = {FOLDER: in_folder, "Tar": vc.Shards(shards), "Parquet": vc.Table(table, "image", "label")}
        ours = {f"{name}, {FIRST}": partial(PHOTOS.loader, source, cache="none") for name, source in sources.items()}
        ours |= {f"{name}, {LATER}": harness.reusing(PHOTOS.loader(source)) for name, source in sources.items()}
        readers = {"Tar": partial(on_webdataset, shards), "Parquet": partial(on_datasets, table, packed / "theirs")}
        theirs = {
            name: {
                f"{library}, {kind}": readers[name](from_bytes(kind))
                for kind in peers.TORCHVISION
                if options.peers.search(f"{library}, {kind}")
            }
            for name, library in (("Tar", "webdataset"), ("Parquet", "datasets"))
        }
        timings = harness.race(ours, *theirs.values(), epochs=options.epochs)
    rows = []
    for epochs in (FIRST, LATER):
        for name in sources:
            timing, is_folder = timings[f"{name}, {epochs}"], name == FOLDER
            folder_rate = None if is_folder else timings[f"{FOLDER}, {epochs}"].rate
            peer_rate = harness.best_rate(timings, theirs.get(name, ()))
            ratios = harness.against(timing.rate, folder_rate, OF_THE_FOLDER)
            ratios += harness.against(timing.rate, peer_rate, AGAINST_PEERS)
            rows.append([f"{name}, {epochs}", *timing.cells(), *ratios])
    rows += [[name, *timings[name].cells(), *[""] * 4] for field in theirs.values() for name in field]
    columns = ["Loader", *harness.RATE_COLUMNS, "Against the folder", "Target", "Against its format's peer", "Target"]
    harness.table(f"Photos: {len(paths):,} JPEGs in shards and in Parquet", columns, rows)


def write_shards(folder: Path, paths: list[Path]) -> list[str]:
    import webdataset

    shards = [str(folder / f"{number}.tar") for number in range(SHARDS)]
    for number, shard in enumerate(shards):
        with open(shard, "wb") as file, webdataset.TarWriter(file) as writer:
            for index in range(number, len(paths), SHARDS):
                writer.write({"__key__": f"{index:08}", "jpg": paths[index].read_bytes(), "cls": index})
    return shards


def write_parquet(folder: Path, paths: list[Path]) -> str:
    """In row groups of 100, as the Hub has them."""
    import datasets

    datasets.disable_progress_bars()
    columns = {"image": [{"bytes": path.read_bytes(), "path": path.name} for path in paths], "label": range(len(paths))}
    dataset = datasets.Dataset.from_dict(columns).cast_column("image", datasets.Image())
    dataset.to_parquet(folder / "photos.parquet", batch_size=100)
    return str(folder / "photos.parquet")


def from_bytes(kind: str) -> peers.Peer:
    """Each file is decoded just before it is augmented, which is faster than either library's own decoding."""
    peer = peers.TORCHVISION[kind](PHOTOS)

    def decode(data: bytes) -> Any:
        if "PIL" in kind:
            return peers.read_pil(io.BytesIO(data))
        return decode_image(torch.frombuffer(bytearray(data), dtype=torch.uint8), mode="RGB")

    return replace(peer, augment=lambda data: peer.augment(decode(data)))


def collated(peer: peers.Peer, pictures: Sequence[bytes], labels: Sequence[int]) -> tuple[torch.Tensor, torch.Tensor]:
    return peers.Batches(peer, pictures, len(pictures))[list(range(len(pictures)))][0], torch.tensor(labels)


def on_webdataset(shards: list[str], peer: peers.Peer) -> harness.Contender:
    import webdataset

    def batch(samples: list[dict[str, bytes]]) -> Any:
        return collated(peer, [sample["jpg"] for sample in samples], [int(sample["cls"]) for sample in samples])

    dataset = webdataset.WebDataset(shards, shardshuffle=SHARDS).shuffle(1000).batched(PHOTOS.batch_size, batch)
    options = {"num_workers": harness.WORKERS, "persistent_workers": True, "multiprocessing_context": "fork"}
    return harness.reusing(DataLoader(dataset, batch_size=None, **options))


@dataclass(frozen=True)
class Rows(peers.Batches):
    """`items` is a Hugging Face data set, which gives a batch's rows in one call."""

    def __getitem__(self, indices: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        rows = self.items[indices]
        return collated(self.peer, [cell["bytes"] for cell in rows["image"]], rows["label"])


def on_datasets(table: str, cache: Path, peer: peers.Peer) -> harness.Contender:
    import datasets

    dataset = datasets.Dataset.from_parquet(table, cache_dir=str(cache))
    return peers.on_dataloader(
        Rows(peer, dataset.cast_column("image", datasets.Image(decode=False)), PHOTOS.batch_size)
    )


if __name__ == "__main__":
    main()
