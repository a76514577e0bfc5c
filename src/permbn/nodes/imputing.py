"""Drawing missing cells from fitted nodes, which reach values that were never seen.

That matters when the gaps depend on other columns: the missing values are then unlike the rest.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.nodes.base import Node, Values
from permbn.nodes.features import Features
from permbn.nodes.fitting import fit_node
from permbn.nodes.terms import fit_terms
from permbn.numerics.arrays import Matrix, Positions

#: The values that compete for a cell, its present one among them.
CANDIDATES = 12
#: A first imputation draws each column from this many others.
PREDICTORS = 6


def redraw_gaps(
    nodes: Mapping[int, Node],
    families: Sequence[Sequence[int]],
    columns: Values,
    gaps: Mapping[int, Positions],
    rng: np.random.Generator,
    intervened: Mapping[int, Matrix] | None = None,
) -> None:
    """Draw each column's ``gaps`` anew, in place. ``families[v]`` has the parents of v, and then v.

    Candidates come from the node's own distribution, and are weighed by how well they explain its
    children. With the present value among them, that is an exact step of a Gibbs sampler.
    ``nodes`` needs only those whose families have gaps. In the rows in which a node was
    ``intervened`` on, it says nothing of its parents, and is drawn from those rows.
    """
    below, intervened = defaultdict(list), intervened or {}
    for family in families:
        for parent in family[:-1]:
            below[parent].append(family)
    for node, rows in gaps.items():
        repeated = np.tile(rows, CANDIDATES)
        parents = [columns[parent][repeated] for parent in families[node][:-1]]
        candidates = nodes[node].sample(parents, len(repeated), rng)
        if node in intervened:
            inside = intervened[node][repeated]
            candidates[inside] = rng.choice(columns[node][intervened[node]], inside.sum())
        candidates[: len(rows)] = columns[node][rows]
        fits = rng.gumbel(size=len(repeated))
        for family in below[node]:
            values = [candidates if v == node else columns[v][repeated] for v in family]
            logs = nodes[family[-1]].log_density(values)
            if family[-1] in intervened:
                logs[intervened[family[-1]][repeated]] = 0
            fits += logs
        best = fits.reshape(CANDIDATES, -1).argmax(axis=0)
        columns[node][rows] = candidates[best * len(rows) + np.arange(len(rows))]


def sweep_nodes(
    features: Features,
    families: Sequence[Sequence[int]],
    gaps: Mapping[int, Positions],
    rng: np.random.Generator,
) -> None:
    """Fit the nodes whose families have gaps, and `redraw_gaps` under them."""
    touched = [own for own in families if not gaps.keys().isdisjoint(own)]
    fitted = {own[-1]: fit_node(features, own[-1], own[:-1]) for own in touched}
    columns = [*map(features.values, range(len(families)))]
    redraw_gaps(fitted, families, columns, gaps, rng, features.intervened)


def draw_from_seen_rows(
    columns: Sequence[NDArray[Any]],
    ordered: Collection[int],
    gaps: Matrix,
    rng: np.random.Generator,
) -> None:
    """Draw the last column's gaps, in place, from its regression on the others where it is seen.

    This is a step of imputation by chained equations, which needs no graph.
    """
    seen, child = [own[~gaps] for own in columns], len(columns) - 1
    numbers = {at: own for at, own in enumerate(seen) if own.dtype.kind == "f"}
    codes = np.array(
        [0 * gaps[~gaps] if at in numbers else own for at, own in enumerate(seen)], np.int16
    )
    features = Features(codes, numbers, ordered, fit_terms(columns, ordered))
    node = fit_node(features, child, range(child))
    columns[child][gaps] = node.sample([own[gaps] for own in columns[:child]], int(gaps.sum()), rng)
