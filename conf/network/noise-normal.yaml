# For experiment=benchmark, which draws a new one for each repeat.
_target_: LinearNetwork
title: Normal noise
noise: normal
nodes: 10
density: 1.3
