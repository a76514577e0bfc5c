"""The interface as nested dictionaries, in which anything that breaks no caller is a new key."""

import dataclasses
import inspect
import pkgutil
from functools import cached_property

import click
import yaml
from release.pinned import HERE, MAIN, invoke, plain

import permbn

CONF = HERE.parents[1] / "conf"
#: What the docs tell the author of an experiment to use.
EXTENSION = [f"permbn.runner.study.{name}" for name in ("Study", "Task", "Input")]
#: Classes without a public name, which a pickled result refers to.
PICKLED = [
    "permbn.classifiers.dag.Dag",
    "permbn.classifiers.network.ClassifierNetwork",
    "permbn.independence.check.CheckReport",
    "permbn.structure.compare.Comparison",
    "permbn.structure.graph.SeparatingSets",
]


def public():
    """The dotted names that ``import *`` gives."""
    modules = (permbn, permbn.matlab)
    return [f"{module.__name__}.{name}" for module in modules for name in module.__all__]


def names():
    return {name: _describe(pkgutil.resolve_name(name)) for name in (*public(), *EXTENSION)}


def network():
    """The documented part of ``BNClassifier.network_``."""
    fitted = permbn.BNClassifier(objective="ml").fit([["a"], ["b"]] * 2, ["x", "y"] * 2).network_
    attributes = ("names", "levels", "parents", "tables", "edges", "entries")
    methods = ("encode", "indicators", "to_pgmpy")
    return {name: "attribute" for name in attributes if hasattr(fitted, name)} | {
        name: _signature(getattr(fitted, name)) for name in methods if hasattr(fitted, name)
    }


def commands():
    context = click.Context(MAIN)
    found = {name: MAIN.get_command(context, name) for name in MAIN.list_commands(context)}
    return {name: _parameters(command) for name, command in {"permbn": MAIN, **found}.items()}


def experiments():
    """Each experiment's keys with their defaults, whichever files they come from."""
    found = {}
    for name in ("independence", "structure", "meta", "classification"):
        printed = invoke(f"run experiment={name} dry_run=true")
        found[name] = yaml.safe_load(printed.partition("\n\n")[0])
        # The class may move, as long as its old path resolves.
        del found[name]["study"]
    return found


def groups():
    """The keys that every experiment has, and each group's options."""
    common = _yaml(CONF / "config.yaml")
    found = {"config": {key: common[key] for key in common if key not in ("defaults", "hydra")}}
    for path in sorted(CONF.glob("*/*.yaml")):
        group, content = path.parent.name, _yaml(path)
        # An experiment's other keys are in `experiments`.
        option = {"scales": content.get("scales")} if group == "experiment" else content
        found.setdefault(group, {})[path.stem] = option
    return found


PARTS = {part.__name__: part for part in (names, network, commands, experiments, groups)}


def paths():
    """The dotted paths that must go on resolving, each with its public name if it has one."""
    configs = [_yaml(path) for path in sorted(CONF.glob("*/*.yaml"))]
    named = [config[key] for config in configs for key in ("study", "_target_") if key in config]
    found = dict.fromkeys([*named, *EXTENSION, *PICKLED])
    for name in public():
        value = pkgutil.resolve_name(name)
        found[f"{value.__module__}.{value.__name__}"] = name
    return found


def _yaml(path):
    return yaml.safe_load(path.read_bytes())


def _describe(value):
    if not inspect.isclass(value):
        return _signature(value)
    # What scikit-learn's and Python's own base classes bring is theirs to change.
    ours = [base for base in value.__mro__ if base.__module__.startswith("permbn")]
    members = {name: _member(value, name) for base in ours for name in vars(base) if name[0] != "_"}
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    bases = [base for base in value.__mro__[1:] if base not in ours or base.__name__ in dir(permbn)]
    return {
        **({} if issubclass(value, Exception) else _signature(value)),
        "bases": {base.__name__: True for base in bases if base.__name__[0] != "_"},
        "fields": {field.name: True for field in fields},
        "members": members | {field.name: "attribute" for field in fields},
        "abstract": {"required": sorted(getattr(value, "__abstractmethods__", ()))},
    }


def _member(owner, name):
    member = getattr(owner, name)
    is_method = inspect.isroutine(member) and not isinstance(member, cached_property)
    return _signature(member) if is_method else "attribute"


def _signature(function):
    arguments, required = {}, []
    for position, (name, each) in enumerate(inspect.signature(function).parameters.items()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            arguments["*" if each.kind == each.VAR_POSITIONAL else "**"] = {}
            continue
        facts = arguments[name] = {}
        if each.kind != each.KEYWORD_ONLY:
            facts["position"] = position
        if each.kind != each.POSITIONAL_ONLY:
            facts["keyword"] = True
        if each.default is each.empty:
            required.append(name)
        else:
            facts["default"] = repr(each.default)
    return {"arguments": arguments, "required": required}


def _parameters(command):
    parameters, required = {}, []
    positional = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        info = each.to_info_dict()
        facts = {key: info[key] for key in ("nargs", "multiple", "is_flag") if key in info}
        if not each.required:
            facts["default"] = plain(info["default"])
        if choices := info["type"].get("choices"):
            facts["choices"] = dict.fromkeys(choices, True)
        # A user sees an argument's place and a flag's spellings, never their names in Python.
        spellings = [*each.opts, *each.secondary_opts]
        if each in positional:
            spellings = [f"argument {positional.index(each) + 1}"]
        parameters |= dict.fromkeys(spellings, facts)
        required += spellings if each.required else []
    return {"parameters": parameters, "required": required}
