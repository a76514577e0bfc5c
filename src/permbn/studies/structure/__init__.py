"""Learning a network from one data set: section 6 of the permutation paper."""
