"""The accuracies that this implementation is held to, and whether a run's rows reach them."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import product

import pandas as pd
import yaml

from permbn.classifiers.estimator import OBJECTIVES
from permbn.classifiers.structure.trees import STRUCTURES
from permbn.studies.classification.accuracies import BEST, paired_difference
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.reporting.claims import NOT_COVERED
from permbn.studies.reporting.estimates import ABSENT, plus_minus

#: Test accuracy of ML, CLL and MM under the manual's settings, from a separate NumPy prototype.
#: The manual prints no accuracies.
LANDMARKS = {
    "usps": {
        "nb": (87.10, 94.1, 94.0),
        "tan-cmi": (91.90, 95.6, 95.5),
        "tan-omi-cr": (93.1, 95.8, 95.9),
        "tan-cr": (93.8, 96.0, 96.1),
    },
    "mnist": {
        "nb": (83.73, 92.0, 92.4),
        "tan-cmi": (91.27, 93.4, 94.0),
        "tan-omi-cr": (92.1, 94.2, 94.3),
        "tan-cr": (92.6, 94.4, 95.1),
    },
}
#: Tables from counts should agree closely. A search for edges or parameters may end elsewhere.
COUNTED_TOLERANCE, SEARCHED_TOLERANCE = 0.1, 0.7
BEST_ACCURACY = {"usps": 95.7, "mnist-means": 95.8}
MET, MISSED = "met", "missed"
_ROUNDING = 1e-9

Target = tuple[str, str, str, str, str]


def targets(study: ClassificationPlan, rows: pd.DataFrame) -> pd.DataFrame:
    """The targets of the digit sets in the run."""
    found: list[Target] = []
    for name, source in study.sources.items():
        own = rows[(rows["dataset"] == name) & (study.score_on == "test")]
        if source.digits in LANDMARKS:
            found.append(_against_logistic(name, own))
        if source.digits in BEST_ACCURACY:
            complete = {*study.structures, *study.objectives} == {*STRUCTURES, *OBJECTIVES}
            found.append(_best(name, own if complete else own[:0], BEST_ACCURACY[source.digits]))
        if source.digits in LANDMARKS:
            unchanged = source.manual == source.digits and _has_manuals_settings(study)
            found += _landmarks(name, own if unchanged else own[:0], LANDMARKS[source.digits])
    return pd.DataFrame(found, columns=["dataset", "target", "required", "ours", "verdict"])


def _has_manuals_settings(study: ClassificationPlan) -> bool:
    pinned = files("permbn.conf").joinpath("experiment/classification.yaml").read_text("utf-8")
    return not study.overrides and study.manual == yaml.safe_load(pinned)["manual"]


def _against_logistic(name: str, rows: pd.DataFrame) -> Target:
    target = (name, "TAN-CMI MM self-tuned minus logistic regression", "at least -1 paired SE")
    network, logistic = (_model(rows, "tan-cmi", each, "auto") for each in ("mm", "logistic"))
    if network.empty or logistic.empty:
        return *target, ABSENT, NOT_COVERED
    gain = paired_difference(network, logistic)
    return *target, plus_minus(gain.mean, gain.se, 2), MET if gain.mean >= -gain.se else MISSED


def _best(name: str, rows: pd.DataFrame, least: float) -> Target:
    target = (name, "Best configuration, chosen on validation rows", f"at least {least}")
    return *target, *_judged(_model(rows, BEST, BEST, "auto"), least, 100)


def _landmarks(
    name: str, rows: pd.DataFrame, landmarks: dict[str, tuple[float, float, float]]
) -> Iterator[Target]:
    for structure, (position, objective) in product(landmarks, enumerate(OBJECTIVES)):
        value = landmarks[structure][position]
        if objective == "ml" and structure in ("nb", "tan-cmi"):
            bounds = value - COUNTED_TOLERANCE, value + COUNTED_TOLERANCE
            required = f"within {COUNTED_TOLERANCE} of {value:.2f}"
        else:
            bounds = value - SEARCHED_TOLERANCE, 100
            required = f"at most {SEARCHED_TOLERANCE} below {value}"
        verdict = _judged(_model(rows, structure, objective, "manual"), *bounds)
        yield name, f"{structure} {objective}".upper() + ", manual", required, *verdict


def _model(rows: pd.DataFrame, structure: str, method: str, training: str) -> pd.DataFrame:
    wanted = (rows["structure"] == structure) & (rows["method"] == method)
    return rows[wanted & (rows["training"] == training)]


def _judged(rows: pd.DataFrame, low: float, high: float) -> tuple[str, str]:
    if rows.empty:
        return ABSENT, NOT_COVERED
    hits, count = rows.loc[rows["kind"] == "score", ["hits", "rows"]].iloc[0]
    accuracy = 100 * hits / count
    return f"{accuracy:.2f}", MET if low - _ROUNDING <= accuracy <= high + _ROUNDING else MISSED
