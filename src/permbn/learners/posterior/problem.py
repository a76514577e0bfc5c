"""From data sets and knowledge to what the chains work on: one table, and a prior over graphs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from permbn.data.dataset import Dataset, all_names, pool
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.graphs.knowledge import Knowledge
from permbn.learners.posterior.codings import Coarsening, align_codings
from permbn.learners.posterior.sampler.orders import MAX_PARENTS
from permbn.nodes.forms import BINS
from permbn.numerics.arrays import Codes, Floats, Matrix
from permbn.numerics.bins import equal_groups

MAX_NODES = 1_000
MAX_ALL_LEVELS = 10_000
#: Rows times the levels of all columns: the score keeps a byte for each.
MAX_INDICATORS = 500_000_000
#: The same two limits with numbers or ordered labels, whose regressions keep floats.
MAX_TERMS = 4_000
MAX_TERM_VALUES = 40_000_000
#: Past this many rows, an edge at a number must gain a further nat for each e-fold of the rows.
FAINT_ROWS = 300
# The log prior of a required edge, which outweighs any likelihood. An order allows the edge one
# direction, so this is counted once.
_REQUIRED = 1e9


@dataclass(frozen=True)
class Problem:
    """The nodes are the columns ``names`` and, of several data sets, each row's data set.

    That last node may be a parent of any other, so that a shift between data sets is no edge. The
    conditions of an experiment come as a data set each.

    Attributes:
        codes: ``[node, row]``, with only the levels that occur. A number is cut into bins.
        numbers: the values of the nodes that are numbers.
        ordered: the nodes whose codes are in the order of their labels.
        priors: ``[child, parent]`` is what that parent adds to the log prior; -inf forbids it.
        before: ``[a, b]`` keeps a ahead of b in every order.
        banned: ``[a, b]`` says that no graph with b -> a is equivalent to one with a -> b. Either
            the knowledge rules that out, or an experiment tells the two apart.
        apart: pairs of columns that no row has both of.
        intervened: for each node that an experiment set, the rows in which it did.
    """

    names: tuple[str, ...]
    codes: Codes
    numbers: dict[int, Floats]
    ordered: set[int]
    priors: Floats
    before: Matrix
    banned: Matrix
    apart: Matrix
    coarsenings: list[Coarsening]
    intervened: dict[int, Matrix]

    @property
    def required_parents(self) -> Matrix:
        """``[child, parent]``."""
        return (self.priors > _REQUIRED / 2) & self.before.T

    @classmethod
    def of(cls, datasets: Sequence[Dataset], knowledge: Knowledge) -> "Problem":
        names = all_names(datasets)
        _check_size(len(names), "columns", MAX_NODES)
        datasets = sorted((own.in_order() for own in datasets), key=_content)
        data = pool(datasets)
        source = np.repeat(np.arange(len(datasets), dtype=np.int16), list(map(len, datasets)))
        codes = np.array([_codes(data, node) for node in range(len(names))])
        numbers = {names.index(name): values for name, values in sorted(data.numbers.items())}
        # The order of two levels tells nothing.
        ordered = {node for node in map(names.index, data.scales) if codes[node].max() > 1}
        apart, coarsenings = _never_together(codes), []
        if several := len(datasets) > 1:
            # A condition that lacks a level has not coded the column differently.
            coarsenings = [] if data.conditions else align_codings(codes, source, skip=numbers)
            codes = np.vstack([codes, source])
        levels = int((codes.max(axis=1).clip(0) + 1).sum())
        _check_size(levels, "levels in all its columns", MAX_ALL_LEVELS)
        _check_size(levels * len(source), "rows times levels", MAX_INDICATORS)
        if numbers or ordered:
            terms = levels + 3 * len(numbers)
            _check_size(terms, "levels (a number counts as eight)", MAX_TERMS)
            _check_size(terms * len(source), "rows times levels", MAX_TERM_VALUES)

        columns = len(names)
        required, allowed, banned = knowledge.constraints(names)
        counts = (required & banned.T).sum(axis=0)
        # A family that is given whole, as a long total's is, need only keep its place in the order.
        whole = (counts >= MAX_PARENTS) & ((allowed & ~banned).sum(axis=0) == counts + 1)
        for name, count in zip(names, counts * ~whole, strict=True):
            _check_size(count, f"required parents of {name}", MAX_PARENTS)
        varies = codes[:columns].max(axis=1) > 0
        possible = allowed & ~banned.T & (required | ~apart) & varies & (varies & ~whole)[:, None]
        # The prior expects about one edge for each node, however many nodes there are.
        cost = math.log(2 / (varies.sum() + 2))
        priors = np.full((len(codes), len(codes)), -np.inf)
        priors[:columns, :columns] = np.where(possible, cost + _REQUIRED * required, -np.inf)
        # In a long table of measurements nearly every pair shares some faint signal.
        numeric = np.isin(np.arange(len(codes)), [*numbers])
        priors -= (numeric | numeric[:, None]) * math.log(math.hypot(1, len(data) / FAINT_ROWS))
        if several:
            priors[:columns, columns] = np.where(varies, cost, -np.inf)
        np.fill_diagonal(priors, -np.inf)

        before = np.pad((required & banned.T) | knowledge.earlier(names), (0, int(several)))
        before[columns:, :columns] = True
        if data.conditions:
            banned = banned | data.conditions.parted(names)
        banned = np.pad(banned, (0, int(several))) | before.T
        rows = enumerate(map(data.was_set, names))
        intervened = {node: own for node, own in rows if own.any()}
        return cls(
            names, codes, numbers, ordered, priors, before, banned, apart, coarsenings, intervened
        )


def _content(data: Dataset) -> tuple[object, ...]:
    numbers = [values.tobytes() for values in data.numbers.values()]
    return data.names, data.codes.tobytes(), numbers, data.conditions and data.conditions.codes[0]


def _check_size(count: int, unit: str, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"The data has {count:,} {unit}, and the posterior learner's limit is {limit:,}. "
            "Use less of it, or the learner pc."
        )


def _codes(data: Dataset, node: int) -> Codes:
    """Codes without gaps, so that a level which is only declared changes nothing."""
    name, codes = data.names[node], data.codes[node]
    if name in data.numbers:
        return equal_groups(data.numbers[name], BINS[-1])
    if name in data.scales:
        codes = np.array([*map(data.scales[name].index, data.levels[node]), MISSING])[codes]
    occurs = np.bincount(codes + 1)[1:] > 0
    return np.asarray(np.append(occurs.cumsum() - 1, MISSING)[codes], np.int16)


def _never_together(codes: Codes) -> Matrix:
    if codes.min() > MISSING:
        return np.zeros((len(codes), len(codes)), bool)
    filled = (codes != MISSING).astype(np.float32)
    return np.asarray(filled @ filled.T == 0)
