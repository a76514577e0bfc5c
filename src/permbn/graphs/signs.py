"""What an edge's sign means: which columns have an order, and which level counts as high."""

import math

from permbn.data.cells import number
from permbn.data.column import Column, Kind
from permbn.graphs.evidence import Evidence

#: The signs beside "+" and "-": the dependence rises and falls, or an end has no order.
CURVED, UNORDERED = "curved", "none"


def has_order(column: Column) -> bool:
    """Numbers and ordered labels have, and so have two labels, and numbers such as 1 to 5."""
    return column.kind is not Kind.LABELS or len(column.levels) <= 2 or _is_numbered(column)


def high_levels(graph: Evidence) -> dict[str, str]:
    """The level that counts as high, for each label in a signed edge whose order is our choice."""
    signed = {name for pair, sign in graph.signs.items() if sign in ("+", "-") for name in pair}
    columns = (column for column in graph.schema.columns if column.name in signed)
    return {
        column.name: column.levels[-1]
        for column in columns
        if column.kind is Kind.LABELS and not _is_numbered(column)
    }


def _is_numbered(column: Column) -> bool:
    """Whether the labels are numbers, of which the user has not said that they are only codes."""
    return column.reason != "declared" and not any(map(math.isnan, map(number, column.levels)))
