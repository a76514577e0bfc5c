"""One test of conditional independence."""

from collections.abc import Hashable, Iterable

import numpy as np

from permbn.data.dataset import Data, as_tables, column_names
from permbn.errors import InputError, unknown
from permbn.independence.base import CIResult
from permbn.independence.builtin import to_result
from permbn.independence.collection import Tests
from permbn.independence.tester import Tester


def ci_test(
    data: Data,
    x: Hashable,
    y: Hashable,
    *,
    given: Iterable[Hashable] | Hashable = (),
    test: Tests = "PGM",
    alpha: float = 0.05,
    seed: int = 0,
    combine: str | None = None,
) -> CIResult:
    """Test whether column ``x`` is independent of column ``y`` given the columns ``given``.

    Args:
        data: a frame, or a list of frames that share a structure. Rows with a missing cell in
            the query's columns are dropped; if none is left, the result is undecidable.
        test: a label such as ``"PGF"``, a test object, or a list with one per frame.
        seed: with the columns' names, it fixes a Monte Carlo test's permutations.
        combine: ``"stratified"`` stacks the frames' tables and tests once; ``"fisher"`` combines
            their p-values. The default is to stack whenever the tests allow it.

    Example:
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"x": list("aaaabbbb"), "y": list("ccccdddd")})
        >>> ci_test(frame, "x", "y", test="PGB").independent
        False
    """
    tables = as_tables(data)
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    query = [str(name) for name in (x, y, *given)]
    known = dict.fromkeys(name for table in tables for name in column_names(table))
    for name in query:
        if name not in known:
            raise unknown("column", name, known)
        if query.count(name) > 1:
            raise InputError(f"Column {name!r} appears twice in the query.")
    # The query's columns alone, so that an unusable column elsewhere does no harm.
    tester = Tester(tables, test=test, alpha=alpha, seed=seed, combine=combine, only=query)
    answer = tester.answer(np.array([[tester.names.index(name) for name in query]]))[0]
    if answer["performed"]:
        return to_result(answer)
    if all(chosen.gives_p_value for chosen in tester.collection.tests):
        return CIResult.from_p(1.0, alpha, statistic=0.0, df=0.0, undecidable=True)
    return CIResult(independent=True, statistic=0.0, undecidable=True)
