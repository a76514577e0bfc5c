"""A network in the narrower BIF that pyAgrum and bnlearn read, with the same probabilities."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from permbn.networks.bif import Bif

#: pyAgrum refuses a node with one level, and bnlearn drops it. It gets this one, of probability 0.
SPARE_LEVEL = "never"
_KEYWORDS = "network|variable|probability|property|type|discrete|default|table"
# pyAgrum reads a word that starts like a number as one, unless it goes on like 5more.
_BAD_START = re.compile(rf"({_KEYWORDS})$|[-.]|[0-9](?![0-9]*[A-DF-Za-df-z_][A-Za-z0-9_]*$)")
_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "=": "eq_", "+": "_plus", "/": "_"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))


def portable(network: Bif) -> Bif:
    """The network, respelt only where one of those readers needs it. No two names become one."""
    levels = [_respelt(own, _level) for own in network.levels]
    tables = []
    for table in network.tables:
        *parents, own = ((0, int(size == 1)) for size in table.shape)
        widened = np.pad(table, [*parents, (0, 0)], "edge")
        tables.append(np.pad(widened, [*((0, 0) for _ in parents), own]))
    return Bif(
        _respelt(network.names, _name),
        tuple(own if len(own) > 1 else (*own, _unlike(SPARE_LEVEL, {*own})) for own in levels),
        network.parents,
        tuple(tables),
        # pyAgrum reads only ASCII, and the network's own name need not be kept.
        _name(network.name) if network.name.isascii() else "",
    )


def _word(text: str) -> str:
    text = _SIGN.sub(lambda sign: _SIGNS[sign[0]], text)
    return f"_{text}" if _BAD_START.match(text) else text


def _name(text: str) -> str:
    # bnlearn ends a name at a dot or a hyphen.
    return _word(re.sub(r"[.-]", "_", text))


def _level(text: str) -> str:
    return text if re.fullmatch(r"-?[0-9]+", text) else _word(text)


def _respelt(texts: Sequence[str], spell: Callable[[str], str]) -> tuple[str, ...]:
    taken, spelt = {text.lower() for text in texts}, []
    for text in texts:
        spelt.append(text if spell(text) == text else _unlike(spell(text), taken))
        taken.add(spelt[-1].lower())
    return tuple(spelt)


def _unlike(text: str, taken: set[str]) -> str:
    while text.lower() in taken:
        text += "_"
    return text
