"""Tables in CSV, TSV, JSON Lines and Parquet: `read_sheet` gives their cells, and `Table` serves them to a loader."""

from vicinal.loading.sources.table.reading import read_sheet
from vicinal.loading.sources.table.sheet import ABSENT, Layout, Sheet
from vicinal.loading.sources.table.source import Table

__all__ = ["ABSENT", "Layout", "Sheet", "Table", "read_sheet"]
