import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_rows import computed_rows, invented_rows, study_of, verdicts

import permbn
from permbn.evaluation.simulation import collection, gaussian_sample
from permbn.networks.network import Network
from permbn.studies.meta.claims import claims
from permbn.studies.meta.task import search_mixed
from permbn.studies.reporting.claims import DIFFERS, NOT_COVERED, REPRODUCED

SMALL = "experiment=meta networks=[cancer,survey] collection_sizes=[1,20] repeats=2"


@pytest.fixture(scope="module")
def rows():
    return computed_rows(study_of(SMALL))


def test_a_collection_cuts_one_sample_and_collapses_neighbouring_levels():
    network = Network.load("child")
    frame = permbn.sample(network, 3 * 30, seed=1)
    for index, data in enumerate(collection(network, 30, 3, 1.0, 1)):
        for name, levels, codes in zip(data.names, data.levels, data.codes, strict=True):
            column = frame[name].array[30 * index : 30 * (index + 1)]
            merged = column.codes // 2 * 2 if len(column.categories) > 2 else column.codes
            assert [levels[code] for code in codes] == column.categories[merged].tolist()


def test_variables_collapse_at_the_stated_rate_whatever_the_collections_size():
    network = Network.load("child")
    many = collection(network, 1, 200, 0.1, 1)
    full = np.array([network.dag.sizes[network.names.index(name)] for name in many[0].names])
    collapsed = np.array([[*map(len, data.levels)] for data in many]) < full
    assert not collapsed[:, full == 2].any()
    assert stats.binomtest(collapsed.sum(), collapsed[:, full > 2].size, 0.1).pvalue > 0.001
    few = collection(network, 1, 5, 0.1, 1)
    assert [data.levels for data in few] == [data.levels for data in many[:5]]


def test_the_gaussian_model_has_the_networks_graph():
    frame = gaussian_sample(Network.load("cancer"), 20_000, seed=0)
    assert permbn.compare(permbn.pc(frame, test="FisherZ", alpha=0.001), "cancer").shd == 0


def test_the_mix_beats_either_data_set_alone():
    tests = {"discrete": "PGM", "continuous": "FisherZ"}
    choices = [tests, *({kind: test} for kind, test in tests.items())]
    mixed, *alone = (
        sum(
            search_mixed(Network.load("child"), 100, choice, seed, orient=False)[0]["errors"]
            for seed in range(3)
        )
        for choice in choices
    )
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
    found = [*verdicts(claims(study, rows)).values()]
    assert found == [REPRODUCED] * 2 + [DIFFERS, REPRODUCED] * 2 + [REPRODUCED, DIFFERS, DIFFERS]
    study.collapse_probability = 0.5
    assert [*verdicts(claims(study, rows)).values()] == found[:4] + [NOT_COVERED] * 5
