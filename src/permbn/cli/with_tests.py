"""The tests that a command's flags name, and data that is encoded for them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from permbn.cli.analysis import choose, load
from permbn.data.dataset import Dataset, encode_all
from permbn.data.series import warn_of_series
from permbn.errors import InputError
from permbn.independence.auto import AUTO, default_label
from permbn.independence.base import CITest
from permbn.independence.catalogue import TESTS, resolve_test
from permbn.reading.options import ReadOptions


def choose_tests(labels: Sequence[str], files: int) -> list[CITest]:
    """Each file's test."""
    if len(labels) not in (1, files):
        raise InputError(
            f"There are {len(labels)} tests for {files} file(s). Give --test once, or once "
            "for each file."
        )
    # One object for a label, because only equal tests can be stratified.
    chosen = {
        label: choose("test", label, [AUTO, *TESTS], resolve_test, CITest)
        for label in dict.fromkeys(labels)
    }
    return [chosen[label] for label in labels] * (files // len(labels))


def load_with_tests(
    files: Sequence[Path], labels: Sequence[str], reading: ReadOptions
) -> tuple[list[Dataset], list[str], list[CITest]]:
    return with_tests(load(files, reading), labels)


def with_tests(
    frames: Sequence[pd.DataFrame], labels: Sequence[str]
) -> tuple[list[Dataset], list[str], list[CITest]]:
    """The encoded data, the tests' labels with "auto" spelt out, and each file's test."""
    tests = choose_tests(labels, len(frames))
    datasets = encode_all(frames, [test.kinds for test in tests])
    warn_of_series(frames, datasets)
    return datasets, [default_label(datasets) if own == AUTO else own for own in labels], tests
