"""The terms of a regression on a cause and the columns that are adjusted for."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import TypeAlias

import numpy as np

from permbn.effects.adjustment import Adjustment
from permbn.effects.columns import Blocks, Columns
from permbn.errors import InputError, listed
from permbn.numerics.arrays import Floats

#: Each kind of product is added if the terms stay within this number.
PRODUCT_TERMS = 300
MAX_TERMS = 2_000
#: The effect may vary with this many of a number's curved terms, which are the smoothest.
VARYING = 3

#: Some terms of each of a few columns, which stand for all their products.
Product: TypeAlias = dict[str | None, list[int]]


class Design:
    """A constant and straight terms, then groups of terms that are shrunk together.

    Attributes:
        groups: the group of each term. That of the straight ones is 0.
    """

    def __init__(self, table: Columns, adjustment: Adjustment, with_cause: bool = False) -> None:
        names = (table.cause.name,) * with_cause + adjustment.columns
        roles = {name: table.terms[name].roles for name in names}
        straight: list[Product] = [{name: own.straight[0]} for name, own in roles.items()]
        groups: list[list[Product]] = [[{None: [0]}, *straight]]
        groups += [[{name: own.curved}] for name, own in roles.items()]
        if (count := sum(map(_size, groups))) > MAX_TERMS:
            raise InputError(f"There are too many columns or levels in {listed(roles, 8)}.")
        for group in _products(table, adjustment, with_cause):
            if count + _size(group) <= PRODUCT_TERMS:
                groups.append(group)
                count += _size(group)
        self._products = [own for group in groups for own in group if _size([own])]
        self.groups = np.repeat(np.arange(len(groups)), [*map(_size, groups)])

    def __call__(self, blocks: Blocks) -> Floats:
        """``[term, row]``."""
        terms, start = np.empty((len(self.groups), blocks[None].size)), 0
        for product in self._products:
            *factors, part = (blocks[name][own] for name, own in product.items())
            for factor in factors:
                part = (part[:, None] * factor).reshape(len(part) * len(factor), -1)
            terms[start : (start := start + len(part))] = part
        return terms


def _products(table: Columns, adjustment: Adjustment, with_cause: bool) -> Iterator[list[Product]]:
    """Groups of interactions, the most needed first. Those of labels can fill a whole table."""
    roles = {name: own.roles for name, own in table.terms.items()}
    lever: Product = {table.cause.name: roles[table.cause.name].straight[0]} if with_cause else {}
    if lever:
        yield [lever | {name: roles[name].straight[0]} for name in adjustment.columns]
        yield [lever | {name: roles[name].curved[:VARYING]} for name in adjustment.columns]
    names = [*adjustment.confounders]
    for order in range(2, len(names) + 1):
        if math.comb(len(names), order) > PRODUCT_TERMS:
            return
        sets = combinations(names, order)
        joint: list[Product] = [{name: roles[name].straight[0] for name in own} for own in sets]
        yield joint
        if lever:
            yield [lever | own for own in joint]
        names = [name for name in names if table.schema[name].levels]


def _size(products: list[Product]) -> int:
    return sum(math.prod(map(len, own.values())) for own in products)
