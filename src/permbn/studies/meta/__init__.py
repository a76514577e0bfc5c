"""One network from several data sets: Figures 4 and 5."""
