"""The public function."""

import warnings
from collections.abc import Iterable

import networkx as nx
import numpy as np
import pandas as pd

from permbn.data.cells import cells_of
from permbn.data.dataset import Data
from permbn.data.schema import Declared, Schema
from permbn.effects.adjustment import Adjustment
from permbn.effects.answer import answer
from permbn.effects.candidates import open_graph
from permbn.effects.columns import settings, table_of
from permbn.effects.hidden import Unidentified, possible_ways
from permbn.effects.plan import Plan, further_back, make_plan
from permbn.errors import InputError, listed, require_integer, require_probability
from permbn.graphs.graph import Graph
from permbn.networks.conversion import GraphLike
from permbn.networks.experiments import Experiment
from permbn.numerics.seeds import derive_seed
from permbn.reading.conditions import Targets
from permbn.rows.rows import Rows


class EffectWarning(UserWarning):
    """A caution about an effect. The result's ``notes`` have it too."""


def effect(
    frame: Data,
    graph: "GraphLike | None",
    cause: str,
    outcome: str,
    values: Iterable[object] | None = None,
    adjust: Iterable[str] | None = None,
    *,
    confidence: float = 0.95,
    resamples: int = 1000,
    bins: int | None = None,
    kinds: Declared = None,
    condition: str | None = None,
    targets: Targets = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimate what the outcome would be if the cause were set to each of some values.

    The graph says which columns to adjust for. A regression on those and the cause, with curves
    and interactions, predicts every row at each value, and the predictions are averaged. Where the
    graph is in doubt, so is the answer. **It assumes no hidden cause that the graph lacks.**
    Missing cells are taken to be missing at random, and filled several times.

    Args:
        frame: a frame or a file, or a list of them. A node of the graph that is not among the
            columns is hidden, and so is the common cause that ``a <-> b`` stands for. Other columns
            are then adjusted for, or the effect is found through its mediators (the front door).
        graph: anything that `as_graph` takes, or ``None`` with ``adjust``. A graph from
            `posterior` stands for all its draws. Other arrows are taken as known, except those
            that `Network.fit` chose.
        cause, outcome: the names of two columns, of any kind.
        values: what to set the cause to: by default its levels, or a number's quartiles.
            Differences are from the first.
        adjust: your own columns to adjust for. You are warned if the graph objects.
        confidence: the level of the intervals.
        resamples: how many points are tried for each end of an interval over a posterior's draws.
        bins: if given, each column of numbers is cut into this many groups of about equal size.
        kinds: says of some columns whether they hold numbers or labels, as for `Schema.infer`. By
            default they are what they were when the graph was learned.
        condition, targets: as for `learn`, and by default those of the graph. Rows are left out if
            their condition disturbs the outcome, or what leads to it other than the cause.
        seed: fixes the filling of gaps, and the turning of doubtful arrows.

    Returns:
        A frame with a row for each value of the ``cause`` and each level of the ``outcome``, which
        for a number is "mean". ``estimate`` is that level's probability, or the mean.
        ``difference`` is its change from the first value, with an interval from ``difference_low``
        to ``difference_high``. ``lowest`` and ``highest`` are the estimate's extremes over the
        possible graphs, and ``ci_low`` and ``ci_high`` add sampling error to them.
        ``unsupported`` is the share of rows whose like hardly ever have that value. ``robustness``
        is the share of the variance left in both the cause and the outcome that a hidden cause
        must explain to remove the difference. The frame's ``attrs`` has the ``answer`` in words,
        the ``notes``, the cause's ``parent_sets``, how often each column was ``adjusted`` for, a
        front door's ``mediators``, and the share of the graphs that allow ``no_effect``.

    References:
        Maathuis, Kalisch and Bühlmann (2009), Estimating high-dimensional intervention effects
        from observational data. Cinelli and Hazlett (2020), Making sense of sensitivity.

    Example:
        The older get higher doses, and each unit of the dose adds 2 to the weight:

        >>> import numpy as np, pandas as pd, permbn
        >>> age, dose, weight = np.random.default_rng(0).normal(size=(3, 5000))
        >>> frame = pd.DataFrame({"age": age, "dose": age + dose})
        >>> frame["weight"] = 70 + 2 * frame["dose"] + 3 * age + weight
        >>> graph = "age -> dose -> weight <- age"
        >>> table = permbn.effect(frame, graph, "dose", "weight", values=[0, 0.5])
        >>> table[["cause", "estimate", "difference"]].round(1)
           cause  estimate  difference
        0    0.0      70.0         0.0
        1    0.5      71.0         1.0
    """
    require_probability("confidence", confidence)
    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    known = None if graph is None else open_graph(graph)
    if known and adjust is None:
        known = further_back(known, str(cause))
    frames, forced, disturbed = Experiment.of(frame, known or Graph(nodes=()), condition, targets)
    data = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    cause, outcome, rows = str(cause), str(outcome), np.ones(len(data), bool)
    if adjust is not None:
        adjust = [adjust] if isinstance(adjust, str) else [*map(str, adjust)]
    try:
        plan = make_plan(known, cause, outcome, cells_of(data), adjust, int(seed))
    except Unidentified:
        if cause not in forced:
            raise
        remark = f"Used only rows in which {cause} was set, which no hidden cause sways."
        plan, rows = Plan(cause, outcome, {Adjustment(): 1}, remarks=[remark]), forced[cause]
    if spoilers := sorted(_leading(known, cause, outcome, disturbed)):
        rows, names = rows & ~np.any([disturbed[v] for v in spoilers], axis=0), listed(spoilers, 8)
        if not rows.any():
            raise InputError(f"Every condition disturbs {names}, so no row shows this effect.")
        plan.remarks.append(f"Left out the rows whose condition disturbs {names}.")
    if known and (unit := Rows.of(known.settings).unit):
        plan.remarks.append(f"This is the effect within each {unit}, taken to be a straight line.")
    rng = np.random.default_rng(derive_seed(int(seed), "effect"))
    schema = known.schema if known else Schema()
    table, cautions = table_of(data[rows], plan.columns, bins, kinds, schema, rng)
    plan.cautions += cautions
    result = answer(plan, table, settings(table, values), confidence, resamples, rng)
    for sentence in plan.cautions:
        warnings.warn(sentence, EffectWarning, stacklevel=2)
    return result


def _leading(graph: Graph | None, cause: str, outcome: str, nodes: Iterable[str]) -> set[str]:
    """Of these nodes, the outcome and those that may affect it other than through the cause."""
    if graph is None:
        return {*nodes} - {cause}
    ways = nx.restricted_view(possible_ways(graph), [cause], ())
    return {outcome, *nx.ancestors(ways, outcome)}.intersection(nodes)
