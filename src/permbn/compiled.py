"""The decorators for numba kernels."""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _digest(path: Path) -> str:
    """A digest of a file of kernels and of the files that they take callees or constants from."""
    source = path.read_text("utf-8")
    parts = [source]
    if "permbn.compiled" in source and path != Path(__file__):
        for module, name in re.findall(r"^from permbn\.([\w.]+) import (\w*)", source, re.M):
            place = Path(__file__).parent.joinpath(*module.split("."))
            files = (place.with_suffix(".py"), place / f"{name}.py")
            parts += [_digest(file) for file in files if file.exists()]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]


def jit(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit``, cached on disk and free of the GIL, with further options."""

    def decorate(function: Function) -> Function:
        # numba's cache misses a change to a callee in another file. Its key includes the
        # qualified name, so that name carries a digest of all that the kernel may call.
        function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)))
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
