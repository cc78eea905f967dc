"""Zeroed memory for a cache, which the ranks of one machine can share.

Shared memory is a Linux memfd. It has no name in any file system, so it is gone with the last process that has it,
however that ends, and a container's small /dev/shm doesn't limit it. Its maker holds an abstract socket, which carries
no data: only one process can bind it, and connecting tells the others which.
"""

import hashlib
import mmap
import os
import pickle
import socket
import struct
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_TRIES = 20  # the maker may be between binding and listening, or leaving


_blocks: "weakref.WeakSet[Block]" = weakref.WeakSet()


def name_for(*parts: Any) -> str | None:
    """The same in every process of this job, for equal parts. None if there is no telling which are equal."""
    digest = hashlib.blake2b(digest_size=16)
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # or the bytes would tell which equal objects are the same
    job = [os.environ.get(name) for name in ("MASTER_ADDR", "MASTER_PORT", "SLURM_JOB_ID")]
    try:
        pickler.dump((__file__, os.path.expanduser("~"), job, parts))
    except Exception:  # whatever a user's object raises
        return None
    return f"vicinal-{digest.hexdigest()}"


class Block:
    """With a name, the first process makes it and sets its size. One that can't join gets memory of its own."""

    def __init__(self, size: int, name: str | None = None) -> None:
        self._file = self._shared_file(size, name) if name and sys.platform == "linux" else None
        self.name = None if self._file is None else name
        self._lock = threading.Lock()
        _blocks.add(self)
        # Address space only: a page is paid for when it is first written.
        self.memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY) if self._file is None else mmap.mmap(self._file, 0)

    def locked(self) -> AbstractContextManager[Any]:
        return self._lock if self._file is None else self._file_locked()

    @contextmanager
    def _file_locked(self) -> Iterator[None]:
        import fcntl

        # The lock belongs to one opening of the file, so this one keeps out other threads and forks too.
        with open(f"/proc/self/fd/{self._file}", "rb", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)

    def _shared_file(self, size: int, name: str) -> int | None:
        for _ in range(_TRIES):
            for get in (self._made, _joined):
                with suppress(OSError):
                    file = get(size, name)
                    weakref.finalize(self, os.close, file).atexit = False
                    return file
            time.sleep(0.005)
        return None

    def _made(self, size: int, name: str) -> int:
        with socket.socket(socket.AF_UNIX) as door:
            door.bind(f"\0{name}")
            file = os.memfd_create(name)
            os.ftruncate(file, size)
            door.listen(socket.SOMAXCONN)
            weakref.finalize(self, os.close, door.detach()).atexit = False
        return file


def _renew_locks() -> None:
    """The thread that held one during a fork doesn't exist in the child."""
    for block in _blocks:
        block._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)


def _joined(size: int, name: str) -> int:
    with socket.socket(socket.AF_UNIX) as door:
        door.setblocking(False)
        door.connect(f"\0{name}")
        maker, user, _ = struct.unpack("3i", door.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    for link in Path(f"/proc/{maker}/fd").iterdir() if user == os.geteuid() else ():
        with suppress(OSError):
            if os.readlink(link).startswith(f"/memfd:{name}"):
                file = os.open(link, os.O_RDWR)
                # Its number may have been reused, or the maker may be making it anew and not have sized it yet.
                if os.readlink(f"/proc/self/fd/{file}").startswith(f"/memfd:{name}") and os.fstat(file).st_size:
                    return file
                os.close(file)
    raise FileNotFoundError(name)
