# For experiment=benchmark, which draws a new one for each repeat.
_target_: MixedNetwork
title: Mixed, skewed
form: skewed
nodes: 10
density: 1.5
