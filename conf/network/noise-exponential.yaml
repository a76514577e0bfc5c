# For experiment=benchmark, which draws a new one for each repeat.
_target_: LinearNetwork
title: Exponential noise
noise: exponential
nodes: 10
density: 1.3
