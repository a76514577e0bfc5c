"""A user's rows: their likelihood, a column predicted from the others, and their gaps filled."""

import math
import warnings
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from permbn.data.cells import Cells, cells_of, number
from permbn.data.column import Column, Kind
from permbn.data.dataset import Table
from permbn.data.encoding import MISSING, label
from permbn.data.schema import Schema
from permbn.data.unseen import warn_of_unseen
from permbn.errors import InputError, listed, require_known
from permbn.networks.columns import hidden_cells, values_of
from permbn.networks.elimination import Engine
from permbn.networks.gaps import DRAWS, Guess, guesses, sound_guesses
from permbn.networks.joint import Joint
from permbn.nodes.base import Values
from permbn.nodes.wild import FAR as LEAP
from permbn.nodes.wild import is_code
from permbn.numerics.arrays import Codes, Floats, Matrix, Positions
from permbn.reading.new_rows import Reading
from permbn.reading.options import ReadOptions
from permbn.reading.reader import as_frame, read_tables

#: A frame, a `Dataset` or a file.
Source: TypeAlias = "Table | str | PathLike[str]"
#: A number is far outside the data if it passes their range by this share of its width.
FAR = 0.5
#: This share is enough for one that is under a tenth of their least, like kilograms among grams.
SLIP = 0.1


class ExtrapolationWarning(UserWarning):
    """A number lies far outside those that the network was fitted on."""


def new_frame(schema: Schema, source: Source) -> pd.DataFrame:
    """A file is read so that the network's labels stay labels, such as NA for North America."""
    if not isinstance(source, str | PathLike):
        return as_frame(source)
    kept = Reading.keeping(schema)
    options = ReadOptions(missing=kept.missing, categorical=kept.categorical, na_settled=True)
    return read_tables([Path(source)], options)[0]


def encode(schema: Schema, frame: pd.DataFrame, ignored: Collection[str] = ()) -> Values:
    """Each column's floats or codes. One that is ``ignored`` or absent has only gaps."""
    cells = {name: own for name, own in cells_of(frame).items() if name not in ignored}
    if absent := [name for name in schema if name not in cells and name not in ignored]:
        if len(absent) + len(ignored) == len(schema):
            require_known("column", absent, cells)
        warnings.warn(f"Absent columns count as missing: {listed(absent, 8)}.", stacklevel=4)
    columns = {name: values_of(own, cells.get(name), len(frame)) for name, own in schema.items()}
    labels = [name for name in schema if name in cells and schema[name].levels]
    warn_of_unseen([cells[name] for name in labels], [columns[name] for name in labels])
    return screened(schema, [*columns.values()], blank_codes=True)


def screened(schema: Schema, columns: Values, blank_codes: bool = False) -> Values:
    """Warn of numbers far outside the data.

    With ``blank_codes``, one such as -999 that no measurement could reach is a gap, as in fitting.
    """
    columns, coded, far = [*columns], [], []
    for at, (column, values) in enumerate(zip(schema.columns, columns, strict=True)):
        if column.kind is Kind.NUMBERS and column.range:
            low, high = column.range
            beyond, width = abs(values - values.clip(low, high)), high - low
            odd = np.unique(values[(beyond > LEAP * width) | ((values < 0) & (low >= 0))])
            if codes := [value for value in odd if blank_codes and is_code(label(value))]:
                columns[at] = values = np.where(np.isin(values, codes), np.nan, values)
                coded.append(f"{column.name} ({listed(map(label, codes), 3)})")
            share = np.where((values < low / 10) & (low > 0), SLIP, FAR)
            if len(out := values[(beyond > share * width) & ~np.isnan(values)]):
                far.append(f"{column.name}={out[0]:g} (the data had {low:g} to {high:g})")
    if coded:
        message = f"Took values that look like codes for a gap as missing, in {listed(coded, 8)}."
        warnings.warn(message, stacklevel=5)
    if far:
        message = f"Answers are guesses where a value is far outside the data: {listed(far, 8)}."
        warnings.warn(message, ExtrapolationWarning, stacklevel=5)
    return columns


def log_likelihood(joint: Joint, source: Source, rng: np.random.Generator) -> Floats:
    frame = new_frame(joint.schema, source)
    require_known("column", joint.schema, cells_of(frame))
    columns = encode(joint.schema, frame)
    if joint.all_tables:
        return joint.engine.log_joint(np.array(columns))[:, 0].copy()
    hidden, result = hidden_cells(columns), np.zeros(len(frame))
    # An observed cell with a hidden parent is explained by that parent's group.
    explained = ~hidden & np.array([hidden[[*own]].any(axis=0) for own in joint.parents])
    for at, node in enumerate(joint.nodes):
        rows = ~(hidden[at] | explained[at])
        result[rows] += node.log_density([columns[member][rows] for member in joint.dag.family(at)])
    groups, poor = np.zeros(len(frame)), hidden.any(axis=0)
    for draws in (4 * DRAWS, 64 * DRAWS):
        groups[poor], wanted, poor = 0.0, explained & poor, np.zeros(len(frame), bool)
        for guess in guesses(joint, columns, wanted, rng, draws):
            groups[guess.rows] += scipy.special.logsumexp(guess.logs, axis=0) / guess.size
            poor[guess.rows[guess.poor]] = True
    if poor.any():
        warnings.warn(
            f"The gaps of {poor.sum():,} row(s) were hard to sample, so their log likelihood is "
            "rough, and probably too low.",
            stacklevel=3,
        )
    return result + groups


def predict(joint: Joint, source: Source, target: str, rng: np.random.Generator) -> pd.Series:
    frame, node = new_frame(joint.schema, source), joint.dag.position(target)
    columns = encode(joint.schema, frame, [joint.names[node]])
    wanted = np.zeros((len(columns), len(frame)), bool)
    wanted[node] = True
    values, column = _filled(joint, columns, wanted, rng, False)[node], joint.schema.columns[node]
    if column.levels:
        values = _spelt(column, cells_of(frame).get(column.name))[values]
    return pd.Series(values, frame.index, name=target).infer_objects()


def impute(joint: Joint, source: Source, rng: np.random.Generator, draw: bool) -> pd.DataFrame:
    frame = new_frame(joint.schema, source)
    cells, columns, result = cells_of(frame), encode(joint.schema, frame), frame.copy()
    wanted = hidden_cells(columns)
    for node, name in enumerate(joint.names):
        # A value that is no level tells nothing, but it is the user's, and stays.
        wanted[node] &= name in cells and cells[name].positions < 0
    filled, places = _filled(joint, columns, wanted, rng, draw), [*cells]
    for column, gaps, values in zip(joint.schema.columns, wanted, filled, strict=True):
        if gaps.any():
            new = _spelt(column, cells[column.name])[values] if column.levels else values
            at = places.index(column.name)
            result.isetitem(at, _put(frame.iloc[:, at], gaps, new[gaps]))
    return result


def _filled(
    joint: Joint, columns: Values, wanted: Matrix, rng: np.random.Generator, draw: bool
) -> Values:
    """The columns with the ``wanted`` cells drawn together, or else each at its best guess."""
    if joint.all_tables:
        return [*fill_tables(joint.engine, np.array(columns), wanted, rng if draw else None)]
    filled = [column.copy() for column in columns]
    for guess in sound_guesses(joint, columns, wanted, rng):
        _require_possible(guess.rows, guess.logs)
        drawn = np.take_along_axis(guess.values, guess.picks[:1], axis=0)[0]
        filled[guess.node][guess.rows] = drawn if draw else _best(guess)
    return filled


def _best(guess: Guess) -> NDArray[Any]:
    """A number's mean, or a label's likeliest level."""
    if guess.values.dtype.kind == "f":
        return np.asarray((guess.weights * guess.values).sum(axis=0))
    chances = np.zeros((guess.values.max() + 1, len(guess.rows)))
    np.add.at(chances, (guess.values, np.arange(len(guess.rows))), guess.weights)
    return np.asarray(chances.argmax(axis=0))


def fill_tables(
    engine: Engine, codes: Codes, wanted: Matrix, rng: np.random.Generator | None
) -> Codes:
    """The codes with the ``wanted`` cells drawn exactly or, with no ``rng``, at their likeliest."""
    filled = codes.copy()
    for node in np.flatnonzero(wanted.any(axis=1)).tolist():
        rows = np.flatnonzero(wanted[node])
        logs = engine.log_joint((codes if rng is None else filled)[:, rows], node)
        _require_possible(rows, logs.T)
        noise = 0 if rng is None else rng.gumbel(size=logs.shape)
        filled[node, rows] = (logs + noise).argmax(axis=1)
    return filled


def _require_possible(rows: Positions, logs: Floats) -> None:
    if impossible := listed(map(str, rows[np.isneginf(logs).all(axis=0)]), 8):
        raise InputError(
            f"This network gives probability zero to the row(s) at position {impossible}, counted "
            "from 0. Mend them, or fit with smoothing above 0."
        )


def _spelt(column: Column, cells: Cells | None) -> NDArray[Any]:
    """Each level as the user's column holds it: 1 and not "1", if its cells are numbers."""
    spelt = np.array(column.levels, object)
    known = pd.Series([] if cells is None else cells.array).dropna().drop_duplicates()
    if not any(isinstance(value, str) for value in known):
        if set(column.levels) <= {"False", "True"}:
            spelt[:] = [level == "True" for level in column.levels]
        elif all(label(value := number(own)) == own and not math.isnan(value) for own in spelt):
            spelt[:] = [float(own) if number(own) % 1 else int(number(own)) for own in spelt]
    if len(known) and (column.cuts is None or isinstance(known.dtype, pd.CategoricalDtype)):
        codes = column.codes(known)
        spelt[codes[codes != MISSING]] = known.to_numpy(object)[codes != MISSING]
    return spelt


def _put(column: pd.Series, gaps: Matrix, values: NDArray[Any]) -> pd.Series:
    """The column with values in its gaps. It keeps its dtype if that can hold them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(pd.Index(values).difference(column.cat.categories))
    cells = column.to_numpy(object, copy=True)
    cells[gaps] = values
    filled = pd.Series(cells, column.index, object)
    try:
        return filled.astype(column.dtype)
    except (TypeError, ValueError):
        return filled.infer_objects()
