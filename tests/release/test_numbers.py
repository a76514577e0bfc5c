"""Seeds give the numbers that they gave in a release."""

import pytest
from release.pinned import differences, plain, read
from release.seeded import CASES

#: An optimiser magnifies the rounding that differs between processors.
TOLERANCES = {"classifiers": 1e-4, "manual": 1e-6}


@pytest.mark.filterwarnings("ignore:These columns are copies")
@pytest.mark.parametrize("case", CASES)
def test_the_numbers_are_the_same(release, case):
    old = read(release / "numbers.json")[case]
    assert differences(old, plain(CASES[case]()), TOLERANCES.get(case, 1e-9)) == []
