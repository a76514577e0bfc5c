"""The test for any mix of labels and numbers. Its arithmetic is in kernels/residuals.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from permbn.data.dataset import EVERY_KIND, Dataset, pool
from permbn.data.encoding import MISSING
from permbn.independence.base import BoundTest, CIResult, EncodedTest, stack_data
from permbn.independence.builtin import Moments, to_result
from permbn.independence.kernels.batches import CompiledEngine
from permbn.independence.kernels.design import MixedColumns
from permbn.independence.kernels.procedures import ANSWER, FULL, POWER_SLACK, Answer, Rules
from permbn.independence.kernels.residuals import answer_by_design
from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.ranks import normal_scores
from permbn.numerics.splines import place_knots

MAX_KNOTS = 8
# A standardised value is clipped to this size, so that its square is finite.
_FARTHEST = 1e50


@dataclass(frozen=True)
class Mixed(EncodedTest):
    """The test of conditional independence for any mix of labels, ordered labels and numbers.

    X and Y are each regressed on the given variables: labels form strata, and numbers enter as
    splines, with steps where X or Y clearly jumps. The statistic sums the squared correlations
    between features of the two residuals. It is referred to a scaled chi-square with its null
    mean and variance, so nothing is sampled.

    A query that has no numbers, and whose X and Y have no order, gets the answer of PGM.

    The test has no parameters. It uses the rows that are complete in the query's columns. Its
    `CIResult` is undecidable, with a p-value of 1, if the given variables determine X or Y or
    leave fewer than three degrees of freedom.

    References:
        Shah and Peters (2020). The hardness of conditional independence testing and the
        generalised covariance measure. Annals of Statistics 48. It tests the covariance of
        residuals; the features and the null distribution here are permbn's own.

    Example:
        >>> from sklearn.datasets import load_diabetes
        >>> from permbn import ci_test
        >>> frame = load_diabetes(as_frame=True, scaled=False).frame
        >>> ci_test(frame, "bmi", "target", given=["age", "sex"], test="Mixed").independent
        False
    """

    kinds = EVERY_KIND

    def prepare(self, data: Dataset) -> BoundTest:
        tables, keys = MixedTables([data], data.names), np.zeros(len(data.names), np.uint64)
        engine = cache(lambda alpha: MixedEngine(tables, Rules(float(alpha), 0.0, False, keys)))

        def run(query: Ints, complete: NDArray[np.bool_], alpha: float, seed: int) -> CIResult:
            answers = np.zeros(1, ANSWER)
            engine(alpha).answer(query[None], np.zeros(1, np.int32), answers, FULL)
            return to_result(answers[0])

        return run


class MixedTables:
    """The data sets of an analysis, read once for all threads."""

    def __init__(self, datasets: Sequence[Dataset], names: Sequence[str]) -> None:
        self.stack = stack_data(datasets, names)
        pooled = pool([data.in_order() for data in datasets if data.names])
        self.numeric = np.array([name in pooled.numbers for name in names])
        self.gaps = (pooled.codes == MISSING).any(axis=1)
        # The number of a row's data set is one more label, given in every query.
        sizes = [len(data) for data in datasets if data.names]
        self.columns = read_columns(pooled, np.repeat(np.arange(len(sizes)), sizes))


class MixedEngine:
    """Gives queries of counts to PGM, and answers the others a conditioning set at a time."""

    def __init__(self, tables: MixedTables, rules: Rules) -> None:
        self._tables, self._rules = tables, rules

    @cached_property
    def _counter(self) -> CompiledEngine:
        return CompiledEngine(self._tables.stack, Moments().procedure(), self._rules)

    def answer(self, queries: Ints, groups: Ints, answers: Answer, shortcuts: int) -> None:
        tables, groups = self._tables, groups - groups[0]
        fitted = tables.numeric[queries].any(axis=1)
        fitted |= (tables.columns.places[queries[:, :2]] >= 0).any(axis=1)
        stops = np.full(groups[-1] + 1, len(queries), np.int32)
        if len(counted := np.flatnonzero(~fitted)):
            own = np.zeros(len(counted), ANSWER)
            self._counter.answer(queries[counted], groups[counted], own, shortcuts)
            answers[counted] = own
            settling = counted[own["independent"] & ~own["undecidable"]]
            stops[groups[settling]] = settling
        if fitted.any():
            self._fit(queries, np.flatnonzero(fitted), groups, stops, answers)
        # Queries were answered out of order. Those after a group's first independence are dropped.
        answers["performed"] &= np.arange(len(queries)) <= stops[groups]

    def _fit(
        self, queries: Ints, chosen: NDArray[np.intp], groups: Ints, stops: Ints, answers: Answer
    ) -> None:
        columns, (alpha, threshold, *_) = self._tables.columns, self._rules
        # Queries share a design if they have the same given variables and complete rows.
        keys = queries[chosen]
        keys[:, :2] = np.sort(np.where(self._tables.gaps[keys[:, :2]], keys[:, :2], -1))
        order = np.lexsort(keys.T[::-1])
        ends = np.append(np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1, len(keys))
        min_rows = threshold * POWER_SLACK * columns.sizes[queries].prod(axis=1, dtype=float)
        source = np.full(len(queries), len(columns.sizes) - 1, np.int32)
        queries = np.column_stack([queries, source])
        runs = chosen[order].astype(np.int32), ends.astype(np.int32)
        answer_by_design(columns, queries, *runs, groups, stops, min_rows, alpha, answers)


def read_columns(data: Dataset, source: NDArray[np.intp]) -> MixedColumns:
    """The data set's columns, followed by the label ``source``."""
    sizes = np.array([*map(len, data.levels), source[-1] + 1], np.int32)
    places, knot_counts = np.full(len(sizes), -1, np.int32), np.zeros(len(sizes), np.int32)
    # The order of two levels adds nothing to them.
    ordered = {name for name, scale in data.scales.items() if len(scale) > 2}
    measured = [k for k, name in enumerate(data.names) if name in data.numbers or name in ordered]
    scales, knots = np.zeros((len(measured), 2, len(data))), np.zeros((len(sizes), MAX_KNOTS))
    for place, column in enumerate(measured):
        name, filled = data.names[column], data.codes[column] != MISSING
        places[column] = place
        if name in data.numbers:
            values = data.numbers[name][filled]
        else:
            ranks = [*map(data.scales[name].index, data.levels[column])]
            values = np.array(ranks, float)[data.codes[column, filled]]
        if len(values) and values.min() < values.max():
            scales[place][:, filled], own = _standardise(values)
            if name in data.numbers:
                knots[column, : len(own)], knot_counts[column] = own, len(own)
    codes = np.vstack([data.codes, source.astype(np.int16)])
    return MixedColumns(codes, sizes, places, scales, knots, knot_counts)


def _standardise(values: Floats) -> tuple[Floats, Floats]:
    """The values and their normal scores, both less their median, and the values' knots."""
    n, scores = len(values), normal_scores(values)
    middle = values.argpartition((n - 1) // 2)[(n - 1) // 2]
    values = values / max(abs(values).max() / 1e300, 1)  # Keeps differences finite.
    knots = place_knots(values, min(round(2.4 * n**0.2), MAX_KNOTS))
    origin, unit = values[middle], knots[-1] - knots[0]
    with np.errstate(over="ignore"):
        standard = np.clip((values - origin) / unit, -_FARTHEST, _FARTHEST)
    return np.array([standard, scores - scores[middle]]), (knots - origin) / unit
