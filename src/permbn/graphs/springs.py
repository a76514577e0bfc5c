"""Places for the nodes of a graph that is too tangled for layers.

Graphviz's own springs cannot keep tiers apart, so this is stress majorisation (Gansner, Koren and
North, 2004) in which each node is held within its tier's band.
"""

import numpy as np

from permbn.numerics.arrays import Floats

ROUNDS = 150
#: The least distance between two nodes. An edge of no strength has the length 1.
ROOM = 0.6


def spring_places(lengths: Floats, tiers: list[list[int]]) -> Floats:
    """A row (x, y) for each node, with y rising through the tiers.

    ``lengths`` has the length that each edge should have, and infinity where there is none.
    """
    size, apart = len(lengths), np.minimum(lengths, lengths.T)
    np.fill_diagonal(apart, 0)
    for via in range(size):
        apart = np.minimum(apart, apart[:, via, None] + apart[via])
    apart[np.isinf(apart)] = 0.7 * apart[np.isfinite(apart)].max() + 1
    apart = apart.clip(max=0.8 * np.sqrt(size))  # Curls up long chains.
    # Classical scaling gives the start. The nudge parts nodes that have the same neighbours.
    centring = np.eye(size) - 1 / size
    values, vectors = np.linalg.eigh(-centring @ apart**2 @ centring / 2)
    places: Floats = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :4]
    places += np.random.default_rng(0).normal(0, 0.05, places.shape)
    low, high, top = np.full(size, -np.inf), np.full(size, np.inf), 0.0
    level = np.full(size, np.nan)
    for number, tier in enumerate(tiers):
        level[tier] = number
        low[tier], high[tier] = top, top + max(0, 1.3 * len(tier) / np.sqrt(size) - ROOM)
        places[tier, 1] += (top + high[tier]) / 2 - places[tier, 1].mean()
        top = high[tier[0]] + 1.2 * ROOM
    weights = (1 - np.eye(size)) / (apart + np.eye(size)) ** 2
    # At full force, the springs between tiers would press the nodes flat against a band's side.
    weights[abs(level[:, None] - level) > 0] *= 0.1
    for done in range(2 * ROUNDS):
        offsets = places[:, None] - places
        distances = np.linalg.norm(offsets, axis=2) + np.eye(size) + 1e-9
        # The springs pull in the first half. In the second, nodes that are too close part.
        pulls = (apart - distances) * weights / weights.sum(axis=1, keepdims=True)
        moves = pulls * (done < ROUNDS) + (ROOM - distances).clip(0) / 3
        places += np.einsum("ab,abd->ad", moves / distances, offsets)
        # Two spare dimensions, which shrink away, let nodes slip past each other.
        places[:, 2:] *= max(0, 1 - (1.2 * done / ROUNDS) ** 4)
        places[:, 1] = places[:, 1].clip(low, high)
    return places[:, :2]
