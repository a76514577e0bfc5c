"""Which rows of an experiment answer a question, and with what plan."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd

from permbn.data.cells import cells_of
from permbn.effects.adjustment import Adjustment
from permbn.effects.candidates import digraph
from permbn.effects.hidden import Unidentified
from permbn.effects.plan import Plan, make_plan
from permbn.errors import InputError, listed
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW
from permbn.networks.experiments import Experiment


def plan_rows(
    experiment: Experiment,
    graph: Graph | None,
    cause: str,
    outcome: str,
    adjust: Sequence[str] | None,
    seed: int,
) -> tuple[Plan, pd.DataFrame]:
    """The plan, and the rows in which the way to the outcome was left alone."""
    frames, forced, disturbed = experiment
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    try:
        plan = make_plan(graph, cause, outcome, cells_of(frame), adjust, seed)
        rows = np.ones(len(frame), bool)
    except Unidentified:
        if cause not in forced:
            raise
        plan, rows = Plan(cause, outcome, {Adjustment(): 1}), forced[cause]
        plan.remarks.append(
            f"Used only rows in which {cause} was set, which no hidden cause sways."
        )
    spoilers = disturbed.keys() - {cause}
    if graph is not None:
        spoilers &= _leading(graph, cause, outcome)
    if spoilers:
        rows = rows & ~np.any([disturbed[name] for name in spoilers], axis=0)
        names = listed(sorted(spoilers), 8)
        if not rows.any():
            raise InputError(f"Every condition disturbs {names}, so no row shows this effect.")
        plan.remarks.append(f"Left out the rows whose condition disturbs {names}.")
    return plan, frame if rows.all() else frame[rows]


def _leading(graph: Graph, cause: str, outcome: str) -> set[str]:
    """The outcome, and the nodes that may affect it other than through the cause."""
    marks = graph.marks
    ways = [(a, b) for a, b in marks if marks[b, a] != ARROW and cause not in (a, b)]
    return {outcome, *nx.ancestors(digraph(ways, [outcome]), outcome)}
