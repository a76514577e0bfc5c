"""The examples of today's manual and of the released ones run, and links lead somewhere."""

import os
import re
import runpy
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest
from study_rows import skip_figures
from toy_runs import invoke

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# A command that asks nothing of the shell but to split its words.
WORD = r"""[\w.,=/+-]+|'[^']*'|"[^"$`\\]*"|\\\n"""
PLAIN = re.compile(rf"^((?:permbn|python -c)(?: +(?:{WORD}))+)\n", re.M)


def examples(page):
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_bash(code):
    """Plain commands run in this process, which is quicker. They see no `cd` or `export`."""
    for piece in filter(str.strip, PLAIN.split(code)):
        if not PLAIN.fullmatch(piece + "\n"):
            done = subprocess.run(["bash", "-euc", piece], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        elif (words := shlex.split(piece.replace("\\\n", "")))[0] == "python":
            exec(words[2], {"__name__": "__main__"})
        else:
            result = invoke(*words[1:])
            assert result.exit_code == 0, result.stderr


def pages_to_run():
    """A released page is left out if one of today's begins with the same examples."""
    today = {page: own for page in PAGES if (own := examples(page))}
    yield from (pytest.param(page, id=page.name) for page in today)
    for page in sorted(ROOT.glob("tests/release/*/manual/*.md")):
        old = examples(page)
        if all(own[: len(old)] != old for own in today.values()):
            yield pytest.param(page, id=f"{page.parents[1].name}/{page.name}")


@pytest.mark.parametrize("page", list(pages_to_run()))
def test_examples_run(page, tmp_path, monkeypatch):
    skip_figures(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setattr("permbn.runner.dry_run.MANY_TASKS", 3)
    namespace = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            run_bash(code)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_tables_of_results_are_those_of_the_published_runs():
    results = runpy.run_path(str(ROOT / "docs/results.py"))
    assert results["filled"]() == results["PAGE"].read_text("utf-8"), "Run python docs/results.py."
