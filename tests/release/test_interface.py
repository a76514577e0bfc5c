"""Programs, commands and configs written for a release still work."""

from pkgutil import resolve_name

import pytest
from release.interface import PARTS
from release.pinned import differences, plain, read


def newly_required(old, new, where=""):
    """Take the lists of what is required out of ``old``, and name what ``new`` adds to them."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return []
    added = set(new.get("required", ())) - set(old.pop("required", ()))
    return [f"{where} now requires {name}" for name in sorted(added)] + [
        line for key in old for line in newly_required(old[key], new.get(key), f"{where}/{key}")
    ]


@pytest.mark.parametrize("part", PARTS)
def test_the_interface_has_only_grown(release, part):
    old, new = read(release / "interface.json")[part], plain(PARTS[part]())
    assert newly_required(old, new) + differences(old, new) == []


def test_the_old_dotted_paths_resolve_to_the_same_objects(release):
    for path, public in read(release / "interface.json")["paths"].items():
        module, _, name = path.rpartition(".")
        # With the colon the module is imported, as by `from module import name` and by pickle.
        found = resolve_name(f"{module}:{name}")
        assert found is resolve_name(public) if public else isinstance(found, type), path
