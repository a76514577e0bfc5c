"""One package per experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

from permbn.errors import InputError, unknown
from permbn.independence.base import CITest
from permbn.runner.plugins import build


def load_tests(labels: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, CITest]:
    """The test objects for a config's ``tests``, from the definitions under its ``test``."""
    for label in labels:
        if label not in catalogue:
            error = unknown("test", label, catalogue)
            raise InputError(f"{error} For a test of your own, give its folder as --config-dir.")
    return {label: build(f"test.{label}", catalogue[label], CITest) for label in labels}
