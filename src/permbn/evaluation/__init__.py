"""Simulating data from a known graph, and scoring a learned one against it."""
