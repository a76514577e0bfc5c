"""The built-in tests by label."""

from permbn.errors import InputError, require_known
from permbn.independence.auto import AUTO
from permbn.independence.base import CITest
from permbn.independence.builtin import (
    Adjustable,
    Asymptotic,
    ExactMean,
    Fitted,
    Moments,
    Permutation,
)
from permbn.independence.fisher_z import FisherZ
from permbn.independence.mixed import Mixed

TESTS: dict[str, CITest] = {
    label.format(letter): test
    for letter, statistic in (("G", "g"), ("X", "pearson"))
    for label, test in {
        "A{}": Asymptotic(statistic=statistic),
        "A{}h": Asymptotic(statistic=statistic, adjusted=True),
        "P{}B": Permutation(statistic=statistic),
        "P{}A": Adjustable(statistic=statistic),
        "P{}F": Fitted(statistic=statistic),
        "P{}E": ExactMean(statistic=statistic),
        "P{}M": Moments(statistic=statistic),
    }.items()
} | {"FisherZ": FisherZ(), "Mixed": Mixed()}


def resolve_test(test: str | CITest) -> CITest:
    """The test that a label names, or the given test object."""
    if isinstance(test, CITest):
        return test
    if not isinstance(test, str):
        raise InputError(f"test must be a label or an instance of permbn.CITest, not {test!r}.")
    require_known("test", [test], [AUTO, *TESTS])
    return TESTS["Mixed" if test == AUTO else test]
