"""A user's query: names and values in, a labelled distribution or a clear error out."""

import warnings
from collections.abc import Mapping
from functools import lru_cache

import pandas as pd

from permbn.errors import InputError, listed
from permbn.networks.base import BaseNetwork
from permbn.networks.elimination import Engine

#: Nodes by name, each with a level or a number.
Values = Mapping[str, object]


def query(network: BaseNetwork, target: str, given: Values | None, do: Values | None) -> pd.Series:
    """`Network.query`."""
    node = network.position(target)
    seen, forced = _codes(network, "given", given), _codes(network, "do", do)
    if both := seen.keys() & forced.keys():
        raise InputError(f"{network.names[min(both)]!r} is both given and set by do. Choose one.")
    probabilities = _engine(network).distribution(node, seen, forced)
    if probabilities is None:
        raise InputError(
            f"The evidence is impossible: this network gives {_spelt(network, seen)} "
            f"probability zero{f' under do({_spelt(network, forced)})' if forced else ''}."
        )
    names = {network.names[each] for each in forced}
    if arbitrary := [f"{a} -> {b}" for a, b in network.chosen if a in names or b in names]:
        warnings.warn(
            f"The result of this intervention may rest on a direction that was chosen, not "
            f"learned: {listed(arbitrary, 8)}. permbn's effect covers both directions.",
            stacklevel=3,
        )
    index = network.variables[node].index.view()
    return pd.Series(probabilities, index, name="probability", copy=False)


@lru_cache(maxsize=8)
def _engine(network: BaseNetwork) -> Engine:
    return Engine(network.dag, network.tables)


def _codes(network: BaseNetwork, argument: str, values: Values | None) -> dict[int, int]:
    if values is None:
        return {}
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(f"{argument} must map names to values, as in {{'smoke': 'yes'}}.")
    nodes = ((network.position(name), value) for name, value in values.items())
    return {node: network.variables[node].code(value) for node, value in nodes}


def _spelt(network: BaseNetwork, codes: dict[int, int]) -> str:
    return listed((f"{network.names[at]}={network.levels[at][codes[at]]}" for at in codes), 12)
