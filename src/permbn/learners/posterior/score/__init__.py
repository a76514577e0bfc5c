"""How well a set of parents explains a node. `base` has the interface."""
