"""Sums of products of factors, two factors at a time, in the order that opt_einsum finds.

``opt_einsum.contract`` is not used: it would spend longer on parsing than a query takes, and it
can neither work in logarithms nor give derivatives.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from opt_einsum.paths import ssa_greedy_optimize

from permbn.numerics.arrays import Floats

#: The variables along a factor's axes.
Scope = tuple[int, ...]
#: Multiplies two factors, and sums out the variables that the last scope lacks.
Product = Callable[[Floats, Scope, Floats, Scope, Scope], Floats]

#: The most cells that one step may span: 400 MB. Every variable has two levels or more, so this
#: also keeps a step far below NumPy's limit of 52 subscripts.
MAX_CELLS = 50_000_000
#: A smaller total is computed again in logarithms. In a larger one, underflow is negligible.
TINY = 1e-250


@dataclass(frozen=True)
class Plan:
    """Step i joins two factors into a new one, which follows the others in ``scopes``.

    Attributes:
        largest, work: the cells that the largest step spans, and that all of them do.
    """

    scopes: list[Scope]
    steps: list[tuple[int, int]]
    largest: int
    work: int

    def forward(self, factors: Sequence[Floats], product: Product, *, keep: bool) -> list[Any]:
        """Every factor, the result last. Unless ``keep``, the others are freed once used."""
        scopes, values = self.scopes, list[Any](factors)
        for a, b in self.steps:
            values.append(product(values[a], scopes[a], values[b], scopes[b], scopes[len(values)]))
            if not keep:
                values[a] = values[b] = None
        return values

    def backward(self, values: Sequence[Floats], last: Floats, product: Product) -> list[Floats]:
        """The derivative by each given factor, from ``last``, the derivative by the result."""
        scopes, slopes = self.scopes, [last] * len(values)
        for a, b in reversed(self.steps):
            slope, scope = slopes.pop(), scopes[len(slopes)]
            slopes[a] = product(slope, scope, values[b], scopes[b], scopes[a])
            slopes[b] = product(slope, scope, values[a], scopes[a], scopes[b])
        return slopes


def plan(inputs: Sequence[Scope], kept: int | None, sizes: Mapping[int, int]) -> Plan:
    """How to sum all variables but ``kept`` out of the product of two factors or more."""
    output = set() if kept is None else {kept}
    steps = ssa_greedy_optimize(inputs, output, sizes)
    uses = Counter(variable for scope in inputs for variable in scope)
    scopes, spans = list(inputs), []
    for a, b in steps:
        first, second = set(scopes[a]), set(scopes[b])
        for variable in first & second:
            uses[variable] -= 1
        joined = sorted(first | second)
        scopes.append(tuple([each for each in joined if uses[each] > 1 or each == kept]))
        spans.append(math.prod([sizes[each] for each in joined]))
    return Plan(scopes, steps, max(spans), sum(spans))


def multiply(a: Floats, along_a: Scope, b: Floats, along_b: Scope, along: Scope) -> Floats:
    """The `Product` of probabilities."""
    subscript = list(dict.fromkeys(along_a + along_b)).index
    operands: list[Any] = [a, [*map(subscript, along_a)], b, [*map(subscript, along_b)]]
    result: Floats = np.einsum(*operands, [*map(subscript, along)])
    return result


def multiply_logs(a: Floats, along_a: Scope, b: Floats, along_b: Scope, along: Scope) -> Floats:
    """The `Product` of their logarithms, which is slower and cannot underflow."""
    axes = tuple(dict.fromkeys(along + along_a + along_b))
    terms = _spread(a, along_a, axes) + _spread(b, along_b, axes)
    summed = tuple(range(len(along), len(axes)))
    return np.asarray(scipy.special.logsumexp(terms, axis=summed) if summed else terms)


def log(probabilities: Floats) -> Floats:
    """Logarithms, with minus infinity for zero and no warning."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities))


def _spread(factor: Floats, scope: Scope, axes: Scope) -> Floats:
    """The factor, laid out to broadcast along ``axes``."""
    ordered = factor.transpose([scope.index(each) for each in axes if each in scope])
    return ordered[tuple(slice(None) if each in scope else None for each in axes)]
