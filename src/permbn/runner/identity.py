"""A task's key: a digest of its arguments, the libraries' versions and the code that it can run.

That code is found without running it, by following names from one top-level definition to the next.
"""

import ast
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.metadata import version
from inspect import isclass, ismethod
from typing import Any
from weakref import WeakKeyDictionary

import joblib
import numpy as np

from permbn.runner.sources import Source, is_permbn, plugins_of, source_of, statements_in
from permbn.runner.study import Input, Task

#: The libraries that tasks compute with.
NUMERICAL = ("numba", "numpy", "pandas", "pgmpy", "scikit-learn", "scipy")
#: A learner can read a path, and a graph can show itself, but a task asks neither of them.
#: These count only if a plug-in names them.
UNASKED = re.compile(r"permbn\.(reading\.reader\.read_|graphs\.(page|picture|summary|view)\b)")
#: Code with these words can find a definition without naming it.
DYNAMIC = re.compile(rb"\b(globals|eval|exec)\(|__subclasses__|__init_subclass__|sys\.modules")
#: These decorators do nothing but return the definition.
PURE = re.compile(r"(\w+\.)?(dataclass|cache|lru_cache)\b")
#: Ends the search where a package gives a function the name of its own module.
MAX_DOTS = 12

_KEYS: WeakKeyDictionary[Task, str] = WeakKeyDictionary()


def task_key(task: Task) -> str:
    """A digest of all that can change the task's result."""
    if task not in _KEYS:
        # Every result passes through this function on its way to the store.
        packing = code_digest("permbn.runner.worker.packed")
        parts = [library_versions(), packing, task.function, dict(task.arguments)]
        text = json.dumps(parts, sort_keys=True, default=_describe)
        _KEYS[task] = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return _KEYS[task]


@cache
def library_versions() -> dict[str, str]:
    """The installed versions of `NUMERICAL`."""
    return {name: version(name) for name in NUMERICAL}


def parts_of(value: Any) -> Iterator[Any]:
    """A task's function and arguments, and what they hold, such as the test of a learner."""
    yield value
    if not isinstance(value, str | int | float | Input):
        state = value if isinstance(value, list | tuple | Mapping) else _state(value) or ()
        for part in state.values() if isinstance(state, Mapping) else state:
            yield from parts_of(part)


def _state(value: Any) -> dict[str, Any] | None:
    if isinstance(value, partial):
        return {"function": value.func, "first": value.args, "named": value.keywords}
    if ismethod(value):
        return {"function": value.__func__, "of": value.__self__}
    if is_dataclass(value) and not isclass(value):
        # __post_init__ or a subclass's own __init__ may keep parameters that are not fields.
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return state | getattr(value, "__dict__", {})
    return None


def _describe(value: Any) -> Any:
    """Stand in for what JSON cannot hold."""
    if isinstance(value, Task):
        return {"task": task_key(value)}
    if isinstance(value, Input):
        return {"input": value.checksum, "type": type(value.value)}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if hasattr(value, "__qualname__") and not ismethod(value):
        path = f"{getattr(value, '__module__', '')}.{value.__qualname__}"
        return [path, code_digest(path)]
    return [type(value), _state(value) or joblib.hash(value)]


def code_digest(path: str) -> str:
    """A digest of `code_of` a function or class, given by its dotted path."""
    return _digest(path, plugins_of([path]))


@cache
def _digest(path: str, plugins: tuple[Source, ...]) -> str:
    # A function that was made by another, or has no name, may hold anything of its module.
    code = code_of(re.sub(r"(\w+\.)?<locals>.*|<lambda>", "*", path))
    return hashlib.sha256(json.dumps(code, sort_keys=True).encode()).hexdigest()


def code_of(path: str) -> dict[str, list[str]]:
    """By module, the statements and imports that a definition can reach, without their comments."""
    places: dict[str, set[tuple[int, str]]] = defaultdict(set)
    aliases: dict[str, set[str]] = defaultdict(set)
    # Importing a plug-in runs the top level of all that it imports. No statement is named "-".
    waiting, seen = [path, *(f"{own.module}.-" for own in plugins_of([path]))], set()
    while waiting:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        parts = path.split(".")[:MAX_DOTS]
        for depth in range(1, len(parts) + 1):
            if not (source := source_of(module := ".".join(parts[:depth]))):
                break
            name, *rest = parts[depth:] or ["*"]
            imports, statements = source.imports, _statements(source)
            names = {*imports, *statements} - {""} if name == "*" else {name, "*"} & imports.keys()
            targets = {(own, target) for own in names for target in imports.get(own, [])}
            aliases[module] |= {f"import {target} as {own}" for own, target in targets}
            reached = [".".join([target, *rest]) for _, target in targets]
            for own in (*statements,) if name == "*" else (name, ""):
                for place, statement in statements.get(own, []):
                    text, words = _read(statement)
                    places[module].add((place, text))
                    reached += [f"{module}.{word}" for word in words if _binds(source, word)]
            asks = module == "permbn" or not is_permbn(module) or UNASKED.match(path)
            waiting += [own for own in reached if asks or not UNASKED.match(own)]
            if not is_permbn(module):
                waiting += [f"{module}.*"] if DYNAMIC.search(source.content) else []
                waiting += [f"{own.module}.-" for own in plugins_of([module])]
            if (script := source.path.with_suffix(".R")).exists():
                aliases[module].add(re.sub(r"(?m)^\s*#.*\n", "", script.read_text("utf-8")))
    found = {m: [*sorted(aliases[m]), *(text for _, text in sorted(places[m]))] for m in aliases}
    return {module: code for module, code in found.items() if code}


def _binds(source: Source, word: str) -> bool:
    name = word.partition(".")[0]
    return name in source.imports or name in _statements(source)


@cache
def _statements(source: Source) -> dict[str, list[tuple[int, ast.stmt]]]:
    """A module's statements by the name that each defines. Under "" are those that may do more."""
    # permbn's own decorators and constants have no effect on import.
    found, ours = defaultdict(list), is_permbn(source.module)
    for place, statement in enumerate(source.tree.body):
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                continue
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), orelse=[]):
                continue
            case ast.FunctionDef(name) | ast.ClassDef(name):
                pure = ours or all(PURE.match(ast.unparse(d)) for d in statement.decorator_list)
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                pure = ours or not any(isinstance(own, ast.Call) for own in ast.walk(statement))
            case _:
                name, pure = "", False
        found[name if pure else ""].append((place, statement))
    return dict(found)


@cache
def _read(statement: ast.stmt) -> tuple[str, set[str]]:
    """A statement's text without docstrings, and its dotted words, those in quotes included."""
    for node in statements_in(statement):
        match node:
            case ast.FunctionDef() | ast.ClassDef() if ast.get_docstring(node) is not None:
                node.body = node.body[1:] or [ast.Pass()]
    text = ast.unparse(statement)
    used = re.sub(r"(?m)^ *(from \S+ )?import .*", "", text)
    return text, set(re.findall(r"(?<![\w.])\w+(?:\.\w+)*", used))
