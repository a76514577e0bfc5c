"""One measure of one run or several, and its differences from a baseline, as tables and figures."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from permbn.errors import InputError, listed
from permbn.runner.several import as_text
from permbn.runner.study import Observations
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import ABSENT, with_intervals
from permbn.studies.reporting.figures import Axis, Chart, styles
from permbn.studies.reporting.layout import Layout
from permbn.writing.text import terminal

MAX_PANELS = 24


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare_runs` finds.

    Attributes:
        means: a row for each point: its run and keys, the measure, its standard error ``se``, the
            number of ``repeats``, and the 95% interval from ``low`` to ``high``.
        differences: the same for each point's ``difference`` from the baseline. ``pairing`` is
            "paired", on so many shared repeats, or "unpaired".
        notes: sentences on what was averaged, held fixed or left out.
    """

    means: pd.DataFrame
    differences: pd.DataFrame
    notes: list[str]
    _measure: str = field(repr=False)
    _layout: Layout = field(repr=False)
    _seen: Observations = field(repr=False)

    def figure(self, differences: bool = False) -> Figure:
        """A matplotlib figure of the means, or of the differences."""
        (table, title, note), (by, x, lines, *_) = self._view(differences), self._layout
        grid = table[x].dtype.kind in "if" and table[x].nunique() > 1
        table["_place"] = table[x] if grid else self._texts(table, x)
        table["no difference"], level = 0, "no difference" if differences else None
        headings = [self._texts(table, key, keyed=True) for key in by if key not in (x, lines)]
        groups = table.groupby(headings or [pd.Series("", table.index)], sort=False)
        panels = [(", ".join(key), own) for key, own in groups]
        note += f" {'Bands' if grid else 'Bars'}: 95% intervals."
        if len(panels) > MAX_PANELS:
            note += f" The first {MAX_PANELS} of {len(panels)} panels; the table has all."
        across = Axis("_place", self._words(x), "grid" if grid else "names")
        up = Axis("value", "difference in " * differences + self._words(self._measure))
        looks = styles(self._texts(self.means, lines, keyed=True))
        chart = Chart("_line", looks, across, up, str, level, note=note.strip())
        return chart.figure(title, panels[:MAX_PANELS], columns=min(4, 2 + len(panels) // 9))

    def add_to(self, report: Report, suffix: str = "") -> str:
        """Add the tables and figures to a report, and return the tables as text."""
        printed, digits = "", 4 if self.means[self._measure].abs().max() <= 1 else 2
        index = [key for key in self._layout.by if key != self._layout.lines] or self._layout.by
        for name, frame in (("comparison", self.means), ("differences", self.differences)):
            if len(frame):
                table, title, note = self._view(frame is self.differences)
                cells = pd.Series(
                    with_intervals(table[["value", "value_low", "value_high"]], digits)
                )
                if "pairing" in table and table["pairing"].nunique() > 1:
                    cells += " " + table["pairing"]
                texts = table.assign(**{key: self._texts(table, key) for key in index})
                shown = spread(texts, index, "_line", cells).fillna(ABSENT)
                shown = shown.rename(columns={key: self._words(key) for key in index})
                caption = f"{title}, with 95% intervals. {note}".strip()
                report.table(name + suffix, frame, caption, shown)
                report.figure(name + suffix, self.figure(frame is self.differences), f"{title}.")
                printed += f"\n{terminal(caption)}\n{terminal_table(shown, len(index))}\n"
        return printed

    def _view(self, differences: bool) -> tuple[pd.DataFrame, str, str]:
        """A table whose numbers are in ``value``, its title, and its notes."""
        table, words = self.differences if differences else self.means, self._words(self._measure)
        if table.empty:
            raise InputError("No point has a baseline to be compared with.")
        title, notes = words[0].upper() + words[1:], self.notes
        if differences:
            baseline = pd.DataFrame({self._layout.key: [self._layout.value]})
            title += f", minus {self._texts(baseline, self._layout.key, keyed=True)[0]}"
            apart = table["pairing"] == "unpaired"
            names = listed(self._texts(table[apart], self._layout.key, keyed=True).unique(), 5)
            unpaired = "Unpaired" + f" for {names}" * (not apart.all()) + ": no shared samples."
            notes = [unpaired if apart.any() else "Paired on shared samples.", *notes]
        if table["repeats"].notna().any():
            counts = " to ".join(f"{n:,}" for n in table["repeats"].agg(["min", "max"]).unique())
            many = f"{self._seen.units.capitalize()}: {counts}."
            notes = [*notes, "A single value has no interval." if counts == "1" else many]
        if table["se"].eq(0).any():
            notes = [*notes, "An interval of no width says only that its repeats agree."]
        value = "difference" if differences else self._measure
        table = table.assign(value=table[value], value_low=table["low"], value_high=table["high"])
        table["_line"] = self._texts(table, self._layout.lines, keyed=True)
        return table, title, " ".join(notes)

    def _words(self, key: str) -> str:
        return {**self._seen.labels, **self._seen.measures}.get(key, key.replace("_", " "))

    def _texts(self, table: pd.DataFrame, key: str, keyed: bool = False) -> pd.Series:
        """A column in words. A number can be ``keyed``, as in "sample size 100"."""
        start = f"{self._words(key)} " * (keyed and table[key].dtype.kind in "ifb")
        return table[key].map(lambda value: start + self._seen.titles.get(value, as_text(value)))
