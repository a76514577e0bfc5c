import pandas as pd

from permbn.studies.reporting import figures
from permbn.studies.reporting.document import Report, spread
from permbn.studies.reporting.figures import marked, styles

AWKWARD = "=a|b_$\\x$<i>"


def test_every_method_has_its_own_look_in_any_company():
    labels = ["AG", "AX", "AGh", "PGF", "PGM", "PGM stratified", *(f"mine{k}" for k in range(7))]
    looks = styles(labels)
    assert len(set(looks.values())) == len(labels)
    assert len({looks[label].colour for label in labels[6:]}) == 7
    assert styles(reversed(labels)) == looks
    assert styles(["mine0", "AG"])["mine0"] == styles(["PGF", "mine0"])["mine0"]


def test_additions_are_marked():
    assert [*map(marked, ["PGF", "PGM", "mine"])] == ["PGF", "PGM*", "mine*"]


def test_a_users_label_stays_text_in_every_format(tmp_path):
    report = Report(tmp_path, "Title")
    frame = pd.DataFrame({"test": [AWKWARD], "errors": [1.5]})
    report.table("t", frame, "Caption.", frame)
    axes = figures.Axis("x", AWKWARD, "names"), figures.Axis("y", AWKWARD)
    chart = figures.Chart(*axes, "x", note=AWKWARD)
    table = pd.DataFrame({"x": [AWKWARD], "y": [2], "y_se": [0.5]})
    report.figure("f", chart.figure(AWKWARD, table, "x"), "Caption.")
    report.write()
    assert f"'{AWKWARD},1.5" in (tmp_path / "tables/t.csv").read_text()
    assert r"\_\$\textbackslash{}x\$" in (tmp_path / "tables/t.tex").read_text()
    assert r"| =a\|b\_\$\\x\$\<i\> | 1.5 |" in (tmp_path / "report.md").read_text()
    assert (tmp_path / "figures/f.png").read_bytes().startswith(b"\x89PNG")
    pdf = (tmp_path / "figures/f.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_spread_keeps_the_order_and_the_gaps():
    frame = pd.DataFrame({"n": [500, 500, 50], "test": ["PGF", "AG", "AG"], "v": ["a", "b", "c"]})
    wide = spread(frame, ["n"], "test", "v").fillna("gap")
    assert wide.to_dict("list") == {"n": [500, 50], "PGF": ["a", "gap"], "AG": ["b", "c"]}
