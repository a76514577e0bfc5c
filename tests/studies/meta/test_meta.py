import pandas as pd
import pytest
from study_rows import computed_rows, invented_rows, study_of, verdicts

import permbn
from permbn.evaluation.trials import Sampling
from permbn.networks.network import Network
from permbn.studies.benchmark.task import search
from permbn.studies.meta import MIXES, claims
from permbn.studies.reporting.claims import DIFFERS, NOT_COVERED, REPRODUCED

SMALL = "experiment=meta networks=[cancer,survey] collection_sizes=[1,20] repeats=2 tests=[PGF,PGM]"


@pytest.fixture(scope="module")
def rows():
    return computed_rows(study_of(SMALL))


def test_the_mix_beats_either_data_set_alone():
    def errors(tests, seed):
        learner = permbn.PC(test=tests, orient=False)
        mix = Sampling(100, as_in_paper=True, datasets=len(tests), gaussian="FisherZ" in tests)
        return search(Network.load("child"), mix, learner, seed)[0]["errors"]

    *alone, mixed = (sum(errors(tests, seed) for seed in range(3)) for tests in MIXES.values())
    assert mixed < min(alone)


def test_the_comparison_pairs_repeats_and_sums_networks(rows, tmp_path, drawn):
    study_of(SMALL).present(rows, tmp_path)
    cell = rows.query("datasets == 20 and power_threshold == 0 and data == 'collapsed'")
    sums = cell.groupby(["method", "repeat"])["errors"].sum()
    table = pd.read_csv(tmp_path / "tables/stratified.csv")
    row = table.set_index(["power_threshold", "data", "method"]).loc[
        0, "collapsed", "PGM stratified"
    ]
    assert len(table) == 8
    assert row["baseline_errors"] == sums["PGF"].mean()
    assert row["gain"] == (sums["PGF"] - sums["PGM stratified"]).mean()
    assert len(pd.read_csv(tmp_path / "tables/mixed.csv")) == 6
    assert [len(drawn[name].axes) for name in ("figure4", "figure5")] == [2, 4]


@pytest.mark.parametrize("kept", [slice(0, 1), slice(-1, None), slice(None, None, 7)])
def test_a_report_survives_missing_tasks(rows, tmp_path, drawn, kept):
    study_of(SMALL).present(rows.iloc[kept], tmp_path)
    assert set(pd.read_csv(tmp_path / "tables/claims.csv")["verdict"]) == {NOT_COVERED}


def test_verdicts_follow_the_rows():
    def errors(cell):
        base = {"AG": 30, "AGh": 50 + cell.datasets, "PGF": 40}[cell.test] + cell.repeat
        return base + (cell.data == "collapsed") * (2 if cell.test == "AG" else 5)

    study = study_of("experiment=meta scale=paper tests=[AG,AGh,PGF] repeats=5 mixed_size=null")
    rows = invented_rows(study, errors)
    found = [*verdicts(claims(study.papers_rows(rows))).values()]
    assert found == [REPRODUCED] * 2 + [DIFFERS, REPRODUCED] * 2 + [REPRODUCED, DIFFERS, DIFFERS]
    study.collapse_probability = 0.5
    assert [*verdicts(claims(study.papers_rows(rows))).values()] == found[:4] + [NOT_COVERED] * 5
