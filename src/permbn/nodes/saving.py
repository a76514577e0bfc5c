"""A node's parameters as flat arrays, and the checks that they pass on the way back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from permbn.data.column import Kind
from permbn.errors import InputError
from permbn.nodes.base import Family
from permbn.nodes.strata import Strata
from permbn.nodes.terms import KNOTS, LabelTerms, NumberTerms, Terms
from permbn.numerics.arrays import Floats
from permbn.numerics.scales import Scale


def flat(parts: Mapping[str, ArrayLike | Scale | None], prefix: str = "") -> dict[str, Floats]:
    """Each part that is not None. A scale is its knots, and then its heights."""
    arrays = {
        prefix + key: [own.knots, own.heights] if isinstance(own, Scale) else own
        for key, own in parts.items()
        if own is not None
    }
    return {key: np.asarray(own, float).ravel() for key, own in arrays.items()}


def flat_terms(terms: tuple[Terms, ...]) -> dict[str, Floats]:
    """The terms of each parent, under its position."""
    return {key: v for at, own in enumerate(terms) for key, v in flat(vars(own), f"{at}.").items()}


@dataclass(frozen=True)
class Saved:
    """The parameters of the node ``name`` whose keys begin with ``prefix``."""

    name: str
    parameters: Mapping[str, Floats]
    prefix: str = ""

    def __contains__(self, key: str) -> bool:
        return self.prefix + key in self.parameters

    def under(self, prefix: object) -> "Saved":
        return Saved(self.name, self.parameters, f"{self.prefix}{prefix}.")

    def require(self, sound: object, key: str, need: str) -> None:
        if not sound:
            raise InputError(f"The parameter {self.prefix + key!r} of node {self.name!r} {need}.")

    def array(self, key: str, *shape: int, positive: bool = False) -> Floats:
        """One axis may be -1, for any length."""
        self.require(key in self, key, "is missing")
        values, size = self.parameters[self.prefix + key], math.prod(shape)
        fits = len(values) % size == 0 if size < 0 else len(values) == size
        self.require(fits and np.isfinite(values).all(), key, f"must hold {shape} finite numbers")
        self.require(not positive or (values > 0).all(), key, "must be above 0")
        return values.reshape(shape)

    def number(self, key: str, *, positive: bool = False) -> float:
        return float(self.array(key, positive=positive))

    def optional(self, key: str) -> float | None:
        return self.number(key) if key in self else None

    def rising(self, key: str, *shape: int) -> Floats:
        self.require((np.diff(points := self.array(key, *shape)) > 0).all(), key, "must rise")
        return points

    def scale(self, key: str) -> Scale:
        self.require((points := self.rising(key, 2, -1)).size > 2, key, "needs two knots")
        return Scale(*points)

    def strata(self, labels: int, count: int) -> Strata:
        codes = self.array("strata", labels, count)
        self.require(count and np.isin(codes, range(2**15)).all(), "strata", "must hold codes")
        strata, places = Strata.of([*codes.astype(np.int16)], count)
        self.require((places == range(count)).all(), "strata", "must be different, and in order")
        return strata

    def terms(self, parents: Family) -> tuple[Terms, ...]:
        return tuple(
            self.under(at)._number_terms()
            if column.kind is Kind.NUMBERS
            else self.under(at)._label_terms(len(column.levels))
            for at, column in enumerate(parents)
        )

    def _number_terms(self) -> NumberTerms:
        scales = self.scale("plain"), self.scale("mapped")
        splines, steps = self.array("splines", -1, len(KNOTS)), self.array("steps", -1)
        return NumberTerms(*scales, splines, self.optional("spike"), tuple(steps.tolist()))

    def _label_terms(self, levels: int) -> LabelTerms:
        return LabelTerms(self.array("table", levels, -1), bool(self.number("ordered")))
