"""From stored runs to a `Comparison`."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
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


def compare_runs(
    runs: Any,
    *,
    measure: str | None = None,
    baseline: str | None = None,
    x: str | None = None,
    lines: str | None = None,
    panels: Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Compare the methods of a run, or several runs of one experiment, as ``permbn report`` does.

    A key is a column that names a cell, such as ``network``, ``n`` or ``method``; or ``run``; or a
    setting in which the runs differ. A key that gets no place is averaged over, and the result
    says so.

    Args:
        runs: a run or a sweep, or a list of them: each a folder, or what `run` returns.
        measure: a column of the rows, or a file of ``measure/`` in ``config_dir``.
        baseline: what to subtract: a method, a run, or "KEY=VALUE". By default the first run, or
            a single run's first method.
        x: the key on the x axis.
        lines: the key that has a line for each value.
        panels: the keys that make panels.
        where: for some keys, the value or the list of values to keep.
        config_dir: your own configs and modules.

    Returns:
        A `Comparison`, with the frames ``means`` and ``differences``, and a ``figure`` of each.

    Example:
        >>> import permbn
        >>> grid = ["networks=[asia]", "tests=[AG,PGM]", "sample_sizes=[100]", "jobs=1"]
        >>> run = permbn.run("experiment=structure", *grid)
        >>> found = permbn.compare_runs(run, measure="shd", baseline="PGM")
        >>> found.differences[["method", "repeats", "pairing"]].to_numpy().tolist()
        [['AG', 5, 'paired']]
        >>> found.figure(differences=True).savefig("shd.pdf")
    """
    given = runs if isinstance(runs, list | tuple) else [runs]
    stored = [own for each in given for own in load(each, config_dir)]
    if len({run.settings["study"] for run in stored}) != 1:
        raise InputError("Give runs of one experiment.")
    seen, rows, settings = _gather(stored, measure)
    measure, keys = measure or next(iter(seen.measures)), [*settings, *seen.labels]
    for key, wanted in (where or {}).items():
        require_known("key", [key], keys)
        values = wanted if isinstance(wanted, list | tuple) else [wanted]
        rows = rows[rows[key].isin([value_of(rows, key, value) for value in values])]
    panels = [panels] if isinstance(panels, str) else panels
    cells = rows.drop_duplicates(["run", *seen.labels])
    layout = lay_out(cells, [*seen.labels], settings, x, lines, panels, baseline)
    fixed = [key for key in [*keys, *seen.parts] if not splits(cells, key, layout.by)]
    notes = []
    for key, words in {"run": "run", **seen.labels}.items():
        if key not in layout.by and (key not in fixed or key != "run"):
            values = [seen.titles.get(own, several.as_text(own)) for own in cells[key].unique()]
            notes.append(f"{'For' if key in fixed else 'Mean over'} {words} {listed(values, 20)}.")
    if "repeat" in rows:
        units, left_out = pairing.per_repeat(rows, layout.by, measure)
        means = pairing.averaged(units, layout.by)
        counts = " to ".join(f"{n:,}" for n in means["repeats"].agg(["min", "max"]).unique())
        notes += [f"{counts} {seen.units}." if counts != "1" else "One value gives no interval."]
        notes += [f"{left_out:,} that lack a cell are left out."] * bool(left_out)
    else:
        units, means = (
            rows[:0],
            rows[layout.by].assign(value=rows[measure], se=rows["se"], repeats=math.nan),
        )
    gaps = pairing.differences(means, units, layout.by, layout.key, layout.value)
    means = pairing.with_interval(means, means["repeats"] - 1)
    names = cells[fixed].drop_duplicates()
    means = names.merge(means, on=layout.by).rename(columns={"value": measure})
    gaps = names.merge(gaps, on=layout.by).rename(columns={"value": "difference"})
    return Comparison(means, gaps, notes, measure, layout, seen)


def write_comparison(runs: Sequence[StoredRun], folder: Path, **choices: Any) -> str:
    """Write a report of `compare_runs` into a claimed folder, and return its tables as text."""
    studies = pd.Series(runs).groupby([run.settings["study"] for run in runs], sort=False)
    printed = several.code_differences(runs)
    for run in runs:
        printed += [f"{run.manifest.failed:,} tasks of {run.folder.name} failed."] * bool(
            run.manifest.failed
        )
    with presenting(folder) as scratch:
        report = Report(scratch, "Comparison")
        report.paragraph("These runs are compared. Any further column is a setting that differs.")
        report.paragraph(markdown_table(several.differences(runs)))
        for line in printed:
            report.paragraph(f"**{markdown(line)}**")
        printed = [*map(terminal, [f"Runs: {listed(str(run.folder) for run in runs)}", *printed])]
        for _, own in studies:
            suffix = f"_{own.iloc[0].settings['experiment']}" * (len(studies) > 1)
            # Only someone who asked for a measure needs to hear that there is none.
            with suppress(*[NoValuesError] * (not choices)):
                printed.append(compare_runs([*own], **choices).add_to(report, suffix))
        report.write()
    return "\n".join(printed)


def load(run: Any, config_dir: str | os.PathLike[str] | None) -> list[StoredRun]:
    """A run, or the points of a sweep."""
    if isinstance(run, StoredRun):
        return [run]
    folders = members(Path(getattr(run, "folder", run)).expanduser())
    return [StoredRun.load(folder, Path(config_dir) if config_dir else None) for folder in folders]


def _gather(
    runs: Sequence[StoredRun], measure: str | None
) -> tuple[Observations, pd.DataFrame, list[str]]:
    """The runs' words, their rows that have the measure, and the columns that name the runs."""
    parts, titles = {}, dict[str, str]()
    for position, run in enumerate(runs):
        if len(rows := run.rows()) and (own := _observe(run, rows, measure)):
            seen, name, titles = own, measure or next(iter(own.measures)), {**titles, **own.titles}
            require_known("measure", [name], seen.measures)
            rows = seen.rows.filter(
                {*seen.labels, *seen.parts, "repeat", "sample", "se", name}
            ).dropna(subset=name)
            if "sample" in rows:
                sources = rows[next(iter(seen.labels))].astype(str)
                samples = rows["sample"] + sources + sources.replace(run.manifest.inputs)
                rows["sample"] = pd.util.hash_pandas_object(samples, index=False)
            parts[position] = rows.astype({name: float})
    if not any(map(len, parts.values())):
        raise NoValuesError(f"No run has a value of {measure or 'any measure'}.")
    rows = pd.concat(parts).droplevel(1)
    settings = several.differences(runs).rename(
        columns={key: f"{key} setting" for key in [*rows, *_MADE]}
    )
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
