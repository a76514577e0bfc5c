"""Finding and reading a network: one that pgmpy ships, or a file."""

import os
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TypeAlias

from permbn.errors import InputError, about, unknown
from permbn.networks.base import BaseNetwork
from permbn.networks.bif import parse_bif
from permbn.networks.network_file import is_network_json, parse_network_json

#: A network, the name of a shipped one, or a file.
NetworkLike: TypeAlias = BaseNetwork | str | os.PathLike[str]
_SUFFIX = ".bif.gz"


def read_network(source: NetworkLike) -> BaseNetwork:
    """`Network.load`, for the modules that `Network` itself imports."""
    if isinstance(source, BaseNetwork):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A network is a name or a file, not {type(source).__name__}.")
    path = network_path(source)
    return _parse(path, path.read_bytes())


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
def _parse(path: Path, content: bytes) -> BaseNetwork:
    name = Path(path.name.removesuffix(".gz")).stem
    if path.suffix.lower() == ".json" or is_network_json(content):
        with about(f"{path} is not a usable network file"):
            return parse_network_json(content, name)
    with about(f"{path} is not a usable BIF file"):
        return BaseNetwork(*parse_bif(content, gzipped=path.suffix == ".gz"), name)
