"""Ways to learn a graph from data."""
