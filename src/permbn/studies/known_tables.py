"""The config of a real table with a known graph."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from permbn.data.digits import data_folder
from permbn.errors import InputError, require_known
from permbn.evaluation.real_tables import RealTable
from permbn.networks.conversion import as_graph
from permbn.reading.reader import read_table
from permbn.runner.limits import check_limits, least


@dataclass(frozen=True)
class AbsentTable:
    """A published table of which this machine has no copy."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class TableConfig:
    """The keys of a ``network/NAME.yaml`` that has ``data``. docs/benchmarking.md explains them."""

    data: str
    truth: str
    title: str | None = None
    where: dict[str, list[str]] = field(default_factory=dict)
    rows: Annotated[int | None, least(1)] = None
    reading: dict[str, Any] = field(default_factory=dict)
    origin: str | None = None

    def load(self) -> RealTable | AbsentTable:
        check_limits(self)
        if (path := _find(self.data)) is None:
            reason = f"There is no file {self.data} in the working folder or in PERMBN_DATA."
            if self.origin is None:
                raise InputError(reason)
            return AbsentTable(f"{reason} Make it from {self.origin}: see docs/benchmarking.md.")
        # As typed, so that the condition 01 is not the number 1.
        declared = self.reading.get("categorical", [])
        labels = [*([declared] if isinstance(declared, str) else declared), *self.where]
        frame = read_table(path, **self.reading | {"categorical": labels})
        for column, values in self.where.items():
            require_known(f"value of {column}", values, frame[column].dropna().unique())
            frame = frame[frame[column].isin(values)].drop(columns=column)
        return RealTable.of(frame[: self.rows], as_graph(_find(self.truth) or self.truth))


def _find(name: str) -> Path | None:
    paths = (Path(name).expanduser(), data_folder() / name)
    # Unlike Path.is_file, this takes a graph's text that is too long for a file's name.
    return next(filter(os.path.isfile, paths), None)
