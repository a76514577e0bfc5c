"""Kernels work whatever the state of the cache."""

import runpy
import tempfile

import numba
import numpy as np
import pytest

from permbn.numerics import compiled, pipeline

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


def test_the_private_parts_of_numba_that_we_extend_are_where_they_were(load):
    # If one moved, an override would be passed over in silence, and compiling would be slow.
    overrides = {
        compiled._Cache: ("load_overload", "save_overload"),
        pipeline._Library: (
            "_optimize_functions",
            "_optimize_final_module",
            "serialize_using_object_code",
        ),
        pipeline.Entry: ("_compilation_chain_init_hook",),
        pipeline._Lower: [name for name in vars(pipeline._Lower) if name.startswith("lower_")],
        pipeline.Callee: ("get_call_template",),
    }
    for ours, names in overrides.items():
        assert all(hasattr(ours.__base__, name) for name in names)
    kernel = load()
    assert kernel(1) == 4
    [callee] = kernel.py_func.__globals__["double"]._callee.overloads.values()
    defined = [own for own in callee.library._final_module.functions if not own.is_declaration]
    assert {own.linkage.name for own in defined} == {"available_externally"}


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_compiled_again_and_mended(load, tmp_path, kept):
    assert load()(1) == 4
    [path] = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    for hits in (0, 1):
        kernel = load()
        assert kernel(3) == 12 and len(kernel.dispatcher.stats.cache_hits) == hits


def test_processes_that_compile_other_signatures_at_once_keep_both(load, monkeypatch):
    first, second = load(), load()
    save = first.dispatcher._cache.save_overload
    # The second saves its form after the first has looked at the cache, and before that one saves.
    monkeypatch.setattr(
        first.dispatcher._cache, "save_overload", lambda *form: (second(0.5), save(*form))
    )
    assert first(1) == 4
    kernel = load()
    assert (kernel(0.25), kernel(2)) == (1, 8) and len(kernel.dispatcher.stats.cache_hits) == 2


def test_with_no_writable_folder_a_kernel_runs_and_gives_a_hint(load, monkeypatch):
    def refuse(**_):
        raise PermissionError

    # This is how numba tries a folder. Permissions would not stop a superuser.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    compiled._warn_uncached.cache_clear()
    with pytest.warns(UserWarning, match="NUMBA_CACHE_DIR"):
        assert load()(2) == 8


def _wander(table, flags, start, stop, step):
    seen = 0.0
    for i in range(start, stop, step):
        for j in range(np.uint32(table.shape[1])):
            if flags[i]:
                continue
            table[i, -1 - np.int16(j)] += i // 3 - table[np.uint8(2), j] ** 2
            seen += table[i][j] * (i % 4)
        flags[-1] = not flags[i]
    return seen


wander = compiled.kernel(_wander)


@pytest.mark.parametrize("span", [(0, 7, 1), (-7, 5, 3), (6, -8, -2), (3, 3, 1), (5, 1, 2)])
def test_loops_and_indices_mean_what_they_do_in_python(span):
    table, flags = np.random.default_rng(0).normal(size=(7, 3)), np.arange(7) % 3 == 1
    ours = table.copy(), flags.copy()
    assert wander(*ours, *span) == pytest.approx(_wander(table, flags, *span))
    assert np.allclose(ours[0], table) and (ours[1] == flags).all()
