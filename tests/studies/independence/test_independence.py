from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from study_rows import computed_rows, study_of, verdicts

import permbn
from permbn.independence.catalogue import TESTS
from permbn.independence.tester import Tester
from permbn.numerics.seeds import derive_seed
from permbn.studies.independence import rates, task
from permbn.studies.independence.claims import claims
from permbn.studies.independence.task import TRUE_NULLS, random_network
from permbn.studies.reporting.claims import (
    DIFFERS,
    INCONCLUSIVE,
    NOT_COVERED,
    REPRODUCED,
    papers_tests,
)

SMALL = "experiment=independence tests=[AG,AX,PGF] domains=[2x2x2,4x4x4] sample_sizes=[20,500] "
SMALL += "draws=2 samples=10 rounds=100 mixed_scenarios=null"


@pytest.fixture(scope="module")
def rows():
    return computed_rows(study_of(SMALL))


def test_a_row_is_what_the_library_gives(rows):
    seed = derive_seed(0, "collider", [4, 4, 4], 1)
    network = random_network("collider", (4, 4, 4), seed)
    fourth = permbn.sample(network, 2000, seed=derive_seed(seed, 500)).tail(500)
    cell = rows.query("domain == '4x4x4' and structure == 'collider' and draw == 1 and n == 500")
    cell = cell.query("test == 'AG' and sample == 3")
    expected = [permbn.ci_test(fourth, "A", "B", given=z, test="AG").log_p for z in ([], ["C"])]
    assert cell["log_p"].tolist() == pytest.approx(expected)
    assert cell["null"].tolist() == [True, False]


def test_more_samples_leave_the_first_as_they_were(rows):
    fewer = computed_rows(study_of(SMALL.replace("samples=10", "samples=3"))).query("test == 'PGF'")
    assert fewer["log_p"].tolist() == rows.query("test == 'PGF' and sample < 3")["log_p"].tolist()


@pytest.mark.parametrize(("query_seconds", "repeated"), [(2e-6, True), (1e-3, False)])
def test_only_a_cheap_batch_is_repeated_for_its_timing(query_seconds, repeated, monkeypatch):
    sizes, answer = [], Tester.answer

    def counted(tester, queries):
        sizes.append(len(queries))
        return answer(tester, queries)

    monkeypatch.setattr(Tester, "answer", counted)
    monkeypatch.setattr(task, "timed", lambda call: (call(), 70e-6 + sizes[-1] * query_seconds))
    rows = task.run_tests("fork", [2, 2, 2], 20, 5, 0, TESTS["AG"], 0.05)
    assert [row["seconds"] for row in rows] == pytest.approx([query_seconds] * 10, rel=0.08)
    assert (max(sizes) > 5) == repeated


def test_tables_agree_with_the_rows(rows, tmp_path, drawn):
    study_of(SMALL).present(rows, tmp_path)
    table1, calibration = (
        pd.read_csv(tmp_path / f"tables/{name}.csv").set_index("test").loc["AG"]
        for name in ("table1", "calibration")
    )
    ours, baseline = (rows[rows["test"] == test].astype({"null": bool}) for test in ("AG", "PGF"))
    auc = roc_auc_score(ours["null"], ours["log_p"])
    assert table1["auc"] == pytest.approx(auc)
    assert table1["lead"] == pytest.approx(roc_auc_score(ours["null"], baseline["log_p"]) - auc)
    nulls = ours.query("structure == 'fork' and kind == 'conditional'")["p_value"]
    row = calibration.query("kind == 'conditional' and alpha == 0.1").squeeze()
    assert (row["tests"], row["rejected"]) == (80, (nulls <= 0.1).sum())
    assert {"figure1", "figure1_pearson", "figure2", "figure2_conditional"} <= drawn.keys()


@pytest.mark.parametrize("kept", ["test.isna()", "structure == 'collider' and test == 'AX'"])
def test_a_report_survives_missing_tasks(rows, tmp_path, drawn, kept):
    study_of(SMALL).present(rows.query(kept), tmp_path)
    assert set(pd.read_csv(tmp_path / "tables/claims.csv")["verdict"]) == {NOT_COVERED}


def test_a_label_that_points_at_another_class_is_not_the_papers():
    catalogue = study_of("experiment=independence").test
    before = set(papers_tests(catalogue))
    catalogue["PGF"]["_target_"] = "permbn.Permutation"
    assert before - set(papers_tests(catalogue)) == {"PGF"}


def test_calibration_verdicts_follow_the_rows():
    study = study_of("experiment=independence scale=paper")
    powers = {"PGB": 1, "PGF": 0.3, "AGh": 2, "AG": 2}
    grid = product(powers, study.sample_sizes, TRUE_NULLS, range(500))
    rows = pd.DataFrame(
        (
            (test, n, *case, k % 20, k // 20, ((k + 0.5) / 500) ** powers[test])
            for test, n, case, k in grid
        ),
        columns=["test", "n", "structure", "kind", "draw", "sample", "p_value"],
    ).assign(domain="4x4x32", null=True, log_p=lambda rows: np.log(rows["p_value"]), seconds=1)
    found = verdicts(claims(study, rows, rates.distinct(rows)))
    assert {claim.partition(":")[0]: v for claim, v in found.items() if v != NOT_COVERED} == {
        "PGB is calibrated on 4x4x32": INCONCLUSIVE,
        "PGF is calibrated on 4x4x32": DIFFERS,
        "AGh is liberal on 4x4x32": REPRODUCED,
        "AG is conservative on 4x4x32": DIFFERS,
    }


def test_auc_and_cost_verdicts_follow_the_rows():
    study = study_of(
        "experiment=independence scale=paper draws=5 samples=1 rounds=200 mixed_scenarios=null"
    )
    cells = pd.DataFrame(task.cell for task in study.plan()).dropna()
    rows = cells.merge(pd.DataFrame({"kind": ["marginal", "conditional"]}), how="cross")
    rows["null"] = [case in TRUE_NULLS for case in zip(rows.structure, rows.kind, strict=True)]
    # Nulls at 0.5; a share of the others below it and the rest above gives that share as the AUC.
    shares = rows["test"].map({"AG": 0.6432, "AX": 0.4, "AGh": 0.9, "PGB": 0.8}).fillna(0.6744)
    position = rows.groupby(["test", "draw", "null"]).cumcount() + (rows["draw"] + 0.5) / 5
    rows["p_value"] = np.where(rows["null"], 0.5, np.where(position / 108 < shares, 0.1, 0.9))
    seconds = rows["test"].map({"PGF": 15, "PGB": 100}).fillna(1)
    rows = rows.assign(log_p=np.log(rows["p_value"]), sample=0, seconds=seconds)
    found = pd.Series(verdicts(claims(study, rows, rates.distinct(rows))))
    expected = {
        "AUC of AG": REPRODUCED,
        "AUC of AGh": DIFFERS,
        "Order of the eight AUCs: each pair's lead": DIFFERS,
        "PGF has a higher AUC than AG": REPRODUCED,
        "PGF has a higher AUC than AGh": DIFFERS,
        "PGF has a higher AUC than AX": REPRODUCED,
        "PGB has a higher AUC than PGF": REPRODUCED,
        "PGF has a higher AUC than PXF": DIFFERS,
        "Size of PGF's lead over AG": REPRODUCED,
        "Size of PGF's lead over AX": DIFFERS,
        "Size of PGF's lead over PGB": DIFFERS,
        "Size of PGF's lead over PXB": REPRODUCED,
        "Size of PGF's lead over PXF": REPRODUCED,
        "Cost of PGF in asymptotic tests": REPRODUCED,
        "Cost of PGB in asymptotic tests": DIFFERS,
    }
    found.index = found.index.str.removesuffix(", x 100")
    assert found[list(expected)].to_dict() == expected


def test_what_is_compared_has_the_rows_auc_and_rejections(rows):
    cell = "domain == '4x4x4' and n == 500 and test == 'AG'"
    seen, own = (
        study_of(SMALL).observe(rows).rows.query(cell),
        rows.query(cell).astype({"null": bool}),
    )
    assert seen["auc"].mean() == pytest.approx(roc_auc_score(own["null"], own["log_p"]))
    assert seen["power"].mean() == pytest.approx((own.query("not null")["p_value"] <= 0.05).mean())
