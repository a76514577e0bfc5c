"""The source of permbn and of plug-ins: reading it once, and importing plug-ins from that copy.

A key, the driver, the workers and the run's folder thus see the same code, though it be edited.
"""

import ast
import hashlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

IMPORT_CALL = re.compile(r"(?:import_module|__import__)\([\"']([\w.]+)[\"']")


@dataclass(frozen=True)
class Source:
    """A module's file, as it was when it was read."""

    module: str
    path: Path
    content: bytes

    @property
    def file(self) -> str:
        """The path below the folder from which it is imported."""
        depth = self.module.count(".") + 1 + (self.path.stem == "__init__")
        return "/".join(self.path.parts[-depth:])

    def write(self, folder: Path) -> "Source":
        """A copy that can be imported from ``folder``."""
        (path := folder / self.file).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.content)
        return Source(self.module, path, self.content)


@cache
def parsed(source: Source) -> tuple[str, list[str]]:
    """A module's code without comments and docstrings, and what it may import."""
    try:
        tree = ast.parse(source.content)
    except (SyntaxError, ValueError):  # Importing it reports that, if anything does import it.
        return "", []
    package, names = ".".join(source.file.split("/")[:-1]), []
    for node in _statements(tree):
        match node:
            case ast.Import(aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module, aliases, level) if package or not level:
                base = importlib.util.resolve_name("." * level + (module or ""), package)
                names += [base, *(f"{base}.{alias.name}" for alias in aliases)]
            case ast.Module() | ast.FunctionDef() | ast.ClassDef() if ast.get_docstring(node):
                del node.body[0]
    try:
        code = ast.unparse(tree)
    except RecursionError:  # A formula of hundreds of terms. Its module's comments then count.
        code = importlib.util.decode_source(source.content)
    return code, names + IMPORT_CALL.findall(code)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As ``ast.walk``, but without the expressions, which makes it far quicker."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield from _statements(inner)


#: Every module that was looked for. None stands for a library, or for no module.
_HELD: dict[str, Source | None] = {}
#: The packages that a config named. They are plug-ins even if they are installed.
_NAMED: set[str] = set()


def imported(modules: Iterable[str], skip: Callable[[str], bool]) -> tuple[Source, ...]:
    """These modules and all that they import, directly or not, but for libraries."""
    found: dict[str, Source | None] = {}
    waiting = [*modules]
    while waiting:
        if (name := waiting.pop()) and name not in found and not skip(name):
            found[name] = source = _source(name)
            waiting += parsed(source)[1] if source else []
            # Importing a module runs its packages too. Those of permbn change nothing in it.
            waiting += [] if is_permbn(name) else [name.rpartition(".")[0]]
    return tuple(filter(None, map(found.get, sorted(found))))


def plugins_of(modules: Iterable[str]) -> tuple[Source, ...]:
    """The plug-ins among these modules, and among all that those import."""
    return imported(modules, is_permbn)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
    others = {name: own for name, own in _HELD.items() if not is_permbn(name)}
    # A module that a plug-in imports may have appeared. Looking for all that permbn does is slow.
    wanted = {name for own in others.values() if own for name in (own.module, *parsed(own)[1])}
    for name in others.keys() - wanted:
        del _HELD[name]
    if any(_read(name) != others[name] for name in others.keys() & wanted):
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
        source = _source(fullname)
        return source and compile(source.content, self.path, "exec", dont_inherit=True)


def _source(module: str) -> Source | None:
    if module not in _HELD:
        _HELD[module] = _read(module)
    return _HELD[module]


def _read(module: str) -> Source | None:
    parent, _, child = module.rpartition(".")
    if not parent:
        finders = (finder for finder in sys.meta_path if finder is not _Importer)
        spec = next(filter(None, (finder.find_spec(module, None) for finder in finders)), None)
    elif (package := _source(parent)) and package.path.stem == "__init__":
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
