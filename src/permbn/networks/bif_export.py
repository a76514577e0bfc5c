"""Writing a network in the Bayesian Interchange Format.

BIF has no escapes, and its readers disagree about quotes. So only names that need neither are
written: those read back the same here and in pgmpy.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

from permbn.errors import InputError
from permbn.networks.bif import Bif
from permbn.numerics.arrays import Floats
from permbn.writing.files import write_text

# Two slashes would start a comment.
_UNSAFE_LEVEL = re.compile(r"[^\w.+\-<>=/]+|//+")
# pgmpy takes "default.payment" in a block's header for the keyword and a number.
_UNSAFE_NAME = re.compile(rf"{_UNSAFE_LEVEL.pattern}|(?:(?<=table)|(?<=default))(?=[-+.0-9eE])")


def write_bif(network: Bif, path: Path, *, rename: bool = False) -> None:
    """Write the network, or refuse a name that would not read back the same.

    With ``rename``, an underscore replaces whatever in a name BIF cannot hold.
    """
    # pgmpy confuses variables whose names differ only in letter case.
    names = _safe(network.names, "the name {!r}", _UNSAFE_NAME, rename, str.lower)
    levels = [
        _safe(own, f"the level {{!r}} of {name!r}", _UNSAFE_LEVEL, rename, str)
        for name, own in zip(names, network.levels, strict=True)
    ]
    lines = [f"network {_UNSAFE_NAME.sub('_', network.name) or 'unknown'} {{", "}"]
    for name, own in zip(names, levels, strict=True):
        lines += [f"variable {name} {{", f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};"]
        lines.append("}")
    for name, parents, table in zip(names, network.parents, network.tables, strict=True):
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        rows = _rows(table, [levels[parent] for parent in parents])
        lines += [f"probability ( {name}{given} ) {{", *rows, "}"]
    write_text("\n".join(lines) + "\n", path)


def _rows(table: Floats, domains: list[list[str]]) -> Iterator[str]:
    distributions = table.reshape(-1, table.shape[-1]).tolist()
    for given, distribution in zip(product(*domains), distributions, strict=True):
        opening = f"({', '.join(given)})" if given else "table"
        yield f"  {opening} {', '.join(map(repr, distribution))};"


def _safe(
    texts: Sequence[str],
    what: str,
    unsafe: re.Pattern[str],
    rename: bool,
    key: Callable[[str], str],
) -> list[str]:
    written: dict[str, tuple[str, str]] = {}
    for text in texts:
        safe = unsafe.sub("_", text) or "_"
        if safe != text and not rename:
            raise InputError(
                f"BIF cannot hold {what.format(text)}. --bif-rename writes it as {safe!r}, "
                "as does rename=True in Python."
            )
        if key(safe) in written:
            raise InputError(
                f"BIF cannot tell {what.format(text)} from {written[key(safe)][0]!r}. "
                "Rename one of them in the data."
            )
        written[key(safe)] = text, safe
    return [safe for _, safe in written.values()]
