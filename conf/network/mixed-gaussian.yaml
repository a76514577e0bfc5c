# For experiment=benchmark, which draws a new one for each repeat.
_target_: MixedNetwork
title: Conditional Gaussian
form: gaussian
nodes: 10
density: 1.5
