"""The `classification` experiment's report, and its verdicts on the authors' accuracies."""

import math
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from permbn.runner.config import built_in
from permbn.runner.study import Observations
from permbn.studies.classification import figures, tables
from permbn.studies.classification.baselines import RBF
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.classification.tables import MODEL, accuracies, by_test_row, model_name, named
from permbn.studies.classification.task import BEST
from permbn.studies.reporting import estimates
from permbn.studies.reporting.claims import MIN_REPEATS, PUBLISHED, Claim, around
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.estimates import ABSENT, Estimate, with_intervals
from permbn.writing.text import markdown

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
SCOPE = (
    "The sources are Pernkopf and Bilmes (JMLR 2010, Table 1) and, for MM, Peharz, Tschiatschek "
    "and Pernkopf (ICML 2013, supplement, Table 6). Our split of USPS and our subsampling of MNIST "
    "are inferred, and the second source may split USPS otherwise. Its TAN is set beside our "
    "TAN-CMI. The SVM's inputs and tuning are ours. A claim is covered if the run scores its model "
    "on the test rows, with the manual's settings. Those rows are fixed, so our accuracy is exact."
)
_COUNTED = "Counting leaves no choice but the breaking of ties: 0.1 points, and the rounding."
_SEARCHED = (
    "A search for edges or parameters can end elsewhere. The range holds 95% of the differences "
    "between two models of the published accuracy that err on unrelated test rows."
)


class Classification(ClassificationPlan):
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        scores, report = self._scores(rows), Report(folder, "Bayesian network classifiers")
        report.introduce(self, "classification")
        if len(grid := scores[scores["method"] != BEST]):
            self._overview(report, grid)
        if len(best := scores[scores["method"] == BEST]):
            self._best(report, best)
        if (grid["method"] == "logistic").any():
            self._against_logistic(report, grid)
        self._all_measures(report, scores)
        for name in ("curves", "confusion", "missing", "mistakes"):
            report.data(name, tables.table(scores, name))
        report.data("reliability", tables.table(tables.with_uncalibrated(scores), "reliability"))
        published = list(claims(self, scores))
        scores["published"] = pd.concat([pd.Series(dtype=float), *(own for _, own in published)])
        for name, own in scores.groupby("dataset", sort=False):
            report.text(f"## {markdown(self._titles[name])}")
            figures.draw(report, self._shown(own).assign(dataset=name), self.score_on)
        if published:
            report.claims((claim for claim, _ in published), SCOPE)
        return report.write()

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

    def _by_structure(self, frame: pd.DataFrame, column: str, digits: int = 2) -> pd.DataFrame:
        cells = frame[column].map(f"{{:.{digits}f}}".format)
        return spread(self._shown(frame), ["data set", "model"], "structure", cells)

    def _overview(self, report: Report, scores: pd.DataFrame) -> None:
        report.text("## Accuracy and log loss")
        frame, part = scores[[*MODEL, "accuracy", "se", "low", "high"]], self.score_on.capitalize()
        shown = self._by_structure(frame, "accuracy")
        report.table("accuracy", frame, f"{part} accuracy (%).", shown, echo=2)
        if len(losses := tables.with_uncalibrated(scores)[[*MODEL, "log_loss"]]):
            shown = self._by_structure(losses, "log_loss", 3)
            report.table("log_loss", losses, f"{part} log loss.", shown, echo=2)

    def _best(self, report: Report, scores: pd.DataFrame) -> None:
        report.text("## Best configuration")
        frame = accuracies(named(tables.table(scores, "validation").assign(training="auto")))
        winners = frame[frame["chosen"].astype(bool)].itertuples()
        for won, result in zip(winners, with_intervals(scores[_ESTIMATE], 2), strict=True):
            report.note(
                f"{self._titles[won.dataset]}: {won.structure.upper()} with {won.model} is best on "
                f"validation rows, and its {self.score_on} accuracy is {result}."
            )
        frame = frame[[*MODEL, "accuracy", "se", "chosen"]]
        shown = self._by_structure(frame, "accuracy")
        report.table("validation", frame, "Validation accuracy (%).", shown)

    def _against_logistic(self, report: Report, scores: pd.DataFrame) -> None:
        units = by_test_row(scores).rename(columns={"accuracy": "value"}).assign(sample=0)
        means = estimates.averaged(units, MODEL)
        if len(gaps := estimates.differences(means, units, MODEL, "model", "logistic regression")):
            cells = with_intervals(gaps[["value", "low", "high"]], 2)
            shown = self._shown(gaps[MODEL]).assign(difference=cells)
            report.text("## Against logistic regression")
            caption = "Accuracy minus that of logistic regression, with paired 95% intervals."
            report.table("paired", gaps.rename(columns={"value": "difference"}), caption, shown)

    def _all_measures(self, report: Report, scores: pd.DataFrame) -> None:
        frame, shown = scores[MODEL], self._shown(scores[MODEL])
        for part, own in (("training", accuracies(scores, "training_")), (self.score_on, scores)):
            frame = frame.join(own[_ESTIMATE].add_prefix(f"{part}_"))
            shown[part] = with_intervals(own[_ESTIMATE], 2)
        for column, (heading, form) in _FORMS.items():
            shown[heading] = scores[column].astype(object).map(form.format, na_action="ignore")
        report.text("## All measures")
        frame = frame.join(scores[list(_FORMS)])
        report.table("measures", frame, "The first two are accuracies.", shown)


def claims(study: ClassificationPlan, scores: pd.DataFrame) -> Iterator[tuple[Claim, pd.Series]]:
    """Each claim on the run's digit sets, and its value under the index of the model it covers."""
    pinned = built_in("experiment")["classification"]["manual"]
    for name, source in study.sources.items():
        paper = PUBLISHED["classification"].get(source.digits, {"accuracy": {}})
        same = source.manual == source.digits and not study.overrides and study.manual == pinned
        for method, values in paper["accuracy"].items():
            model = model_name(method, "manual")
            covered = study.score_on == "test" and (same or method in ("ml", RBF))
            own = scores[(scores["dataset"] == name) & (scores["model"] == model) & covered]
            for structure, value in values.items():
                spread = 1.96 * math.sqrt(2 * value * (100 - value) / paper["test_rows"])
                counted = method == "ml" and structure in ("nb", "tan-cmi")
                reason, tolerance = (_COUNTED, 0.105) if counted else (_SEARCHED, spread)
                subject = f"{source.title or name}: " + f"{structure.upper()} {model}".strip()
                claim = Claim(subject, f"{value:.2f}", around(value, tolerance, reason))
                found = (own[own["structure"] == structure] if structure else own)["accuracy"]
                exact = (Estimate(ours, 0, MIN_REPEATS, ours, ours) for ours in found)
                yield claim.judged(f"{found.mean():.2f}", *exact), pd.Series(value, found.index)
