"""Memory whose neighbours allow no access."""

import ctypes
import mmap
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np


def guarded_memory(size, access):
    """Whole pages of noise, at least `size` bytes, between two pages that allow no access."""
    pages = -(-size // mmap.PAGESIZE)
    whole = np.frombuffer(mmap.mmap(-1, (pages + 2) * mmap.PAGESIZE), np.uint8)
    memory = whole[mmap.PAGESIZE : -mmap.PAGESIZE]
    memory[:] = np.random.default_rng(0).integers(20, 230, len(memory), np.uint8)
    mprotect = ctypes.CDLL(None).mprotect
    mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    assert mprotect(whole.ctypes.data, whole.nbytes, 0) == 0
    assert mprotect(memory.ctypes.data, memory.nbytes, access) == 0
    return memory


def cases_run_by(script_name, folder):
    """What a script of guard pages counts, in a process of its own."""
    script = Path(__file__).parents[1] / script_name
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=folder, check=False)
    assert run.stdout, run.stderr[-3000:]
    assert -run.returncode in (signal.SIGSEGV, signal.SIGBUS)  # from its own last read of the guard
    return int(run.stdout)
