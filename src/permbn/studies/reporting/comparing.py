"""From stored runs to a `Comparison`."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from permbn.errors import InputError, listed, require_known
from permbn.runner import several
from permbn.runner.folder import StoredRun, members, presenting
from permbn.runner.study import Observations
from permbn.studies.reporting import pairing
from permbn.studies.reporting.comparison import Comparison
from permbn.studies.reporting.document import Report, markdown_table
from permbn.studies.reporting.layout import lay_out, splits, value_of
from permbn.writing.text import markdown, terminal

#: The columns that a comparison makes, which no setting may shadow.
_MADE = ("value", "repeats", "cells", "low", "high", "difference", "pairing")


class NoValuesError(InputError):
    """The runs have no value of the measure."""


def load(folders: Sequence[Path], config_dir: Path | None) -> list[StoredRun]:
    """The runs in these folders, and the points of any sweep."""
    return [StoredRun.load(own, config_dir) for folder in folders for own in members(folder)]


def compare(
    runs: Sequence[StoredRun],
    measure: str | None = None,
    where: Mapping[str, Any] | None = None,
    **places: Any,
) -> Comparison:
    """As `permbn.compare_runs`. ``places`` go to `lay_out`."""
    if len({run.settings["study"] for run in runs}) != 1:
        raise InputError("Give runs of one experiment.")
    seen, rows, settings = _gather(runs, measure)
    measure, keys = measure or next(iter(seen.measures)), [*settings, *seen.labels]
    for key, wanted in (where or {}).items():
        require_known("key", [key], keys)
        values = wanted if isinstance(wanted, list | tuple) else [wanted]
        rows = rows[rows[key].isin([value_of(rows, key, value) for value in values])]
    cells = rows.drop_duplicates(["run", *seen.labels])
    layout = lay_out(cells, [*seen.labels], settings, **places)
    fixed, notes = [key for key in [*keys, *seen.parts] if not splits(cells, key, layout.by)], []
    for key in dict.fromkeys([*seen.labels, *(where or {}), *{"run"}.difference(fixed)]):
        if key not in layout.by:
            values = [seen.titles.get(own, several.as_text(own)) for own in cells[key].unique()]
            start = "For" if key in fixed else "Mean over"
            notes.append(f"{start} {seen.labels.get(key, key)}: {listed(values, 20)}.")
    if "repeat" in rows:
        units, left_out = pairing.per_repeat(rows, layout.by, measure)
        means = pairing.averaged(units, layout.by)
        if left_out:
            notes.append(f"Left out, for lack of a cell: {left_out:,} of the points' {seen.units}.")
    else:
        units = rows[:0]
        means = rows[layout.by].assign(value=rows[measure], se=rows["se"], repeats=math.nan)
    gaps = pairing.differences(means, units, layout.by, layout.key, layout.value)
    means = pairing.with_interval(means, means["repeats"] - 1)
    names = cells[fixed].drop_duplicates()
    means = names.merge(means, on=layout.by).rename(columns={"value": measure})
    gaps = names.merge(gaps, on=layout.by).rename(columns={"value": "difference"})
    return Comparison(means, gaps, notes, measure, layout, seen)


def write_comparison(runs: Sequence[StoredRun], folder: Path, **choices: Any) -> str:
    """Write a report of `compare` into a claimed folder, and return its tables as text."""
    studies = pd.Series(runs).groupby([run.settings["study"] for run in runs], sort=False)
    failed = (run for run in runs if run.manifest.failed)
    notes = [f"{run.manifest.failed:,} of the tasks of {run.folder.name} failed." for run in failed]
    notes += several.code_differences(runs)
    printed = [*map(terminal, [f"Runs: {listed(str(run.folder) for run in runs)}", *notes])]
    with presenting(folder) as scratch:
        report = Report(scratch, "Comparison")
        report.paragraph("These runs are compared. Any further column is a setting that differs.")
        report.paragraph(markdown_table(several.differences(runs)))
        for note in notes:
            report.paragraph(f"**{markdown(note)}**")
        for _, own in studies:
            suffix = f"_{own.iloc[0].settings['experiment']}" if len(studies) > 1 else ""
            # A sweep whose tasks all failed still gets its report.
            with nullcontext() if choices else suppress(NoValuesError):
                printed.append(compare([*own], **choices).add_to(report, suffix))
        report.write()
    return "\n".join(printed)


def _gather(
    runs: Sequence[StoredRun], measure: str | None
) -> tuple[Observations, pd.DataFrame, list[str]]:
    """The runs' words, their rows that have the measure, and the columns that name the runs."""
    parts, titles = {}, dict[str, str]()
    for position, run in enumerate(runs):
        if len(rows := run.rows()) and (own := _observe(run, rows, measure)):
            seen, name, titles = own, measure or next(iter(own.measures)), {**titles, **own.titles}
            require_known("measure", [name], seen.measures)
            columns = [*seen.labels, *seen.parts, "repeat", "sample", "se", name]
            rows = seen.rows.filter(columns).dropna(subset=name).astype({name: float})
            if "sample" in rows:
                sources = rows[columns[0]].astype(str)
                samples = rows["sample"] + sources + sources.replace(run.manifest.inputs)
                rows["sample"] = pd.util.hash_pandas_object(samples, index=False)
            parts[position] = rows
    if not any(map(len, parts.values())):
        raise NoValuesError(f"No run has a value of {measure or 'any measure'}.")
    rows = pd.concat(parts).droplevel(1)
    renamed = {key: f"{key} setting" for key in [*rows, *_MADE]}
    settings = several.differences(runs).rename(columns=renamed)
    rows = settings.join(rows, how="inner").reset_index(drop=True)
    return replace(seen, titles=titles), rows, [*settings]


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
