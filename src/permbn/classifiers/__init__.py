"""Bayesian network classifiers."""
