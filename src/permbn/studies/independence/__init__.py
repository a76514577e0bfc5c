"""The three-node study: Table 1, Figures 1 and 2."""
