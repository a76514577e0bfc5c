"""Kernels are compiled ahead for just the types with which they are called."""

import json
import os
import subprocess
import sys
from collections import Counter

import kernel_uses
import numba
import numpy as np
from click.testing import CliRunner

from permbn.cli.main import main
from permbn.numerics import signatures

TOY = """
from permbn.numerics.compiled import kernel

@kernel
def total(rows, scale):
    return rows[0].size * scale[0] * scale[1]
"""


def test_the_list_is_up_to_date_and_has_one_form_of_each_kernel(tmp_path):
    subprocess.run([sys.executable, kernel_uses.__file__, tmp_path / "now.json"], check=True)
    now, listed = (json.loads(own.read_bytes()) for own in (tmp_path / "now.json", signatures.FILE))
    for task in now.keys() | listed.keys():
        assert sorted(now[task]) == sorted(listed[task]), "Run python tests/kernel_uses.py."
        assert max(Counter(name for name, _ in now[task]).values()) == 1, task


def test_what_was_compiled_side_by_side_is_not_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(signatures, "FILE", tmp_path / "toy.json")
    (tmp_path / "toy_ahead.py").write_text(TOY)
    calls = [(np.ones(2, [("size", own)]), (2, 0.5)) for own in ("i2", "i4", "f8")]
    forms = [["toy_ahead:total", [signatures.spelt(numba.typeof(x)) for x in own]] for own in calls]
    signatures.FILE.write_text(json.dumps({"toy": forms}))
    assert CliRunner().invoke(main, ["compile"]).exit_code == 0
    assert len(stored := sorted(tmp_path.glob("*.nbc"))) == 3
    kernel = sys.modules.pop("toy_ahead").total
    assert [kernel(*own) for own in calls] == [1, 1, 1]
    assert sorted(tmp_path.glob("*.nbc")) == stored
