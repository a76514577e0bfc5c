"""A user's question: names and values in, a labelled answer or a clear error out."""

import warnings
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from permbn.data.cells import cells_of
from permbn.data.schema import Schema
from permbn.data.unseen import warn_of_unseen
from permbn.errors import InputError, listed, require_known
from permbn.networks.elimination import Engine
from permbn.networks.joint import Joint
from permbn.numerics.arrays import Codes

#: Nodes by name, each with a level or a number.
Given = Mapping[str, object] | None


def answer(joint: Joint, engine: Engine, name: str, given: Given, do: Given) -> pd.Series:
    """P(name | given, do), by level."""
    schema, target = joint.schema, joint.dag.position(name)
    seen, forced = _codes(joint, "given", given), _codes(joint, "do", do)

    def spelt(codes: dict[int, int]) -> str:
        pairs = ((schema.columns[node], code) for node, code in codes.items())
        return listed((f"{column.name}={column.levels[code]}" for column, code in pairs), 12)

    if both := seen.keys() & forced.keys():
        name = schema.columns[min(both)].name
        raise InputError(f"{name!r} is both given and set by do. Choose one.")
    probabilities = engine.distribution(target, seen, forced)
    if probabilities is None:
        raise InputError(
            f"The evidence is impossible: this network gives {spelt(seen)} "
            f"probability zero{f' under do({spelt(forced)})' if forced else ''}."
        )
    touched = {joint.names[node] for node in forced}
    if arbitrary := [f"{a} -> {b}" for a, b in joint.chosen if touched & {a, b}]:
        warnings.warn(
            f"The result of this intervention may rest on a direction that was chosen, not "
            f"learned: {listed(arbitrary, 8)}. permbn's effect covers both directions.",
            stacklevel=3,
        )
    column = schema.columns[target]
    index = _index(column.name, column.levels).view()
    return pd.Series(probabilities, index, name="probability", copy=False)


# Making an index of text takes as long as the rest of a query.
@lru_cache(maxsize=1024)
def _index(name: str, levels: tuple[str, ...]) -> pd.Index:
    return pd.Index(levels, name=name)


def _codes(joint: Joint, argument: str, values: Given) -> dict[int, int]:
    """The position of each node, with that of its level."""
    if values is None:
        return {}
    if not isinstance(values, Mapping | pd.Series):
        raise InputError(f"{argument} must map names to values, as in {{'smoke': 'yes'}}.")
    nodes = ((joint.dag.position(name), value) for name, value in values.items())
    return {node: joint.schema.columns[node].code(value) for node, value in nodes}


def row_codes(schema: Schema, frame: pd.DataFrame) -> Codes:
    """The rows' codes, with a warning of values that are no levels."""
    require_known("column", schema, cells := cells_of(frame))
    codes = [column.codes(cells[name]) for name, column in schema.items()]
    warn_of_unseen([cells[name] for name in schema], codes)
    return np.array(codes)
