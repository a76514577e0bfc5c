"""Kernels work whatever the state of the cache."""

import runpy
import tempfile

import numba
import pytest

from permbn.numerics import compiled

SOURCE = """
from permbn.numerics.compiled import kernel

@kernel
def double(x):
    return 2 * x

@kernel
def quadruple(x):
    return double(double(x))
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads the kernel afresh, as a new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "toy_kernels.py").write_text(SOURCE)
    return lambda: runpy.run_module("toy_kernels", run_name="permbn")["quadruple"]


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(load, tmp_path, suffix, kept):
    assert load()(1) == 4
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    for hits in (0, 1):
        kernel = load()
        assert kernel(3) == 12 and len(kernel.dispatcher.stats.cache_hits) == hits


def test_with_no_writable_folder_a_kernel_runs_and_gives_a_hint(load, monkeypatch):
    def refuse(**_):
        raise PermissionError

    # This is how numba tries a folder. Permissions would not stop a superuser.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    compiled._warn_uncached.cache_clear()
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert load()(2) == 8
