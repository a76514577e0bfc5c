"""The authors' published accuracies, and whether a run reproduces them."""

import math
from collections.abc import Iterator
from importlib.resources import files

import pandas as pd
import yaml

from permbn.studies.classification.accuracies import accuracies, model_name
from permbn.studies.classification.kernel_svm import RBF
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.reporting.claims import MIN_REPEATS, Accepted, Claim
from permbn.studies.reporting.estimates import Estimate

_JMLR, _ICML = "Pernkopf and Bilmes 2010", "Peharz et al. 2013"
#: Test accuracy by data set, then by source and method, then by structure.
PUBLISHED = {
    "usps": {
        (_JMLR, "ml"): {"nb": 87.10, "tan-cmi": 91.90, "tan-omi-cr": 92.40, "tan-cr": 92.57},
        (_JMLR, "cll"): {"nb": 93.67, "tan-cmi": 94.87, "tan-omi-cr": 94.90, "tan-cr": 95.83},
        (_ICML, "mm"): {"nb": 94.89, "tan-cmi": 95.77},
        (_JMLR, RBF): {"": 97.86},
    },
    "mnist": {
        (_JMLR, "ml"): {"nb": 83.73, "tan-cmi": 91.28, "tan-omi-cr": 92.01, "tan-cr": 92.58},
        (_JMLR, "cll"): {"nb": 91.70, "tan-cmi": 93.80, "tan-omi-cr": 93.39, "tan-cr": 93.94},
        (_JMLR, RBF): {"": 96.40},
    },
}
SCOPE = (
    "The sources are Pernkopf and Bilmes (JMLR 2010, Table 1) and Peharz, Tschiatschek and "
    "Pernkopf (ICML 2013, supplement, Table 6). Our split of USPS and our subsampling of MNIST are "
    "inferred, and the second source may split USPS otherwise. Its TAN is set beside our TAN-CMI. "
    "Our CLL and MM take the manual's number of steps, and the SVM's inputs and tuning are ours. "
    "A claim is covered if the run scores its model on the test rows, with the manual's settings. "
    "The test rows are fixed, so our accuracy on them is exact."
)
TEST_ROWS = {"usps": 3_000, "mnist": 10_000}
_COUNTED = "Counting leaves no choice but the breaking of ties: 0.1 points, and the rounding."
_SEARCHED = (
    "A search for edges or parameters can end elsewhere. The range holds 95% of the differences "
    "between two models of the published accuracy that err on unrelated test rows."
)


def claims(study: ClassificationPlan, rows: pd.DataFrame) -> Iterator[Claim]:
    """The claims on the digit sets in the run."""
    scores = accuracies(rows[rows["kind"] == "score"])
    for name, source in study.sources.items():
        unchanged = source.manual == source.digits and _has_manuals_settings(study)
        for (paper, method), values in PUBLISHED.get(source.digits or "", {}).items():
            own = scores[(scores["dataset"] == name) & (scores["method"] == method)]
            covered = study.score_on == "test" and (unchanged or method in ("ml", RBF))
            for structure, value in values.items():
                counted = method == "ml" and structure in ("nb", "tan-cmi")
                model = f"{structure.upper()} {model_name(method, 'manual')}".strip()
                spread = 1.96 * math.sqrt(2 * value * (100 - value) / TEST_ROWS[str(source.digits)])
                reason, tolerance = (_COUNTED, 0.105) if counted else (_SEARCHED, spread)
                accepted = Accepted(value, value, reason).widened(tolerance)
                claim = Claim(
                    f"{source.title or name}: {model}", f"{value:.2f} ({paper})", accepted
                )
                wanted = (own["structure"] == structure) & (own["training"] == "manual")
                found = own[wanted] if structure else own
                yield _judged(claim, found["accuracy"].item()) if covered and len(found) else claim


def _has_manuals_settings(study: ClassificationPlan) -> bool:
    pinned = files("permbn.conf").joinpath("experiment/classification.yaml").read_text("utf-8")
    return not study.overrides and study.manual == yaml.safe_load(pinned)["manual"]


def _judged(claim: Claim, ours: float) -> Claim:
    return claim.judged(f"{ours:.2f}", Estimate(ours, 0, MIN_REPEATS, ours, ours))
