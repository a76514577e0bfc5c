"""The `classification` experiment: its plan and its report."""

from pathlib import Path

import pandas as pd

from permbn.runner.study import Observations
from permbn.studies.classification import figures, tables
from permbn.studies.classification.claims import SCOPE, claims
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.classification.tables import MODEL, accuracies, by_test_row, named
from permbn.studies.classification.task import BEST
from permbn.studies.reporting import pairing
from permbn.studies.reporting.document import Report, spread, terminal_table
from permbn.studies.reporting.estimates import ABSENT, with_intervals
from permbn.writing.text import markdown, terminal

_INTRODUCTION = """\
A classifier is a structure, which says what each feature depends on, and a way to fit its tables \
of probabilities. Numbers are first cut into bins. The bins and the structures are learned from \
the training rows alone. Accuracies are in percent, and brackets hold exact 95% intervals."""
_TRAINING = """\
ML, CLL and MM follow the manual: Pernkopf, Wohlmayr and Tschiatschek (2011), *Maximum Margin \
Bayesian Networks: A Conjugate Gradient Based Approach*. There CLL and MM take a fixed number of \
steps. The manual does not state the MM objective, so ours is a reconstruction.

Self-tuned models are those of `permbn fit`. They choose their settings on a part of \
the training rows, and are then fitted on all of them. So do the baselines, logistic regression \
and support vector machines (SVM). A linear baseline is listed under the structure that gives its \
inputs: one 0/1 column for each combination of a feature's level and its parent's. An SVM with a \
radial kernel (RBF) is listed there too, but takes the numbers uncut and uses no structure."""
_MEASURES = (
    "The first two measures are accuracies. AUC is the area under the ROC curve of each class "
    "against the rest, averaged over the classes. The calibration error is the mean gap between "
    "the predicted class's probability and the accuracy, over ten bins. An SVM gives no "
    "probabilities. Entries counts the numbers in the tables, or in a baseline. Times are "
    "CPU seconds. A fit includes cutting, tuning and the training curve; that of a calibrated "
    "model also includes its searches."
)
_LOG_LOSS = (
    "Minus the mean natural logarithm of the true class's probability; lower is better. "
    "Calibration divides a model's log odds by a temperature, fitted on held-out training rows, "
    "and changes no predicted class. A row marked uncalibrated is that model's network alone."
)
_BEST = (
    "Validation accuracy. Each self-tuned model, its cut points and structure included, is learned "
    "on four fifths of the training rows and scored on the rest. The winner is then fitted on all."
)
_ESTIMATE = ["accuracy", "low", "high"]
#: Each measure's heading and format.
_FORMS = {
    "log_loss": ("log loss", "{:.3f}"),
    "auc": ("AUC", "{:.4f}"),
    "calibration_error": ("calibration error", "{:.3f}"),
    "entries": ("entries", "{:,.0f}"),
    "structure_seconds": ("search (s)", "{:.1f}"),
    "seconds": ("fit (s)", "{:.1f}"),
    "settings": ("settings", "{}"),
}


class Classification(ClassificationPlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        scores, report = self._scores(rows), Report(folder, "Bayesian network classifiers")
        report.paragraph(_INTRODUCTION)
        report.key(map(str.upper, [*self.structures, *scores["structure"], *self.objectives]))
        report.paragraph(_TRAINING)
        if self.score_on == "validation":
            report.paragraph("This run is scored on a fifth of the training rows, not test rows.")
        grid, best = scores[scores["method"] != BEST], scores[scores["method"] == BEST]
        lines = self._overview(report, grid) + self._best(report, best)
        self._against_logistic(report, grid)
        self._all_measures(report, scores)
        for name in ("curves", "confusion", "missing", "mistakes"):
            report.data(name, tables.table(scores, name))
        report.data("reliability", tables.table(tables.with_uncalibrated(scores), "reliability"))
        published = list(claims(self, scores))
        scores["published"] = pd.concat([pd.Series(dtype=float), *(own for _, own in published)])
        for name, own in scores.groupby("dataset", sort=False):
            report.heading(self._titles[name])
            figures.draw(report, self._shown(own).assign(dataset=name), self.score_on)
        if published:
            lines.append(report.claims((claim for claim, _ in published), SCOPE))
        report.write()
        return "\n".join(lines)

    def observe(self, rows: pd.DataFrame) -> Observations:
        scores, words = self._scores(rows), {key: title for key, (title, _) in _FORMS.items()}
        del words["settings"]
        # The other measures have one value for each model, and so no interval.
        rows = pd.concat([by_test_row(scores), scores[[*MODEL, *words]].assign(repeat=-1)])
        labels = {"dataset": "data set", "structure": "structure", "model": "model"}
        titles = self._titles | {name: name.upper() for name in scores["structure"]}
        measures = {"accuracy": "accuracy (%)"} | words
        return Observations(rows.assign(sample=""), labels, measures, titles, "test rows")

    @property
    def _titles(self) -> dict[str, str]:
        sources = self.sources.items()
        return {name: own.title or Path(own.train or name).name for name, own in sources}

    def _scores(self, rows: pd.DataFrame) -> pd.DataFrame:
        columns = rows.columns.union([*_FORMS, "uncalibrated_log_loss"], sort=False)
        return accuracies(named(rows.reindex(columns=columns)))

    def _shown(self, frame: pd.DataFrame) -> pd.DataFrame:
        structures = frame["structure"].str.upper().replace(BEST.upper(), ABSENT)
        shown = frame.assign(dataset=frame["dataset"].map(self._titles), structure=structures)
        return shown.rename(columns={"dataset": "data set"})

    def _by_structure(
        self, report: Report, name: str, frame: pd.DataFrame, caption: str, digits: int = 2
    ) -> str:
        """Report a table whose first column after the models' names is shown. Return it as text."""
        cells = [f"{value:.{digits}f}" for value in frame.iloc[:, len(MODEL)]]
        shown = spread(self._shown(frame), ["data set", "model"], "structure", cells).fillna(ABSENT)
        report.table(name, frame, caption, shown)
        return terminal_table(shown, 2)

    def _overview(self, report: Report, scores: pd.DataFrame) -> list[str]:
        lines, losses = [], tables.with_uncalibrated(scores)[[*MODEL, "log_loss"]]
        if len(scores):
            report.heading(heading := f"{self.score_on.capitalize()} accuracy (%)")
            frame = scores[[*MODEL, "accuracy", "se", "low", "high"]]
            caption = "The share of rows classified correctly. The CSV file has the intervals."
            lines += [heading, self._by_structure(report, "accuracy", frame, caption)]
        if len(losses):
            report.heading(heading := f"{self.score_on.capitalize()} log loss")
            lines += [heading, self._by_structure(report, "log_loss", losses, _LOG_LOSS, 3)]
        return lines

    def _best(self, report: Report, scores: pd.DataFrame) -> list[str]:
        if scores.empty:
            return []
        frame = accuracies(named(tables.table(scores, "validation").assign(training="auto")))
        winners = frame[frame["chosen"].astype(bool)].itertuples()
        lines = [
            f"{terminal(self._titles[won.dataset])}: {won.structure.upper()} with {won.model} is "
            f"best on validation rows, and its {self.score_on} accuracy is {result}."
            for won, result in zip(winners, with_intervals(scores[_ESTIMATE], 2), strict=True)
        ]
        report.heading("Best configuration")
        report.paragraph("\n".join(f"- {markdown(line)}" for line in lines))
        self._by_structure(report, "validation", frame[[*MODEL, "accuracy", "se", "chosen"]], _BEST)
        return lines

    def _against_logistic(self, report: Report, scores: pd.DataFrame) -> None:
        if "logistic" not in {*scores["method"]}:
            return
        units = by_test_row(scores).rename(columns={"accuracy": "value"}).assign(sample=0)
        means = pairing.averaged(units, MODEL)
        if len(gaps := pairing.differences(means, units, MODEL, "model", "logistic regression")):
            cells = with_intervals(gaps[["value", "low", "high"]], 2)
            shown = self._shown(gaps[MODEL]).assign(difference=cells)
            report.heading("Against logistic regression")
            caption = "Accuracy minus that of logistic regression, with paired 95% intervals."
            report.table("paired", gaps.rename(columns={"value": "difference"}), caption, shown)

    def _all_measures(self, report: Report, scores: pd.DataFrame) -> None:
        frame, shown = scores[MODEL], self._shown(scores[MODEL])
        for part, own in (("training", accuracies(scores, "training_")), (self.score_on, scores)):
            frame = frame.join(own[_ESTIMATE].add_prefix(f"{part}_"))
            shown[part] = with_intervals(own[_ESTIMATE], 2)
        for column, (heading, form) in _FORMS.items():
            shown[heading] = scores[column].astype(object).map(form.format, na_action="ignore")
        report.heading("All measures")
        report.table("measures", frame.join(scores[list(_FORMS)]), _MEASURES, shown)
