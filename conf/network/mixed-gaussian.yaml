# For experiment=benchmark, which draws a new one for each repeat.
_target_: permbn.evaluation.mixed_networks.MixedNetwork
title: Conditional Gaussian
form: gaussian
nodes: 10
density: 1.5
