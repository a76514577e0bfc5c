# Each repeat draws a new one.
_target_: LinearNetwork
title: Normal noise
noise: normal
nodes: 10
density: 1.3
