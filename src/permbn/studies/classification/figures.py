"""The figures of one data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from permbn.studies.classification.tables import accuracies
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.figures import Axis, Chart, finish, styles
from permbn.writing.text import figure_label

#: A bin with fewer rows says little about calibration.
MIN_BIN_ROWS = 10
MAX_LABELLED_CLASSES = 20
_ACCURACY = Axis("accuracy", "accuracy (%)")


def draw(
    report: Report, scores: pd.DataFrame, tables: Mapping[str, pd.DataFrame], title: str, part: str
) -> None:
    """Add the figures of these models. ``part`` names the rows that they were scored on."""

    def figure(table: pd.DataFrame, x: Axis, what: str, y: Axis = _ACCURACY, **more: Any) -> Figure:
        table = table.rename(columns={"se": f"{y.column}_se"})
        chart = Chart("model", styles(table["model"]), x, y, name=str, **more)
        panels = table.groupby(table.get("panel", table["structure"].str.upper()), sort=False)
        return chart.figure(f"{title}: {what}", panels, share_y=True)

    name, own = (
        scores["dataset"].iloc[0],
        {k: v.join(scores[[]], how="inner") for k, v in tables.items()},
    )
    by_name = scores.assign(panel="", structure=scores["structure"].str.upper())
    x, bars = Axis("structure", "structure", "names"), "Bars: one standard error."
    drawn = figure(by_name, x, f"accuracy on the {part} rows", note=bars)
    report.figure(f"accuracy_{name}", drawn, "Accuracy, beside any published value.")
    if len(curves := own["curves"].groupby(level=0).filter(lambda steps: len(steps) > 1)):
        sides = [
            curves.assign(
                accuracy=100 * curves[column], panel=curves["structure"].str.upper() + end
            )
            for column, end in (
                ("training_accuracy", ", training rows"),
                ("accuracy", f", {part} rows"),
            )
        ]
        both = pd.concat(sides).sort_index(kind="stable").reset_index(drop=True)
        drawn = figure(both, Axis("iteration", "step of training"), "training curves", note="")
        # Self-tuned CLL starts far below the rest, and would flatten every other curve.
        drawn.axes[0].set_ylim(scores["accuracy"].min() - 2, 100.5)
        caption = "Accuracy at each step. No setting was chosen from these curves."
        report.figure(
            f"curves_{name}", drawn, f"{caption} A model may start below the range shown."
        )
    if len(bins := own["reliability"]) and len(bins := bins[bins["rows"] >= MIN_BIN_ROWS]):
        bins = accuracies(bins.reset_index(drop=True)).eval(
            "accuracy = accuracy / 100\nse = se / 100"
        )
        x, y = (
            Axis("confidence", "probability of the predicted class"),
            Axis("accuracy", "accuracy"),
        )
        note = f"Bins of under {MIN_BIN_ROWS} rows are left out. {bars}"
        more = {"diagonal": "calibrated", "note": note, "bars": True}
        drawn = figure(bins, x, f"reliability on the {part} rows", y, **more)
        report.figure(f"reliability_{name}", drawn, "A model below the diagonal is overconfident.")
    if len(own["missing"]):
        points = pd.concat(
            [scores.assign(share=0.0), own["missing"]], join="inner", ignore_index=True
        )
        x = Axis("share", "share of the features missing at random")
        caption = (
            "Every model is trained as before, and loses the same cells at prediction. A network "
            "sums a missing feature out; self-tuned CLL and MM do so in their ML tables. A "
            "baseline fills in its commonest level, or its mean."
        )
        drawn = figure(accuracies(points), x, f"{part} accuracy as features go missing")
        report.figure(f"missing_{name}", drawn, caption)


def confusion(cells: pd.DataFrame, title: str) -> Figure:
    """One model's table. Only the mistakes are coloured, being far rarer."""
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
