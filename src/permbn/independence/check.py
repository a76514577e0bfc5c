"""Trying a test of independence on made-up data, for the author of a new one."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtr

from permbn.data.column import Kind
from permbn.errors import require_integer, require_probability
from permbn.independence.base import CIResult, CITest, CountTest, Levels
from permbn.independence.catalogue import resolve_test
from permbn.independence.engines import checked
from permbn.numerics.seeds import derive_seed

#: The chance that luck alone gives one rejection rate a verdict other than "calibrated".
FALSE_ALARM = 0.001
# The levels of X and of Y, and the number of binary given variables.
_SHAPES = ((2, 2, 1), (3, 3, 2), (4, 4, 5))
_ROWS = (30, 100, 500)


@dataclass(frozen=True, eq=False)
class CheckReport:
    """The findings of `check_test`. Print it; it is true if every check passed.

    Attributes:
        problems: by check, what went wrong, or ``None``.
        calibration: the rejection ``rate`` of a true null, its ``standard_error`` and a
            ``verdict``, by ``shape`` (X, Y, strata) and ``rows``. Empty if the test is not valid.
    """

    alpha: float
    problems: dict[str, str | None]
    calibration: pd.DataFrame

    @property
    def passed(self) -> bool:
        return not any(self.problems.values())

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [
            f"FAIL  {name}: {problem}" if problem else f"ok    {name}"
            for name, problem in self.problems.items()
        ]
        if len(self.calibration):
            table = self.calibration.to_string(index=False, float_format="%.3f")
            lines += ["", f"Rejections of a true null at alpha = {self.alpha}:", table]
        return "\n".join(lines)


def check_test(
    test: str | CITest, *, alpha: float = 0.05, trials: int = 400, seed: int = 0
) -> CheckReport:
    """Try a test on made-up data, and report what is wrong with it and how it is calibrated.

    The test must give valid results, be symmetric in X and Y, repeat under one seed, survive
    degenerate tables, hold its level on dense tables and find a strong dependence. Poor
    calibration in sparse tables is reported but fails no check: most tests have it.

    Args:
        test: a test object, or a label such as ``"AGh"``.
        alpha: the significance level.
        trials: the number of data sets from which each rejection rate is estimated.
        seed: fixes the data and the test's random numbers.

    Returns:
        A report to print. Its ``passed`` is true if every check passed, ``problems`` says for each
        check what went wrong or ``None``, and ``calibration`` is a frame of how often a true null
        is rejected, by shape of table and number of rows.

    Example:
        >>> import permbn
        >>> class Never(permbn.CountTest):
        ...     def test_counts(self, tables, levels, alpha, rng):
        ...         return permbn.CIResult.from_p(1.0, alpha)
        >>> report = permbn.check_test(Never(), trials=20)
        >>> [check for check, problem in report.problems.items() if problem]
        ['finds dependence']
    """
    require_probability("alpha", alpha)
    require_integer("trials", trials, 1)
    require_integer("seed", seed, 0)
    trial = _Trial(resolve_test(test), alpha, trials, int(seed))
    rates: list[dict[str, object]] = []
    checks: dict[str, Callable[[], object]] = {
        "valid results": lambda: rates.extend(list(trial.calibrate())),
        "symmetric": trial.check_symmetry,
        "repeatable": trial.check_repeatability,
        "degenerate tables": trial.check_degenerate,
        "holds its level": trial.check_level,
        "finds dependence": trial.check_power,
    }
    if {Kind.LABELS, Kind.NUMBERS}.issubset(trial.test.kinds or ()):
        checks["numbers beside labels"] = trial.check_numbers
    problems: dict[str, str | None] = dict.fromkeys(checks)
    for name, check in checks.items():
        try:
            check()
        except _Problem as problem:
            problems[name] = str(problem)
    return CheckReport(alpha, problems, pd.DataFrame(rates))


class _Problem(Exception):
    """Ends a check, with what the test did wrong."""


@dataclass(frozen=True)
class _Case:
    """Rows of small integers. The given variables, ``z[variable, row]``, are binary.

    Only a test that takes both labels and numbers meets floats too.
    """

    name: str
    x: NDArray[Any]
    y: NDArray[Any]
    z: NDArray[Any]
    levels: tuple[int, int]

    def ask(self, test: CITest, alpha: float, rng: np.random.Generator) -> CIResult:
        if not isinstance(test, CountTest):
            given = pd.DataFrame(self.z.T).add_prefix("z")
            x, y = pd.Series(self.x, name="x"), pd.Series(self.y, name="y")
            return test.test_columns(x, y, given, alpha, rng)
        (r, c), strata = self.levels, 2 ** len(self.z)
        tables = np.zeros((strata, r, c), np.int64)
        np.add.at(tables, (2 ** np.arange(len(self.z)) @ self.z, self.x, self.y), 1)
        levels = Levels(r, c, strata, (r - 1) * (c - 1) * strata)
        return test.test_counts(tables[tables.any(axis=(1, 2))], levels, alpha, rng)


@dataclass(frozen=True)
class _Trial:
    test: CITest
    alpha: float
    trials: int
    seed: int

    def calibrate(self) -> Iterator[dict[str, object]]:
        for shape, rows in product(_SHAPES, _ROWS):
            rate, verdict = self._rejections(partial(self._null, shape, rows))
            yield {
                "shape": _describe(shape),
                "rows": rows,
                "rate": rate,
                "standard_error": math.sqrt(rate * (1 - rate) / self.trials),
                "verdict": verdict,
            }

    def check_symmetry(self) -> None:
        for draw, shape in enumerate(((2, 4, 0), (3, 2, 1), (3, 3, 2)) * 2):
            case = self._null(shape, 60, draw)
            # A Monte Carlo test may permute other rows once X and Y swap, so compare averages.
            a, b = (
                np.array([_score(self._ask(side, stream)) for stream in range(16)])
                for side in (case, replace(case, x=case.y, y=case.x, levels=case.levels[::-1]))
            )
            if abs(a.mean() - b.mean()) > 6 * math.sqrt((a.var() + b.var()) / 15) + 1e-7:
                raise _Problem(
                    f"on {case.name}, swapping X and Y takes p from {a.mean():.4g} "
                    f"to {b.mean():.4g}."
                )

    def check_repeatability(self) -> None:
        for draw, shape in enumerate(_SHAPES * 4):
            case = self._null(shape, 100, draw)
            # Compared as text, in which a NaN statistic equals itself.
            if repr(self._ask(case)) != repr(self._ask(case)):
                raise _Problem(
                    f"two runs on {case.name} differ under one seed. Draw every random number "
                    "from the rng argument, and keep no state."
                )

    def check_degenerate(self) -> None:
        varied, constant = np.arange(8) % 2, np.zeros(8, np.int64)
        nothing, z = np.empty((0, 8), np.int64), varied[None]
        each_alone = np.array(list(product((0, 1), repeat=3))).T
        for case in (
            _Case("a constant X", constant, varied, nothing, (1, 2)),
            _Case("a Y with one level observed of three", varied, constant, nothing, (2, 3)),
            _Case("a single row", constant[:1], constant[:1], nothing[:, :1], (1, 1)),
            _Case("an X that Z determines", varied, np.arange(8) // 4, z, (2, 2)),
            _Case("one row in each stratum", varied, varied, each_alone, (2, 2)),
        ):
            if not self._ask(case).independent:
                raise _Problem(f"it finds dependence in {case.name}, which cannot show any.")
        self._ask(_Case("X = Y, with unused levels", varied, varied, constant[None], (3, 3)))

    def check_level(self) -> None:
        rate, verdict = self._rejections(partial(self._null, (2, 2, 1), 1000))
        if verdict == "liberal":
            raise _Problem(f"it rejects {rate:.1%} of true nulls on 2x2x2 tables of 1,000 rows.")

    def check_power(self) -> None:
        null = self._null((3, 3, 1), 300, 0)
        y = np.where(np.arange(300) % 5, null.x, null.y)
        case = _Case("300 rows in which Y mostly equals X", null.x, y, null.z, null.levels)
        if self._ask(case).independent:
            raise _Problem(f"it finds independence in {case.name}. Is p the wrong tail?")

    def check_numbers(self) -> None:
        rate, verdict = self._rejections(self._mixed_null)
        null = self._mixed_null(0)
        if verdict == "liberal":
            raise _Problem(f"it rejects {rate:.1%} of true nulls on {null.name}.")
        if self._ask(replace(null, y=null.y + 2 * null.x)).independent:
            raise _Problem("it finds independence in 300 rows of a number that follows a label.")

    def _mixed_null(self, draw: int) -> _Case:
        rng = np.random.default_rng(derive_seed("check", self.seed, "numbers", draw))
        z, a, b = rng.normal(size=(3, 300))
        name = "a label and a number that both follow a given number"
        return _Case(name, (z + a > 0).astype(np.int64), z + b, z[None], (2, 1))

    def _rejections(self, null: Callable[[int], _Case]) -> tuple[float, str]:
        count = sum(not self._ask(null(draw), draw).independent for draw in range(self.trials))
        if count and 1 - bdtr(count - 1, self.trials, self.alpha) < FALSE_ALARM / 2:
            return count / self.trials, "liberal"
        low = bdtr(count, self.trials, self.alpha) < FALSE_ALARM / 2
        return count / self.trials, "conservative" if low else "calibrated"

    def _null(self, shape: tuple[int, int, int], rows: int, draw: int) -> _Case:
        """X and Y both follow Z, and linearly, so that a test of correlation is fairly tried."""
        rng = np.random.default_rng(derive_seed("check", self.seed, shape, rows, draw))
        r, c, given = shape
        z = rng.integers(0, 2, (given, rows))
        chance = 0.3 + 0.4 * z[0] if given else np.full(rows, 0.5)
        x, y = rng.binomial(r - 1, chance), rng.binomial(c - 1, chance)
        return _Case(f"a {_describe(shape)} table of {rows} rows", x, y, z, (r, c))

    def _ask(self, case: _Case, stream: int = 0) -> CIResult:
        rng = np.random.default_rng(derive_seed("check", self.seed, stream))
        try:
            result = checked(self.test, case.ask(self.test, self.alpha, rng))
        except Exception as error:  # Whatever a user's test raises is a finding.
            raise _Problem(f"on {case.name} it raises {type(error).__name__}: {error}") from error
        if self.test.gives_p_value and result.independent != (_score(result) > self.alpha):
            raise _Problem(f"on {case.name} its decision is not p > alpha.")
        return result


def _describe(shape: tuple[int, int, int]) -> str:
    return f"{shape[0]}x{shape[1]}x{2 ** shape[2]}"


def _score(result: CIResult) -> float:
    return float(result.independent) if result.p_value is None else result.p_value
