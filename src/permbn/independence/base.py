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
from permbn.data.counting import (
    COUNT,
    STRATUM,
    Ints,
    X,
    Y,
    new_counter,
    table_size,
)
from permbn.data.dataset import LABELLED, Dataset, Kinds
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.independence.kernels.stacks import Stack, stack_cells
from permbn.seeds import derive_seed

MAX_TABLE_CELLS = 100_000_000


@dataclass(frozen=True)
class Levels:
    """The declared domain of a query, whether or not every level was observed.

    Attributes:
        x, y: the numbers of levels of X and Y (the largest, when data sets are stacked).
        strata: the number of joint levels of the given variables.
        df: the nominal degrees of freedom, (x - 1)(y - 1) strata, summed over data sets.
    """

    x: int
    y: int
    strata: float
    df: float


@dataclass(frozen=True, kw_only=True)
class CIResult:
    """The answer to "is X independent of Y given Z?".

    Attributes:
        independent: whether p exceeds alpha.
        p_value: ``None`` from a test that only decides (PGA, PXA).
        log_p: the natural logarithm of p, finite where p underflows.
        statistic: G, Pearson's statistic, or the test's own.
        df: the degrees of freedom of the reference chi-square, if there is one.
        scale: ``statistic * scale`` is what meets that chi-square (1 except for PGM and PXM).
        n: the rows used, after those with a missing cell were dropped.
        permutations: the permuted tables that the answer rests on.
        undecidable: the data could not have shown dependence, as when Z determines X.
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
        """A result from a p-value. The caller of a test fills in ``n``."""
        p_value = float(p_value)
        log_p = -math.inf if p_value <= 0 else math.log(p_value)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=log_p, **fields)

    @classmethod
    def from_log_p(cls, log_p: float, alpha: float, **fields: Any) -> "CIResult":
        """A result from the logarithm of a p-value, for p-values that may underflow."""
        p_value = math.exp(log_p)
        return cls(independent=p_value > alpha, p_value=p_value, log_p=float(log_p), **fields)


#: A test bound to a data set. It takes the positions of (x, y, given...), the rows that are
#: complete in them, alpha and a seed.
BoundTest = Callable[[Ints, NDArray[np.bool_], float, int], CIResult]


class CITest(ABC):
    """A test that sees the columns. Subclass `CountTest` instead if counts are enough."""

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
        """Test ``x`` against ``y``. Rows with a missing cell are already dropped."""

    def bind(self, data: Dataset) -> BoundTest:
        """Prepare for many queries on one data set."""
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
        """The test as a function of positions in ``data``."""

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
    """A test of categorical variables that sees contingency tables."""

    kinds: ClassVar[Kinds] = LABELLED

    @abstractmethod
    def test_counts(
        self, tables: NDArray[np.int64], levels: Levels, alpha: float, rng: np.random.Generator
    ) -> CIResult:
        """Test the counts ``tables[stratum, x, y]``. Only observed strata are present."""

    def test_columns(
        self,
        x: pd.Series,
        y: pd.Series,
        given: pd.DataFrame,
        alpha: float,
        rng: np.random.Generator,
    ) -> CIResult:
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
        power, df = stack_cells(self.stack, query, self.counter, self.cells, self.ends)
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
        return tables, levels, power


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
