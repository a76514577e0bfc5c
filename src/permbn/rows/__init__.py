"""Rows that are no plain sample: from experiments, from series, or several for each unit."""
