# For experiment=benchmark, which draws a new one for each repeat.
_target_: LinearNetwork
title: Lognormal noise
noise: lognormal
nodes: 10
density: 1.3
