"""Compiled counting, statistics and null distributions."""
