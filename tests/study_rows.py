"""Running a study in this process, or inventing its rows."""

from types import SimpleNamespace

import pandas as pd

from permbn.runner.config import make_study
from permbn.runner.study import Input
from permbn.runner.sweep import expand
from permbn.studies.searches import MEASURES


def study_of(arguments, **options):
    return make_study(expand(arguments.split(), **options))


def computed_rows(study):
    pieces = []
    for task in study.plan():
        arguments = {k: v.value if isinstance(v, Input) else v for k, v in task.arguments.items()}
        pieces.append(pd.DataFrame(task.function(**arguments)).assign(**task.cell))
    return pd.concat(pieces, ignore_index=True)


def invented_rows(study, errors):
    """A row for each search of the plan, with ``errors(cell)`` for every measure."""
    rows = pd.DataFrame(task.cell for task in study.plan())
    values = [errors(SimpleNamespace(**cell)) for cell in rows.to_dict("records")]
    return rows.assign(**dict.fromkeys(MEASURES, values), true_edges=50, depth_limited=False)


def verdicts(claims):
    return {claim.claim: claim.verdict for claim in claims}
