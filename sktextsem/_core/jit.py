"""The decorator that compiles kernels, and the conversion of their input arrays."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike, DTypeLike

# Sums may be reordered, and so vectorised; NaN and infinity keep their meaning.
REASSOCIATE = {"reassoc", "contract", "nsz", "arcp"}


# Kernels are never passed as C function pointers, so they need no wrapper for that.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on its first call: serial, without the GIL, and cached.

    Use as ``@kernel``, or with numba's options as ``@kernel(inline="always")``.
    A kernel fills arrays that its caller passes: returning a tuple of arrays
    turns Ctrl-C into ``SystemError``.
    """
    if function is None:
        return partial(kernel, **options)
    # numba names its cache file after the function, and invalidates it only when the
    # function's own source file changes. With the fingerprint in the name, a change to
    # an imported kernel or constant also causes recompilation.
    function.__qualname__ += "_" + _fingerprint(function.__module__)
    compile_ = partial(numba.njit, nogil=True, **_OPTIONS, **options)
    try:
        return compile_(cache=True)(function)
    except RuntimeError:  # numba found no writable cache folder
        return compile_()(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Let the kernels of the same module call a function that allocates no array.

    It compiles in about half the time of a kernel: only as a part of its callers, and
    without reference counting. Called from Python, it is the plain function.
    """
    return register_jitable(_nrt=False, **_OPTIONS)(function)


@cache
def _fingerprint(module_name: str) -> str:
    """Hash a module, the kernel modules that it imports, and NUMBA_BOUNDSCHECK."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    seen, waiting = {__name__, module_name}, [module_name]
    while waiting:
        for value in list(vars(sys.modules[waiting.pop()]).values()):
            name = _compiled_source(value)
            if name.startswith("sktextsem.") and name not in seen:
                seen.add(name)
                waiting.append(name)
    for name in sorted(seen):
        module: Any = sys.modules[name]
        digest.update(module.__loader__.get_data(module.__file__))
        # numba treats global integers as compile-time constants, even imported ones.
        integers = [value for value in vars(module).values() if type(value) is int]
        digest.update(repr(integers).encode())
    return digest.hexdigest()[:10]


def _compiled_source(value: object) -> str:
    """Return the module name of a global that is a module or a numba object, or ""."""
    if isinstance(value, ModuleType):
        return value.__name__
    if type(value).__module__.startswith("numba."):
        return getattr(value, "__module__", "")
    return ""


def readonly(array: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Return a read-only, C-ordered view of an array that a kernel only reads.

    numba compiles a separate version for each dtype, memory layout and writeable flag,
    and these vary among users' arrays and memory-mapped models. The data is copied only
    if its dtype or layout has to change.
    """
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view
