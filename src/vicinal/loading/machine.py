"""The cores and the memory that this process may really use. A container's limits count."""

import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_LOCAL_RANKS = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE")


def local_ranks() -> int:
    """How many processes the job's launcher says that it has started on this machine."""
    for name in _LOCAL_RANKS:
        if stated := re.match(r"[1-9]\d*", os.environ.get(name, "")):
            return int(stated[0])
    return 1


def cores(ranks: int = 1) -> int:
    """For one of the machine's ranks. They divide their launcher's cores, unless it has pinned each to fewer."""
    own = launchers = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        own, launchers = len(os.sched_getaffinity(0)), len(os.sched_getaffinity(os.getppid()))
    allowed = [own, max(own, launchers) // ranks]
    for group in _groups("cpu"):
        quota = _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdigit():
            allowed.append(math.ceil(int(quota[0]) / int(quota[1])) // ranks)
    return max(min(allowed), 1)


def available_bytes() -> int:
    import psutil

    available = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS"):  # ulimit -v
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            # Each cache maps its whole budget, and threads take address space too.
            available.append((address_space - process.memory_info().vms) // 4)
    for group in _groups("memory"):
        # Above memory.high a process is slowed to a crawl, and above the others it is killed.
        stated = (word for name in ("max", "high", "limit_in_bytes") for word in _words(group / f"memory.{name}"))
        limits = [int(word) for word in stated if word.isdigit()]
        usage = _words(group / "memory.current") or _words(group / "memory.usage_in_bytes")
        if limits and usage:
            words = _words(group / "memory.stat")
            stats = dict(zip(words[::2], words[1::2], strict=True))
            # Cached files count as used, but give way when memory is needed.
            files = sum(
                int(stats.get(f"total_{name}", stats.get(name, 0))) for name in ("active_file", "inactive_file")
            )
            available.append(min(limits) - int(usage[0]) + files)
    return max(min(available), 0)


def _groups(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, in version 1 or 2. Some may not exist."""
    for line in _words(_OWN_CGROUPS, "\n"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / (controllers and controller) / group for group in (own, *own.parents))


def _words(path: Path, separator: str | None = None) -> list[str]:
    try:
        return [word for word in path.read_text().split(separator) if word]
    except OSError:
        return []
