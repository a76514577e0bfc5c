# Each repeat draws a new one.
_target_: LinearNetwork
title: Uniform noise
noise: uniform
nodes: 10
density: 1.3
