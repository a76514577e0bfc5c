"""A measure of your own: the F-score of the skeleton. measure/f1.yaml names it."""


def f_score(graph, truth, beta=1.0):
    """From 0 to 1. A missing edge weighs ``beta`` squared times as much as an extra one."""
    weights = beta**2 * len(truth.skeleton) + len(graph.skeleton)
    return (1 + beta**2) * len(graph.skeleton & truth.skeleton) / weights if weights else 1.0
