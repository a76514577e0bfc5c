# Each repeat draws a new one.
_target_: LinearNetwork
title: Student's t3 noise
noise: t3
nodes: 10
density: 1.3
