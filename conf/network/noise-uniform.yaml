# For experiment=benchmark, which draws a new one for each repeat.
_target_: LinearNetwork
title: Uniform noise
noise: uniform
nodes: 10
density: 1.3
