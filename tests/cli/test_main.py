import subprocess
import sys

import numba
from click.testing import CliRunner

from permbn.cli.main import announce_compiling, main


def kernel(module):
    def double(x):
        return 2 * x

    double.__module__ = module
    return numba.njit(double)


def test_compiling_is_announced_once_and_only_in_a_command(capsys):
    ready = kernel("permbn.cli")
    ready(1)
    with announce_compiling():
        ready(1)
        kernel("numba")(1)
        assert capsys.readouterr().err == ""
        kernel("permbn.cli")(1)
        ready(1.5)
    assert capsys.readouterr().err.count("Compiling") == 1


def test_help_does_not_load_numba():
    program = (
        "import sys; from permbn.cli.main import main\n"
        "for words in ([], ['learn']): main([*words, '--help'], standalone_mode=False)\n"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_a_name_that_the_outputs_code_page_lacks_is_spelt_out(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("β-blocker,b\n" + "y,u\nn,v\ny,u\nn,u\n" * 20, encoding="utf-8")
    command = ["learn", str(table), "--output", str(tmp_path / "out")]
    result = CliRunner(charset="cp1252").invoke(main, command, catch_exceptions=False)
    assert r"\u03b2-blocker" in result.stdout
    assert "β-blocker" in (tmp_path / "out/edges.csv").read_text(encoding="utf-8")


def test_learn_loads_no_slow_library_that_it_does_not_use():
    program = (
        "import sys, permbn.evaluation.outputs, permbn.cli.learn.search\n"
        "slow = {'joblib', 'matplotlib', 'networkx', 'pgmpy', 'scipy.special', 'sklearn'}\n"
        "slow |= {'pydantic', 'permbn.independence.base'}\n"
        "print(*slow.intersection(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
