"""The decorators for numba kernels, and how a kernel is compiled and cached."""

import hashlib
import inspect
import pickle
import re
import sys
import uuid
import warnings
from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from permbn.numerics.pipeline import Callee, Entry, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _digest(path: Path) -> str:
    """A digest of a file of kernels and of the files that they take callees or constants from."""
    source = path.read_text("utf-8")
    parts = [source]
    if "permbn.numerics.compiled" in source:
        for module, name in re.findall(r"\nfrom permbn\.([\w.]+) import (\w*)", source):
            place = Path(__file__).parents[1].joinpath(*module.split("."))
            files = (place.with_suffix(".py"), place / f"{name}.py")
            parts += [_digest(file) for file in files if file.exists()]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]


@cache
def _warn_uncached() -> None:
    warnings.warn(
        "Compiled code cannot be saved here, so each run compiles again. "
        "Set NUMBA_CACHE_DIR to a folder that you can write to.",
        stacklevel=1,
    )


class _Cache(NullCache):  # type: ignore[misc]
    """A file for each compiled form, named by all that it depends on.

    numba's own cache misses a change to a callee in another file, and its index breaks when two
    processes write at once. Unwritable or damaged, this one counts as empty.
    """

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        self._function, self._allocates = function, allocates

    def _file(self, signature: Any) -> Path:
        function, machine = self._function, cpu_target.target_context.codegen().magic_tuple()
        source = _digest(Path(inspect.getfile(function)))
        key = source, signature, machine, sys.version, numba.__version__, numba.config.BOUNDSCHECK
        name = f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"
        # This raises RuntimeError if numba finds no folder that it can write to.
        found = CompileResultCacheImpl(function).locator.get_cache_path()
        return Path(numba.config.CACHE_DIR or found, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # This imports the whole compiler, and SciPy. Stored code needs only its allocator.
        if self._allocates:
            context.refresh()
        try:
            stored = pickle.loads(self._file(signature).read_bytes())
            return CompileResult._rebuild(context, *stored)
        except Exception:  # Unpickling a damaged file can raise anything.
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        assert not result.library.has_dynamic_globals, "Such code holds this process's addresses."
        try:
            path = self._file(signature)
            scratch = path.with_suffix(f".{uuid.uuid4().hex}")
            scratch.write_bytes(dumps(result._reduce()))
            scratch.replace(path)
        except (OSError, RuntimeError):
            _warn_uncached()


class _Kernel:
    """Python calls one compiled form, and other kernels a twin that is far quicker to compile.

    Each is set up on first use, since a program calls few of the kernels that it imports.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options  # numba inlines by these names.

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    def is_stored(self, signature: tuple[Any, ...]) -> bool:
        """Whether compiling for these types ahead of a call would gain nothing."""
        try:
            return bool(self.dispatcher._cache._file(signature).exists())
        except RuntimeError:  # Nothing can be kept.
            return True

    @cached_property
    def dispatcher(self) -> Entry:
        options = dict(self.targetoptions)
        compiled = Entry(self.py_func, targetoptions=options, pipeline_class=KernelCompiler)
        compiled._cache = _Cache(self.py_func, self.targetoptions.get("_nrt", True))
        return compiled

    @cached_property
    def _callee(self) -> Callee:
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return Callee(self.py_func, targetoptions=options, pipeline_class=KernelCompiler)

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self._callee)


def jit(**options: Any) -> Callable[[Function], Function]:
    """As ``numba.njit``, cached on disk and free of the GIL, with further options."""
    options |= {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        # Read now, since the file may be edited before the kernel's first call.
        _digest(Path(inspect.getfile(function)))
        return cast(Function, _Kernel(function, options))

    return decorate


def kernel(function: Function) -> Function:
    """Compile a function that allocates nothing, so its arrays need no reference counts."""
    return jit(_nrt=False)(function)


def inlined(function: Function) -> Function:
    """A kernel that is pasted into its callers, which lets it return views of its arguments."""
    return jit(inline="always")(function)


def vectorised(function: Function) -> Function:
    """A `kernel` whose sums may be reordered, which lets them compile to SIMD code."""
    return jit(_nrt=False, fastmath={"reassoc", "contract"})(function)
