"""Running a study in this process, or inventing its rows."""

from types import SimpleNamespace

import pandas as pd

from permbn.runner.config import study_from
from permbn.runner.study import Input, Task
from permbn.runner.sweep import expand
from permbn.studies.preset import MEASURES


def make_study(config):
    return study_from(config.settings, config.config_dir)


def study_of(arguments, **options):
    return make_study(expand(arguments.split(), **options))


def result(task):
    if not isinstance(task, Task):
        return task.value if isinstance(task, Input) else task
    return task.function(**{key: result(own) for key, own in task.arguments.items()})


def computed_rows(study):
    pieces = [pd.DataFrame(result(task)).assign(**task.cell) for task in study.plan()]
    return pd.concat(pieces, ignore_index=True)


def invented_rows(study, errors):
    """A row for each search of the plan, with ``errors(cell)`` for every measure."""
    rows = pd.DataFrame(task.cell for task in study.plan())
    values = [errors(SimpleNamespace(**cell)) for cell in rows.to_dict("records")]
    return rows.assign(**dict.fromkeys(MEASURES, values), true_edges=50, skipped=None)


def verdicts(claims):
    return {claim.claim: claim.verdict for claim in claims}
