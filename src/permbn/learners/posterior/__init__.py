"""The posterior learner: edge probabilities, from an average over graphs.

`score` says how well parents explain a node, `sampler` draws graphs by their scores, and `imputer`
draws the missing cells given a graph. `stages` takes turns between them.
"""
