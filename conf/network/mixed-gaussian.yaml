# Each repeat draws a new one.
_target_: MixedNetwork
title: Conditional Gaussian
form: gaussian
nodes: 10
density: 1.5
