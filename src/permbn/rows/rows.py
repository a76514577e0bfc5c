"""What the user says of a table's rows, and the table of independent rows that follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.cells import MAX_COLUMNS, Cells, cells_of, frame_names
from permbn.data.conditions import Conditions
from permbn.data.dataset import Data, Table
from permbn.data.schema import Declared, Schema, require_declared
from permbn.errors import InputError, listed, repeated, require_integer, require_known
from permbn.reading.conditions import Targets, split_conditions
from permbn.reading.reader import as_frame
from permbn.rows.lags import lag_name, row_order, season_name, timeline, with_lags
from permbn.rows.memory import memory, season_terms
from permbn.rows.panels import as_numbers, within
from permbn.rows.parts import Arranged, Part


class RowOptions(TypedDict, total=False):
    """The keywords that describe the rows. `permbn.learn` explains them."""

    condition: str | None
    targets: Targets
    time: str | None
    lags: int | None
    unit: str | None
    independent: bool
    keep_rows: bool


@dataclass(frozen=True, kw_only=True)
class Rows:
    """The `RowOptions`, and two things that users do not give.

    Attributes:
        names: those of the tables, where each is a condition.
        seasons: the cycles of a series, once they have been chosen.
    """

    condition: str | None = None
    targets: Targets = None
    time: str | None = None
    lags: int | None = None
    unit: str | None = None
    independent: bool = False
    keep_rows: bool = False
    names: Sequence[str] = ()
    seasons: Sequence[str] | None = None

    def __post_init__(self) -> None:
        own = vars(self)  # The class is frozen.
        roles = [key for key in ("condition", "time", "unit") if own[key] is not None]
        own |= {key: str(own[key]) for key in roles}
        if twice := repeated([own[key] for key in roles]):
            raise InputError(f"{twice[0]!r} can be only one of the condition, time and unit.")
        if self.lags is not None:
            require_integer("lags", self.lags, 0)

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Rows":
        """Those with which a graph was learned, from its settings."""
        return cls(**{"seasons": ()} | settings.get("rows", {}))

    @property
    def dependent(self) -> bool:
        return bool(self.lags) or self.time is not None or self.unit is not None

    def clock(self, seasons: Sequence[str]) -> set[str]:
        """The nodes of the time and of these seasons."""
        return {*filter(None, [self.time]), *(season_name(self.time, own) for own in seasons)}

    def prepare(
        self, data: Data, kinds: Declared = None
    ) -> tuple[list[Table], list[Conditions | None], Declared]:
        """The tables as a learner sees them, their rows' conditions, and their declared kinds."""
        arranged = self.arrange(data, kinds)
        parts = self.levelled(arranged)
        return [own.table for own in parts], [own.conditions for own in parts], arranged.kinds

    def arrange(self, data: Data, kinds: Declared = None) -> Arranged:
        """Take out the columns that describe the rows, and add the lags."""
        tables, conditions = split_conditions(data, self.condition, self.targets, self.names)
        if isinstance(kinds, Mapping) and not isinstance(kinds, Schema):
            roles = self.condition, self.time, self.unit
            kinds = {str(name): kind for name, kind in kinds.items() if str(name) not in roles}
        if not self.dependent:
            return Arranged([*map(Part, tables, conditions)], kinds)
        parts, remarks = map(list, zip(*map(self._placed, tables, conditions), strict=True))
        require_declared(kinds, [cells_of(own.table) for own in parts])
        names = sorted({name for own in parts for name in own.table} - {self.time})
        depth, seasons = self._memory(parts)
        cycles = sorted({own.removesuffix(" sine").removesuffix(" cosine") for own in seasons})
        if self.lags is None and depth > 1:
            remarks.append(
                f"The series remember more than one step, so each may depend on {depth} of its "
                f"own lags. With {option('lags', depth)} it may depend on as many of the others'."
            )
        if self.unit is not None:
            parts, names, said = as_numbers(parts, kinds, self.time, cycles, self.keep_rows)
            names, kinds, remarks = sorted({*names} - {self.time}), None, remarks + said
            if not names:
                raise InputError(f"No column changes within a unit of {self.unit!r}.")
        if self.time in parts[0].frame:
            remarks.append(f"An arrow from {self.time} is a trend.")
        if seasons and self.unit is None:
            parts = [self._with_seasons(own, seasons) for own in parts]
            nodes = [season_name(self.time, own) for own in seasons]
            if not isinstance(kinds, Schema):
                kinds = {**(kinds or {}), **{x: "numbers" for x in nodes if x.endswith("sine]")}}
            remarks.append(f"The series have seasons, so these nodes were added: {listed(nodes)}.")
        if len(names) * (1 + depth) > MAX_COLUMNS:
            raise InputError(f"With {depth:,} lags, the data passes {MAX_COLUMNS:,} columns.")
        lags = {lag_name(name, lag): (name, lag) for lag in range(1, depth + 1) for name in names}
        lagged = [_lagged(own, names, depth) for own in parts] if depth else parts
        if lost := sum(len(own.table) for own in parts) - sum(len(own.table) for own in lagged):
            remarks.append(
                f"{lost:,} row(s) at the start of a series or after a hole in time serve only as "
                "earlier values."
            )
        if kinds and not isinstance(kinds, Schema):
            kinds = {**kinds, **{x: kinds[name] for x, (name, _) in lags.items() if name in kinds}}
        remarks = [*dict.fromkeys(filter(None, remarks))]
        return Arranged(lagged, kinds, lags, depth, seasons, remarks)

    def levelled(self, arranged: Arranged) -> list[Part]:
        """The tables without the units' own levels."""
        if self.unit is None:
            return list(arranged.parts)
        return [within(own, arranged.lags, self.time) for own in arranged.parts]

    def _placed(self, table: Table, conditions: Conditions | None) -> tuple[Part, str]:
        """The table without its units and with numbers for its times, and a sentence on those."""
        frame = as_frame(table)
        in_index = ({self.time, self.unit} - {None, *frame}) & {*frame.index.names}
        frame = frame.reset_index(list(in_index)).reset_index(drop=True)
        frame = frame.set_axis(frame_names(frame), axis=1)
        units = np.zeros(len(frame), np.intp)
        if self.unit is not None:
            require_known("column of units", [self.unit], list(frame))
            cells = Cells(self.unit, frame.pop(self.unit))
            if cells.gaps:
                raise InputError(f"{cells.gaps:,} row(s) have no unit in column {self.unit!r}.")
            units = np.unique(cells.labels, return_inverse=True)[1][cells.positions]
        part = Part(frame, conditions, units)
        if self.time is None:
            said = "The rows were taken as evenly spaced, and in order of time." * bool(self.lags)
            line = row_order(units)
        else:
            require_known("column of times", [self.time], list(frame))
            line = timeline(frame[self.time], units, part.condition_codes)
            frame[self.time] = pd.array(line.times, "Float64")
            said = f"One step of {self.time} is {line.step}."
        return part._replace(steps=line.steps, cycles=line.cycles), said

    def _memory(self, parts: Sequence[Part]) -> tuple[int, Sequence[str]]:
        """The lags and the seasons: as they are given, or else as the series need them."""
        if self.seasons is not None or not (self.lags or self.time is not None):
            return self.lags or 0, self.seasons or ()
        depths, seasons = zip(*(memory(own, self.time) for own in parts), strict=True)
        return max(depths) if self.lags is None else self.lags, sorted({*chain(*seasons)})

    def _with_seasons(self, part: Part, seasons: Sequence[str]) -> Part:
        terms = season_terms(part, seasons).rename(columns=partial(season_name, self.time))
        return part._replace(table=part.frame.join(terms))


def _lagged(part: Part, names: Sequence[str], depth: int) -> Part:
    own = [name for name in names if name in part.frame]
    frame, rows = with_lags(part.frame, part.steps, own, depth)
    if twice := repeated(list(frame)):
        raise InputError(f"The column {twice[0]!r} has the name of a lag. Rename it.")
    if len(rows) < 2:
        raise InputError(
            f"Hardly any row follows {depth:,} other(s) at even steps of time. Give fewer lags, "
            f"or {option('lags', 0)} for none."
        )
    return part.take(rows)._replace(table=frame)
