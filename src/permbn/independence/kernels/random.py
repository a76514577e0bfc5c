"""SplitMix64 (Steele, Lea and Flood, 2014): a generator whose state fits in a register."""

from typing import TypeAlias

import numpy as np

from permbn.compiled import kernel

State: TypeAlias = np.uint64


@kernel
def advance(state: State) -> State:
    """The next state."""
    return state + np.uint64(0x9E3779B97F4A7C15)


@kernel
def mix(state: State) -> State:
    """The 64 random bits of a state; also a hash of it."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def uniform(state: State) -> float:
    """A number in [0, 1)."""
    return float(np.int64(mix(state) >> np.uint64(11))) * 2.0**-53


@kernel
def below(state: State, bound: int) -> np.uint64:
    """An integer in [0, bound), for bound < 2^25. Its bias is under bound / 2^39."""
    return ((mix(state) >> np.uint64(25)) * np.uint64(bound)) >> np.uint64(39)
