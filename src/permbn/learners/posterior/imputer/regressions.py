"""Drawing missing cells from the fitted nodes, which reach values that were never seen.

That matters when the gaps depend on other columns: the missing values are then unlike the rest.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.nodes.features import Features
from permbn.nodes.fitting import fit_node
from permbn.nodes.terms import fit_terms
from permbn.numerics.arrays import Matrix, Positions

#: The values that compete for a cell, its present one among them.
CANDIDATES = 12


def sweep_nodes(
    features: Features,
    families: Sequence[Sequence[int]],
    gaps: Mapping[int, Positions],
    rng: np.random.Generator,
) -> None:
    """Draw each node's ``gaps`` anew, in place. ``families[v]`` has the parents of v, and then v.

    Candidates come from the node's own distribution, and are weighed by how well they explain its
    children. With the present value among them, that is an exact step of a Gibbs sampler.
    """
    touched = [own for own in families if not gaps.keys().isdisjoint(own)]
    fitted = {own[-1]: fit_node(features, own[-1], own[:-1]) for own in touched}
    for node, rows in gaps.items():
        repeated = np.tile(rows, CANDIDATES)
        parents = [features.values(parent)[repeated] for parent in families[node][:-1]]
        candidates = fitted[node].sample(parents, len(repeated), rng)
        candidates[: len(rows)] = features.values(node)[rows]
        fits = rng.gumbel(size=len(repeated))
        for family in (own for own in touched if node in own[:-1]):
            values = [candidates if v == node else features.values(v)[repeated] for v in family]
            fits += fitted[family[-1]].log_density(values)
        best = fits.reshape(CANDIDATES, -1).argmax(axis=0)
        features.values(node)[rows] = candidates[best * len(rows) + np.arange(len(rows))]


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
