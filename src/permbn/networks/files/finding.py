"""Finding a network by its name or path, and choosing the format to read or write it in."""

import os
import re
import warnings
from functools import lru_cache
from importlib.metadata import distribution
from pathlib import Path

from permbn.errors import InputError, about, unknown
from permbn.networks.files.bif import parse_bif
from permbn.networks.files.bif_export import is_portable, write_bif
from permbn.networks.files.saved import NETWORK_FILE, SavedNetwork
from permbn.networks.joint import Joint
from permbn.writing.files import check_file, write_text

_SUFFIX = ".bif.gz"
_JSON = re.compile(rb'"format"\s*:\s*"permbn-network"')
_BIF = re.compile(rb"\btype\s+discrete\s*\[")
#: Other programs' networks, by suffix. Read as BIF or as a graph, they would get the wrong blame.
_FOREIGN = {".net", ".dsc", ".xdsl", ".xmlbif", ".bifxml", ".uai", ".dne", ".neta"}
_XML_ROOTS = {b"<BIF": ".xmlbif", b"<smile": ".xdsl"}


def read_joint(source: str | os.PathLike[str]) -> Joint:
    """The network that a name or a file stands for."""
    path = network_path(source)
    return _parse(path, path.read_bytes())


def write_joint(joint: Joint, file: Path, rename: bool) -> None:
    """`Network.save`."""
    if file.suffix.lower() == ".json":
        check_file(file, "a network from permbn", rb"\s*\{\s*" + _JSON.pattern, [])
        return write_text(NETWORK_FILE.dumps(SavedNetwork.of(joint)), file)
    if file.suffix.lower() != ".bif":
        raise InputError(f"Cannot tell the format of {file}: end its name in .json or .bif.")
    check_file(file, "a BIF file", rb"network \S+ \{", [])
    write_bif(joint, file, portable=rename, rename=rename)
    if not (rename or is_portable(joint)):
        warnings.warn(
            "pyAgrum or bnlearn cannot read some of this network's names or levels. "
            "With rename=True, they are written so that both can.",
            stacklevel=3,
        )
    if joint.cuts or joint.chosen:
        warnings.warn(
            "BIF keeps neither cut points nor which directions were chosen. A .json file "
            "keeps both.",
            stacklevel=3,
        )


def holds_network(path: Path) -> bool:
    """Whether a file holds a network, and not just a graph."""
    name = path.name.lower()
    if name.endswith(".gz"):
        return not name.endswith((".csv.gz", ".tsv.gz"))
    content = path.read_bytes()
    return name.endswith(".bif") or bool(_BIF.search(content) or _JSON.search(content))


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
        _refuse_foreign(path)
        return path
    if (inside := path / "network.json").is_file():
        raise InputError(f"{text} is a folder. Name a file in it, such as {inside}.")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no graph or network file {text!r}.")
    raise unknown("network", text, [*network_names(), "or the path of a BIF file or network.json"])


def _refuse_foreign(path: Path) -> None:
    with path.open("rb") as stream:
        head = stream.read(10_000)
    roots = (own for root, own in _XML_ROOTS.items() if head.startswith(b"<") and root in head)
    if (suffix := next(roots, Path(path.name.lower().removesuffix(".gz")).suffix)) in _FOREIGN:
        raise InputError(
            f"{path} is in the format {suffix[1:].upper()}, which permbn does not read. Save it "
            "as BIF, as pgmpy, pyAgrum and bnlearn can."
        )


def _shipped() -> Path:
    # Found without importing pgmpy, which takes seconds.
    return Path(str(distribution("pgmpy").locate_file("pgmpy/utils/example_models")))


@lru_cache(maxsize=32)
def _parse(path: Path, content: bytes) -> Joint:
    name = Path(path.name.removesuffix(".gz")).stem
    if path.suffix.lower() == ".json" or _JSON.search(content):
        with about(f"{path} is not a usable network file"):
            return NETWORK_FILE.loads(content).joint(name)
    with about(f"{path} is not a usable BIF file"):
        return parse_bif(content, name, gzipped=path.suffix == ".gz")
