"""Users' tables, from files."""
