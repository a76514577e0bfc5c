"""One look and one name per method, in every table and figure."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import pandas as pd

from permbn.seeds import derive_seed

ADDITION_NOTE = "An asterisk marks an addition: a method that the paper does not have."
PAPER_METHODS = frozenset(
    ["AG", "AX", "AGh", "AXh", "PGB", "PXB", "PGA", "PXA", "PGF", "PXF", "ML", "CLL", "MM"]
)


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str
    line: str = "-"
    hollow: bool = False


# Okabe and Ito's palette. A Pearson test is its G twin with a hollow marker.
_FIXED = {
    "AG": Style("#009E73", "s"),
    "AGh": Style("#D55E00", "^"),
    "PGB": Style("#000000", "X"),
    "PGA": Style("#E69F00", "v"),
    "PGF": Style("#0072B2", "o"),
    "PGE": Style("#56B4E9", "P", "--"),
    "PGM": Style("#CC79A7", "D", "--"),
}
_FIXED |= {
    label.replace("G", "X"): Style(style.colour, style.marker, style.line, hollow=True)
    for label, style in _FIXED.items()
}
_FIXED |= {
    "PGM stratified": Style("#882255", "*", "--"),
    "ML": Style("#009E73", "o"),
    "CLL": Style("#0072B2", "s"),
    "MM": Style("#D55E00", "D"),
}
# Paul Tol's muted palette, with markers that no built-in method has.
_COLOURS = ("#332288", "#999933", "#AA4499", "#117733", "#CC6677", "#44AA99", "#664400")
_MARKERS = ("<", ">", "p", "h", "d", "8", "H")


def marked(label: str) -> str:
    """A method's name for a reader: with an asterisk unless the papers have it."""
    return label if label in PAPER_METHODS else f"{label}*"


def flag_additions(table: pd.DataFrame, method: str) -> pd.DataFrame:
    """The table with a column ``addition`` after its column of methods."""
    table = table.copy()
    table.insert(table.columns.get_loc(method) + 1, "addition", ~table[method].isin(PAPER_METHODS))
    return table


def styles(labels: Iterable[str]) -> dict[str, Style]:
    """Each label's style. A user's own follows from its name, unless another has taken it."""
    labels = list(dict.fromkeys(labels))
    chosen = {label: _FIXED[label] for label in labels if label in _FIXED}
    spare = [Style(colour, marker, "-.") for colour, marker in product(_COLOURS, _MARKERS)]
    for label in sorted(set(labels) - set(chosen)):
        start = derive_seed(label) % len(spare)
        taken = chosen.values()
        chosen[label] = min(
            spare[start:] + spare[:start],
            key=lambda new: sum((new.colour == t.colour) + (new.marker == t.marker) for t in taken),
        )
    return {label: chosen[label] for label in labels}
