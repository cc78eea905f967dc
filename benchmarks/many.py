"""Start-up, memory and resume with very many samples, in shards and in Parquet. Linux only.

The files are hard links to one, so that they fit on a disk. Each is indexed or unpacked like any other.
"""

import io
import os
import tarfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import vicinal as vc
from benchmarks import harness
from benchmarks.workloads import SMALL, scratch

IN_A_FILE = {"tar": 10_000, "parquet": 100_000}
MAX_BYTES, MAX_GROWTH = 100, 1.25  # for a sample; what counts as linear
LEFT = 1000  # samples after the saved state


class Run(NamedTuple):
    opening: float  # seconds of CPU time, over all threads
    first_batch: float
    peak: int  # bytes
    reopening: float
    resume_reads: int


def main() -> None:
    options = harness.parser(__doc__, 10_000_000, epochs=None, selects=["rows"]).parse_args()
    rows = []
    for kind, each in harness.matching(options.rows, IN_A_FILE).items():
        with scratch() as folder:
            write(first := folder / f"first.{kind}", kind, each)
            counts = [max(options.samples // share // each, 1) * each for share in (10, 1)]
            # The smallest source shows what the libraries take.
            base, tenth, whole = (in_process(first, count // each) for count in (each, *counts))
        for count, run in zip(counts, (tenth, whole), strict=True):
            size, seconds = (run.peak - base.peak) / max(count - each, 1), run.opening + run.first_batch
            growth = seconds / count / ((tenth.opening + tenth.first_batch) / counts[0])
            goals = [harness.target(growth, most=MAX_GROWTH), harness.target(size, most=MAX_BYTES, form="{}")]
            linear, small = goals if run is whole else ("", "")
            times = (f"{value:.1f}" for value in (run.opening, run.reopening, run.first_batch))
            rows.append(
                [kind, f"{count:,}", *times, f"{growth:.2f}x", linear, f"{size:.0f}", small, f"{run.resume_reads:,}"]
            )
    columns = ["Format", "Samples", "Opening, CPU s", "Opening again", "First batch", "Time for a sample", "Target"]
    columns += ["Peak bytes for a sample", "Target", f"Reads to resume with {LEFT:,} left"]
    harness.table("Many samples", columns, rows)


def write(path: Path, kind: str, count: int) -> None:
    """Tiny PNGs in 1,000 classes."""
    import pyarrow
    from PIL import Image
    from pyarrow import parquet

    pictures = []
    for level in range(250):
        Image.new("L", (32, 32), level).save(stream := io.BytesIO(), "PNG")
        pictures.append(stream.getvalue())
    if kind == "parquet":
        columns = {
            "image": [{"bytes": pictures[n % 250]} for n in range(count)],
            "label": [*range(1000)] * (count // 1000),
        }
        return parquet.write_table(pyarrow.table(columns), path, row_group_size=10_000, use_dictionary=False)
    with tarfile.open(path, "w") as archive:
        for number in range(count):
            for ending, data in (("png", pictures[number % 250]), ("cls", b"%d" % (number % 1000))):
                member = tarfile.TarInfo(f"{number:08}.{ending}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))


def in_process(first: Path, count: int) -> Run:
    harness.note(f"{count} {first.suffix} files")
    with scratch() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for number in range(count):
            os.link(first, folder / f"{number}{first.suffix}")
        return pool.submit(measure, folder, first.suffix).result()


def measure(folder: Path, suffix: str) -> Run:
    os.environ["VICINAL_CACHE_DIR"] = str(folder / ".cache")

    def opened(pattern: Path) -> Any:
        return vc.Shards(pattern) if suffix == ".tar" else vc.Table(pattern, "image", "label")

    SMALL.loader(opened(folder / f"0{suffix}"), cache="none").peek()  # loads the kernels
    began = time.process_time()
    loader = SMALL.loader(opened(folder), cache="none")
    made = time.process_time()
    next(iter(loader))
    first_batch, state = time.process_time() - made, loader.state_dict()
    peak = 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])

    del loader
    again = time.process_time()
    loader = SMALL.loader(source := opened(folder), cache="none")
    reopening, reads, read = time.process_time() - again, [], source.paths.read
    source.paths.read = lambda index: reads.append(index) or read(index)
    loader.load_state_dict(state | {"position": len(source) - LEFT})
    assert sum(len(batch.indices) for batch in loader) == LEFT
    return Run(made - began, first_batch, peak, reopening, len(reads))


if __name__ == "__main__":
    main()
