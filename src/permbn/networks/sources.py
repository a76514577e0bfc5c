"""Finding and reading a network: one that pgmpy ships, or a file."""

import os
import re
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path

from permbn.errors import InputError, about, unknown
from permbn.networks.bif import parse_bif
from permbn.networks.network_file import NETWORK_FILE, is_network_json
from permbn.networks.parts import Parts, from_tables

_SUFFIX = ".bif.gz"
_BIF = re.compile(rb"\btype\s+discrete\s*\[")


def read_parts(source: str | os.PathLike[str]) -> Parts:
    """The network that a name or a file stands for."""
    path = network_path(source)
    return _parse(path, path.read_bytes())


def holds_network(path: Path) -> bool:
    """Whether a file holds a network, and not just a graph."""
    name = path.name.lower()
    if name.endswith(".gz"):
        return not name.endswith((".csv.gz", ".tsv.gz"))
    content = path.read_bytes()
    return name.endswith(".bif") or bool(_BIF.search(content)) or is_network_json(content)


def network_names() -> list[str]:
    """The discrete networks that pgmpy ships."""
    return sorted(path.name.removesuffix(_SUFFIX) for path in _shipped().glob("*" + _SUFFIX))


def network_path(source: str | os.PathLike[str]) -> Path:
    """The file behind a shipped network's name (in any letter case) or a path."""
    text = os.fspath(source)
    if isinstance(source, str) and text.casefold() in network_names():
        return _shipped() / (text.casefold() + _SUFFIX)
    path = Path(text).expanduser()
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no graph or network file {text!r}.")
    raise unknown("network", text, [*network_names(), "or the path of a BIF file"])


def _shipped() -> Path:
    # Found without importing pgmpy, which takes seconds.
    return Path(str(distribution("pgmpy").locate_file("pgmpy/utils/example_models")))


@lru_cache(maxsize=32)
def _parse(path: Path, content: bytes) -> Parts:
    name = Path(path.name.removesuffix(".gz")).stem
    if path.suffix.lower() == ".json" or is_network_json(content):
        with about(f"{path} is not a usable network file"):
            return NETWORK_FILE.loads(content).parts(name)
    with about(f"{path} is not a usable BIF file"):
        return from_tables(*parse_bif(content, name, gzipped=path.suffix == ".gz"))
