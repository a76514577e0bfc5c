"""One package per experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

from permbn.errors import InputError, unknown
from permbn.independence.base import CITest
from permbn.runner.targets import build


def load_tests(labels: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, CITest]:
    """The test objects for a config's ``tests``, from the definitions under its ``test``."""
    tests = {}
    for label in labels:
        if label not in catalogue:
            raise unknown("test", label, catalogue)
        tests[label] = build(f"test.{label}", catalogue[label])
        if not isinstance(tests[label], CITest):
            raise InputError(f"test.{label} must subclass permbn.CountTest or permbn.CITest.")
    return tests
