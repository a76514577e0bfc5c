"""The node that the evidence prefers for a child and its parents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from permbn.data.column import Kind
from permbn.errors import InputError
from permbn.nodes.base import Family, Values
from permbn.nodes.features import Features
from permbn.nodes.label import LabelNode, fit_label
from permbn.nodes.number import NumberNode
from permbn.nodes.terms import LabelTerms, fit_terms

#: The most rows times terms in one family. A few copies of so many floats fit in memory.
MAX_TERM_VALUES = 100_000_000
_TERMS_OF_A_NUMBER = 10


def fit_node(features: Features, child: int, parents: Sequence[int]) -> NumberNode | LabelNode:
    if child in features.numbers:
        return NumberNode.of(features, child, parents)
    return fit_label(features, child, parents)


def fit_family(family: Family, values: Values) -> NumberNode | LabelNode:
    """`fit_node` on the columns of one family. It also takes the levels that no row has."""
    rows, sizes = len(values[0]), [len(column.levels) for column in family]
    if rows * sum(size or _TERMS_OF_A_NUMBER for size in sizes) > MAX_TERM_VALUES:
        raise InputError(
            f"{family[-1].name!r} and its parents have too many levels to fit on {rows:,} rows. "
            "Use fewer rows, parents or levels."
        )
    numbers = {at: own for at, own in enumerate(values) if not sizes[at]}
    ordered = {at for at, own in enumerate(family) if own.kind is Kind.ORDERED and sizes[at] > 2}
    terms = fit_terms(values, ordered)
    for at, own in enumerate(terms):
        if isinstance(own, LabelTerms):
            # A level past those seen acts as the highest if they are ordered, or else as the mean.
            more = (0, sizes[at] - len(own.table)), (0, 0)
            table = np.pad(own.table, more, "edge") if own.ordered else np.pad(own.table, more)
            terms[at] = replace(own, table=table)
    codes = [own if size else np.zeros(rows) for own, size in zip(values, sizes, strict=True)]
    features = Features(np.array(codes, np.int16), numbers, ordered, terms)
    return fit_node(features, len(family) - 1, range(len(family) - 1))
