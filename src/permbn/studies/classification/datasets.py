"""From an entry of conf/dataset to the rows that it stands for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import pandas as pd
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from permbn.classifiers.table.examples import Examples, labelled_rows, read_examples
from permbn.classifiers.table.new_rows import read_new_rows
from permbn.data.digits import load_digit_set
from permbn.errors import InputError, require_known
from permbn.matlab import read_samples
from permbn.reading.options import ReadOptions, TableOptions
from permbn.studies.classification.problem import Problem

TEST_SHARE = 0.25
_GENERAL_KEYS = ("title", "manual", "digits", "train", "test")


@dataclass(frozen=True, kw_only=True)
class Source(TableOptions):
    """The schema of a data set's config: a built-in set of digits, or a user's files."""

    title: str | None = None
    manual: str = "usps"
    digits: str | None = None
    train: str | None = None
    test: str | None = None
    target: str | None = None

    @classmethod
    def from_config(cls, name: str, catalogue: Mapping[str, Any]) -> "Source":
        require_known("data set", [name], catalogue)
        require_known(f"key of dataset.{name}", catalogue[name], vars(cls()))
        try:
            return cast(Source, OmegaConf.to_object(OmegaConf.merge(cls, catalogue[name])))
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"dataset.{name}.{error.full_key}: {cause}.") from None
        except InputError as error:
            raise InputError(f"dataset.{name}: {error}") from None

    def load(self, name: str, seed: int) -> Problem:
        if self.digits is not None:
            self._refuse_table_keys(name, "a built-in set of digits")
            parts = load_digit_set(self.digits)
            return Problem.of(*(_numbered(part.pixels, part.labels) for part in parts))
        if not self.train:
            raise InputError(f"Name the file of training rows: dataset.{name}.train=FILE.")
        paths = [Path(text).expanduser() for text in (self.train, self.test) if text]
        if lost := [path for path in paths if not path.is_absolute() and not path.exists()]:
            raise InputError(
                f"dataset.{name}: There is no file {lost[0]} in {Path.cwd()}. The path is "
                "relative to the folder where the run was started: verify or resume it there."
            )
        if is_matrix := paths[0].suffix.lower() == ".mat":
            self._refuse_table_keys(name, "a .mat file, whose first row is the class")
        try:
            read = [*map(_samples, paths)] if is_matrix else self._tables(*paths)
        except InputError as error:
            hint = f" Here a flag is a key, as in dataset.{name}.header=false for --no-header."
            raise InputError(f"dataset.{name}: {error}{hint * ('--' in str(error))}") from None
        if not self.test:
            return Problem.held_out(read[0], TEST_SHARE, seed)
        _require_comparable(*read)
        return Problem.of(*read)

    def _refuse_table_keys(self, name: str, source: str) -> None:
        changed = [key for key, default in vars(Source()).items() if vars(self)[key] != default]
        if idle := [key for key in changed if key not in _GENERAL_KEYS]:
            raise InputError(f"dataset.{name}.{idle[0]} applies to a table, not to {source}.")

    def _tables(self, train_path: Path, test_path: Path | None = None) -> list[Examples]:
        if self.target is None:
            raise InputError("Its key target must name the column of classes.")
        options = ReadOptions(**{key: getattr(self, key) for key in vars(TableOptions())})
        train, reading = read_examples(train_path, options, self.target, warnings.warn)
        if test_path is None:
            return [train]
        target = str(train.labels.name)
        columns = {target: sorted(set(train.labels)), **train.levels()}
        options = replace(options, columns=(), drop=())
        table = read_new_rows(test_path, options, columns, target, reading, warnings.warn)
        if target not in table:
            raise InputError(f"{test_path} has no column {target!r}.")
        table = labelled_rows(table, target, warnings.warn)
        features = table.reindex(columns=train.features.columns)
        return [train, Examples(features, table[target].astype(object))]


def _numbered(values: Any, labels: Any) -> Examples:
    features = pd.DataFrame(values).add_prefix("x")
    return Examples(features, pd.Series(labels, name="class").astype(str).astype(object))


def _samples(path: Path) -> Examples:
    """The manual's matrix: one sample per column, the class first, all of it discrete."""
    samples = read_samples(path)
    numbered = _numbered(samples[1:].T, samples[0])
    return Examples(numbered.features.astype("category"), numbered.labels)


def _require_comparable(train: Examples, test: Examples) -> None:
    if train.features.shape[1] != test.features.shape[1]:
        raise InputError("The training and the test file have different numbers of features.")
    if unseen := sorted(set(test.labels) - set(train.labels)):
        raise InputError(
            f"The test file has the class {unseen[0]!r}, and the training file lacks it."
        )
