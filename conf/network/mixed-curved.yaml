# Each repeat draws a new one.
_target_: MixedNetwork
title: Mixed, curved
form: curved
nodes: 10
density: 1.5
