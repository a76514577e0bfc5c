import re
import sys
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pytest
from study_rows import study_of

from permbn import PC, Fitted
from permbn.numerics.seeds import derive_seed
from permbn.runner import identity, sources
from permbn.runner.identity import task_key
from permbn.runner.plugins import build, make_importable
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


def test_a_partial_is_keyed_by_its_function_and_arguments():
    keys = [key(partial(own, n=n)) for own in (derive_seed, task_key) for n in (1, 2, 2)]
    assert len(set(keys)) == 4


@pytest.fixture(scope="module")
def search():
    return next(study_of("experiment=benchmark learners=[pc] networks=[asia]").plan())


def edited(monkeypatch, module, edit):
    """Let the keys see another source of one of permbn's modules."""
    source = sources._source(module)
    content = edit(source.content)
    assert content != source.content
    monkeypatch.setitem(sources._HELD, module, replace(source, content=content))
    monkeypatch.setattr(identity, "_digest", cache(identity._digest.__wrapped__))
    monkeypatch.setattr(identity, "_KEYS", {})


def in_every_function(content):
    return re.sub(rb"(?m)^( +)return ", rb"\1print(); return ", content)


@pytest.mark.parametrize(
    ("module", "counts"),
    [
        ("reading.workbook", False),
        ("reading.delimited", False),
        ("graphs.picture", False),
        ("runner.execute", False),
        ("learners.posterior.learner", False),
        ("learners.pc.learner", True),
        ("independence.kernels.moments", True),
        ("data.counting", True),
        ("evaluation.compare", True),
    ],
)
def test_a_search_is_keyed_by_the_code_that_it_can_run(module, counts, search, monkeypatch):
    before = task_key(search)
    edited(monkeypatch, f"permbn.{module}", in_every_function)
    assert (task_key(search) != before) == counts


def test_comments_and_docstrings_do_not_count(search, monkeypatch):
    def reworded(content):
        return b"# New.\n\n" + re.sub(rb'(?m)^( *""")(?=\w)', rb"\1More. ", content)

    before = task_key(search)
    edited(monkeypatch, "permbn.learners.pc.learner", reworded)
    assert task_key(search) == before


def test_a_module_with_a_long_formula_has_a_key_that_follows_it(search, monkeypatch):
    keys = set()
    for terms in (600, 601):
        formula = b"\nLONG = 1" + b" + 1" * terms
        edited(
            monkeypatch, "permbn.learners.pc.learner", lambda content, own=formula: content + own
        )
        keys.add(task_key(search))
    assert len(keys) == 2


@pytest.mark.parametrize("learner", ["pc", "posterior"])
def test_every_module_that_a_search_calls_is_in_its_key(learner, monkeypatch):
    grid = f"experiment=benchmark learners=[{learner}] networks=[cancer] sample_sizes=[37]"
    task, covered, called = next(study_of(grid).plan()), set(), set()

    def cover(module, name=""):
        covered.update(source.module for source in identity.code_of(module))

    monkeypatch.setattr(identity, "code_digest", cover)
    task_key(task)
    arguments = {k: v.value if isinstance(v, Input) else v for k, v in task.arguments.items()}
    task.function(**arguments)  # Imports and compiles.
    sys.setprofile(lambda frame, *_: called.add(str(frame.f_globals.get("__name__"))))
    try:
        task.function(**arguments)
    finally:
        sys.setprofile(None)
    ours = {module for module in called if module.startswith("permbn.")}
    assert len(ours) > 10 and ours <= covered


KIT = {
    "__init__": "raise RuntimeError('must not run')",
    "a": "import absent_library, permbn\nfrom . import b\ndef f():\n    from .loose.c import g",
    "b": 'import importlib\nimportlib.import_module("kit.e")',
    "loose/c": "from ..d import *",
    "d": "",
    "e": "",
    "unused": "",
}


@pytest.fixture
def kit(tmp_path, monkeypatch):
    (tmp_path / "kit/loose").mkdir(parents=True)
    for name, source in KIT.items():
        (tmp_path / f"kit/{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    sources.refresh()


def test_a_plugin_is_followed_without_running_it(kit):
    files = {source.file for source in sources.plugins_of(["kit.a"])}
    assert files == {f"kit/{name}.py" for name in (*KIT, "loose/__init__") if name != "unused"}


def test_the_reader_counts_for_a_plugin_but_the_studies_do_not(kit):
    modules = {source.module for source in identity.code_of("kit.a")}
    assert "permbn.reading.workbook" in modules
    assert not any(module.startswith("permbn.studies") for module in modules)


def test_a_plugin_is_imported_anew_once_a_module_that_it_lacked_appears(tmp_path):
    source = "try:\n    from mine import K\nexcept ImportError:\n    K = 1\ndef made(): return K"
    (tmp_path / "maker.py").write_text(source)
    make_importable(tmp_path)
    found = {}
    for _ in range(2):
        sources.refresh()
        made = build("measure", {"_target_": "maker.made"})
        found[key(made)] = made()
        (tmp_path / "mine.py").write_text("K = 2")
    assert list(found.values()) == [1, 2]


HELPER = """
def logged(function):
    return lambda x: function(x)
def scaled(factor):
    class Scaled:
        def __call__(self, x):
            return factor * x
    return Scaled
class Wrapper:
    def __init__(self, function):
        self.function = function
    def __call__(self, x):
        return self.function(x)
"""


@pytest.mark.parametrize(
    "source",
    [
        "@helper.logged\ndef made(x):\n    return 2 * x",
        "@helper.Wrapper\ndef made(x):\n    return 2 * x",
        "made = helper.scaled(2)",
        "class A:\n    def f(self, x):\n        return 2 * x\nmade = A().f",
        "def _f(x):\n    return 2 * x\ndef made(x):\n    return globals()['_' + 'f'](x)",
    ],
)
def test_an_edit_counts_however_a_plugin_is_made(source, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    found = {}
    for factor in "232":
        (tmp_path / "maker.py").write_text("import helper\n" + source.replace("2", factor))
        make_importable(tmp_path)
        sources.refresh()
        made = build("measure", {"_target_": "maker.made"})
        found[key(made)] = made(1)
    assert list(found.values()) == [2, 3]
