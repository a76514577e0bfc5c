"""Graphs, their equivalence classes, background knowledge and files."""
