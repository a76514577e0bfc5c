# Each repeat draws a new one.
_target_: LinearNetwork
title: Exponential noise
noise: exponential
nodes: 10
density: 1.3
