"""Numerical tools that know nothing of tables or graphs: compiling, seeds, ranks and splines."""
