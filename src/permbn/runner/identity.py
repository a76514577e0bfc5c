"""What produced a result: a task's key, and the code, libraries and machine of a run.

The key is a digest of all that can change the result. The source files that a task depends on are
found without running them.
"""

import ast
import hashlib
import importlib.util
import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distribution, version
from inspect import isclass, isfunction
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from threadpoolctl import threadpool_info

from permbn.runner.study import Input, Task

#: The libraries that tasks compute with.
NUMERICAL = ("numba", "numpy", "pandas", "pgmpy", "scikit-learn", "scipy")
PACKAGES = ("permbn", *NUMERICAL, "hydra-core", "joblib", "matplotlib", "networkx", "pyarrow")
#: A `Graph` imports these to show itself, which no task asks of it.
PRESENTATION = {f"permbn.graphs.{name}" for name in ("page", "picture", "summary")}
CHECKOUT = Path(__file__).parents[3]


def task_key(task: Task) -> str:
    """A digest of the task's code, its arguments and the libraries' versions."""
    # Every result passes through the worker's module on its way to the store.
    parts = [
        library_versions(),
        code_digest("permbn.runner.worker"),
        task.function,
        dict(task.arguments),
    ]
    text = json.dumps(parts, sort_keys=True, default=_describe)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def library_versions() -> dict[str, str]:
    """The installed versions of `NUMERICAL`."""
    return {name: version(name) for name in NUMERICAL}


def parts_of(value: Any) -> Iterator[Any]:
    """A task's function and arguments, and what they hold, such as the test of a learner."""
    yield value
    if isinstance(value, Task):
        value = [value.function, *value.arguments.values()]
    elif is_dataclass(value) and not isinstance(value, Input | type):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, list | tuple):
        for part in value:
            yield from parts_of(part)


def _describe(value: Any) -> Any:
    """Stand in for what JSON cannot hold."""
    if isinstance(value, Task):
        return {"task": task_key(value)}
    if isinstance(value, Input):
        return {"input": value.checksum}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isclass(value) or isfunction(value) or hasattr(value, "__wrapped__"):
        return [value.__module__, value.__qualname__, code_digest(value.__module__)]
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        # __post_init__ or a subclass's own __init__ may keep parameters that are not fields.
        return [type(value), state | getattr(value, "__dict__", {})]
    return [type(value), joblib.hash(value)]


@cache
def code_digest(module: str) -> str:
    """A digest of `source_files`."""
    digest = hashlib.sha256()
    for name, path in sorted(source_files(module).items()):
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


@cache
def source_files(module: str) -> dict[str, Path]:
    """The module and what it imports, directly or not, except installed libraries."""
    own = ("permbn", module.partition(".")[0])
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in found or name in PRESENTATION or (package not in own and _is_library(package)):
            continue
        spec = _find(name)
        if spec and spec.origin and spec.origin.endswith(".py"):
            found[name] = Path(spec.origin)
            waiting.extend(_imports(found[name], spec.parent))
        # permbn's own __init__ gathers the whole library, which one task seldom needs.
        if package != "permbn" and "." in name:
            waiting.append(name.rpartition(".")[0])
    return found


@cache
def _is_library(package: str) -> bool:
    spec = _find(package)
    if spec is None or package in sys.stdlib_module_names:
        return True
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(place).parts)


@cache
def _find(name: str) -> ModuleSpec | None:
    parent, _, child = name.rpartition(".")
    if not parent:
        try:
            return importlib.util.find_spec(name)
        except ValueError:  # __main__ has no spec.
            return None
    package = _find(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    # By its last name alone, or finding a folder without __init__.py would import the parent.
    spec = PathFinder.find_spec(child, list(package.submodule_search_locations))
    if spec is not None:
        spec.name = name
    return spec


@cache
def _imports(path: Path, package: str) -> tuple[str, ...]:
    # A package that loads its names lazily has their imports in its stub.
    sources = [each.read_bytes() for each in (path, path.with_suffix(".pyi")) if each.exists()]
    return tuple(_imported_names(ast.parse(b"\n".join(sources)), package))


def _imported_names(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def provenance() -> dict[str, Any]:
    """The part of a manifest that describes this installation."""
    packages = {name: version(name) for name in PACKAGES}
    return {
        "packages": {"python": platform.python_version(), **packages},
        "commit": commit(),
        "platform": platform.platform(),
        "processor": processor(),
    }


def processor() -> str:
    """NumPy's vector instructions and the BLAS routines, on which the rounding of sums depends."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    blas = {library.get("architecture") for library in threadpool_info()} - {None}
    return " ".join([platform.machine(), *extensions.get("found", []), *sorted(blas)])


def commit() -> str | None:
    """permbn's own commit, with ``-dirty`` if its code or configs were edited. A wheel has none."""
    if (CHECKOUT / ".git").exists() and (CHECKOUT / "src/permbn").is_dir() and shutil.which("git"):
        head = _git("rev-parse", "HEAD")
        edited = _git("status", "--porcelain", "--", "src", "conf")
        return (head + ("-dirty" if edited else "")) if head else None
    origin = json.loads(distribution("permbn").read_text("direct_url.json") or "{}")
    installed: str | None = origin.get("vcs_info", {}).get("commit_id")
    return installed


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(CHECKOUT), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else ""
