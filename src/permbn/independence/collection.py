"""The data sets of one analysis, each with its test, and the rule that combines them."""

from collections.abc import Sequence
from dataclasses import dataclass

from permbn.data.dataset import Data, Dataset, all_names, as_tables
from permbn.errors import InputError, unknown
from permbn.independence.base import CITest, CountTest
from permbn.independence.catalogue import resolve_test

Tests = str | CITest | Sequence[str | CITest]
COMBINATIONS = ("fisher", "stratified")


@dataclass(frozen=True, eq=False)
class Collection:
    """Data sets aligned by column name.

    Attributes:
        names: the union of the columns, sorted.
        fisher: test each data set and combine the p-values; otherwise stack their tables.
    """

    datasets: tuple[Dataset, ...]
    tests: tuple[CITest, ...]
    names: tuple[str, ...]
    fisher: bool

    @classmethod
    def of(
        cls, data: Data, test: Tests, combine: str | None, only: Sequence[str] | None = None
    ) -> "Collection":
        """Check and encode what a user passed, or ``only`` some of its columns."""
        tables = as_tables(data)
        tests = each_test(test, len(tables))
        names = all_names(tables)
        fisher = _needs_fisher(tests, combine)
        pairs = zip(tables, tests, strict=True)
        datasets = tuple(Dataset.of(table, own.kinds, only) for table, own in pairs)
        return cls(datasets, tests, names if only is None else tuple(sorted(only)), fisher)


def each_test(test: Tests, count: int) -> tuple[CITest, ...]:
    """The test of each of ``count`` data sets."""
    chosen = list(test) if isinstance(test, list | tuple) else [test] * count
    if len(chosen) != count:
        raise InputError(f"There are {len(chosen)} tests for {count} data sets.")
    return tuple(map(resolve_test, chosen))  # type: ignore[arg-type]


def _needs_fisher(tests: Sequence[CITest], combine: str | None) -> bool:
    if combine is not None and combine not in COMBINATIONS:
        raise unknown("combine", combine, COMBINATIONS)
    if len(tests) == 1:
        return False
    stackable = isinstance(tests[0], CountTest) and all(test == tests[0] for test in tests)
    if combine == "stratified" and not stackable:
        raise InputError(
            "combine='stratified' needs the same test of counts for every data set. "
            "Use combine='fisher' for different tests or continuous data."
        )
    fisher = combine == "fisher" or not stackable
    if fisher and not all(test.gives_p_value for test in tests):
        raise InputError(
            "Fisher's rule needs p-values, and PGA, PXA and their like give only a decision. "
            "Choose another test, or combine='stratified'."
        )
    return fisher
