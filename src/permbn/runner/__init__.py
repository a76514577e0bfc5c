"""Executes and stores an experiment's tasks. Knows no statistics."""
