# Each repeat draws a new one.
_target_: RandomNetwork
title: Random
nodes: 30
density: 1.5  # edges for each node
levels: 3
strength: 1.5  # the standard deviation of the tables' log weights
max_parents: 4
