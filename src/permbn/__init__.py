"""Permutation tests, PC and maximum margin classifiers for Bayesian networks."""
