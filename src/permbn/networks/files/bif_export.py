"""Writing a network in the Bayesian Interchange Format.

BIF has no escapes, and its readers disagree about quotes. So only names that need neither are
written: those read back the same here and in pgmpy. pyAgrum and bnlearn read fewer names still.
"""

import re
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from permbn.errors import InputError
from permbn.networks.joint import Joint
from permbn.writing.files import write_text

#: pyAgrum refuses a node with one level, and bnlearn drops it. It gets this one, of probability 0.
SPARE_LEVEL = "never"
# Two slashes would start a comment.
_UNSAFE_LEVEL = re.compile(r"[^\w.+\-<>=/]+|//+")
# pgmpy takes "default.payment" in a block's header for the keyword and a number.
_UNSAFE_NAME = re.compile(rf"{_UNSAFE_LEVEL.pattern}|(?:(?<=table)|(?<=default))(?=[-+.0-9eE])")
_KEYWORDS = "network|variable|probability|property|type|discrete|default|table"
# pyAgrum reads a word that starts like a number as one, unless it goes on like 5more.
_BAD_START = re.compile(rf"({_KEYWORDS})$|[-.]|[0-9](?![0-9]*[A-DF-Za-df-z_][A-Za-z0-9_]*$)")
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "=": "eq_", "+": "_plus", "/": "_"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))


def write_bif(
    network: Joint, path: Path, *, portable: bool = False, rename: bool = False
) -> list[str]:
    """Write the network, or refuse a name that would not read back the same.

    ``portable`` respells what pyAgrum or bnlearn cannot read. With ``rename``, an underscore
    replaces whatever BIF cannot hold. Returns the changes, as "'a.b' as 'a_b'".
    """
    tables, changes = network.tables, dict[str, None]()

    def respell(
        texts: Sequence[str], what: str, spell: Callable[[str], str], unsafe: re.Pattern[str]
    ) -> list[str]:
        taken, written = {text.lower() for text in texts}, dict[str, tuple[str, str]]()
        for text in texts:
            spelt = spell(text) if portable else text
            while spelt != text and spelt.lower() in taken:
                spelt += "_"
            taken.add(spelt.lower())
            safe = unsafe.sub("_", spelt) or "_"
            if safe != spelt and not rename:
                raise InputError(
                    f"BIF cannot hold {what.format(text)}. --bif-rename writes it as {safe!r}, "
                    "as does rename=True in Python."
                )
            # pgmpy confuses variables whose names differ only in letter case.
            key = safe.lower() if spell is _name else safe
            if key in written:
                raise InputError(
                    f"BIF cannot tell {what.format(text)} from {written[key][0]!r}. "
                    "Rename one of them in the data."
                )
            written[key] = text, safe
        changes.update({f"{a!r} as {b!r}": None for a, b in written.values() if a != b})
        return [safe for _, safe in written.values()]

    names, levels = respell(network.names, "the name {!r}", _name, _UNSAFE_NAME), []
    # pyAgrum reads only ASCII, and the network's own name need not be kept.
    title = _UNSAFE_NAME.sub("_", _name(network.name)) if network.name.isascii() else ""
    lines = [f"network {title or 'unknown'} {{", "}"]
    for name, given in zip(names, network.levels, strict=True):
        own = respell(given, f"the level {{!r}} of {name!r}", _level, _UNSAFE_LEVEL)
        if portable and len(own) == 1:
            own.append(SPARE_LEVEL + "_" * (own[0].lower() == SPARE_LEVEL))
        lines += [f"variable {name} {{", f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};"]
        lines.append("}")
        levels.append(own)
    for node, (parents, table) in enumerate(zip(network.parents, tables, strict=True)):
        bar = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[node]}{bar} ) {{")
        domains, size = [levels[parent] for parent in parents], table.shape[-1]
        rows = np.broadcast_to(table, [*map(len, domains), size]).reshape(-1, size).tolist()
        for labels, row in zip(product(*domains), rows, strict=True):
            numbers = ", ".join(map(repr, row + [0.0] * (len(levels[node]) - size)))
            lines.append(f"  ({', '.join(labels)}) {numbers};" if labels else f"  table {numbers};")
        lines.append("}")
    write_text("\n".join(lines) + "\n", path)
    return list(changes)


def is_portable(network: Joint) -> bool:
    """Whether pyAgrum and bnlearn read its names and levels as they are."""
    return all(_name(name) == name for name in network.names) and all(
        len(own) > 1 and tuple(map(_level, own)) == own for own in network.levels
    )


def _word(text: str) -> str:
    text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    return f"_{text}" if _BAD_START.match(text) else text


def _name(text: str) -> str:
    # bnlearn ends a name at a dot or a hyphen.
    return _word(re.sub(r"[.-]", "_", text))


def _level(text: str) -> str:
    return text if re.fullmatch(r"-?[0-9]+", text) else _word(text)
