import subprocess
import sys

import numba

from permbn.cli.main import announce_compiling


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
