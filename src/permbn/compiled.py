"""The decorators for numba kernels."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    kernels = b"".join(source for source in sources if b"permbn.compiled" in source)
    return hashlib.sha256(kernels).hexdigest()[:8]


def jit(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit``, cached on disk and free of the GIL, with further options."""

    def decorate(function: Function) -> Function:
        # numba's cache misses a change to a callee in another file. Its key includes the
        # qualified name, so that name carries a digest of all the kernels in the folder.
        function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
        compiler = numba.njit(
            cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
        )
        return cast(Function, compiler(function))

    return decorate


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, so its arrays need no reference counts."""
    return jit(_nrt=False)(function)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, which lets it return views of its arguments."""
    return jit(inline="always")(function)
