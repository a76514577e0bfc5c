"""The terms of a regression on a cause and the columns that are adjusted for."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from permbn.data.schema import Schema
from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Values
from permbn.errors import InputError, listed
from permbn.nodes.terms import LabelTerms, Terms, fit_terms
from permbn.numerics.arrays import Floats

#: Each kind of product is added if the terms stay within this number.
PRODUCT_TERMS = 300
MAX_TERMS = 2_000
#: The effect may vary with this many of a number's curved terms, which are the smoothest.
VARYING = 3

#: By name, ``[term, row]``. A single row stands for all.
Blocks: TypeAlias = Mapping[str, Floats]
#: Some terms of each of a few columns, which stand for all their products.
Product: TypeAlias = dict[str, list[int]]


class Basis(NamedTuple):
    """What turns each column into terms."""

    terms: dict[str, Terms]

    @classmethod
    def fit(cls, schema: Schema, values: Values) -> "Basis":
        terms = dict(zip(values, fit_terms([*values.values()], ()), strict=True))
        for name, column in schema.items():
            if column.levels:  # Some may be in no row.
                codes = np.append(values[name], np.arange(len(column.levels), dtype=np.int16))
                terms[name] = LabelTerms.fit(codes, ordered=False)
        return cls(terms)

    def blocks(self, values: Values) -> dict[str, Floats]:
        return {name: self.terms[name](own) for name, own in values.items()}


class Design:
    """A constant and straight terms, then groups of terms that are shrunk together.

    Attributes:
        groups: the group of each term. That of the straight ones is 0.
    """

    def __init__(self, basis: Basis, cause: str | None, adjustment: Adjustment) -> None:
        names = adjustment.columns if cause is None else (cause, *adjustment.columns)
        roles = {name: basis.terms[name].roles for name in names}
        straight = {name: {name: own.straight[0]} for name, own in roles.items()}
        groups = [[{}, *straight.values()], *([{name: own.curved}] for name, own in roles.items())]
        if (count := sum(map(_size, groups))) > MAX_TERMS:
            raise InputError(f"There are too many columns or levels in {listed(roles, 8)}.")
        for group in _products(basis, cause, adjustment):
            if count + _size(group) <= PRODUCT_TERMS:
                groups.append(group)
                count += _size(group)
        self._products = [own for group in groups for own in group if _size([own])]
        self.groups = np.repeat(np.arange(len(groups)), [*map(_size, groups)])

    def __call__(self, blocks: Blocks, rows: int) -> Floats:
        """``[term, row]``."""
        terms, start = np.empty((len(self.groups), rows)), 0
        for product in self._products:
            factors = [blocks[name][own] for name, own in product.items()]
            part = factors.pop() if factors else np.ones((1, 1))
            for factor in factors:
                part = (part[:, None] * factor).reshape(len(part) * len(factor), -1)
            terms[start : (start := start + len(part))] = part
        return terms


def _products(basis: Basis, cause: str | None, adjustment: Adjustment) -> Iterator[list[Product]]:
    """Groups of interactions, the most needed first. Those of labels can fill a whole table."""
    roles = {name: own.roles for name, own in basis.terms.items()}
    lever = {} if cause is None else {cause: roles[cause].straight[0]}
    if lever:
        yield [lever | {name: roles[name].straight[0]} for name in adjustment.columns]
        yield [lever | {name: roles[name].curved[:VARYING]} for name in adjustment.columns]
    names = [*adjustment.confounders]
    for order in range(2, len(names) + 1):
        if math.comb(len(names), order) > PRODUCT_TERMS:
            return
        joint = [{v: roles[v].straight[0] for v in own} for own in combinations(names, order)]
        yield joint
        if lever:
            yield [lever | own for own in joint]
        names = [name for name in names if isinstance(basis.terms[name], LabelTerms)]


def _size(products: list[Product]) -> int:
    return sum(math.prod(map(len, own.values())) for own in products)
