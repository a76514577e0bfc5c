"""Setting aside the wild values and rows of a table, before a learner takes them for evidence."""

from dataclasses import replace

import numpy as np

from permbn.data.advice import option
from permbn.data.cells import number
from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.errors import listed
from permbn.nodes.wild import is_code, stands_apart, wild, wild_rows
from permbn.numerics.arrays import Floats


def tame(data: Dataset) -> tuple[Dataset, list[str], int]:
    """The data with gaps for its wild values, and without its wild rows.

    Returns:
        That data, sentences on its odd values, and the number of rows left out.
    """
    measured = {**data.numbers, **_coded_scales(data)}
    if not measured:
        return data, [], 0
    found = {name: rows for name, values in measured.items() if (rows := wild(values)).any()}
    remarks = []
    if found:
        codes, numbers = data.codes.copy(), dict(data.numbers)
        for name, rows in found.items():
            codes[data.names.index(name), rows] = MISSING
            if name in numbers:
                numbers[name] = np.where(rows, np.nan, numbers[name])
        data = replace(data, codes=codes, numbers=numbers)
        named = _named({name: measured[name][rows] for name, rows in found.items()})
        remarks.append(
            f"Took values that lie far from all others as missing, in {named}. To keep them, give "
            f"{option('keep_rows', True)}."
        )
    apart = {name: stands_apart(values) for name, values in data.numbers.items()}
    if apart := {name: values for name, values in apart.items() if len(values)}:
        remarks.append(
            f"Many rows have one value that lies apart from all others, in {_named(apart)}. It was "
            "taken as measured. If it marks a gap, make those cells missing."
        )
    rows = wild_rows([*data.numbers.values()], data.codes)
    return data.take(np.flatnonzero(~rows)) if rows.any() else data, remarks, int(rows.sum())


def _coded_scales(data: Dataset) -> dict[str, Floats]:
    """The values of undeclared labels that are all numbers, if one looks like a code for a gap."""
    found = {}
    for name, levels, codes in zip(data.names, data.levels, data.codes, strict=True):
        if any(map(is_code, levels)) and name in data.schema:
            values = np.array([*map(number, levels)])
            if data.schema[name].reason != "declared" and not np.isnan(values).any():
                found[name] = np.append(values, np.nan)[codes]
    return found


def _named(values: dict[str, Floats]) -> str:
    spelt = {name: listed(map("{:g}".format, np.unique(own))) for name, own in values.items()}
    return listed((f"{name} ({own})" for name, own in spelt.items()), 8)
