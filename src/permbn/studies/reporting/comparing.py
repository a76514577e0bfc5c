"""One measure of one run or several, and its differences from a baseline, as tables and figures."""

import math
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from permbn.errors import InputError, listed, require_known
from permbn.runner.config import RUNS
from permbn.runner.folder import StoredRun, claim, load, presenting, write_manifest, write_parquet
from permbn.runner.several import as_text, doubts, settings_of, side_by_side
from permbn.runner.study import Observations
from permbn.studies.reporting import estimates
from permbn.studies.reporting.document import Report, markdown_table, spread
from permbn.studies.reporting.figures import Axis, Chart
from permbn.studies.reporting.layout import Layout, lay_out, splits, value_of
from permbn.writing.files import atomic_path

MAX_PANELS = 24
#: The columns that a comparison makes, which no setting may shadow.
_MADE = ("value", "repeats", "cells", "low", "high", "difference", "pairing")


class NoValuesError(InputError):
    """The runs have no value of the measure."""


def compare(
    folders: Sequence[Path], output: Path | None, config_dir: Path | None, **flags: Any
) -> tuple[Path, str]:
    """Write a comparison into a folder of its own. Return that, and the tables as text."""
    if not (runs := load(folders, config_dir)):
        raise InputError("Name at least one run.")
    with claim(output := output or RUNS / "comparison", "comparison"):
        summary = write_comparison(runs, output, **flags)
        write_manifest(output, compared=[str(run.folder) for run in runs])
    return output, summary


def present_sweep(runs: Sequence[StoredRun], folder: Path) -> str:
    """Write a sweep's table of all its rows, and its comparison."""
    with atomic_path(folder / "raw.parquet") as scratch:
        write_parquet(side_by_side(runs, [run.rows() for run in runs]), scratch)
    return write_comparison(runs, folder)


def write_comparison(runs: Sequence[StoredRun], folder: Path, **flags: Any) -> str:
    """Report in a claimed folder, by the flags of ``permbn report``. Return the tables as text."""
    studies = pd.Series(runs).groupby([run.settings["study"] for run in runs], sort=False)
    with presenting(folder) as scratch:
        report = Report(scratch, "Comparison")
        for note in (f"Runs: {listed(str(run.folder) for run in runs)}", *doubts(runs)):
            report.note(note)
        report.text(markdown_table(settings_of(runs)))
        for _, own in studies:
            suffix = f"_{own.iloc[0].settings['experiment']}" if len(studies) > 1 else ""
            # A sweep whose tasks all failed still gets its report.
            with nullcontext() if flags else suppress(NoValuesError):
                _compare(report, suffix, [*own], **flags)
        return report.write()


def _compare(
    report: Report,
    suffix: str,
    runs: Sequence[StoredRun],
    measure: str | None = None,
    where: Sequence[str] = (),
    **places: Any,
) -> None:
    seen, measure, rows = _gather(runs, measure)
    settings = [*rows.columns[: rows.columns.get_loc(next(iter(seen.labels)))]]
    keys = [*settings, *seen.labels]
    where = [where] if isinstance(where, str) else where
    wanted = pd.DataFrame([value_of(rows, keys, own) for own in where], columns=["key", "value"])
    for key, values in wanted.groupby("key")["value"]:
        rows = rows[rows[key].isin(values)]
    cells = rows.drop_duplicates(["run", *seen.labels])
    layout = lay_out(cells, [*seen.labels], settings, **places)
    fixed, notes = [key for key in [*keys, *seen.parts] if not splits(cells, key, layout.by)], []
    for key in dict.fromkeys([*seen.labels, *wanted["key"], *{"run"}.difference(fixed)]):
        if key not in layout.by:
            values = listed(_in_words(seen, cells[key]).unique(), 20)
            notes.append(f"{'For' if key in fixed else 'Mean over'} {seen.words(key)}: {values}.")
    if "repeat" in rows:
        units, left_out = estimates.per_repeat(rows, layout.by, measure)
        means = estimates.averaged(units, layout.by)
        if left_out:
            notes.append(f"Left out, for lack of a cell: {left_out:,} of the points' {seen.units}.")
    else:
        units = rows[:0]
        means = rows[layout.by].assign(value=rows[measure], se=rows["se"], repeats=math.nan)
    gaps = estimates.differences(means, units, layout.by, layout.key, layout.value)
    names, means = cells[fixed].drop_duplicates(), estimates.with_interval(means)
    for name, table in (("comparison", means), ("differences", gaps)):
        if len(table := names.merge(table, on=layout.by)):
            _show(report, name + suffix, table, measure, seen, layout, notes)


def _show(
    report: Report,
    name: str,
    table: pd.DataFrame,
    measure: str,
    seen: Observations,
    layout: Layout,
    notes: list[str],
) -> None:
    """Add a table and a figure of the means, or of their differences."""
    (by, x, lines, key, baseline), words = layout, seen.words(measure)
    title, gaps = words[0].upper() + words[1:], "pairing" in table
    numbers = table[["value", "low", "high"]]
    cells = pd.Series(estimates.with_intervals(numbers, 4 if numbers.abs().max().max() < 2 else 2))
    if gaps:
        title += f", minus {_in_words(seen, pd.Series([baseline], name=key), keyed=True)[0]}"
        apart = table["pairing"] == "unpaired"
        names = listed(_in_words(seen, table[key][apart], keyed=True).unique(), 5)
        notes = [f"Unpaired for {names}: no shared samples." if names else "Paired.", *notes]
        cells += apart.map({True: " unpaired", False: ""})
    if table["repeats"].notna().any():
        counts = " to ".join(f"{n:,}" for n in table["repeats"].agg(["min", "max"]).unique())
        notes = [*notes, f"{seen.units.capitalize()}: {counts}."]
    if table["se"].eq(0).any():
        notes = [*notes, "An interval of no width says only that its repeats agree."]
    drawn = table.assign(_line=_in_words(seen, table[lines], keyed=True), **{"no difference": 0})
    index = [own for own in by if own != lines] or by
    named = drawn.assign(**{own: _in_words(seen, table[own]) for own in index})
    shown = spread(named, index, "_line", cells).rename(columns={k: seen.words(k) for k in index})
    stored = table.rename(columns={"value": "difference" if gaps else measure})
    caption = " ".join([f"{title}, with 95% intervals.", *notes])
    report.table(name, stored, caption, shown, echo=len(index))

    grid = table[x].dtype.kind in "if" and table[x].nunique() > 1
    drawn["_place"] = table[x] if grid else _in_words(seen, table[x])
    headings = {own: _in_words(seen, table[own], keyed=True) for own in by if own not in (x, lines)}
    panels = pd.DataFrame(headings or {"": ""}, table.index).agg(", ".join, axis=1)
    if (count := panels.nunique()) > MAX_PANELS:
        notes = [*notes, f"The first {MAX_PANELS} of {count} panels; the table has all."]
        panels = panels.where(panels.factorize()[0] < MAX_PANELS)
    note = " ".join([*notes, f"{'Bands' if grid else 'Bars'}: 95% intervals."])
    across = Axis("_place", seen.words(x), "grid" if grid else "names")
    up, level = Axis("value", "difference in " * gaps + words), "no difference" if gaps else None
    chart = Chart(across, up, "_line", name=str, level=level, note=note)
    drawn = drawn.rename(columns={"low": "value_low", "high": "value_high"})
    figure = chart.figure(title, drawn, panels, columns=min(4, 2 + count // 9))
    report.figure(name, figure, f"{title}.")


def _in_words(seen: Observations, column: pd.Series, keyed: bool = False) -> pd.Series:
    """A number can be ``keyed``, as in "sample size 100"."""
    start = f"{seen.words(str(column.name))} " * (keyed and column.dtype.kind in "ifb")
    return column.map(lambda value: start + seen.titles.get(value, as_text(value)))


def _gather(runs: Sequence[StoredRun], name: str | None) -> tuple[Observations, str, pd.DataFrame]:
    """The runs' words, the measure, and the rows that have it, led by their runs' settings."""
    parts, titles = [pd.DataFrame()] * len(runs), dict[str, str]()
    for position, run in enumerate(runs):
        if len(rows := run.rows()) and (own := _observe(run, rows, name)):
            seen, name, titles = own, name or next(iter(own.measures)), {**titles, **own.titles}
            require_known("measure", [name], seen.measures)
            columns = [*seen.labels, *seen.parts, "repeat", "sample", "se", name]
            rows = seen.rows.filter(columns).dropna(subset=name).astype({name: float})
            if "sample" in rows:
                sources = rows[columns[0]].astype(str)
                samples = rows["sample"] + sources + sources.replace(run.manifest.inputs)
                rows["sample"] = pd.util.hash_pandas_object(samples, index=False)
            parts[position] = rows
    if name is None or not any(map(len, parts)):
        raise NoValuesError(f"No run has a value of {name or 'any measure'}.")
    return replace(seen, titles=titles), name, side_by_side(runs, parts, _MADE)


def _observe(run: StoredRun, rows: pd.DataFrame, measure: str | None) -> Observations | None:
    study, path = run.study(), (run.config_dir or Path()) / "measure" / f"{measure}.yaml"
    if measure and measure not in rows and run.config_dir and path.is_file():
        if not run.trusted:
            raise InputError(f"To run the code of {measure}, add --config-dir {run.config_dir}.")
        rows = study.remeasure(rows, {measure: OmegaConf.to_object(OmegaConf.load(path))})
    if (seen := study.observe(rows)) or (summary := study.summarise(rows)).empty:
        return seen
    *labels, name, _ = summary.columns
    return Observations(summary, {label: label for label in labels}, {name: name})
