"""The kinds of node that a saved network may hold."""

from permbn.nodes.base import Node
from permbn.nodes.label import LogisticNode, StrataNode
from permbn.nodes.number import NumberNode
from permbn.nodes.table import TableNode

_NODES: tuple[type[Node], ...] = (TableNode, StrataNode, LogisticNode, NumberNode)
KINDS = {node.kind: node for node in _NODES}
