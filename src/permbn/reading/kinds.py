"""From columns of text to the kinds that a test or learner accepts, decided once for all files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from permbn.data.dataset import EVERY_KIND, LABELLED, Kind, Kinds, is_padded
from permbn.data.encoding import looks_numeric
from permbn.data.kinds import LABELS_FIRST, STRAY_WORDS, takes_both
from permbn.errors import InputError, about, listed
from permbn.reading.columns import as_numbers, equal_bins, has_levels, is_measurement, words_in
from permbn.reading.declared import Scales, ordered_dtype
from permbn.reading.misfits import misfit, refuse_misfits
from permbn.reading.options import Note, ReadOptions

BINNING_COST = (
    "Binning has a cost: two columns that both depend on a binned one can get a false edge, and a "
    "weak edge can be lost. --test Mixed and --learner posterior take numbers without binning."
)


@dataclass(frozen=True)
class Spelt:
    """A file's columns as text or, where declared so, as Categoricals.

    ``floats`` names those that the file itself stores as floating-point numbers.
    """

    path: Path
    frame: pd.DataFrame
    floats: frozenset[str]


class _Column:
    """A column in all the files that have it."""

    def __init__(self, name: str, tables: Sequence[Spelt]) -> None:
        self.name, self._floats = name, any(name in table.floats for table in tables)
        self._files = [table for table in tables if name in table.frame]
        self.parts = [table.frame[name] for table in self._files if _is_text(table.frame[name])]
        self.declared = len(self.parts) < len(self._files)
        whole = pd.concat(self.parts) if self.parts else pd.Series(name=name, dtype=object)
        self.words = words_in(whole)
        #: The cells that are numbers, if those are most of the values.
        self.numbers = whole[~whole.isin(self.words)]
        if len(self.words) >= self.numbers.nunique():
            self.numbers = whole[:0]
        self._padded = is_padded(self.numbers)

    @cached_property
    def many_numbers(self) -> bool:
        """Whether its numbers are too many to be codes."""
        return not self._padded and looks_numeric(self.numbers)

    @cached_property
    def measured(self) -> bool:
        """Whether a method that takes both kinds should take its numbers as numbers."""
        if self._padded or self.many_numbers:
            return self.many_numbers
        floats = as_numbers(self.numbers)
        return bool(self._floats or (floats % 1 > 0).any()) and looks_numeric(floats)

    def refuse_words(self) -> None:
        """Stop at a word, and name its file."""
        for table in self._files if self.words else ():
            with about(table.path):
                as_numbers(table.frame[self.name])


def assign_kinds(
    tables: Sequence[Spelt],
    kinds: Sequence[Kinds],
    scales: Scales,
    options: ReadOptions,
    note: Note,
) -> None:
    """Give each table's columns, in place, the dtypes of the kinds that are accepted in it."""
    _obey_flags(tables, scales, options, note)
    if kinds[0] is LABELS_FIRST:
        columns = (column for table in tables for _, column in table.frame.items())
        labels = not (options.numeric or scales) and all(map(has_levels, columns))
        kinds = [LABELLED if labels else EVERY_KIND] * len(tables)
    _choose([table for table, own in zip(tables, kinds, strict=True) if takes_both(own)])
    for table, own in zip(tables, kinds, strict=True):
        if own is not None and Kind.NUMBERS not in own:
            _require_labels(table, note)
        elif not takes_both(own):
            with about(table.path):
                for name, column in table.frame.items():
                    if own is not None or name in options.numeric or is_measurement(column):
                        table.frame[name] = as_numbers(column)


def _is_text(column: pd.Series) -> bool:
    return bool(column.dtype == object)


def _names(tables: Sequence[Spelt]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table.frame))


def _declare_numbers(column: pd.Series) -> pd.Series:
    # `Dataset` takes this dtype as numbers, however few values one file has.
    return as_numbers(column).astype("Float64")


def _obey_flags(tables: Sequence[Spelt], scales: Scales, options: ReadOptions, note: Note) -> None:
    binning = False
    for name in _names(tables):
        holders, cut = [table for table in tables if name in table.frame], name in options.bin
        if name in scales:
            dtype = ordered_dtype(name, [table.frame[name] for table in holders], scales[name])
        elif options.bin_all and name not in options.numeric:
            column = _Column(name, holders)
            # Cutting then stops at the words.
            stray = len(column.words) <= max(STRAY_WORDS, column.numbers.nunique() / 4)
            cut |= stray and not column.declared and column.many_numbers
        for table in holders:
            own = table.frame[name]
            with about(table.path):
                if name in scales:
                    table.frame[name] = own.astype(object).astype(dtype)
                elif name in options.numeric:
                    table.frame[name] = _declare_numbers(own)
                elif cut or (options.bin_all and is_measurement(own)):
                    table.frame[name] = own = equal_bins(as_numbers(own), options.bins)
                    note(f"{table.path}: Cut {name!r} into {', '.join(own.cat.categories)}.")
                    binning = True
    if binning:
        note(BINNING_COST)


def _choose(tables: Sequence[Spelt]) -> None:
    """Make each column of text numbers or labels, or name all that are neither."""
    columns, misfits = [_Column(name, tables) for name in _names(tables)], {}
    for column in columns:
        if column.measured and column.declared:
            raise InputError(
                f"Column {column.name!r} is categorical in one file and a measurement in another. "
                "Say which it is with --numeric or --categorical."
            )
        if column.measured and len(column.words) <= STRAY_WORDS:
            column.refuse_words()
        measured = column.measured and not column.words
        if column.parts and (what := misfit(column.name, column.parts, measured)):
            misfits[column.name] = what
    with about(", ".join(str(table.path) for table in tables)):
        refuse_misfits(misfits)
    for table in tables:
        for column in columns:
            if column.name in table.frame and _is_text(own := table.frame[column.name]):
                numeric = column.measured and not column.words
                table.frame[column.name] = (
                    _declare_numbers(own) if numeric else own.astype("category")
                )


def _require_labels(table: Spelt, note: Note) -> None:
    """Refuse a column that cannot be labels, with the ways out, and note one that barely can."""
    frame, unfit = table.frame, []
    for name, own in frame.items():
        if pd.api.types.is_float_dtype(own):
            raise InputError(f"--numeric {name!r} needs a test that takes numbers: --test Mixed.")
        # Fewer values are always labels, and looking for numbers among them is slow.
        if (distinct := own.nunique()) < 10:
            continue
        if not has_levels(own):
            unfit.append(name)
        if not _is_text(own):
            continue
        column = _Column(name, [table])
        words = column.words
        if not has_levels(column.numbers) and (name in unfit or len(words) <= STRAY_WORDS):
            column.refuse_words()
        if name in unfit:
            continue
        many_numbers = column.many_numbers
        taken = f"{table.path}: Column {name!r} is taken as {distinct:,} unordered labels"
        if what := misfit(name, [own], many_numbers and not words):
            note(f"{taken}, but looks like {what}. --drop {name!r} leaves it out.")
        elif many_numbers:
            note(f"{taken}. If it is a measurement, give --numeric {name!r}.")
    if unfit:
        raise InputError(f"{table.path}: {_ways_out(frame, unfit)}")


def _ways_out(frame: pd.DataFrame, unfit: Sequence[str]) -> str:
    name, column = unfit[0], frame[unfit[0]]
    ways = f"leave it out with --drop {name!r}, or keep its levels with --categorical {name!r}."
    if is_measurement(column):
        kind = "a measurement or an identifier"
        ways = (
            f"--test Mixed takes numbers as they are. Or cut it with --bin {name!r} (--bin-all "
            f"cuts every measurement), {ways}"
        )
    else:
        kind, ways = "an identifier or free text", ways[0].upper() + ways[1:]
    if len(unfit) > 1:
        ways += f" The same goes for {listed(map(repr, unfit[1:]), 10)}."
    return (
        f"Column {name!r} has {column.nunique():,} distinct values in {len(column):,} rows, "
        f"like {kind}. {ways}"
    )
