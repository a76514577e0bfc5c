"""The source files that a module's behaviour depends on, found without running them."""

import ast
import hashlib
import importlib.util
import site
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


@cache
def code_digest(module: str) -> str:
    """A digest of `source_files`."""
    digest = hashlib.sha256()
    for name, path in sorted(source_files(module).items()):
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


@cache
def source_files(module: str) -> dict[str, Path]:
    """The module and what it imports, at any remove, short of installed libraries."""
    own = ("permbn", module.partition(".")[0])
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in found or (package not in own and _is_library(package)):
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
    if spec is None:
        return True
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return any(Path(place).is_relative_to(folder) for folder in LIBRARIES)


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
    return tuple(_imported_names(ast.parse(path.read_bytes()), package))


def _imported_names(tree: ast.Module, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)
