"""The kinds of node that a saved network may hold."""

from permbn.nodes.base import Node
from permbn.nodes.table import TableNode

KINDS: dict[str, type[Node]] = {node.kind: node for node in (TableNode,)}
