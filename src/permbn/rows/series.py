"""Moved to `permbn.data.series`."""

from permbn.data.series import find_series, refuse_series, series_warning

__all__ = ["find_series", "refuse_series", "series_warning"]
