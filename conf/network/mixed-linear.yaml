# Each repeat draws a new one.
_target_: MixedNetwork
title: Mixed, linear
form: linear
nodes: 10
density: 1.5
