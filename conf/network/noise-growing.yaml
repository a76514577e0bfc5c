# Each repeat draws a new one.
_target_: LinearNetwork
title: Growing noise
noise: growing
nodes: 10
density: 1.3
