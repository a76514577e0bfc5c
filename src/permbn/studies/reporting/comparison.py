"""Several runs side by side: one table, and a figure against the keys that differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from permbn.runner.folder import StoredRun, presenting
from permbn.studies.reporting import figures
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import ABSENT, with_errors
from permbn.studies.reporting.figures import Style, styles
from permbn.writing.text import figure_label, markdown

MAX_PANELS = 24


@dataclass(frozen=True)
class Summaries:
    """The summaries of runs of one study, stacked.

    Attributes:
        keys: the columns that tell the runs apart. The first is the figure's x axis.
        labels: the study's own columns. The last makes the lines.
    """

    table: pd.DataFrame
    keys: list[str]
    labels: list[str]
    measure: str

    def shown(self) -> pd.DataFrame:
        """The table for reading, with a column per line."""
        digits = 4 if self.table[self.measure].abs().max() <= 1 else 2
        named = self.table.rename(columns={"se": f"{self.measure}_se"})
        text = self.table.assign(se=with_errors(named, self.measure, digits))
        text[self.keys] = text[self.keys].map(_text)
        wide = spread(text, [*self.labels[:-1], *self.keys], self.labels[-1], "se")
        return wide.sort_values(self.labels[:-1], kind="stable").fillna(ABSENT)


def compare_runs(runs: Sequence[StoredRun], folder: Path) -> str:
    """Write the comparison into a claimed folder, and return its tables as text."""
    by_study: dict[str, list[StoredRun]] = {}
    for run in runs:
        by_study.setdefault(run.settings["study"], []).append(run)
    printed = []
    with presenting(folder) as scratch:
        report = Report(scratch, "Comparison of runs")
        for run in runs:
            if failed := run.manifest.failed:
                report.paragraph(
                    f"**Incomplete:** {failed:,} of the tasks of {markdown(run.folder.name)} "
                    "failed. Its own report lists them."
                )
        for group in by_study.values():
            suffix = f"_{group[0].settings['experiment']}" if len(by_study) > 1 else ""
            if comparison := _stack(group):
                printed.append(_add(report, f"comparison{suffix}", comparison))
        report.write()
    return "\n\n".join(printed)


def differing_keys(runs: Sequence[StoredRun]) -> dict[str, list[Any]]:
    """Each run's value of every key that differs. A test that only some runs have is no change."""
    flat = [dict(_flatten(run.settings)) for run in runs]
    differing = {}
    for key in dict.fromkeys(key for settings in flat for key in settings):
        if len({_text(settings[key]) for settings in flat if key in settings}) > 1:
            values = [settings.get(key) for settings in flat]
            differing[key] = values if all(map(_is_number, values)) else [*map(_text, values)]
    return differing


def _stack(runs: Sequence[StoredRun]) -> Summaries | None:
    keys = differing_keys(runs)
    # On the x axis: the key with most values, and a number before a name.
    order = sorted(keys, key=lambda key: (-len(set(keys[key])), not _is_number(keys[key][0])))
    names = [run.folder.name for run in runs]
    if len(set(names)) < len(runs):
        names = [str(run.folder) for run in runs]
    if len(set(zip(*keys.values(), strict=True))) < len(runs):
        order = ["run"]
    summaries = {
        position: own
        for position, run in enumerate(runs)
        if len(rows := run.rows()) and len(own := run.study().summarise(rows))
    }
    if not summaries:
        return None
    # A key may rename the measure, as score_on does.
    measure = " or ".join(dict.fromkeys(summary.columns[-2] for summary in summaries.values()))
    parts = []
    for position, summary in summaries.items():
        labels = summary.columns[:-2].tolist()
        summary = summary.rename(columns={summary.columns[-2]: measure})
        own = {"run": names[position], **{key: keys[key][position] for key in keys}}
        renamed = {key: f"{key} setting" for key in own if key in summary}
        parts.append(pd.DataFrame(own, index=summary.index).rename(columns=renamed).join(summary))
    order = [renamed.get(key, key) for key in order]
    return Summaries(pd.concat(parts, ignore_index=True), order, labels, measure)


def _add(report: Report, name: str, comparison: Summaries) -> str:
    title = f"{comparison.measure} by {', '.join(comparison.keys)}"
    shown = comparison.shown()
    report.table(name, comparison.table, f"Mean ± standard error of {title}.", shown)
    figure = _figure(comparison, title[0].upper() + title[1:])
    report.figure(name, figure, f"The same, against {comparison.keys[0]}.")
    return f"Mean ± standard error of {title}:\n{terminal_table(shown)}"


def _figure(comparison: Summaries, title: str) -> Figure:
    table, (x, *other_keys) = comparison.table, comparison.keys
    *facets, series = comparison.labels
    # A key that only follows the x axis, as repeats follows scale, needs no panels of its own.
    other_keys = [key for key in other_keys if table.groupby(x)[key].nunique().max() > 1]
    columns = [*facets, *other_keys]
    groups = list(table.groupby(columns, sort=False, dropna=False)) if columns else [((), table)]
    note = figures.BAND_NOTE
    if len(groups) > MAX_PANELS:
        note += f" The first {MAX_PANELS} of {len(groups)} panels; the table has all."
    groups = groups[:MAX_PANELS]
    titles = [
        ", ".join(
            f"{column} = {_text(value)}" for column, value in zip(columns, values, strict=True)
        )
        for values, _ in groups
    ]
    figure, axes = figures.panels(titles, x, comparison.measure, columns=2 + len(groups) // 9)
    looks = styles(table[series].astype(str))
    for panel, (_, group) in zip(axes, groups, strict=True):
        _draw(panel, comparison, group, looks)
    return figures.finish(figure, title, note)


def _draw(
    panel: Axes, comparison: Summaries, group: pd.DataFrame, looks: Mapping[str, Style]
) -> None:
    x = comparison.keys[0]
    values = comparison.table[x].unique().tolist()
    numeric = _is_number(values[0])
    if not numeric:
        panel.set_xticks(range(len(values)), map(figure_label, values), rotation=20, ha="right")
        group = group.assign(**{x: group[x].map(values.index)})
    elif min(values) > 0 and max(values) >= 20 * min(values):
        figures.size_axis(panel, values)
    elif len(values) <= 6:
        panel.set_xticks(values, map(_text, values))
    for label, points in group.sort_values(x).groupby(comparison.labels[-1], sort=False):
        name = str(label)
        figures.line(panel, name, looks[name], points[x], points[comparison.measure], points["se"])


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "null" if value is None else str(value)
