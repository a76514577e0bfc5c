"""A plug-in test. It has a cache and a late import, neither of which would pickle by value."""

from dataclasses import dataclass
from functools import cache

from permbn.independence.base import CIResult, CountTest


@cache
def _numerator():
    from toy_constants import NUMERATOR

    return NUMERATOR


@dataclass(frozen=True)
class Share(CountTest):
    power: int = 1

    def test_counts(self, tables, levels, alpha, rng):
        return CIResult.from_p((_numerator() / tables.sum()) ** self.power, alpha)
