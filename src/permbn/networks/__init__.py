"""Bayesian networks: graphs with probability tables."""
