"""The figures of one data set."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from permbn.studies.classification.tables import MODEL, accuracies, table, with_uncalibrated
from permbn.studies.reporting.document import Report
from permbn.studies.reporting.estimates import ABSENT
from permbn.studies.reporting.figures import BAR_NOTE, Axis, Chart
from permbn.writing.text import figure_label

#: A bin with fewer rows says little about calibration.
MIN_BIN_ROWS = 10
MAX_LABELLED_CLASSES = 20


def draw(report: Report, models: pd.DataFrame, part: str) -> None:
    """Add the figures of one data set's models. ``part`` names the rows that scored them."""
    name, title = models[["dataset", "data set"]].iloc[0]

    def figure(rows: pd.DataFrame, what: str, x: Axis, **more: Any) -> Figure:
        rows = rows.rename(columns={"se": "accuracy_se"})
        chart = Chart(x, Axis("accuracy", "accuracy (%)"), "model", name=str, **more)
        panels = rows.get("panel", rows["structure"]).str.removeprefix(ABSENT).str.lstrip(", ")
        return chart.figure(f"{title}: {what}", rows, panels, share_y=True)

    # The last is the best on validation rows, if there is one: never the best on test rows.
    last = models[-1:]
    model = " ".join(last[["structure", "model"]].iloc[0]).removeprefix(f"{ABSENT} ")
    drawn = confusion(table(last, "confusion"), f"{title}, {part} rows: {model}")
    report.figure(f"confusion_{name}", drawn, "The rows of each class, by predicted class.")
    if len(grid := models[models["structure"] != ABSENT]):
        models, x = grid, Axis("structure", "structure", "names")
        drawn = figure(grid.assign(panel=""), f"accuracy on the {part} rows", x, note=BAR_NOTE)
        report.figure(f"accuracy_{name}", drawn, "Accuracy, beside any published value.")
    if len(curves := table(models[models["method"] != "ml"], "curves")):
        sides = {"training_accuracy": ", training rows", "accuracy": f", {part} rows"}
        both = curves.melt([*MODEL, "iteration"], [*sides], ignore_index=False)
        both["panel"] = both["structure"] + both["variable"].map(sides)
        both["accuracy"] = 100 * both["value"]
        both = both.sort_index(kind="stable", ignore_index=True)
        drawn = figure(both, "training curves", Axis("iteration", "step of training"), note="")
        # Self-tuned CLL starts far below the rest, and would flatten every other curve.
        drawn.axes[0].set_ylim(models["accuracy"].min() - 2, 100.5)
        caption = "No setting was chosen from these curves. One may start below the range shown."
        report.figure(f"curves_{name}", drawn, caption)
    bins = table(with_uncalibrated(models), "reliability")
    if len(bins) and len(bins := accuracies(bins[bins["rows"] >= MIN_BIN_ROWS])):
        bins["confidence"] *= 100
        x = Axis("confidence", "probability of the predicted class (%)")
        note = f"Bins of under {MIN_BIN_ROWS} {part} rows are left out. {BAR_NOTE}"
        drawn = figure(bins, "reliability", x, diagonal="calibrated", note=note, bars=True)
        report.figure(f"reliability_{name}", drawn, "A model below the diagonal is overconfident.")
    if len(missing := table(models, "missing")):
        points = pd.concat([models.assign(share=0.0), missing], join="inner", ignore_index=True)
        x = Axis("share", "share of the features missing at random")
        drawn = figure(accuracies(points), f"{part} accuracy as features go missing", x)
        report.figure(f"missing_{name}", drawn, "Every model loses the same cells at prediction.")


def confusion(cells: pd.DataFrame, title: str) -> Figure:
    """One model's table. Only the mistakes are coloured, being far rarer."""
    classes = sorted(
        {*cells["label"], *cells["predicted"]},
        key=lambda text: text.zfill(9) if text.isdigit() else text,
    )
    wide = cells.pivot(index="label", columns="predicted", values="rows")
    counts = wide.reindex(index=classes, columns=classes).fillna(0).to_numpy(int)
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
    figure.suptitle(figure_label(title), wrap=True)
    return figure
