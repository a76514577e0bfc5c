"""The integral of a Gaussian likelihood under normal priors of eight widths, one in each lane.

A *system* of some size has a symmetric matrix A in its upper triangle, and then a column b. A
*design* is the rows ``matrix[terms]``.
"""

import numpy as np

from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import (
    LANES,
    Lanes,
    aligned,
    full,
    load,
    log,
    maximum,
    sqrt,
    store,
    total,
)

# The rows that are taken together, so that their terms stay in the first cache.
_BLOCK = 256
# Terms that are read only once come sooner from memory in longer runs.
_RUN = 2048
# The pivots that are multiplied before a log is taken. More could overflow.
_PIVOTS = 16


def room_for(size: int) -> tuple[Floats, Floats]:
    """A system of up to this size, with a margin for whole lanes, and its factor."""
    return np.empty((size, size + LANES)), aligned((size + 1) * (size + 2) // 2, LANES)


@kernel
def factorise(
    system: Floats, size: int, widths: Lanes, factor: Floats, first: int
) -> tuple[Lanes, Lanes]:
    """Return b' (A + I / width)^-1 b and log |I + width A|, by Cholesky's method.

    ``factor`` gets the rows of a triangle, with the diagonal inverted. Those before ``first`` are
    taken as they are, and left out of the determinant.
    """
    log_determinant, product = full(0.0), full(1.0)
    for j in range(size):
        own = j * (j + 1) // 2
        if j >= first:
            # A has no negative eigenvalue, so only rounding could make this difference negative.
            pivot = maximum(system[j, j] - _squares(factor, j), 0.0) + 1 / widths
            product *= widths * pivot
            if j % _PIVOTS == _PIVOTS - 1:
                log_determinant, product = log_determinant + log(product), full(1.0)
            store(factor, (own + j, 0), 1 / sqrt(pivot))
        # Three rows at once share their reads, and their sums do not wait for each other.
        for f in range(max(j + 1, first), size + 1, 3):
            g, h = min(f + 1, size), min(f + 2, size)
            p, q, r = f * (f + 1) // 2, g * (g + 1) // 2, h * (h + 1) // 2
            a, b, c = full(system[j, f]), full(system[j, g]), full(system[j, h])
            for k in range(j):
                a -= load(factor, (own + k, 0)) * load(factor, (p + k, 0))
                b -= load(factor, (own + k, 0)) * load(factor, (q + k, 0))
                c -= load(factor, (own + k, 0)) * load(factor, (r + k, 0))
            store(factor, (p + j, 0), a * load(factor, (own + j, 0)))
            store(factor, (q + j, 0), b * load(factor, (own + j, 0)))
            store(factor, (r + j, 0), c * load(factor, (own + j, 0)))
    return _squares(factor, size), log_determinant + log(product)


@kernel
def _squares(factor: Floats, row: int) -> Lanes:
    """The sum of squares of a row, before its diagonal."""
    squares = full(0.0)
    for k in range(row * (row + 1) // 2, row * (row + 3) // 2):
        squares += load(factor, (k, 0)) * load(factor, (k, 0))
    return squares


@kernel
def solve(factor: Floats, size: int, chosen: int, solution: Floats) -> None:
    """Fill in (A + I / width)^-1 b for the ``chosen`` width."""
    for j in range(size - 1, -1, -1):
        rest = factor[size * (size + 1) // 2 + j, chosen]
        for i in range(j + 1, size):
            rest -= factor[i * (i + 1) // 2 + j, chosen] * solution[i]
        solution[j] = rest * factor[j * (j + 3) // 2, chosen]


@kernel
def laplace(
    system: Floats, size: int, weights: Floats, widths: Lanes, factor: Floats
) -> tuple[Lanes, Lanes]:
    """Integrate a log likelihood that is taken as quadratic around ``weights``.

    The system holds minus its Hessian, and its gradient, which is overwritten.

    Returns:
        The log evidence less the log likelihood there, and twice what the step promises to gain.
    """
    at_zero = squares = 0.0
    for i in range(size):
        bent = 0.0
        for j in range(i):
            bent += system[j, i] * weights[j]
        for j in range(i, size):
            bent += system[i, j] * weights[j]
        at_zero -= (system[i, size] + bent / 2) * weights[i]
        system[i, size] += bent  # Now the gradient at weights of 0.
        squares += weights[i] * weights[i]
    explained, log_determinant = factorise(system, size, widths, factor, 0)
    return at_zero + (explained - log_determinant) / 2, 2 * at_zero + explained + squares / widths


@kernel
def newton_step(factor: Floats, size: int, chosen: int, weights: Floats, step: Floats) -> None:
    """After `laplace`, fill in the step from the weights under the ``chosen`` width."""
    solve(factor, size, chosen, step)
    for i in range(size):
        step[i] -= weights[i]


@kernel
def combine(
    matrix: Floats, terms: Ints, size: int, weights: Floats, start: int, stop: int, sums: Floats
) -> None:
    """Fill in ``sums`` with the weights times the design, in rows start..stop."""
    for first in range(start, stop, _RUN):
        end = min(first + _RUN, stop)
        for t in range(0, size, 2):
            u = min(t + 1, size - 1)
            p, q, a, b = terms[t], terms[u], weights[t], weights[u] * (u > t)
            for i in range(first, end, LANES):
                before = load(sums, i - start) if t else full(0.0)
                store(sums, i - start, before + a * load(matrix, (p, i)) + b * load(matrix, (q, i)))


@kernel
def products(
    matrix: Floats,
    terms: Ints,
    height: int,
    size: int,
    weights: Floats,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """Fill in ``height`` rows of the upper triangle of design diag(weights) design'.

    ``weights`` are those of rows start..stop. Four entries at once need few reads, and their sums
    fit in registers. Those past the end are junk.
    """
    last, block = size - 1, _BLOCK if height > 1 else _RUN
    for first in range(start, stop, block):
        for top in range(height):
            for left in range(top, size, 4):
                p, w, x = terms[top], terms[left], terms[min(left + 1, last)]
                y, z = terms[min(left + 2, last)], terms[min(left + 3, last)]
                pw = px = py = pz = full(0.0)
                for i in range(first, min(first + block, stop), LANES):
                    own = load(weights, i - start) * load(matrix, (p, i))
                    pw, px = pw + own * load(matrix, (w, i)), px + own * load(matrix, (x, i))
                    py, pz = py + own * load(matrix, (y, i)), pz + own * load(matrix, (z, i))
                sums = total(pw), total(px), total(py), total(pz)
                for k in range(4):
                    out[top, left + k] = sums[k] + (out[top, left + k] if first > start else 0.0)
