"""Telling dependence from independence: sections 4 and 5 of the permutation paper."""
