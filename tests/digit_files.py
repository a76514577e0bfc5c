"""Marks for the tests that need the real digit files, which are never downloaded for a test."""

import pytest

from permbn.data.digits import CHECKSUMS, data_folder, find_file


def needs(collection):
    absent = [name for name in CHECKSUMS[collection] if find_file(collection, name) is None]
    reason = f"{', '.join(absent)} not in {data_folder()}; set PERMBN_DATA to run this check"
    return pytest.mark.skipif(bool(absent), reason=reason)
