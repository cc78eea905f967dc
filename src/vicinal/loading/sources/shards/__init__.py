"""WebDataset's tar files."""

from vicinal.loading.sources.shards.source import Shards

__all__ = ["Shards"]
