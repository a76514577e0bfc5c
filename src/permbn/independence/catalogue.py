"""The built-in tests by label."""

from collections.abc import Sequence

from permbn.data.dataset import Dataset
from permbn.errors import InputError, require_known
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
#: PGM if every column holds labels, and otherwise Mixed, which is PGM on labels.
AUTO = "auto"


def default_label(datasets: Sequence[Dataset]) -> str:
    """The test that "auto" comes to."""
    return "Mixed" if any(data.numbers or data.scales for data in datasets) else "PGM"


def resolve_test(test: str | CITest) -> CITest:
    """The test that a label names, or the given test object."""
    if isinstance(test, CITest):
        return test
    if not isinstance(test, str):
        raise InputError(f"test must be a label or an instance of permbn.CITest, not {test!r}.")
    require_known("test", [test], [AUTO, *TESTS])
    return TESTS["Mixed" if test == AUTO else test]
