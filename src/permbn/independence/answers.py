"""Between `CIResult` and the kernels' records, which hold NaN where a result has None."""

import math
from dataclasses import fields

from permbn.independence.base import CIResult
from permbn.independence.kernels.procedures import Answer

_FIELDS = [field.name for field in fields(CIResult)]


def to_result(answer: Answer) -> CIResult:
    """The result that a record holds."""
    values = {name: answer[name].item() for name in _FIELDS}
    return CIResult(**{name: None if math.isnan(v) else v for name, v in values.items()})  # type: ignore[arg-type]


def store(result: CIResult, answer: Answer) -> None:
    """Write a result into a record."""
    for name in _FIELDS:
        value = getattr(result, name)
        answer[name] = math.nan if value is None else value
    answer["performed"] = True
