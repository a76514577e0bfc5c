"""The `classification` experiment: its plan and its report."""

from pathlib import Path

import pandas as pd

from permbn.runner.study import Observations
from permbn.studies.classification import figures
from permbn.studies.classification.claims import SCOPE, claims
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.classification.tables import (
    MODEL,
    TABLES,
    accuracies,
    by_test_row,
    named,
    table,
)
from permbn.studies.classification.task import BEST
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
    "Every self-tuned configuration, its cut points and structure included, is learned on four "
    "fifths of the training rows and scored on the rest. The winner is then fitted on all of them."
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
        scores, part = self._scores(rows), self.score_on
        tables = {name: table(scores, name) for name in TABLES}
        before = tables.pop("uncalibrated").assign(
            model=lambda own: own["model"] + ", uncalibrated"
        )
        tables["reliability"] = pd.concat([tables["reliability"], before]).sort_index(kind="stable")
        report = Report(folder, "Bayesian network classifiers")
        report.paragraph(_INTRODUCTION)
        report.key(map(str.upper, [*self.structures, *scores["structure"], *self.objectives]))
        report.paragraph(_TRAINING)
        if part == "validation":
            report.paragraph(
                "This run is scored on a fifth of the training rows, not on test rows."
            )
        lines, candidates = [], tables.pop("validation")
        if len(grid := scores[scores["method"] != BEST]):
            lines += self._overview(report, grid)
        if len(candidates):
            lines += self._best(report, scores, candidates)
        self._all_measures(report, scores)
        for name, own in tables.items():
            report.data(name, own)
        published = list(claims(self, scores))
        scores["published"] = pd.concat([pd.Series(dtype=float), *(own for _, own in published)])
        for name, own in scores.groupby("dataset", sort=False):
            report.heading(title := self._titles[name])
            figures.draw(
                report,
                own[own["method"] != BEST] if name in {*grid["dataset"]} else own,
                tables,
                title,
                part,
            )
            # The last model, which is the best on validation rows: never the best on test rows.
            last = own.iloc[-1]
            heading = f"{title}, {part} rows: {last['structure'].upper()} {last['model']}"
            figure = figures.confusion(
                tables["confusion"].loc[[last.name]], heading.replace("BEST ", "")
            )
            report.figure(
                f"confusion_{name}", figure, "The rows of each class, by predicted class."
            )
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

    def _by_structure(self, frame: pd.DataFrame, measure: str, digits: int) -> pd.DataFrame:
        cells = [f"{value:.{digits}f}" for value in frame[measure]]
        return spread(self._shown(frame), ["data set", "model"], "structure", cells).fillna(ABSENT)

    def _overview(self, report: Report, scores: pd.DataFrame) -> list[str]:
        part, shown = self.score_on.capitalize(), self._by_structure(scores, "accuracy", 2)
        report.heading(f"{part} accuracy")
        caption = "The percentage of rows classified correctly. The CSV file has the intervals."
        report.table("accuracy", scores[[*MODEL, "accuracy", "se", "low", "high"]], caption, shown)
        lines = [f"{part} accuracy (%)", terminal_table(shown, 2)]
        before = scores.assign(
            model=scores["model"] + ", uncalibrated", log_loss=scores["uncalibrated_log_loss"]
        )
        losses = (
            pd.concat([scores, before]).sort_index(kind="stable")[[*MODEL, "log_loss"]].dropna()
        )
        if len(losses):
            report.heading(f"{part} log loss")
            report.table(
                "log_loss", losses, _LOG_LOSS, shown := self._by_structure(losses, "log_loss", 3)
            )
            lines += [f"{part} log loss", terminal_table(shown, 2)]
        rows, on = by_test_row(scores), ["dataset", "structure", "repeat"]
        logistic = rows["model"] == "logistic regression"
        pairs = rows[~logistic].merge(rows[logistic], on=on, suffixes=("", "_logistic"))
        if len(pairs):
            gains = pairs.assign(gain=pairs["accuracy"] - pairs["accuracy_logistic"]).groupby(
                MODEL, sort=False
            )
            frame = gains["gain"].agg(difference="mean", se="sem").reset_index()
            cells = [plus_minus(mean, se, 2) for mean, se in frame[["difference", "se"]].to_numpy()]
            report.heading("Against logistic regression")
            caption = "Accuracy minus that of logistic regression, with the paired standard error."
            report.table(
                "paired", frame, caption, self._shown(frame[MODEL]).assign(difference=cells)
            )
        return lines

    def _best(self, report: Report, scores: pd.DataFrame, candidates: pd.DataFrame) -> list[str]:
        frame = accuracies(named(candidates.assign(training="auto")).reset_index())
        winners = frame[frame["chosen"].astype(bool)]
        results = with_intervals(scores.loc[winners["index"], _ESTIMATE], 2)
        lines = [
            f"{terminal(self._titles[won.dataset])}: {won.structure.upper()} with {won.model} is "
            f"best on validation rows, and its {self.score_on} accuracy is {result}."
            for won, result in zip(winners.itertuples(), results, strict=True)
        ]
        report.heading("Best configuration")
        report.paragraph(_BEST)
        report.paragraph("\n".join(f"- {markdown(line)}" for line in lines))
        shown, columns = (
            self._by_structure(frame, "accuracy", 2),
            [*MODEL, "accuracy", "se", "chosen"],
        )
        report.table("validation", frame[columns], "Each one's validation accuracy.", shown)
        return lines

    def _all_measures(self, report: Report, scores: pd.DataFrame) -> None:
        frame, shown = scores[MODEL], self._shown(scores[MODEL])
        for part, own in (("training", accuracies(scores, "training_")), (self.score_on, scores)):
            frame = frame.join(own[_ESTIMATE].add_prefix(f"{part}_"))
            shown[part] = with_intervals(own[_ESTIMATE], 2)
        for column, (heading, form) in _FORMS.items():
            shown[heading] = scores[column].astype(object).map(form.format, na_action="ignore")
        report.heading("All measures")
        report.table("measures", frame.join(scores[list(_FORMS)]), _MEASURES, shown)
