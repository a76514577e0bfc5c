"""A simulator of your own: each switch copies the one before it. network/chain.yaml names it."""

from itertools import pairwise

import pandas as pd


def noisy_chain(n, rng, length=8, flips=0.2):
    """A frame of ``n`` rows, and its true graph."""
    switches = (rng.random((n, length)) < [0.5] + [flips] * (length - 1)).cumsum(axis=1) % 2
    frame = pd.DataFrame(switches).add_prefix("s")
    return frame, list(pairwise(frame.columns))
