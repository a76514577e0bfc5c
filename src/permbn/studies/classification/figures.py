"""The figures of one data set. Each takes that data set's rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from permbn.classifiers.estimator import OBJECTIVES
from permbn.studies.classification.accuracies import (
    UNCALIBRATED,
    accuracies,
    named,
    with_uncalibrated,
)
from permbn.studies.reporting.figures import BAND_NOTE, Style, finish, line, panels, styles
from permbn.writing.text import figure_label

#: A bin with fewer rows says little about calibration, and is drawn as one with its neighbour.
MIN_BIN_ROWS = 25
MAX_LABELLED_CLASSES = 20
_OTHER_STYLES = {
    "logistic": Style("#000000", "^", ":"),
    "svm": Style("#CC79A7", "v", ":"),
    "rbf": Style("#777777", "P", ":"),
}


def training_curves(rows: pd.DataFrame, title: str, part: str) -> Figure:
    curves = named(rows[(rows["kind"] == "curve") & (rows["method"] != "ml")])
    count = rows.loc[rows["kind"] == "score", "rows"].iloc[0]
    figure, lines = _by_structure(curves, "Iteration")
    for panel, model, style, own in lines:
        rate, steps = own["accuracy"], own["iteration"]
        se = 100 * np.sqrt(rate * (1 - rate) / count)
        line(panel, model, style, steps, 100 * rate, se, mark_every=max(1, len(own) // 8))
        thin: dict[str, Any] = {"color": style.colour, "linestyle": style.line, "linewidth": 0.7}
        panel.plot(steps, 100 * own["training_accuracy"], **thin)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    # Self-tuned CLL starts far below the rest, and would flatten every other curve.
    starts = curves[curves["iteration"] == 0].groupby("structure")["accuracy"].max()
    lowest = min(starts.min(), curves.groupby(["structure", "model"])["accuracy"].last().min())
    figure.axes[0].set_ylim(100 * lowest - 2, 100.5)
    note = f"Marked lines: {part} rows. Thin lines: training rows. {BAND_NOTE}"
    return finish(figure, f"{title}: training curves", note)


def reliability(rows: pd.DataFrame, title: str, part: str) -> Figure:
    bins = with_uncalibrated(rows, "reliability")
    figure, lines = _by_structure(bins, "Probability of the predicted class (%)")
    for panel, model, style, own in lines:
        own = accuracies(_pooled(own))
        # Bars, as the bands of so few rows would be wide enough to hide each other.
        line(panel, model, style, 100 * own["confidence"], own["accuracy"], own["se"], bars=True)
    left = min(panel.get_xlim()[0] for panel in figure.axes)
    for panel in figure.axes:
        panel.set_xlim(left, 102)
        panel.axline(
            (100, 100), slope=1, color="0.6", linewidth=0.8, label="perfect calibration", zorder=1
        )
    note = f"Bins of under {MIN_BIN_ROWS} rows are joined to the next. Bars: one standard error."
    return finish(figure, f"{title}: reliability on the {part} rows", note)


def missing_features(rows: pd.DataFrame, title: str, part: str) -> Figure:
    points = accuracies(rows[rows["kind"].isin(["score", "missing"])]).fillna({"share": 0})
    figure, lines = _by_structure(points, "Features missing at random (%)")
    for panel, model, style, own in lines:
        line(panel, model, style, 100 * own["share"], own["accuracy"], own["se"])
    falling_back = "Self-tuned MM (the default) and CLL fall back on ML tables. "
    note = (falling_back if rows["fallback"].eq(True).any() else "") + BAND_NOTE
    return finish(figure, f"{title}: {part} accuracy as features go missing", note)


def confusion(rows: pd.DataFrame, title: str) -> Figure:
    """The table of one model's rows. Only the mistakes are coloured, being far rarer."""
    cells = rows[rows["kind"] == "confusion"]
    classes = sorted(
        {*cells["label"], *cells["predicted"]},
        key=lambda text: text.zfill(9) if text.isdigit() else text,
    )
    table = cells.pivot(index="label", columns="predicted", values="rows")
    counts = table.reindex(index=classes, columns=classes).fillna(0).to_numpy(int)
    mistakes = np.ma.array(counts, mask=np.eye(len(classes), dtype=bool))
    scale = PowerNorm(0.7, 0, max(1, mistakes.filled(0).max()))
    figure = Figure(figsize=(6.4, 5.6), layout="constrained")
    panel = figure.add_subplot(xlabel="Predicted class", ylabel="True class", facecolor="0.88")
    image = panel.imshow(mistakes, cmap="Blues", norm=scale)
    figure.colorbar(image, label="Rows mistaken", shrink=0.8, ticks=MaxNLocator(integer=True))
    if len(classes) <= MAX_LABELLED_CLASSES:
        labels = [figure_label(text[:24]) for text in classes]
        long = max(map(len, labels)) * len(labels) > 50
        panel.set_xticks(range(len(labels)), labels, rotation=90 if long else 0)
        panel.set_yticks(range(len(labels)), labels)
        for true, said in np.argwhere(counts):
            dark = true != said and scale(counts[true, said]) > 0.6
            text: dict[str, Any] = {"color": "white" if dark else "black", "size": "small"}
            panel.text(said, true, counts[true, said], ha="center", va="center", **text)
    return finish(figure, title)


def _pooled(bins: pd.DataFrame) -> pd.DataFrame:
    groups, group, filled = [], 0, 0
    for count in bins["rows"]:
        groups.append(group)
        group, filled = (
            (group + 1, 0) if filled + count >= MIN_BIN_ROWS else (group, filled + count)
        )
    weighted = bins.assign(confidence=bins["confidence"] * bins["rows"], group=groups)
    sums = weighted.groupby(["group", "method", "training"])[["confidence", "rows", "hits"]].sum()
    return sums.assign(confidence=sums["confidence"] / sums["rows"]).reset_index()


def _by_structure(
    rows: pd.DataFrame, x_label: str
) -> tuple[Figure, list[tuple[Axes, str, Style, pd.DataFrame]]]:
    """A figure with a panel per structure, and each model's panel, name, style and rows."""
    structures = rows["structure"].unique().tolist()
    figure, axes = panels([*map(str.upper, structures)], x_label, "Accuracy (%)", share_y=True)
    models = rows.groupby(["structure", "model", "method", "training"], sort=False)
    return figure, [
        (axes[structures.index(structure)], model, _style(method, training), own)
        for (structure, model, method, training), own in models
    ]


def _style(method: str, training: str) -> Style:
    if method not in OBJECTIVES:
        return _OTHER_STYLES[method]
    style = styles([method.upper()])[method.upper()]
    if training == UNCALIBRATED:
        return Style("#882255", "X", ":")
    return replace(style, line="--", hollow=True) if training == "auto" else style
