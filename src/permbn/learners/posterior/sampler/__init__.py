"""Drawing graphs in proportion to their scores, by Markov chains over orders of the nodes."""
