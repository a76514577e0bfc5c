"""From a user's tables to the data sets that a learner gets: one for each condition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

from permbn.data.dataset import Data, Dataset, Kind, all_names, column_names, encode_all
from permbn.data.schema import Declared
from permbn.data.series import refuse_series
from permbn.graphs.knowledge import Knowledge
from permbn.learners.base import Learner
from permbn.learners.repeats import refuse_repeats
from permbn.reading.conditions import table_names
from permbn.rows.parts import Arranged
from permbn.rows.rows import Rows

PLAIN_ROWS = Rows()


@dataclass(frozen=True)
class Prepared:
    """Encoded data sets of independent rows, and how they came about."""

    datasets: list[Dataset]
    rows: Rows
    arranged: Arranged
    doubts: Sequence[str] = ()

    @property
    def order(self) -> tuple[str, ...]:
        """The nodes in the order of the tables' own columns."""
        names = dict.fromkeys(all_names(self.datasets))
        typed = dict.fromkeys(x for own in self.arranged.parts for x in column_names(own.table))
        return tuple(name for name in typed | names if name in names)

    @property
    def given(self) -> list[str]:
        """The nodes that nothing can cause: the earlier values, the time and its seasons."""
        known = {*self.arranged.lags, *self.rows.clock(self.arranged.seasons)}
        return [name for name in all_names(self.datasets) if name in known]

    @property
    def targets(self) -> dict[str, tuple[str, ...]]:
        """Each condition of an experiment, with the columns that it sets."""
        own = self.datasets[0].conditions
        return dict(zip(own.names, own.targets, strict=True)) if own else {}

    def knowledge(self, own: Knowledge) -> Knowledge:
        """The user's knowledge, and that no arrow points back in time.

        An edge between two earlier values would only repeat one of the present, and would lack
        the causes that are earlier still. So there is none. A further lag that the user did not
        ask for is there for its own column's momentum, and may join no other.
        """
        if not (given := self.given):
            return own
        present = [name for name in all_names(self.datasets) if name not in given]
        later = [[name for name in tier if name not in given] for tier in own.tiers]
        lags = self.arranged.lags if self.rows.lags is None else {}
        unasked = [(x, y) for x in lags if lags[x][1] > 1 for y in present if y != lags[x][0]]
        return replace(
            own,
            forbidden_edges=(*own.forbidden_edges, *combinations(given, 2), *unasked),
            forbidden_arrows=(*own.forbidden_arrows, *product(present, given)),
            tiers=[given, *(later or [present])],
        )

    @property
    def settings(self) -> dict[str, Any]:
        """What `Rows.of` needs, to prepare other rows in the same way."""
        rows = self.rows
        said = {"condition": rows.condition, "time": rows.time, "unit": rows.unit}
        own: dict[str, Any] = {key: name for key, name in said.items() if name is not None}
        if rows.dependent:
            own |= {"lags": int(self.arranged.depth), "keep_rows": bool(rows.keep_rows)}
        if self.arranged.seasons:
            own["seasons"] = [*self.arranged.seasons]
        if rows.targets is not None:
            own["targets"] = {name: [*set_] for name, set_ in self.targets.items()}
            own |= {} if rows.condition else {"names": [*self.targets]}
        return {"rows": own} if own else {}


def prepare(
    learner: Learner, data: Data, kinds: Declared = None, rows: Rows = PLAIN_ROWS
) -> Prepared:
    """Read, arrange and encode the data. Rows that plainly depend on each other are refused."""
    rows = rows if rows.names else replace(rows, names=table_names(data))
    arranged = rows.arrange(data, kinds)
    datasets = _encoded(learner, arranged, rows)
    doubts = []
    if not (rows.independent or rows.lags or rows.time is not None):
        # A data set has lost the order of its rows, and whoever encoded it has looked at them.
        pairs = zip(arranged.parts, datasets, strict=True)
        fresh = [(own, x) for x, own in pairs if not isinstance(x.table, Dataset)]
        if not (rows.keep_rows or rows.dependent):
            refuse_repeats([own for own, _ in fresh], [part.frame for _, part in fresh])
        for own, part in fresh:
            frame = part.grouped if rows.dependent or part.conditions else part.frame
            doubts += refuse_series(frame, own.numbers)
    return Prepared([*_by_condition(datasets)], rows, arranged, doubts[:1])


def prepare_arranged(learner: Learner, arranged: Arranged, rows: Rows) -> Prepared:
    """`prepare`, for some of the rows that it has arranged."""
    return Prepared([*_by_condition(_encoded(learner, arranged, rows))], rows, arranged)


def _encoded(learner: Learner, arranged: Arranged, rows: Rows) -> list[Dataset]:
    parts = rows.levelled(arranged)
    tables, accepted, only = [own.table for own in parts], learner.kinds_for(len(parts)), None
    if len(tables) > 1:
        all_names(tables)  # Checks the limits on them all.
    if rows.dependent and any(own and Kind.NUMBERS not in own for own in accepted):
        only = set(all_names(tables)) - rows.clock(arranged.seasons)
    return encode_all(tables, accepted, only, arranged.kinds, [own.conditions for own in parts])


def _by_condition(datasets: list[Dataset]) -> Iterator[Dataset]:
    for data in datasets:
        yield from map(data.take, data.conditions.groups()) if data.conditions else [data]
