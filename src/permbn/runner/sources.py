"""The source of permbn and of plug-ins: reading it once, and importing plug-ins from that copy.

A key, the driver, the workers and the run's folder thus see the same code, though it be edited.
"""

import ast
import importlib.util
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

IMPORT_CALL = re.compile(rb"""(?:import_module|__import__)\(['"]([\w.]+)['"]""")


@dataclass(frozen=True)
class Source:
    """A module's file, as it was when it was read."""

    module: str
    path: Path
    content: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.module, self.path, self.content)  # Without the parsed tree.

    @property
    def file(self) -> str:
        """The path below the folder from which it is imported."""
        return "/".join(self.path.parts[-self.module.count(".") - 1 - self._is_package :])

    def write(self, folder: Path) -> "Source":
        """A copy that can be imported from ``folder``."""
        (path := folder / self.file).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)
        return Source(self.module, path, self.content)

    @property
    def _is_package(self) -> bool:
        return self.path.stem == "__init__"

    @cached_property
    def tree(self) -> ast.Module:
        try:
            return ast.parse(self.content)
        except (SyntaxError, ValueError):  # Importing it reports that, if anything does import it.
            return ast.parse("")

    @cached_property
    def imports(self) -> dict[str, list[str]]:
        """The dotted paths behind each name that an import binds. Under "" are all of them."""
        package = self.module if self._is_package else self.module.rpartition(".")[0]
        found = defaultdict(list)
        for node in statements_in(self.tree):
            match node:
                case ast.Import(names):
                    for alias in names:
                        top = alias.name.partition(".")[0]
                        found[alias.asname or top].append(alias.name if alias.asname else top)
                        found[""].append(alias.name)
                case ast.ImportFrom(module, names, level) if package or not level:
                    base = importlib.util.resolve_name("." * level + (module or ""), package)
                    for alias in names:
                        found[alias.asname or alias.name].append(f"{base}.{alias.name}")
                        found[""].append(f"{base}.{alias.name}")
        for name in IMPORT_CALL.findall(self.content):
            found["*"].append(f"{name.decode()}.*")
            found[""].append(name.decode())
        return dict(found)


def statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """As ``ast.walk``, but without the expressions, which makes it far quicker."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield from statements_in(inner)


#: Every module that was looked for. None stands for a library, or for no module.
_HELD: dict[str, Source | None] = {}
#: The packages that a config named. They are plug-ins even if they are installed.
_NAMED: set[str] = set()


def source_of(module: str) -> Source | None:
    """The source of a module of permbn or of a plug-in."""
    if module not in _HELD:
        _HELD[module] = _read(module)
    return _HELD[module]


def plugins_of(modules: Iterable[str]) -> tuple[Source, ...]:
    """The plug-ins among these modules, and among all that those import."""
    found: dict[str, Source] = {}
    waiting = [*modules]
    while waiting:
        if (name := waiting.pop()) and name not in found and not is_permbn(name):
            waiting.append(name.rpartition(".")[0])
            if source := source_of(name):
                found[name] = source
                waiting += source.imports.get("", [])
    return tuple(found[name] for name in sorted(found))


def is_permbn(module: str) -> bool:
    return module.partition(".")[0] == "permbn"


def hold(path: str) -> None:
    """Let the plug-in with this dotted path be imported from the source that its key is made of."""
    if (package := path.partition(".")[0]) not in {"numpy", "pandas", "scipy", "sklearn", *_NAMED}:
        _NAMED.add(package)
        _HELD.update({n: _read(n) for n, own in _HELD.items() if not own and n.startswith(package)})
    for source in plugins_of([path]):
        # The user may have imported it before an edit.
        if not _is_ours(source.module) and not _is_installed(source.path):
            sys.modules.pop(source.module, None)
    _Importer.enable()


def refresh() -> None:
    """Forget the plug-ins if any was edited or has moved, as between two runs in a notebook."""
    importlib.invalidate_caches()
    if any(not is_permbn(name) and _read(name) != own for name, own in list(_HELD.items())):
        install([])


def install(plugins: Iterable[Source]) -> None:
    """Import these plug-ins from now on, in place of any earlier ones."""
    for name in [name for name in _HELD if not is_permbn(name)]:
        del _HELD[name]
        if _is_ours(name):
            del sys.modules[name]
    _HELD.update({source.module: source for source in plugins})
    _Importer.enable()


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_ours(module: str) -> bool:
    return isinstance(getattr(sys.modules.get(module), "__loader__", None), _Importer)


class _Importer(SourceFileLoader):
    """Also passes over Python's cached bytecode, which misses an edit within the same second."""

    @classmethod
    def enable(cls) -> None:
        sys.meta_path[:] = [cls, *(finder for finder in sys.meta_path if finder is not cls)]

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if is_permbn(name) or not (source := _HELD.get(name)) or _is_installed(source.path):
            return None
        loader = cls(name, str(source.path))
        return importlib.util.spec_from_file_location(name, source.path, loader=loader)

    def get_code(self, fullname: str) -> Any:
        source = source_of(fullname)
        return source and compile(source.content, self.path, "exec", dont_inherit=True)


def _read(module: str) -> Source | None:
    parent, _, child = module.rpartition(".")
    if not parent:
        finders = (finder for finder in sys.meta_path if finder is not _Importer)
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
    elif (package := source_of(parent)) and package.path.stem == "__init__":
        spec = PathFinder.find_spec(child, [str(package.path.parent)])
    else:
        return None
    if spec is None or module in {"__main__", *sys.stdlib_module_names}:
        return None
    # A folder without __init__.py counts as one with an empty file.
    path = Path(spec.origin or f"{next(iter(spec.submodule_search_locations or '.'))}/__init__.py")
    is_library = _is_installed(path) and module.partition(".")[0] not in {"permbn", *_NAMED}
    if path.suffix != ".py" or is_library:
        return None
    # permbn loads its names lazily, and has their imports in its stub.
    path = path.with_suffix(".pyi") if module == "permbn" else path
    return Source(module, path.absolute(), path.read_bytes() if spec.origin else b"")
