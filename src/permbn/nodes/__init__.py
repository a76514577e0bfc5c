"""How one column depends on its parents. A kind of node is a file here, listed in `kinds`."""
