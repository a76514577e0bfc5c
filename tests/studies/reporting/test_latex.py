import shutil
import subprocess

import pytest

from permbn.studies.reporting.latex import latex_table

WORDS = "PGF makes fewer errors than AGh on identical data sets, summed over the networks"
WIDE = [
    ["network", "n", *(f"mean errors of test {k}" for k in range(12)), "claim"],
    *(
        [f"net{r // 9}", str(r % 9), *(f"{r}.{k} ± 0.{k}" for k in range(12)), WORDS]
        for r in range(70)
    ),
]


def test_a_cut_table_keeps_every_cell_beside_the_names_of_its_row():
    lines = latex_table(WIDE, "l" * 15).splitlines()
    for network, n, *cells, _ in WIDE[1:]:
        own = " ".join(line for line in lines if line.startswith(f"{network} & {n} &"))
        assert all(f" {cell} " in own for cell in cells) and "networks" in own


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_wide_and_long_table_fits_an_article(tmp_path):
    opening = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    source = opening + latex_table(WIDE, "l" * 15) + r"\end{document}"
    (tmp_path / "t.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)
