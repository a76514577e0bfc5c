import json
from dataclasses import dataclass

import pytest

from permbn.errors import InputError
from permbn.writing.stored import StoredFormat


@dataclass(frozen=True)
class Ruler:
    marks: tuple[float, ...]
    unit: str

    def __post_init__(self):
        if not self.marks:
            raise InputError("A ruler needs marks.")


FORMAT = StoredFormat("ruler", 2, Ruler, lambda old, _: {"marks": old["cm"], "unit": "cm"})


def stored(version=2, **keys):
    return json.dumps({"format": "ruler", "version": version, **keys})


def test_a_value_reads_back_exactly():
    ruler = Ruler((0.1 + 0.2, 5e-324, float("inf")), "年")
    assert FORMAT.loads(FORMAT.dumps(ruler)) == ruler


def test_an_older_version_is_migrated():
    assert FORMAT.loads(stored(1, cm=[1])) == Ruler((1.0,), "cm")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (stored()[:-5], "cut short"),
        (b"\xff\x00\x01", "not JSON"),
        ("[]", "another kind"),
        ('{"format": "map"}', "another kind"),
        (stored(3), "version 3, .* Upgrade"),
        (stored(True), "whole number"),
        (stored(1), "no valid version 1 .*cm"),
        (stored(marks=[1]), "at unit: Field required"),
        (stored(marks=[1, "2"], unit="m"), r"at marks\.1"),
        (stored(marks=[], unit="m"), "damaged: A ruler needs marks.$"),
    ],
)
def test_a_bad_file_gets_a_clear_error(content, message):
    with pytest.raises(InputError, match=message):
        FORMAT.loads(content)
