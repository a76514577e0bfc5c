import subprocess
import sys


def test_the_public_names_load_without_pgmpy_matplotlib_or_hydra():
    program = (
        "import sys, permbn; from permbn import *; permbn.matlab; "
        "print(*{'pgmpy', 'matplotlib', 'hydra'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
