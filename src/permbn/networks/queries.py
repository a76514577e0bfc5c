"""A user's question: names and values in, a labelled answer or a clear error out."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.cells import number
from permbn.data.column import Column
from permbn.data.encoding import MISSING, label
from permbn.errors import InputError, listed
from permbn.graphs.ancestral import reach
from permbn.networks.dag import Dag
from permbn.networks.elimination import Engine
from permbn.networks.gaps import Groups, shares
from permbn.networks.joint import Joint
from permbn.networks.rows import screened
from permbn.numerics.arrays import Floats

#: Nodes by name, each with a level or a number.
Given = Mapping[str, object] | None
QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)
#: The points on which a number is integrated.
POINTS = 4001
#: Batches are drawn until they are worth `ENOUGH` independent draws. Under `TOO_FEW` is no answer.
BATCH, MAX_BATCHES, ENOUGH, TOO_FEW = 25_000, 40, 20_000, 100
#: Labels are summed out exactly if no node has more combinations of hidden ones than this.
MAX_CELLS = 1_000_000


def answer(joint: Joint, name: str, given: Given, do: Given, seed: int) -> pd.Series:
    """`Network.query`."""
    target, schema = joint.dag.position(name), joint.schema
    seen, forced = _values(joint, "given", given), _values(joint, "do", do)
    if both := seen.keys() & forced.keys():
        raise InputError(f"{joint.names[min(both)]!r} is both given and set by do. Choose one.")
    if forced and joint.chosen:
        names = ({joint.names[node] for node in own} for own in (forced, [target, *seen]))
        _require_known_directions(joint, *names)
    if joint.all_tables:
        result = _exact(schema.columns[target], joint.engine.distribution(target, seen, forced))
    else:
        result = _in_any_network(joint, target, seen, forced, seed)
    if result is None:
        raise InputError(
            f"The evidence is impossible: this network gives {_spelt(given)} probability "
            f"zero{f' under do({_spelt(do)})' if forced else ''}."
        )
    return result


def _require_known_directions(joint: Joint, forced: set[str], asked: set[str]) -> None:
    """Refuse if a path that may be causal begins with a chosen edge (Perković, 2020)."""
    sources = defaultdict(set)
    for a, b in (*joint.edges, *(pair[::-1] for pair in joint.chosen)):
        sources[b].add(a)
    leading = reach(asked - forced, lambda node: sources[node] - forced)
    if loose := [" -- ".join(own) for own in joint.chosen if forced & {*own} and leading & {*own}]:
        raise InputError(
            f"The result of this intervention depends on the direction of {listed(loose, 8)}, "
            "which the graph left open. permbn's effect covers both directions. If you know the "
            "direction, give it as knowledge or in the graph, and fit again."
        )


def _values(joint: Joint, argument: str, values: Given) -> dict[int, Any]:
    """The position of each node, with its number or the position of its level."""
    if not isinstance(values, Mapping | pd.Series | None):
        raise InputError(f"{argument} must map names to values, as in {{'smoke': 'yes'}}.")
    found = {}
    for name, value in () if values is None else values.items():
        column = joint.schema.columns[node := joint.dag.position(name)]
        found[node] = column.code(value) if column.levels else number(label(value))
        if math.isnan(found[node]):
            raise InputError(f"{column.name} takes a number, not {value!r}.")
    return found


def _spelt(values: Any) -> str:
    return listed((f"{name}={label(value)}" for name, value in values.items()), 12)


def _in_any_network(
    joint: Joint, target: int, seen: dict[int, Any], forced: dict[int, Any], seed: int
) -> pd.Series | None:
    known, column = seen | forced, joint.schema.columns[target]
    columns = [np.array([np.int16(MISSING) if size else np.nan]) for size in joint.dag.sizes]
    for node, value in known.items():
        columns[node][0] = value
    screened(joint.schema, columns)
    if target in known:
        return _summary(column, columns[target], np.zeros(1))
    wanted = np.arange(len(columns))[:, None] == target
    groups = Groups(joint, columns, wanted, forced)
    cells = groups.around(wanted)
    if groups.size[target, 0] == 1:
        points, logs = groups.integrate(target, np.zeros(1, np.intp), POINTS)
        return _summary(column, points[:, 0], logs[:, 0])
    members, sizes = np.flatnonzero(cells).tolist(), joint.dag.sizes
    hidden = [[at for at in joint.dag.family(node) if groups.hidden[at, 0]] for node in members]
    if all(0 < math.prod(sizes[at] for at in own) <= MAX_CELLS for own in hidden):
        return _exact(column, _among_labels(groups, members, hidden, target))
    rng, values, logs = np.random.default_rng(seed), columns[target][:0], np.empty(0)
    for _ in range(MAX_BATCHES):
        drawn, more, _ = groups.draw(cells, BATCH, rng)
        values, logs = np.append(values, drawn[target]), np.append(logs, more)
        if (worth := 1 / (shares(logs) ** 2).sum()) >= ENOUGH and logs.max() > -np.inf:
            break
    if worth < TOO_FEW or logs.max() == -np.inf:
        raise InputError(
            f"The evidence is too unlikely to sample: under {TOO_FEW} of {len(logs):,} draws agree "
            "with it. Check its values, or leave some of it out."
        )
    return _summary(column, values, logs, sampled=True)


def _among_labels(
    groups: Groups, members: list[int], hidden: list[list[int]], target: int
) -> Floats | None:
    """The target's probabilities, from a network of tables over the hidden labels of its group.

    An observed member becomes a switch that was seen to be on, with its density as the chance.
    """
    joint, tables, parents, seen = groups.joint, [], [], {}
    for place, (node, own) in enumerate(zip(members, hidden, strict=True)):
        shape = [joint.dag.sizes[at] for at in own]
        codes = dict(zip(own, np.indices(shape, np.int16).reshape(len(own), -1), strict=True))
        family = [
            codes[at] if at in codes else groups.columns[at].repeat(math.prod(shape))
            for at in joint.dag.family(node)
        ]
        logs = joint.nodes[node].log_density(family).reshape(shape)
        if node in codes:
            tables.append(np.exp(logs))
        else:
            seen[place], chances = 0, np.exp(logs - logs.max().clip(-1e300))
            tables.append(np.stack([chances, 1 - chances], axis=-1))
        parents.append(tuple(members.index(at) for at in own if at != node))
    dag = Dag(tuple(map(str, members)), tuple(own.shape[-1] for own in tables), tuple(parents))
    return Engine(dag, tables).distribution(members.index(target), seen, {})


def _summary(
    column: Column, values: NDArray[Any], logs: Floats, *, sampled: bool = False
) -> pd.Series | None:
    """The answer from weighted values. If they were ``sampled``, it has their standard error."""
    if logs.max() == -np.inf:
        return None
    weights = shares(logs)
    if column.levels:
        chances, squares = (
            np.bincount(values, w, len(column.levels)) for w in (weights, weights**2)
        )
        result = _series(column, np.asarray(chances, float))
        variance = (squares * (1 - chances) ** 2 + (squares.sum() - squares) * chances**2).max()
    else:
        mean, order = weights @ values, values.argsort()
        places, squares = weights[order].cumsum().searchsorted(QUANTILES), (values - mean) ** 2
        index = pd.Index(["mean", "sd", *(f"{100 * q:g}%" for q in QUANTILES)])
        figures = [mean, math.sqrt(weights @ squares), *values[order[places]]]
        result, variance = pd.Series(figures, index, name=column.name), weights**2 @ squares
    if sampled:
        result.attrs.update(error=math.sqrt(variance), draws=round(1 / float(weights @ weights)))
    return result


def _exact(column: Column, probabilities: Floats | None) -> pd.Series | None:
    return None if probabilities is None else _series(column, probabilities)


def _series(column: Column, probabilities: Floats) -> pd.Series:
    index = _index(column.name, column.levels).view()
    return pd.Series(probabilities, index, name="probability", copy=False)


# Making an index of text takes as long as the rest of a query.
@lru_cache(maxsize=1024)
def _index(name: str, levels: tuple[str, ...]) -> pd.Index:
    return pd.Index(levels, name=name)
