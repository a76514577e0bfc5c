# Each repeat draws a new one.
_target_: LinearNetwork
title: Lognormal noise
noise: lognormal
nodes: 10
density: 1.3
