from dataclasses import dataclass

import numpy as np
import pytest
from study_rows import study_of

from permbn import PC, Fitted
from permbn.numerics.seeds import derive_seed
from permbn.runner import identity
from permbn.runner.identity import source_files, task_key
from permbn.runner.study import Input, Task


class Plain:
    def __init__(self, power):
        self.power = power


@dataclass
class Hidden:
    def __init__(self, power):
        self.power = power


def key(value, **options):
    return task_key(Task(derive_seed, options.pop("cell", {}), {"value": value}, **options))


@pytest.mark.parametrize(
    "make",
    [
        int,
        Plain,
        Hidden,
        lambda n: np.full(2000, n),
        lambda n: [Fitted(permutations=n)],
        lambda n: Input("name", str(n), object()),
        lambda n: Task(derive_seed, {}, {"n": n}),
    ],
)
def test_a_key_follows_the_value(make):
    assert key(make(10)) == key(make(10), cell={"label": "other"}, batch=1) != key(make(11))


def test_the_default_test_is_not_taken_for_a_named_one():
    assert key(PC()) != key(PC(test="PGM"))


def test_a_key_follows_the_libraries(monkeypatch):
    before = key(1)
    monkeypatch.setattr(identity, "library_versions", lambda: {"numpy": "0.1"})
    assert key(1) != before


def test_a_packages_relative_and_late_imports_count(tmp_path, monkeypatch):
    (tmp_path / "kit/loose").mkdir(parents=True)
    sources = {
        "__init__": "raise RuntimeError('must not run')",
        "a": "import numpy\nfrom . import b\ndef f():\n    from .loose.c import g",
        "b": "import absent_library",
        "loose/c": "from .. import d",
        "d": "",
        "unused": "",
    }
    for name, source in sources.items():
        (tmp_path / f"kit/{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    assert set(source_files("kit.a")) == {"kit", "kit.a", "kit.b", "kit.loose.c", "kit.d"}


def test_a_plugin_that_imports_permbn_depends_on_its_public_names():
    assert {"permbn.independence.builtin", "permbn.matlab"} <= set(source_files("permbn"))


def test_the_structure_task_depends_on_the_kernels_and_not_on_the_figures(monkeypatch):
    task, modules = next(study_of("experiment=structure").plan()), set()
    monkeypatch.setattr(identity, "code_digest", lambda name: modules.update(source_files(name)))
    task_key(task)
    assert {"permbn.data.counting", "permbn.learners.pc.subsets"} <= set(modules)
    shown = ("figures", "structure.study", "claims", "picture", "page")
    assert not [name for name in modules if name.endswith(shown)]
