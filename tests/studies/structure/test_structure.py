import pandas as pd
import pytest
from study_rows import computed_rows, invented_rows, study_of, verdicts

import permbn
from permbn.numerics.seeds import derive_seed
from permbn.studies.reporting.claims import DIFFERS, INCONCLUSIVE, NOT_COVERED, REPRODUCED
from permbn.studies.structure import claims

SMALL = "experiment=structure networks=[asia,child] tests=[AG,PGF] sample_sizes=[100,500] repeats=2"
SWEEP = " sweep_thresholds=[0,2,15] sweep_sizes=[100] sweep_repeats=1"


@pytest.fixture(scope="module")
def rows():
    return computed_rows(study_of(SMALL + SWEEP))


def test_a_row_is_what_the_library_gives(rows):
    frame = permbn.sample("child", 500, seed=derive_seed(0, "child", 1))
    graph = permbn.pc(frame, test="AG", power_threshold=2, max_depth=None, merge_copies=False)
    expected = permbn.compare(graph, "child")
    row = rows.query("network == 'child' and n == 500 and repeat == 1 and test == 'AG'").squeeze()
    assert (row.extra, row.missing, row.shd) == (expected.extra, expected.missing, expected.shd)


def test_a_cell_does_not_depend_on_the_grid(rows):
    alone = study_of(
        "experiment=structure networks=[child] tests=[PGF] sample_sizes=[500] repeats=1"
    )
    within = rows.query("network == 'child' and n == 500 and repeat == 0 and test == 'PGF'")
    pd.testing.assert_frame_equal(
        computed_rows(alone).drop(columns="seconds"),
        within.drop(columns="seconds").reset_index(drop=True),
    )


def test_the_sweep_stays_out_of_figure_3(rows, tmp_path, drawn):
    study_of(SMALL + SWEEP).present(rows, tmp_path)
    assert len(rows) == 16 + 8
    main = rows.query("network == 'child' and test == 'AG' and power_threshold == 2")
    expected = main.groupby("n")["errors"].agg(["mean", "sem"])
    table = pd.read_csv(tmp_path / "tables/errors.csv").query("network == 'child' and test == 'AG'")
    assert table[["errors", "errors_se"]].to_numpy() == pytest.approx(expected.to_numpy())
    lines = {line.get_label(): line for line in drawn["figure3"].axes[1].lines}
    assert lines["AG"].get_ydata() == pytest.approx(expected["mean"].to_numpy())
    assert set(lines["no edges at all"].get_ydata()) == {25}
    assert drawn["threshold"].axes[0].lines[0].get_xdata().tolist() == [0, 2, 15]


@pytest.mark.parametrize("kept", [slice(0, 1), slice(2, 3), slice(None, None, 5)])
def test_a_report_survives_missing_tasks(rows, tmp_path, drawn, kept):
    study_of(SMALL + SWEEP).present(rows.iloc[kept], tmp_path)
    assert set(pd.read_csv(tmp_path / "tables/claims.csv")["verdict"]) == {NOT_COVERED}


def test_verdicts_follow_the_rows():
    study = study_of("experiment=structure scale=paper repeats=5 sweep_thresholds=null")
    means = {"AG": 52, "AGh": 40, "PGF": 45}
    rows = invented_rows(study, lambda cell: means.get(cell.test, 1) + cell.repeat)
    rows["permutations"] = 400 * rows["tests"]
    found = [*verdicts(claims(study.papers_rows(rows))).values()]
    assert found == [DIFFERS, REPRODUCED, REPRODUCED, DIFFERS, REPRODUCED]
    assert set(verdicts(claims(rows[rows["repeat"] < 4])).values()) == {INCONCLUSIVE}

    study.test["PGF"]["permutations"] = 20
    assert [*verdicts(claims(study.papers_rows(rows))).values()][2:4] == [NOT_COVERED] * 2
    study.alpha = 0.01
    assert set(verdicts(claims(study.papers_rows(rows))).values()) == {NOT_COVERED}


def test_fewer_errors_is_judged_on_whole_repeats():
    def errors(cell):
        gain = 20 + cell.repeat if cell.network == "hailfinder" else -1
        return 30 + gain * (cell.test == "AGh")

    study = study_of("experiment=structure scale=paper tests=[AGh,PGF] sweep_thresholds=null")
    claim = [*claims(invented_rows(study, errors).query("repeat < 6"))][3]
    gain, p_value = claim.ours.split("; p = ")
    parts = "alarm -1.0, child -1.0, hailfinder 22.5, insurance -1.0"
    assert (gain, claim.verdict) == (f"19.5 [17.5, 21.5] fewer ({parts})", REPRODUCED)
    # Only one of the 64 ways to swap six repeats is as extreme; 0.005 is four standard errors.
    assert float(p_value) == pytest.approx(1 / 64, abs=0.005)


@pytest.mark.parametrize(
    ("keys", "numbered", "stars"),
    [("scale=paper", True, [54, 84]), ("scale=quick", False, [54, 84]), ("alpha=0.1", False, [])],
)
def test_the_papers_number_needs_its_grid_and_its_values_its_settings(
    keys, numbered, stars, tmp_path, drawn
):
    study = study_of(f"experiment=structure tests=[AG,AGh,PGF,PGA] sweep_thresholds=null {keys}")
    study.present(invented_rows(study, lambda cell: 1 + cell.repeat), tmp_path)
    assert ("Figure 3" in (tmp_path / "report.md").read_text("utf-8")) == numbered
    marks = [line for line in drawn["figure3"].axes[2].lines if line.get_marker() == "*"]
    assert [y for line in marks for y in line.get_ydata() if y > 0] == stars
