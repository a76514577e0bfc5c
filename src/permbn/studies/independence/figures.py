"""Figures 1 and 2."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from permbn.studies.independence.auc import auc_by
from permbn.studies.independence.plan import parse_domain
from permbn.studies.reporting import figures
from permbn.studies.reporting.styles import Style, marked

_LEVELS = np.linspace(0, 1, 101)
_PAPERS_SIZES = [20, 60, 150, 500]


def figure1(rows: pd.DataFrame, looks: Mapping[str, Style]) -> Figure:
    groups = _domain_groups(rows)
    figure, axes = figures.panels(list(groups), "sample size", "AUC", share_y=True)
    for panel, group in zip(axes, groups.values(), strict=True):
        figures.method_lines(panel, auc_by(group, ["test", "n"]), looks, "test", "n", "auc")
        figures.reference(panel, "chance", 0.5)
        figures.size_axis(panel, rows["n"].unique())
    title = "Telling dependence from independence"
    return figures.finish(figure, title, figures.legend_note(looks))


def figure2(nulls: pd.DataFrame, looks: Mapping[str, Style], title: str) -> Figure:
    domain = _largest_domains(nulls)[-1]
    hardest = nulls[nulls["domain"] == domain]
    groups = {f"{domain}, n = {n:,}": hardest[hardest["n"] == n] for n in _four_sizes(hardest)}
    groups |= {f"{name}, all sizes": group for name, group in _domain_groups(nulls).items()}
    figure, axes = figures.panels(
        list(groups), "significance level", "type I error", columns=4, inches=(3.1, 2.9)
    )
    for panel, group in zip(axes, groups.values(), strict=True):
        _calibration_panel(panel, group, looks)
    return figures.finish(figure, title, figures.legend_note(looks))


def _calibration_panel(panel: Axes, nulls: pd.DataFrame, looks: Mapping[str, Style]) -> None:
    for position, (test, style) in enumerate(looks.items()):
        p_values = np.sort(nulls.loc[nulls["test"] == test, "p_value"])
        if len(p_values):
            rate = np.searchsorted(p_values, _LEVELS, "right") / len(p_values)
            se = np.sqrt(rate * (1 - rate) / len(p_values))
            # Calibrated tests lie on top of each other, so their markers take turns.
            marks = (2 + 25 * position // len(looks), 25)
            figures.line(panel, marked(test), style, _LEVELS, rate, se, mark_every=marks)
    panel.plot([0, 1], [0, 1], label="calibrated", color="0.35", linestyle=":", linewidth=1.3)


def _largest_domains(rows: pd.DataFrame) -> list[str]:
    return sorted(rows["domain"].unique(), key=lambda name: math.prod(parse_domain(name)))[-3:]


def _domain_groups(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = {domain: rows[rows["domain"] == domain] for domain in _largest_domains(rows)}
    return groups | {"All domains": rows} if len(groups) > 1 else groups


def _four_sizes(rows: pd.DataFrame) -> list[int]:
    sizes = sorted(rows["n"].unique().tolist())
    if set(_PAPERS_SIZES) <= set(sizes):
        return _PAPERS_SIZES
    return sorted({sizes[round(step * (len(sizes) - 1) / 3)] for step in range(4)})
