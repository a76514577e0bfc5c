"""Every public name has a docstring with an example, and the examples run."""

import doctest
import inspect

import pytest
from study_rows import skip_figures

import permbn


@pytest.mark.parametrize("name", [name for name in permbn.__all__ if name != "matlab"])
def test_the_examples_run(name, tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    monkeypatch.chdir(tmp_path)
    public = getattr(permbn, name)
    assert not inspect.getdoc(public).startswith(f"{name}(")  # What a dataclass gets by default.
    namespace, runner = vars(inspect.getmodule(public)), doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(public, name, globs=dict(namespace)):
        assert not runner.run(example).failed
    assert runner.tries, "A public name needs an example."
