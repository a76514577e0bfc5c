"""The node that the evidence prefers for a child and its parents."""

from collections.abc import Sequence

from permbn.nodes.features import Features
from permbn.nodes.label import LabelNode, fit_label
from permbn.nodes.number import NumberNode


def fit_node(features: Features, child: int, parents: Sequence[int]) -> NumberNode | LabelNode:
    if child in features.numbers:
        return NumberNode.of(features, child, parents)
    return fit_label(features, features.codes[child], child in features.ordered, parents)
