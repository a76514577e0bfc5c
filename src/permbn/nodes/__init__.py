"""How a node depends on its parents: tables, regressions and their noise."""
