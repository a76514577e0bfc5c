"""One test of independence at a time: for a user, and for pgmpy's and causal-learn's PC."""

import uuid
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Data, all_names, column_names
from permbn.data.schema import Declared
from permbn.errors import InputError, repeated, require_known
from permbn.independence.auto import AUTO
from permbn.independence.base import CIResult, CITest
from permbn.independence.builtin import to_result
from permbn.independence.catalogue import resolve_test
from permbn.independence.tester import Tester, Tests
from permbn.reading.reader import as_frame, as_tables


def ci_test(
    data: Data,
    x: Hashable,
    y: Hashable,
    *,
    given: Iterable[Hashable] | Hashable = (),
    test: Tests = AUTO,
    alpha: float = 0.05,
    seed: int = 0,
    combine: str | None = None,
    kinds: Declared = None,
) -> CIResult:
    """Test whether column ``x`` is independent of column ``y`` given the columns ``given``.

    Args:
        data: a frame or a file's path, or a list of them that share a structure. Rows with a
            missing cell in the query's columns are dropped; if none is left, the result is
            undecidable.
        x: a column's name.
        y: another column's name.
        given: the names of the conditioning columns, or a single name.
        test: a label such as ``"PGF"``, a test object, or a list with one per frame. The
            default, ``"auto"``, is PGM (`Moments`) on labels, and otherwise `Mixed`.
        alpha: the significance level. A p-value above it counts as independence.
        seed: with the columns' names, it fixes a Monte Carlo test's permutations.
        combine: ``"stratified"`` stacks the frames' tables and tests once; ``"fisher"`` combines
            their p-values. The default is to stack whenever the tests allow it.
        kinds: what some columns hold, such as ``{"age": "numbers"}``. See `Schema.infer`.

    Returns:
        A `CIResult`, with the decision ``independent`` and the ``p_value``.

    References:
        Tsamardinos and Borboudakis (2010), Permutation testing improves Bayesian network
        learning.

    Example:
        Smoking tells of breathlessness, but only through lung cancer and bronchitis:

        >>> import permbn
        >>> frame = permbn.sample("asia", 2000, seed=0)
        >>> permbn.ci_test(frame, "smoke", "dysp").independent
        False
        >>> permbn.ci_test(frame, "smoke", "dysp", given=["lung", "bronc"]).independent
        True
    """
    tables = as_tables(data)
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    query = [str(name) for name in (x, y, *given)]
    require_known("column", query, all_names(tables))
    if twice := repeated(query):
        raise InputError(f"Column {twice[0]!r} appears twice in the query.")
    # The query's columns alone, so that an unusable column elsewhere does no harm.
    tester = Tester(
        tables, test=test, alpha=alpha, seed=seed, combine=combine, only=query, kinds=kinds
    )
    answer = _ask(tester, query)
    if answer["performed"]:
        return to_result(answer)
    if all(chosen.gives_p_value for chosen in tester.tests):
        return CIResult.from_p(1.0, alpha, statistic=0.0, df=0.0, undecidable=True)
    return CIResult(independent=True, statistic=0.0, undecidable=True)


def _ask(tester: Tester, query: list[str]) -> Any:
    require_known("column", query, tester.names)
    return tester.answer(np.array([[*map(tester.names.index, query)]]))[0]


class _Queries:
    """Answers one query at a time, on data that is encoded once for each alpha."""

    def __init__(self, data: pd.DataFrame, test: str | CITest, seed: int, kinds: Declared) -> None:
        self._tester = partial(Tester, data, test=test, seed=seed, kinds=kinds)
        self._field = "p_value" if resolve_test(test).gives_p_value else "independent"
        column_names(data)  # Refuses what is no table.
        self._testers: dict[float, Tester] = {}
        self.p_value_: float | None = None
        self.effect_size_ = None

    def p_value(self, query: Iterable[Hashable], alpha: float) -> float:
        """The p-value; from a test that only decides, 1 for independent and 0 for dependent."""
        if alpha not in self._testers:
            self._testers[alpha] = self._tester(alpha=alpha)
        answer = _ask(self._testers[alpha], [*map(str, query)])
        return float(answer[self._field]) if answer["performed"] else 1.0

    def __call__(
        self,
        X: Hashable,
        Y: Hashable,
        Z: Iterable[Hashable] = (),
        significance_level: float = 0.05,
        **_: object,
    ) -> bool:
        p_value = self.p_value([X, Y, *Z], significance_level)
        # pgmpy's orient_rule="pvalue" reads this. Its threads overwrite it, so decide without it.
        self.p_value_ = p_value
        return p_value > significance_level

    def __getstate__(self) -> dict[str, Any]:
        # scikit-learn's clone copies this object, and a tester's queue cannot be copied.
        return {**self.__dict__, "_testers": {}}


def for_pgmpy(
    data: pd.DataFrame, *, test: str | CITest = AUTO, seed: int = 0, kinds: Declared = None
) -> Any:
    """Let pgmpy's PC use one of permbn's tests.

    Args:
        data: the frame that the test reads. Fit pgmpy's PC on the same one.
        test, seed, kinds: as for `ci_test`.

    Returns:
        What to pass as ``PC(ci_test=...)``: a callable of ``(X, Y, Z, significance_level)`` that is
        true for independence.

    Example:
        >>> import permbn
        >>> from pgmpy.causal_discovery import PC
        >>> frame = permbn.sample("asia", 2000, seed=0)[["smoke", "lung", "bronc"]]
        >>> learner = PC(ci_test=permbn.for_pgmpy(frame), show_progress=False).fit(frame)
        >>> sorted(map(sorted, learner.skeleton_.edges))
        [['bronc', 'smoke'], ['lung', 'smoke']]
    """
    return _Queries(as_frame(data), test, seed, kinds)


def for_causal_learn(*, test: str | CITest = AUTO, alpha: float = 0.05, seed: int = 0) -> str:
    """Let causal-learn's searches use one of permbn's tests. causal-learn must be installed.

    Args:
        test: a label such as ``"PGF"``, or a test object. The default is that of `ci_test`.
        alpha: matters only to a test that decides without a p-value, such as PGA. Give the
            search the same alpha.
        seed: fixes a Monte Carlo test's permutations.

    Returns:
        The name under which the test is now registered, to pass as ``indep_test``.

    Example:
        >>> import permbn
        >>> from causallearn.search.ConstraintBased.PC import pc
        >>> rows = permbn.sample("asia", 2000, seed=0)[["lung", "either", "xray"]].to_numpy()
        >>> found = pc(rows, 0.05, permbn.for_causal_learn(), show_progress=False)
        >>> [str(edge) for edge in found.G.get_graph_edges()]
        ['X1 --- X2', 'X2 --- X3']
    """
    try:
        from causallearn.utils.cit import register_ci_test
    except ImportError as error:
        raise ImportError("This needs causal-learn: pip install causal-learn.") from error

    name = f"permbn-{uuid.uuid4().hex}"
    register_ci_test(name, _adapter(name, test, alpha, seed))
    return name


def _adapter(name: str, test: str | CITest, alpha: float, seed: int) -> Any:
    from causallearn.utils.cit import CIT_Base

    class Adapter(CIT_Base):
        method = name

        def __init__(self, data: Any, **options: Any) -> None:
            super().__init__(data, **options)
            self._queries = _Queries(pd.DataFrame(data), test, seed, None)

        def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
            given = () if condition_set is None else condition_set
            return self._queries.p_value([X, Y, *given], alpha)

        def __reduce__(self) -> tuple[Any, ...]:
            # causal-learn's results hold their test, and pickle cannot name a local class.
            return _restore, (self.data, name, test, alpha, seed)

    return Adapter


def _restore(data: Any, *settings: Any) -> Any:
    return _adapter(*settings)(data)
