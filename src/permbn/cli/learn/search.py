"""From the flags of ``permbn learn`` to the library's calls."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from permbn.cli.analysis import choose, choose_tests, load
from permbn.cli.options import TYPED, note, was_typed
from permbn.data.dataset import schema_of
from permbn.errors import InputError
from permbn.evaluation.findings import investigate
from permbn.graphs.files.graph_json import graph_json
from permbn.graphs.files.knowledge import join_knowledge, read_knowledge
from permbn.graphs.knowledge import PAIR_FIELDS, Knowledge
from permbn.independence.catalogue import AUTO, default_label
from permbn.learners.base import Learner
from permbn.learners.catalogue import LEARNERS
from permbn.learners.learning import encode_for
from permbn.reading.columns import resolve_names
from permbn.writing.stored import plain
from permbn.writing.text import terminal

# The flags that change a setting of the learner, by their arguments' names.
_PC_SETTINGS = ("labels", "alpha", "combine", "max_depth", "power_threshold", "fdr")
_SETTINGS = (*_PC_SETTINGS, "merge_copies", "effort")


def search(files: Sequence[Path], output: Path | None, as_json: bool, **options: Any) -> None:
    """Read the files, learn, print, and write the folder."""
    if output is not None:
        from permbn.evaluation.outputs import check_folder, write_folder

        graph_files = [Path(options[name]) for name in ("truth", "knowledge") if options[name]]
        check_folder(output, [*files, *graph_files])
    changes = {name: options[name] for name in _SETTINGS if was_typed(name)}
    label = options["learner"] or ("pc" if changes.keys() & _PC_SETTINGS else "posterior")
    learner = _learner(label, changes, len(files))
    frames = load(files, options["reading"])
    knowledge = _knowledge(options, sorted({name for frame in frames for name in frame}))
    datasets = encode_for(learner, frames)
    if not as_json:
        click.echo("\n".join(map(terminal, schema_of(datasets).summary())) + "\n")
    arguments = {name: options[name] for name in ("seed", "jobs", "resamples", "truth")}
    graph = investigate(datasets, learner, knowledge=knowledge, **arguments)
    typed = {
        "learner": _unrooted(label),
        "truth": options["truth"] and _unrooted(options["truth"]),
        "reading": plain(options["reading"]),
    }
    if labels := changes.get("labels"):
        typed["test"] = [default_label(datasets) if x == AUTO else _unrooted(x) for x in labels]
    sizes = zip(files, map(len, frames), strict=True)
    graph = replace(
        graph,
        files=tuple({"path": path.name, "rows": rows} for path, rows in sizes),
        settings={**graph.settings, **typed},
    )
    click.echo(graph_json(graph).rstrip() if as_json else graph.summary())
    if output is not None:
        words = click.get_current_context().meta[TYPED]
        write_folder(graph, frames, output, note, shlex.join(map(_unrooted, words)))


def _unrooted(word: str) -> str:
    """An argument without the folders of an absolute path, since results are handed on."""
    return re.sub(r"^(--[\w-]+=|-o)?(?:[A-Za-z]:)?[/\\](?:.*[/\\])?(?=[^/\\])", r"\1", word)


def _learner(label: str, changes: dict[str, Any], files: int) -> Learner:
    learner = choose("learner", label, LEARNERS, Learner)
    settings = {key: value for key, value in changes.items() if key != "labels"}
    if "labels" in changes:
        settings["test"] = choose_tests(changes["labels"], files)
    if idle := [key for key in settings if key not in vars(learner)]:
        raise InputError(f"--{idle[0].replace('_', '-')} is not a setting of the learner {label}.")
    return replace(learner, **settings) if settings else learner


def _knowledge(options: dict[str, Any], names: Sequence[str]) -> Knowledge:
    pairs: Any = {key: [resolve_names(pair, names) for pair in options[key]] for key in PAIR_FIELDS}
    flags = Knowledge(**pairs, tiers=[resolve_names([tier], names) for tier in options["tiers"]])
    path = options["knowledge"]
    return flags if path is None else join_knowledge(read_knowledge(path, names), flags)
