"""The `classification` experiment: its plan and its report."""

from pathlib import Path

import pandas as pd

from permbn.studies.classification import figures
from permbn.studies.classification.accuracies import (
    BEST,
    accuracies,
    named,
    paired_difference,
    with_uncalibrated,
)
from permbn.studies.classification.claims import SCOPE, claims
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import ABSENT, plus_minus, with_intervals
from permbn.writing.text import markdown, terminal

_INTRODUCTION = """\
A classifier is a structure, which says what each feature depends on, and a way to fit its tables \
of probabilities. Numbers are first cut into bins. The bins and the structures are learned from \
the training rows alone. Accuracies are in percent, and brackets hold exact 95% intervals."""
_TRAINING = """\
ML, CLL and MM follow the manual: Pernkopf, Wohlmayr and Tschiatschek (2011), *Maximum Margin \
Bayesian Networks: A Conjugate Gradient Based Approach*. There CLL and MM take a fixed number of \
steps. The manual does not state the MM objective, so ours is a reconstruction.

Self-tuned models are permbn's own way of training. They choose their settings on a part of \
the training rows, and are then fitted on all of them. So do the baselines, logistic regression \
and support vector machines (SVM). A linear baseline is listed under the structure that gives its \
inputs: one 0/1 column for each combination of a feature's level and its parent's. An SVM with a \
radial kernel (RBF) is listed there too, but takes the numbers uncut and uses no structure."""
_MEASURES = (
    "The first two measures are accuracies. AUC is the area under the ROC curve of each class "
    "against the rest, averaged over the classes. The calibration error is the mean gap between "
    "the predicted class's probability and the accuracy, over ten bins. An SVM gives no "
    "probabilities. Entries counts the numbers in the tables, or in a baseline. Times are "
    "CPU seconds; that of the parameters includes tuning, calibration and the training curve."
)
_MODEL = ["dataset", "structure", "model"]
_ESTIMATE = ["accuracy", "low", "high"]
#: Each measure's heading and format.
_FORMS = {
    "log_loss": ("log loss", "{:.3f}"),
    "auc": ("AUC", "{:.4f}"),
    "calibration_error": ("calibration error", "{:.3f}"),
    "entries": ("entries", "{:,}"),
    "structure_seconds": ("structure (s)", "{:.1f}"),
    "seconds": ("parameters (s)", "{:.1f}"),
    "settings": ("settings", "{}"),
}
_OPTIONAL = ["auc", "log_loss", "calibration_error", "share", "confidence", "fallback"]


class Classification(ClassificationPlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        titles = {
            name: source.title or Path(source.train or name).name
            for name, source in self.sources.items()
        }
        rows = named(rows.reindex(columns=rows.columns.union(_OPTIONAL, sort=False)))
        scores = accuracies(rows[rows["kind"] == "score"])
        part = self.score_on
        report = Report(folder, "Bayesian network classifiers")
        report.paragraph(_INTRODUCTION)
        report.key(map(str.upper, [*self.structures, *scores["structure"], *self.objectives]))
        report.paragraph(_TRAINING)
        if part == "validation":
            report.paragraph(
                "This run is scored on a fifth of the training rows, not on test rows."
            )
        overview = _accuracy(report, scores, titles, part)
        losses = _log_loss(report, rows, titles, part)
        _against_logistic(report, rows, titles)
        lines = [overview, losses, *_best(report, rows, titles, part)]
        _all_measures(report, scores, titles, part)
        for name, own in rows.groupby("dataset", sort=False):
            report.heading(titles[name])
            _figures(report, own, name, titles[name], part)
        if published := list(claims(self, rows)):
            lines.append(report.claims(published, SCOPE))
        report.write()
        return "\n".join(filter(None, lines))

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        scores = accuracies(rows[rows["kind"] == "score"])
        summary = scores[["dataset", "structure", "model", "accuracy", "se"]]
        return summary.rename(columns={"accuracy": f"{self.score_on}_accuracy"})


def _for_reading(frame: pd.DataFrame, titles: dict[str, str]) -> pd.DataFrame:
    shown = frame.assign(dataset=frame["dataset"].map(titles))
    if "structure" in shown:
        shown["structure"] = shown["structure"].str.upper().replace(BEST.upper(), ABSENT)
    return shown.rename(columns={"dataset": "data set"})


def _intervals(scores: pd.DataFrame) -> list[str]:
    return with_intervals(scores[_ESTIMATE], 2)


def _by_structure(
    scores: pd.DataFrame, titles: dict[str, str], measure: str = "accuracy", form: str = "{:.2f}"
) -> pd.DataFrame:
    long = _for_reading(scores.assign(cell=scores[measure].map(form.format)), titles)
    return spread(long, ["data set", "model"], "structure", "cell").fillna(ABSENT)


def _accuracy(report: Report, scores: pd.DataFrame, titles: dict[str, str], part: str) -> str:
    grid = scores[scores["method"] != BEST]
    if grid.empty:
        return ""
    shown = _by_structure(grid, titles)
    report.heading(f"{part.capitalize()} accuracy")
    frame = grid[[*_MODEL, "accuracy", "se", "low", "high"]]
    caption = f"The percentage of {part} rows classified correctly. The CSV has the intervals."
    report.table("accuracy", frame, caption, shown)
    return f"{part.capitalize()} accuracy (%)\n{terminal_table(shown, 2)}"


def _log_loss(report: Report, rows: pd.DataFrame, titles: dict[str, str], part: str) -> str:
    scores = with_uncalibrated(rows[rows["method"] != BEST], "score").dropna(subset="log_loss")
    if scores.empty:
        return ""
    shown, heading = _by_structure(scores, titles, "log_loss", "{:.3f}"), f"{part} log loss"
    report.heading(heading.capitalize())
    caption = (
        "Minus the mean natural logarithm of the true class's probability; lower is better. "
        "Calibration divides a model's log odds by a temperature, fitted on held-out training "
        "rows, and changes no predicted class. A row marked uncalibrated is a model before that."
    )
    report.table("log_loss", scores[[*_MODEL, "log_loss"]], caption, shown)
    return f"{heading.capitalize()}\n{terminal_table(shown, 2)}"


def _against_logistic(report: Report, rows: pd.DataFrame, titles: dict[str, str]) -> None:
    found = []
    for (name, structure), own in rows.groupby(["dataset", "structure"], sort=False):
        logistic = own[own["method"] == "logistic"]
        others = own[(own["method"] != "logistic") & (not logistic.empty)]
        for model, other in others.groupby("model", sort=False):
            gain = paired_difference(other, logistic)
            found.append((name, structure, model, gain.mean, gain.se))
    if found:
        frame = pd.DataFrame(found, columns=[*_MODEL, "difference", "se"])
        cells = [plus_minus(mean, se, 2) for *_, mean, se in found]
        shown = _for_reading(frame[_MODEL].assign(difference=cells), titles)
        report.heading("Against logistic regression")
        caption = "Accuracy minus that of logistic regression, with the paired standard error."
        report.table("paired", frame, caption, shown)


def _best(report: Report, rows: pd.DataFrame, titles: dict[str, str], part: str) -> list[str]:
    candidates = rows[rows["kind"] == "candidate"]
    if candidates.empty:
        return []
    frame = accuracies(_renamed(candidates, candidates))
    scores = accuracies(rows[(rows["kind"] == "score") & (rows["method"] == BEST)])
    winners = frame[frame["chosen"].astype(bool)].itertuples()
    lines = [
        f"{terminal(titles[won.dataset])}: {won.structure.upper()} with {won.model} is best on "
        f"validation rows, and its {part} accuracy is {accuracy}."
        for won, accuracy in zip(winners, _intervals(scores), strict=True)
    ]
    report.heading("Best configuration")
    report.paragraph(
        "Every self-tuned configuration, its cut points and structure included, is learned on four "
        "fifths of the training rows and scored on the rest. The winner keeps its structure, is "
        f"fitted on all training rows, and is scored once on the {part} rows."
    )
    report.paragraph("\n".join(f"- {markdown(line)}" for line in lines))
    shown = _by_structure(frame, titles)
    frame = frame[[*_MODEL, "accuracy", "se", "chosen"]]
    report.table("validation", frame, "Each configuration's validation accuracy.", shown)
    return lines


def _all_measures(report: Report, scores: pd.DataFrame, titles: dict[str, str], part: str) -> None:
    training = accuracies(scores.assign(hits=scores["training_hits"], rows=scores["training_rows"]))
    measures = scores[list(_FORMS)].astype({"entries": int})
    estimates = (
        training[_ESTIMATE].add_prefix("training_"),
        scores[_ESTIMATE].add_prefix(f"{part}_"),
    )
    frame = pd.concat([scores[_MODEL], *estimates, measures], axis=1)
    shown = _for_reading(scores[_MODEL], titles)
    shown["training"], shown[part] = _intervals(training), _intervals(scores)
    for column, (heading, form) in _FORMS.items():
        shown[heading] = measures[column].astype(object).map(form.format, na_action="ignore")
    report.heading("All measures")
    report.table("measures", frame, _MEASURES, shown)


def _renamed(rows: pd.DataFrame, like: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Rows of the best configuration, under the name of a candidate."""
    return named(
        rows.assign(structure=like["candidate_structure"], method=like["candidate_method"])
    )


def _figures(report: Report, rows: pd.DataFrame, name: str, title: str, part: str) -> None:
    is_best = rows["method"] == BEST
    best = rows[is_best]
    if len(best):
        best = _renamed(best, best[best["chosen"].eq(True)].iloc[0])
    grid = best if is_best.all() else rows[~is_best]
    if ((grid["kind"] == "curve") & (grid["method"] != "ml")).any():
        caption = (
            "Accuracy at each step of training. No setting was chosen from these curves. A "
            "self-tuned model may start below the range shown."
        )
        report.figure(f"curves_{name}", figures.training_curves(grid, title, part), caption)
    # Never the most accurate model: that would be a choice made on the test rows.
    among = grid if best.empty else best
    structure, model = among.iloc[-1][["structure", "model"]]
    shown = among[(among["structure"] == structure) & (among["model"] == model)]
    figure = figures.confusion(shown, f"{title}: {part} rows, {structure.upper()} {model}")
    report.figure(f"confusion_{name}", figure, "The rows of each class, by predicted class.")
    if (grid["kind"] == "reliability").any():
        caption = (
            "Accuracy against the probability of the predicted class. A model below the diagonal "
            "is overconfident. One that nearly always says 100% has a single point."
        )
        report.figure(f"reliability_{name}", figures.reliability(grid, title, part), caption)
    if (grid["kind"] == "missing").any():
        caption = (
            "Accuracy when a share of the features is hidden at prediction. Every model is trained "
            "as before, and loses the same cells. A network sums a missing feature out, unless the "
            "figure says otherwise. A baseline fills in its commonest level, or its mean."
        )
        report.figure(f"missing_{name}", figures.missing_features(grid, title, part), caption)
