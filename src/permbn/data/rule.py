"""The one rule that gives a column its kind.

A declaration wins. Otherwise a column holds numbers if every cell is a number, and it has over ten
different values, or over two with a fraction among them. Any other column holds labels.
"""

import math
import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from permbn.data.advice import COMMAND_LINE, declaration, option
from permbn.data.cells import Cells, floats, number
from permbn.data.column import EVERY_KIND, Column, Kind, Kinds
from permbn.data.encoding import MAX_LEVELS, label
from permbn.data.misfits import Misfit, looks_coded, misfit, repeats
from permbn.errors import InputError, listed, repeated, require_known
from permbn.numerics.arrays import Floats

#: What a user may say of a column: its kind, its levels from the lowest, or all about it.
Declaration: TypeAlias = Kind | str | Sequence[object] | Column
#: Up to this many different whole numbers are the codes of labels.
MOST_CODES = 10
#: Up to this many different words in a measurement are slips, which the user must mend.
STRAY_WORDS = 3
_NAMES = {kind.value: kind for kind in Kind} | {"ordered": Kind.ORDERED}
_FRACTION = re.compile(r"\.|\de-", re.IGNORECASE)
_PADDED = re.compile(r"0\d+")


def infer_column(
    parts: Sequence[Cells], declared: Declaration | None = None, accepted: Kinds = EVERY_KIND
) -> Column:
    """A column, from its cells in each table that has it, for a method that accepts some kinds."""
    whole = _joined(parts)
    if isinstance(declared, Column) and declared.cuts is not None:
        return declared
    kind, scale = _by_dtype(parts) if declared is None else _parse(whole.name, declared)
    reason = "declared"
    if kind is None:
        kind, reason = _by_values(whole, parts, accepted)
    if accepted is not None and kind is Kind.NUMBERS and kind not in accepted:
        raise _needs_labels(whole.name)
    if accepted is not None and kind is not Kind.NUMBERS and Kind.LABELS not in accepted:
        kind, reason = Kind.NUMBERS, "the method takes only numbers"
    if kind is not Kind.NUMBERS:
        levels = _levels(whole, kind, scale)
        return Column(whole.name, kind, levels, whole.cuts, gaps=whole.gaps, reason=reason)
    filled = whole.numbers[~np.isnan(whole.numbers)]
    ends = (float(filled.min()), float(filled.max())) if len(filled) else None
    return Column(whole.name, kind, range=ends, gaps=len(whole.array) - len(filled), reason=reason)


def _by_values(whole: Cells, parts: Sequence[Cells], accepted: Kinds) -> tuple[Kind, str]:
    """The kind of a column that nobody declared, and the reason."""
    if whole.array.dtype.kind == "f" and Kind.NUMBERS in (accepted or EVERY_KIND):
        # The first rows settle most measurements, without a search for every distinct value.
        head = floats(whole.array[:32])
        if len({*head[abs(np.modf(head)[0]) > 0].tolist()}) > MOST_CODES:
            return Kind.NUMBERS, "fractions"
    elif len(whole.labels) < MOST_CODES and not _FRACTION.search("".join(whole.labels)):
        return Kind.LABELS, "few values"
    padded = not whole.numeric and any(map(_PADDED.fullmatch, whole.labels))
    measured = None if padded else _measured(whole.values[~np.isnan(whole.values)])
    if measured != "fractions" and looks_coded(whole):
        measured = None
    if accepted is None or Kind.LABELS not in accepted:
        pass  # The method takes the column as it is, or refuses its words.
    elif Kind.NUMBERS not in accepted and not whole.words and all(map(repeats, parts)):
        return Kind.LABELS, "the method takes only labels"
    elif measured and 0 < len(whole.words) <= STRAY_WORDS:
        return Kind.NUMBERS, measured  # Reading its numbers stops at the words.
    elif what := misfit(whole, parts, bool(measured) and not whole.words):
        raise Misfit({whole.name: what})
    if measured and not whole.words:
        return Kind.NUMBERS, measured
    return Kind.LABELS, "text" if whole.words else "codes such as 007" if padded else "few values"


def _measured(values: Floats) -> str | None:
    """Why these distinct numbers are a measurement, if they are one."""
    if len(values) > 2 and (values % 1).any():
        return "fractions"
    return f"over {MOST_CODES} whole numbers" if len(values) > MOST_CODES else None


def _by_dtype(parts: Sequence[Cells]) -> tuple[Kind | None, Sequence[str]]:
    """A Categorical declares labels. Unlike NumPy's floats, pandas' own declare numbers."""
    if not (declared := [part for part in parts if part.categorical]):
        numbers = pd.arrays.FloatingArray in [type(part.array) for part in parts]
        return Kind.NUMBERS if numbers else None, ()
    if len(parts) == 1:
        return (Kind.ORDERED, parts[0].labels) if parts[0].array.ordered else (Kind.LABELS, ())
    if any(not part.categorical and not part.words and _measured(part.values) for part in parts):
        name = parts[0].name
        raise InputError(
            f"Column {name!r} is categorical in one table and a measurement in another. Say which "
            f"it is with {declaration(name, 'numbers')} or {declaration(name, 'labels')}."
        )
    scales = (part.labels for part in declared if part.array.ordered)
    for scale in scales:
        if all(set(part.labels) <= set(scale) for part in parts):
            return Kind.ORDERED, scale
    return Kind.LABELS, ()


def _parse(name: str, declared: Declaration) -> tuple[Kind, Sequence[str]]:
    if isinstance(declared, Column):
        return declared.kind, declared.levels if declared.kind is Kind.ORDERED else ()
    if isinstance(declared, Kind):
        return declared, ()
    if isinstance(declared, str) or not np.iterable(declared):
        require_known(f"kind of {name!r}:", [declared], _NAMES)
        return _NAMES[str(declared)], ()
    if twice := repeated(scale := [*map(label, declared)]):
        raise InputError(f"The order of {name!r} has the level {twice[0]!r} twice.")
    return Kind.ORDERED, scale


def _levels(whole: Cells, kind: Kind, scale: Sequence[str]) -> tuple[str, ...]:
    """In the order declared, if there is one. Otherwise numbers by size, and text as text."""
    name, found = whole.name, whole.labels
    if len(found) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(found):,} levels; the limit is {MAX_LEVELS:,}. Leave it "
            f"out, or give {declaration(name, 'numbers')}."
        )
    if scale and (strangers := sorted(set(found).difference(scale))):
        raise InputError(
            f"Column {name!r} holds {strangers[0]!r}, which its order does not list. Add it or, if "
            f"it means missing, read the file with {option('missing', strangers[:1])}."
        )
    if scale or (whole.categorical and (whole.array.ordered or found != sorted(found))):
        return tuple(dict.fromkeys(scale or found))
    if not any(map(math.isnan, map(number, found))):
        return tuple(sorted(sorted(set(found)), key=number))
    if kind is Kind.ORDERED:
        flag = COMMAND_LINE.get()
        form = ("ordered", f"{name}=low,high") if flag else ("kinds", {name: ["low", "high"]})
        raise InputError(
            f"Give the levels of {name!r}, lowest first, as in {option(*form)}. It holds "
            f"{listed(map(repr, sorted(found)), 10)}."
        )
    return tuple(sorted(set(found)))


def _joined(parts: Sequence[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    arrays = [part.array for part in parts]
    if all(part.numeric for part in parts) or len({array.dtype for array in arrays}) == 1:
        return Cells(parts[0].name, pd.concat(map(pd.Series, arrays)))
    labels = (np.array([*p.labels, None], object)[p.positions] for p in parts)
    return Cells(parts[0].name, np.concatenate(list(labels)))


def _needs_labels(name: str) -> InputError:
    cut = option("bin", name) if COMMAND_LINE.get() else "pandas.qcut"
    return InputError(
        f"Column {name!r} holds numbers, but this method takes only labels (see its `kinds`). "
        f"The default test and learner take numbers as they are. Or cut the column with {cut}, "
        f"leave it out, or keep its values as levels with {declaration(name, 'labels')}."
    )
