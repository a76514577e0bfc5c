"""Fitting a classifier's tables."""
