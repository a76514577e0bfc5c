# Each repeat draws a new one.
_target_: MixedNetwork
title: Mixed, skewed
form: skewed
nodes: 10
density: 1.5
