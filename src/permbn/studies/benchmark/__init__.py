"""Learners against each other on known networks."""
