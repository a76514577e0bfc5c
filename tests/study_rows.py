"""Running a study in this process, or inventing its rows."""

from types import SimpleNamespace

import pandas as pd
from matplotlib.figure import Figure

from permbn.runner.config import study_from
from permbn.runner.study import Input, Task
from permbn.runner.sweep import expand
from permbn.studies import meta
from permbn.studies.benchmark import study as benchmark
from permbn.studies.preset import MEASURES
from permbn.studies.reporting import figures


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


def skip_figures(monkeypatch):
    """For tests that are not about figures, which take long even to build."""
    blank = Figure()
    blank.add_subplot()
    for module in (figures, benchmark, meta):
        monkeypatch.setattr(module, "facets", lambda *_, **__: blank)
    monkeypatch.setattr("permbn.studies.reporting.document.save_figure", lambda *_: None)


def verdicts(claims):
    return {claim.claim: claim.verdict for claim in claims}
