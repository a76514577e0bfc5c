"""What a test of independence is, the contingency tables that it may see, and what it returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from permbn.data.bitsets import level_sets
from permbn.data.counting import COUNT, STRATUM, X, Y, new_counter, table_size
from permbn.data.dataset import LABELLED, Dataset, Kinds
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.independence.kernels.stacks import Stack, power, stack_cells
from permbn.numerics.arrays import Ints
from permbn.numerics.seeds import derive_seed

MAX_TABLE_CELLS = 100_000_000


@dataclass(frozen=True)
class Levels:
    """The size of a query's table, counting the declared levels even if no row has them.

    `CountTest.test_counts` receives one.

    Attributes:
        x: the number of levels of X (the largest, when data sets are stacked).
        y: the same for Y.
        strata: the number of combinations of the given variables' levels.
        df: the nominal degrees of freedom, (x - 1)(y - 1) strata, summed over data sets.

    Example:
        >>> import permbn
        >>> class Show(permbn.CountTest):
        ...     def test_counts(self, tables, levels, alpha, rng):
        ...         print(levels)
        ...         return permbn.CIResult.from_p(1.0, alpha)
        >>> frame = permbn.sample("asia", 100, seed=0)
        >>> _ = permbn.ci_test(frame, "lung", "bronc", given=["smoke", "tub"], test=Show())
        Levels(x=2, y=2, strata=4.0, df=4.0)
    """

    x: int
    y: int
    strata: float
    df: float


@dataclass(frozen=True, kw_only=True)
class CIResult:
    """The answer to "is X independent of Y given Z?".

    Attributes:
        independent: whether the p-value exceeds alpha.
        p_value: ``None`` from a test that only decides, such as `Adjustable`.
        log_p: the natural logarithm of the p-value, finite even where that underflows to 0.
        statistic: G, Pearson's statistic, or the test's own.
        df: the degrees of freedom of the reference chi-square, if there is one.
        scale: ``statistic * scale`` is what is compared with that chi-square. Of the built-in
            tests, only `Moments` and `Mixed` have a scale other than 1.
        n: the rows used, after those with a missing cell were dropped.
        permutations: the number of permuted tables that were drawn.
        undecidable: the data could not have shown dependence, as when Z determines X.

    Example:
        >>> import permbn
        >>> result = permbn.ci_test(permbn.sample("asia", 500, seed=0), "smoke", "bronc")
        >>> result.independent, result.p_value < 0.001, result.n
        (False, True, 500)
    """

    independent: bool
    p_value: float | None = None
    log_p: float | None = None
    statistic: float | None = None
    df: float | None = None
    scale: float = 1.0
    n: int = 0
    permutations: int = 0
    undecidable: bool = False

    @classmethod
    def from_p(cls, p_value: float, alpha: float, **fields: Any) -> "CIResult":
        """Make a result from a p-value, in a test of your own.

        Args:
            p_value: between 0 and 1.
            alpha: the significance level.
            **fields: other attributes, such as ``statistic`` and ``df``. permbn fills in ``n``.

        Returns:
            The result, with ``independent`` and ``log_p`` worked out.

        Example:
            >>> import permbn
            >>> permbn.CIResult.from_p(0.2, 0.05, statistic=1.64, df=1).independent
            True
        """
        p_value = float(p_value)
        log_p = -math.inf if p_value <= 0 else math.log(p_value)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=log_p, **fields)

    @classmethod
    def from_log_p(cls, log_p: float, alpha: float, **fields: Any) -> "CIResult":
        """As `from_p`, for a p-value that may be too small for a float.

        Args:
            log_p: the natural logarithm of the p-value.
            alpha: the significance level.
            **fields: other attributes, such as ``statistic`` and ``df``.

        Returns:
            The result, with ``independent`` and ``p_value`` worked out.

        Example:
            >>> import permbn
            >>> result = permbn.CIResult.from_log_p(-2000, 0.05)
            >>> result.p_value, result.log_p
            (0.0, -2000.0)
        """
        p_value = math.exp(log_p)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=float(log_p), **fields)


#: A test bound to a data set. It takes the positions of (x, y, given...), the rows that are
#: complete in them, alpha and a seed.
BoundTest = Callable[[Ints, NDArray[np.bool_], float, int], CIResult]


class CITest(ABC):
    """The base class of a test of independence that sees the columns.

    Write `test_columns`, and pass an instance wherever a function takes ``test``. Subclass
    `CountTest` instead if tables of counts are enough. `check_test` tries the result.

    Example:
        A test of rank correlation, which ignores the given columns:

        >>> import pandas as pd
        >>> import permbn
        >>> from scipy.stats import spearmanr
        >>> class Spearman(permbn.CITest):
        ...     def test_columns(self, x, y, given, alpha, rng):
        ...         return permbn.CIResult.from_p(spearmanr(x, y).pvalue, alpha)
        >>> frame = pd.DataFrame({"dose": [1, 2, 3, 4, 5, 6], "effect": [2, 1, 5, 9, 20, 45]})
        >>> round(permbn.ci_test(frame, "dose", "effect", test=Spearman()).p_value, 3)
        0.005
    """

    #: False for a test that only decides, which Fisher's rule cannot combine.
    gives_p_value: ClassVar[bool] = True
    #: The kinds of column that the test accepts. ``None`` takes any column as it is.
    kinds: ClassVar[Kinds] = None

    @abstractmethod
    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        """Test whether ``x`` is independent of ``y`` given the columns of ``given``.

        Args:
            x: one column. Rows with a missing cell in any of the columns are already dropped.
            y: the other column.
            given: the conditioning columns; there may be none.
            alpha: the significance level.
            rng: the only source of random numbers that the test may use, seeded for this query.

        Returns:
            A `CIResult`, most easily from `CIResult.from_p`.
        """

    def bind(self, data: Dataset) -> BoundTest:
        """Prepare for many queries on one data set. permbn calls this; a subclass can leave it."""
        frame = data.to_frame()
        # Selecting from an index of objects is several times faster than from one of strings.
        frame = frame.set_axis(frame.columns.astype(object), axis=1).reset_index(drop=True)
        columns = [column for _, column in frame.items()]

        def run(query: Ints, complete: NDArray[np.bool_], alpha: float, seed: int) -> CIResult:
            x, y = (columns[position].copy(deep=False) for position in query[:2])
            given = frame.take(query[2:], axis=1)
            if not complete.all():
                x, y, given = x[complete], y[complete], given[complete]
            return self.test_columns(x, y, given, alpha, generator(seed))

        return run


class EncodedTest(CITest):
    """A test that reads a `Dataset`, as pandas would cost far more than the test itself."""

    @abstractmethod
    def prepare(self, data: Dataset) -> BoundTest:
        """The test as a function of positions in ``data``.

        :meta private:
        """

    def bind(self, data: Dataset) -> BoundTest:
        overridden = type(self).test_columns is not EncodedTest.test_columns
        return super().bind(data) if overridden else self.prepare(data)

    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        frame = pd.concat([x, y, given], axis=1, ignore_index=True)
        data = Dataset.from_frame(frame, self.kinds)
        query = np.array([data.names.index(str(name)) for name in frame], np.int32)
        return self.prepare(data)(query, np.ones(len(data), bool), alpha, 0)


class CountTest(CITest):
    """The base class of a test of labels that sees contingency tables.

    Write `test_counts`. permbn does the counting, and can stack the tables of several data sets.

    Example:
        Fisher's exact test, for two binary columns and nothing given:

        >>> import pandas as pd
        >>> import permbn
        >>> from scipy.stats import fisher_exact
        >>> class Exact(permbn.CountTest):
        ...     def test_counts(self, tables, levels, alpha, rng):
        ...         return permbn.CIResult.from_p(fisher_exact(tables[0]).pvalue, alpha)
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> round(permbn.ci_test(frame, "x", "y", test=Exact()).p_value, 4)
        0.0286
    """

    kinds: ClassVar[Kinds] = LABELLED

    @abstractmethod
    def test_counts(
        self, tables: NDArray[np.int64], levels: Levels, alpha: float, rng: np.random.Generator
    ) -> CIResult:
        """Test whether X is independent of Y within every stratum.

        Args:
            tables: the counts, as ``tables[stratum, x, y]``. A stratum is one combination of the
                given columns' levels. Only observed strata are present, and a table may have empty
                rows or columns.
            levels: the declared size of the table.
            alpha: the significance level.
            rng: the only source of random numbers that the test may use, seeded for this query.

        Returns:
            A `CIResult`, most easily from `CIResult.from_p`.
        """

    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
        """Count the columns, and pass the tables to `test_counts`."""
        data = Dataset.from_frame(pd.concat([x, y, given], axis=1))
        query = [str(name) for name in (x.name, y.name, *given.columns)]
        return self.test_counts(*tabulate([data], query), alpha, rng)


def generator(seed: int) -> np.random.Generator:
    """A generator whose first 64 bits are ``seed``: the seed that the compiled engine uses."""
    bits = np.random.SFC64(0)
    # SFC64's output is the sum of the first, second and last words of its state.
    second, third = derive_seed(seed, 1), derive_seed(seed, 2)
    words = np.array([(seed - second - 1) % 2**64, second, third, 1], np.uint64)
    bits.state = {**bits.state, "state": {"state": words}}
    return np.random.Generator(bits)


def level_counts(datasets: Sequence[Dataset], names: Sequence[str]) -> Ints:
    """The number of levels by data set and column; 0 where a data set lacks the column."""
    counts = [dict(zip(data.names, map(len, data.levels), strict=True)) for data in datasets]
    return np.array([[own.get(name, 0) for name in names] for own in counts], np.int32)


def stack_data(datasets: Sequence[Dataset], names: Sequence[str]) -> Stack:
    """Put data sets one below the other on the columns ``names``, which they may lack."""
    starts = np.cumsum([0, *map(len, datasets)])
    sizes = level_counts(datasets, names)
    if len(datasets) == 1 and datasets[0].names == tuple(names):
        codes = np.ascontiguousarray(datasets[0].codes)
        return Stack(codes, starts, sizes, level_sets(codes, sizes))
    codes = np.full((len(names), starts[-1]), MISSING, np.int16)
    column = {name: position for position, name in enumerate(names)}
    for d, data in enumerate(datasets):
        for name, values in zip(data.names, data.codes, strict=True):
            if name in column:
                codes[column[name], starts[d] : starts[d + 1]] = values
    return Stack(codes, starts, sizes, level_sets(codes, sizes))


class Tabulator:
    """Counts queries on one stack, reusing its scratch space."""

    def __init__(self, stack: Stack) -> None:
        rows = int(stack.starts[-1])
        self.stack = stack
        self.counter = new_counter(rows)
        self.cells = np.empty((rows + 1, 4), np.int32)
        self.ends = np.zeros(len(stack.starts), np.int32)

    def tabulate(self, query: Ints) -> tuple[NDArray[np.int64], Levels, float]:
        """The observed strata's tables, the declared levels, and the rows per declared cell."""
        df = stack_cells(self.stack, query, self.counter, self.cells, self.ends, False)
        cells = self.cells[: self.ends[-1]]
        sizes = self.stack.sizes[np.diff(self.ends) > 0]
        x, y = sizes[:, query[:2]].max(axis=0, initial=0).tolist()
        levels = Levels(x, y, sum(table_size(own, query[2:]) for own in sizes), df)
        observed, strata = np.unique(cells[:, STRATUM], return_inverse=True)
        if len(observed) * x * y > MAX_TABLE_CELLS:
            raise InputError(
                f"A test written in Python would need {len(observed):,} tables of {x} by {y}; "
                f"the limit is {MAX_TABLE_CELLS:,} cells. Bin the variables or use a built-in test."
            )
        tables = np.zeros((len(observed), x, y), np.int64)
        tables[strata, cells[:, X], cells[:, Y]] = cells[:, COUNT]
        return tables, levels, power(self.stack, query, self.cells, self.ends, True)


def tabulate(datasets: Sequence[Dataset], query: Sequence[str]) -> tuple[NDArray[np.int64], Levels]:
    """The tables of (x, y, given...) over the observed strata of all the data sets."""
    tabulator = Tabulator(stack_data(datasets, query))
    return tabulator.tabulate(np.arange(len(query), dtype=np.int32))[:2]


def to_cells(tables: NDArray[np.int64]) -> Ints:
    """The non-empty cells of ``tables[stratum, x, y]``, as the kernels take them."""
    tables = np.asarray(tables)
    if tables.ndim != 3 or (tables < 0).any() or (tables % 1 != 0).any():
        raise InputError("Tables must be an array of counts with axes (stratum, x, y).")
    where = np.nonzero(tables)
    return np.ascontiguousarray(np.column_stack([*where, tables[where]]), np.int32)
