"""Learning a network from several data sets: section 7 of the permutation paper."""
