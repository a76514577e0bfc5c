"""Several runs side by side: one table, and a figure against the keys that differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from permbn.errors import repeated
from permbn.runner.folder import StoredRun, presenting
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import ABSENT, plus_minus
from permbn.studies.reporting.figures import BAND_NOTE, Axis, Chart, styles
from permbn.writing.text import figure_label, markdown

MAX_PANELS = 24


def compare_runs(runs: Sequence[StoredRun], folder: Path) -> str:
    """Write the comparison into a claimed folder, and return its tables as text."""
    by_study: dict[str, list[StoredRun]] = {}
    printed = []
    with presenting(folder) as scratch:
        report = Report(scratch, "Comparison of runs")
        for run in runs:
            by_study.setdefault(run.settings["study"], []).append(run)
            if failed := run.manifest.failed:
                report.paragraph(
                    f"**Incomplete:** {failed:,} of the tasks of {markdown(run.folder.name)} "
                    "failed. Its own report lists them."
                )
        for group in by_study.values():
            suffix = f"_{group[0].settings['experiment']}" if len(by_study) > 1 else ""
            printed.append(_compare(report, f"comparison{suffix}", group))
        report.write()
    return "\n\n".join(filter(None, printed))


def _differences(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Each run's name, and the keys that differ. A test that only some runs have is no change."""
    names = [run.folder.name for run in runs]
    columns = {"run": [str(run.folder) for run in runs] if repeated(names) else names}
    flat = [pd.json_normalize(run.settings).to_dict("records")[0] for run in runs]
    for key in dict.fromkeys(key for settings in flat for key in settings):
        if len({_text(settings[key]) for settings in flat if key in settings}) > 1:
            values: list[Any] = [settings.get(key) for settings in flat]
            numbers = all(type(value) in (int, float) for value in values)
            columns[key] = values if numbers else [*map(_text, values)]
    return pd.DataFrame(columns)


def _compare(report: Report, name: str, runs: Sequence[StoredRun]) -> str:
    """Report the summaries of one study's runs, and return them as text."""
    summaries = {
        position: own
        for position, run in enumerate(runs)
        if len(rows := run.rows()) and len(own := run.study().summarise(rows))
    }
    if not summaries:
        return ""
    # A key may rename the measure, as score_on does.
    measure = " or ".join(dict.fromkeys(own.columns[-2] for own in summaries.values()))
    table = pd.concat({k: v.rename(columns={v.columns[-2]: measure}) for k, v in summaries.items()})
    labels = [label for label in table if label not in (measure, "se")]
    settings = _differences(runs).rename(columns={key: f"{key} setting" for key in table})
    table = settings.join(table.droplevel(1), how="right").reset_index(drop=True)
    # On the x axis: the key with most values, and a number before a name.
    keys = sorted(
        settings.columns[1:],
        key=lambda key: (-settings[key].nunique(), settings[key].dtype.kind not in "if"),
    )
    if not keys or settings.duplicated(keys).any():
        keys = [settings.columns[0]]
    digits = 4 if table[measure].abs().max() <= 1 else 2
    cells = [plus_minus(mean, se, digits) for mean, se in table[[measure, "se"]].to_numpy()]
    shown = spread(table.assign(**table[keys].map(_text)), [*labels[:-1], *keys], labels[-1], cells)
    shown = shown.sort_values(labels[:-1], kind="stable").fillna(ABSENT)
    title = f"{measure} by {', '.join(keys)}"
    report.table(name, table, f"Mean ± standard error of {title}.", shown)
    figure = _figure(table, keys, labels, measure, title[0].upper() + title[1:])
    report.figure(name, figure, f"The same, against {keys[0]}.")
    return f"Mean ± standard error of {title}:\n{terminal_table(shown)}"


def _figure(table: pd.DataFrame, keys: list[str], labels: list[str], y: str, title: str) -> Figure:
    """The first key is the x axis, the last label makes the lines, and the rest make panels."""
    x, method = keys[0], labels[-1]
    # A key that only follows the x axis, as repeats follows scale, needs no panels of its own.
    facets = labels[:-1] + [key for key in keys[1:] if table.groupby(x)[key].nunique().max() > 1]
    headings = [", ".join(f"{k} = {_text(row[k])}" for k in facets) for _, row in table.iterrows()]
    table = table.rename(columns={"se": f"{y}_se"}).astype({method: str})
    names = []
    if table[x].dtype.kind not in "if":
        table[x], names = table[x].factorize()
    groups = list(table.groupby(pd.Series(headings), sort=False))
    note = BAND_NOTE
    if len(groups) > MAX_PANELS:
        note += f" The first {MAX_PANELS} of {len(groups)} panels; the table has all."
    groups = groups[:MAX_PANELS]
    chart = Chart(method, styles(table[method]), Axis(x, x, "grid"), Axis(y, y), str, note=note)
    figure = chart.figure(title, groups, columns=2 + len(groups) // 9)
    for panel in figure.axes if len(names) else ():
        panel.set_xscale("linear")
        panel.set_xticks(range(len(names)), map(figure_label, names), rotation=20, ha="right")
    return figure


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.12g}"
    return "null" if value is None else str(value)
