"""Compiled fits and marginal likelihoods, which both the kinds of node and the scores use."""
