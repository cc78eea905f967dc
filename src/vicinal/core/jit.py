"""How our Numba functions are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and allocates nothing."""
    return _compile(function, cache=True, nogil=True, _nrt=False)


def quick(function: Function) -> Function:
    """Compile a function that Python calls, and that ends sooner than a handover of the GIL would."""
    return _compile(function, cache=True)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _compile(function, cache=True, _nrt=False, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """Compile a small function into each of its callers."""
    return _compile(function, forceinline=True, _nrt=False, no_cpython_wrapper=True)


def address_of(function: Any, arguments: tuple[Any, ...]) -> int:
    """Where a routine's code lies, for `simd.call`. Routines called that way compile only when needed."""
    function.compile(numba.int64(*arguments))
    compiled = function.overloads[arguments]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


def _compile(function: Function, **options: bool) -> Function:
    # Numba notices a change only in the function's own file, so the name of its cache carries the rest.
    function.__qualname__ += "_" + _fingerprint(function.__module__)
    return cast(Function, numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))


@cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module's source and, through theirs, of the modules of ours that it has imported."""
    module = sys.modules[module_name]
    imported = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    digest = hashlib.blake2b(Path(module.__file__ or "").read_bytes(), digest_size=4)
    digest.update(b"checked" if numba.config.BOUNDSCHECK else b"")
    for name in sorted(name for name in imported if name and name.startswith("vicinal.") and name != module_name):
        digest.update(_fingerprint(name).encode())
    return digest.hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait of the first start. Loading from the cache sends no event."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("vicinal."):
            self.said = True
            print("vicinal: compiling kernels for this machine. Later starts reuse them.", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


@inline
def signed(value: Any) -> int:
    """As int64. In Numba, `int` keeps a value unsigned, and signed with unsigned gives a float."""
    return np.int64(value)  # type: ignore[return-value]
