"""A classifier for a table in a file."""
