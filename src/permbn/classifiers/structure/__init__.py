"""Choosing a classifier's edges."""
