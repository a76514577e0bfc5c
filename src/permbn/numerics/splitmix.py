"""SplitMix64 (Steele, Lea and Flood, 2014): a generator whose state fits in a register."""

from typing import TypeAlias

import numpy as np

from permbn.numerics.compiled import inlined, kernel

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


@inlined
def lane_below(bits: State, lane: int, bound: int) -> np.int16:
    """An integer in [0, bound) for each lane, for bound < 2^15, in 32-bit vector arithmetic.

    The hash (MurmurHash3's finaliser) is one-to-one, so each lane is as uniform as ``bits``.
    """
    value = np.uint32(np.uint32(bits) + np.uint32(lane) * np.uint32(0x9E3779B9))
    value = np.uint32(np.uint32(value ^ (value >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    value = np.uint32(np.uint32(value ^ (value >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.int16((np.uint64(value) * np.uint64(np.uint32(bound))) >> np.uint64(32))
