"""What a graph says of an experiment: the arrows that it settles, and what each condition moves.

A condition moves a column directly if the column differs from the baseline, given its parents.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset, pool
from permbn.errors import listed
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW
from permbn.learners.base import Learner
from permbn.learners.preparing import Prepared

#: So many rows of a condition are compared. More would show shifts too faint to matter.
ROWS = 2_000
#: About this many pairs of conditions are compared, in the search for the baseline.
COMPARISONS = 150
#: The prior variance of a shift, as a share of that which the column's parents leave.
SHIFT = 1.0
#: A lower probability is not reported.
DOUBTFUL = 0.2
#: An intervention shows if it changes a share of its target's values, or a correlation, by this.
#: A shift of half a standard deviation does.
TRACE = 0.2
#: So many tables without a target are compared with it.
PLAIN = 5


def unused_conditions(learner: Learner, data: Prepared) -> list[str]:
    """A sentence on what the learner cannot do with an experiment's rows, if there is any."""
    if learner.uses_targets or len(data.targets) < 2:
        return []
    name, better = type(learner).__name__, "The posterior learner can."
    if type(learner).learn_all is Learner.learn_all:
        return [
            f"{name} pools the rows, and cannot allow for their conditions or targets. A shift "
            f"between conditions may look like an edge. {better}"
        ]
    said = f"{name} looks within each condition, but cannot direct edges by the targets. {better}"
    return [said] * any(data.targets.values())


def without_idle_targets(datasets: list[Dataset]) -> tuple[list[Dataset], list[str]]:
    """The data sets without the targets that show no trace of being set, and a sentence on those.

    An intervention may fail, or block a column's action and leave its value. The column then still
    follows its causes, and taking it as set would reverse their arrows with certainty.
    """
    conditions = datasets[0].conditions
    if not conditions or not any(conditions.targets):
        return datasets, []
    places = [int(own.conditions.codes[0]) for own in datasets if own.conditions]
    frames = [_numbered(own) for own in datasets]
    pairs = [*zip(places, frames, strict=True)]
    plain = [frame for at, frame in pairs if not conditions.targets[at]][:PLAIN]
    targets = tuple(
        tuple(
            name
            for name in own
            if not any(_alike(name, x, y) for k, x in pairs if k == at for y in plain)
        )
        for at, own in enumerate(conditions.targets)
    )
    changes = zip(conditions.names, conditions.targets, targets, strict=True)
    idle = [f"{x} in {name}" for name, old, new in changes for x in old if x not in new]
    said = (
        f"These targets vary and correlate as they do where nothing is set: {listed(idle, 8)}. The "
        "interventions may have failed, so they direct no edge. If you are sure of an arrow, "
        "require it."
    )
    return [
        replace(own, conditions=own.conditions and replace(own.conditions, targets=targets))
        for own in datasets
    ], [said] * bool(idle)


def _numbered(data: Dataset) -> pd.DataFrame:
    """Some of the rows, with each label as a number that is the same in any table."""
    data, columns = _some_rows(data), {}
    for name, levels, codes in zip(data.names, data.levels, data.codes, strict=True):
        hashes = pd.util.hash_array(np.array(levels, object)).astype(float)
        columns[name] = (
            data.numbers[name] if name in data.numbers else np.append(hashes, np.nan)[codes]
        )
    return pd.DataFrame(columns)


def _alike(name: str, a: pd.DataFrame, b: pd.DataFrame) -> bool:
    """Whether a column has much the same distribution, and rank correlations, in both tables."""
    if name not in a or name not in b:
        return False
    x, y = (np.sort(own[name].dropna()) for own in (a, b))
    if min(len(x), len(y)) < 2:
        return False
    shares = [own.searchsorted(np.append(x, y), "right") / len(own) for own in (x, y)]
    if abs(shares[0] - shares[1]).max() > TRACE:
        return False
    with np.errstate(all="ignore"):
        first, second = (own.rank().corrwith(own[name].rank()) for own in (a, b))
    return not (abs(first - second) > TRACE).any()


def with_conditions(graph: Graph, learner: Learner, data: Prepared) -> Graph:
    """The graph with its fields on conditions. Several tables may be conditions too."""
    datasets, targets = data.datasets, data.targets
    if len(datasets) < 2 or not (targets or learner.uses_targets):
        return replace(graph, condition=data.rows.condition, targets=targets) if targets else graph
    names = [own.conditions.names[own.conditions.codes[0]] for own in datasets if own.conditions]
    if len(set(names := names or [*data.rows.names])) < len(datasets) and not targets:
        names = [*map(str, range(len(datasets)))]
    given = set(data.given)
    columns = [name for name in graph.nodes if name not in given]
    baseline, moved = _moved(datasets, names, targets, graph, columns)
    if not (targets or moved):
        return graph
    sets = [targets.get(name, ()) for name in names if learner.uses_targets]
    return replace(
        graph,
        condition=data.rows.condition,
        targets=targets or dict.fromkeys(names, ()),
        settled_arrows=frozenset(
            (a, b) for a, b in graph.directed if any((a in own) != (b in own) for own in sets)
        ),
        moved=moved,
        settings={**graph.settings, "baseline": baseline},
    )


def _moved(
    datasets: Sequence[Dataset],
    names: Sequence[str],
    targets: Mapping[str, Sequence[str]],
    graph: Graph,
    columns: Sequence[str],
) -> tuple[str, dict[str, dict[str, float]]]:
    """The baseline, and for each other condition the probability that it moves each column.

    ``names`` has each data set's condition. The baseline is, of the conditions with the fewest
    targets, the one against which the fewest cells have moved.
    """
    groups = defaultdict(list)
    for name, data in zip(names, datasets, strict=True):
        groups[name].append(replace(data, conditions=None))
    tables = {name: _some_rows(pool(own)) for name, own in groups.items()}
    rows = {name: sum(map(len, own)) for name, own in groups.items()}

    @cache
    def compare(*pair: str) -> dict[str, float]:
        set_ = {column for name in pair for column in targets.get(name, ())}
        free = [column for column in columns if column not in set_]
        return _differences(tables[pair[0]], tables[pair[1]], graph, free)

    def against(baseline: str) -> dict[str, dict[str, float]]:
        return {name: compare(*sorted((name, baseline))) for name in tables if name != baseline}

    def moved_cells(baseline: str) -> int:
        moved = against(baseline).items()
        return sum(rows[name] for name, own in moved for p in own.values() if p > 0.5)

    fewest = min(len(targets.get(name, ())) for name in tables)
    plain = (name for name in tables if len(targets.get(name, ())) == fewest)
    largest = sorted(plain, key=lambda name: (-rows[name], name))
    baseline = min(largest[: math.ceil(COMPARISONS / len(tables))], key=moved_cells)
    return baseline, {name: own for name, own in against(baseline).items() if own}


def _some_rows(data: Dataset) -> Dataset:
    return data.in_order().take(np.arange(0, len(data), math.ceil(len(data) / ROWS)))


def _differences(a: Dataset, b: Dataset, graph: Graph, columns: Sequence[str]) -> dict[str, float]:
    """Test each column against its table, given its parents, and given all that may be parents."""
    from scipy.special import ndtri_exp

    from permbn.independence.mixed import Mixed
    from permbn.independence.tester import Tester

    both = pool([a, b])
    source = np.repeat(np.arange(2, dtype=np.int16), [len(a), len(b)])
    # The table is a further column, whose name is the last in order.
    data = replace(
        both,
        names=(*both.names, both.names[-1] + "~"),
        levels=(*both.levels, ("0", "1")),
        codes=np.vstack([both.codes, source]),
    )
    tester, shared = Tester(data, test=Mixed()), {*a.names} & {*b.names}
    place = {name: at for at, name in enumerate(both.names) if name in shared}
    parents, possible = (defaultdict[str, set[int]](set) for _ in range(2))
    for (other, name), mark in graph.marks.items():
        if other in place and (mark == ARROW or graph.marks[name, other] != ARROW):
            (parents if mark == ARROW else possible)[name].add(place[other])
    # The Bayes factor of a normal shift, from the z-score. One column in all is expected to move.
    weight = SHIFT * len(a) * len(b) / len(both)
    found = {}
    for name in filter(place.__contains__, columns):
        sets = {frozenset(parents[name]), frozenset(parents[name] | possible[name])}
        queries = (np.array([[place[name], len(both.names), *own]], np.int32) for own in sets)
        answers = np.concatenate([*map(tester.answer, queries)])
        log_p = np.where(answers["performed"], answers["log_p"], 0).max()
        z = ndtri_exp(max(log_p, -100) - math.log(2))
        odds = math.exp(z**2 / 2 * weight / (1 + weight)) / (1 + weight) ** 0.5 / len(columns)
        if (probability := odds / (1 + odds)) > DOUBTFUL:
            found[name] = round(probability, 3)
    return found
