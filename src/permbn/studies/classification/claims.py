"""The authors' published accuracies, and whether a run reproduces them."""

import math
from collections.abc import Iterator

import pandas as pd
import yaml

from permbn.runner.config import BUILT_IN
from permbn.studies.classification.baselines import RBF
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.classification.tables import model_name
from permbn.studies.reporting.claims import MIN_REPEATS, PUBLISHED, Accepted, Claim
from permbn.studies.reporting.estimates import Estimate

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


def claims(study: ClassificationPlan, scores: pd.DataFrame) -> Iterator[tuple[Claim, pd.Series]]:
    """Each claim on the run's digit sets, and its value under the index of the model it covers."""
    pinned = yaml.safe_load((BUILT_IN / "experiment/classification.yaml").read_bytes())["manual"]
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
                claim = Claim(
                    subject, f"{value:.2f}", Accepted(value, value, reason).widened(tolerance)
                )
                found = (own[own["structure"] == structure] if structure else own)["accuracy"]
                exact = (Estimate(ours, 0, MIN_REPEATS, ours, ours) for ours in found)
                yield claim.judged(f"{found.mean():.2f}", *exact), pd.Series(value, found.index)
