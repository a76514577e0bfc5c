# For experiment=benchmark, which draws a new one for each repeat.
_target_: MixedNetwork
title: Mixed, linear
form: linear
nodes: 10
density: 1.5
