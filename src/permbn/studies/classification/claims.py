"""The authors' published accuracies, and whether a run reproduces them."""

import math
from collections.abc import Iterator
from importlib.resources import files

import pandas as pd
import yaml

from permbn.studies.classification.accuracies import accuracies, model_name
from permbn.studies.classification.kernel_svm import RBF
from permbn.studies.classification.plan import ClassificationPlan
from permbn.studies.reporting.claims import Claim
from permbn.studies.reporting.estimates import with_intervals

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
    "A claim is covered if the run scores its model on the test rows, with the manual's settings."
)
COUNTED_TOLERANCE = 0.1
COUNTED = (
    f"Reproduced if the accuracies are within {COUNTED_TOLERANCE} points. Counting leaves no "
    "choice to an implementation."
)
SEARCHED = (
    "Reproduced if the accuracies are within the 95% sampling error of the difference between two "
    "test sets of this size. A search for edges or parameters can end elsewhere. An accuracy "
    "further above the published one differs too."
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
                claim = Claim(
                    claim=f"{source.title or name}: {model}",
                    published=f"{value:.2f} ({paper})",
                    rule=COUNTED if counted else SEARCHED,
                )
                wanted = (own["structure"] == structure) & (own["training"] == "manual")
                found = own[wanted] if structure else own
                yield _judged(claim, found, value) if covered and len(found) else claim


def _has_manuals_settings(study: ClassificationPlan) -> bool:
    pinned = files("permbn.conf").joinpath("experiment/classification.yaml").read_text("utf-8")
    return not study.overrides and study.manual == yaml.safe_load(pinned)["manual"]


def _judged(claim: Claim, found: pd.DataFrame, value: float) -> Claim:
    lead, sampling = found["accuracy"].item() - value, 1.96 * math.sqrt(2) * found["se"].item()
    ours = f"{with_intervals(found[['accuracy', 'low', 'high']], 2)[0]}; {lead:+.2f}"
    allowed = COUNTED_TOLERANCE if claim.rule == COUNTED else sampling
    return claim.judged(ours, round(abs(lead), 6) <= allowed)
