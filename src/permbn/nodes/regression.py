"""The marginal likelihood of a number's regression, which is exact.

Weights are normal. The noise's variance is inverse gamma, of shape 1 and scale 1 / (1 + width), as
a wider effect leaves less of a standardised variable.
"""

import math

import numpy as np

from permbn.numerics.arrays import Codes, Floats, Positions
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.ridge import factorise
from permbn.numerics.vectors import dot

#: The prior variances of a weight, in units of the noise's: from a faint effect to a formula.
WIDTHS = np.geomspace(0.02, 1e5, 8)


@jit()
def normal_evidence(gram: Floats, terms: Positions, rows: int, evidence: Floats) -> None:
    """Add to ``evidence[scale, width]`` that of the last of ``terms[scale]`` given the others."""
    size = terms.shape[1]
    system, factor = np.empty((size, size)), np.empty((size, size))
    for scale in range(len(terms)):
        for i in range(size):
            for j in range(i + 1):
                system[i, j] = gram[terms[scale, i], terms[scale, j]]
        _add_evidence(system, rows, factor, evidence[scale])


@jit()
def stratified_evidence(
    matrix: Floats, terms: Positions, labels: Codes, order: Positions, evidence: Floats
) -> None:
    """As `normal_evidence`, with a regression for each stratum of ``labels[label, row]``.

    ``matrix`` is ``[term, row]``, and ``order`` sorts the rows by stratum.
    """
    size, rows = terms.shape[1], len(order)
    system, factor = np.empty((size, size)), np.empty((size, size))
    values, start = np.empty((size, rows)), 0
    while start < rows:
        end = _end_of_stratum(labels, order, start)
        for scale in range(len(terms)):
            for i in range(size):
                own, term = values[i, : end - start], matrix[terms[scale, i]]
                for row in range(len(own)):
                    own[row] = term[np.uint64(order[np.uint64(start + row)])]
                for j in range(i + 1):
                    system[i, j] = dot(own, values[j])
            _add_evidence(system, end - start, factor, evidence[scale])
        start = end


@kernel
def _end_of_stratum(labels: Codes, order: Positions, start: int) -> int:
    for end in range(start + 1, len(order)):
        for label in range(len(labels)):
            if labels[label, order[end]] != labels[label, order[start]]:
                return end
    return len(order)


@kernel
def _add_evidence(system: Floats, rows: int, factor: Floats, evidence: Floats) -> None:
    half = rows / 2
    constant = math.lgamma(1 + half) - half * math.log(2 * math.pi)
    for k in range(len(WIDTHS)):
        explained, log_determinant = factorise(system, WIDTHS[k], factor)
        scale, residual = 1 / (1 + WIDTHS[k]), max(system[-1, -1] - explained, 0.0)
        fit = math.log(scale) - (1 + half) * math.log(scale + residual / 2)
        evidence[k] += constant + fit - log_determinant / 2
