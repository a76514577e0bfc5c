"""Where a picture's nodes go: in layers, with arrows pointing down, or on springs if tangled."""

from collections import Counter
from itertools import pairwise, product
from math import isqrt

import numpy as np
from pygraphviz import AGraph

from permbn.graphs.directing import sinks_first
from permbn.graphs.evidence import Evidence
from permbn.graphs.marks import ARROW
from permbn.graphs.pairs import Pair
from permbn.graphs.springs import spring_places
from permbn.graphs.view import View

#: Layers are slow if the edges cross more of them than this in all.
MAX_SPAN = 1_500
#: More edges than this are a crowd.
CROWD = 12
_BAND = {"style": "filled", "color": "#f4f4f1", "fontcolor": "#555555", "labelloc": "t"}


class Layout:
    """The arrangement of a view.

    Attributes:
        number: what the drawing calls each node, since Graphviz cannot hold every name.
        pairs: each pair of the view, the way round in which to add it to the drawing.
        tangled: whether the nodes go on springs.
    """

    def __init__(self, graph: Evidence, view: View) -> None:
        self._graph, self._view = graph, view
        self.number = {name: position for position, name in enumerate(graph.nodes)}
        ends = [end for pair in view.pairs for end in (pair, pair[::-1])]
        arrows = [(a, b) for a, b in ends if graph.marks.get((a, b)) == ARROW != graph.marks[b, a]]
        lines = set(view.pairs).difference(arrows)
        # A point lies between two tiers, below all of the one and above all of the next.
        self._steps = steps = list[Pair]()
        for (title, names), (_, later) in pairwise(view.tiers.items()):
            self.number[point := f"\0{title}"] = len(self.number)
            steps += [*product(names, [point]), *product([point], later)]
        nodes = [*view.nodes, *[*self.number][len(graph.nodes) :]]
        # A line is laid out as the arrow that would fit the others best.
        order = sinks_first(nodes, [*arrows, *steps], lines)
        height = {name: position for position, name in enumerate(order)}
        self.pairs = [(a, b) if height[a] > height[b] else (b, a) for a, b in view.pairs]
        layer = dict.fromkeys(nodes, 0)
        for a, b in sorted([*self.pairs, *steps], key=lambda pair: -height[pair[0]]):
            layer[b] = max(layer[b], layer[a] + 1)
        span = sum(layer[b] - layer[a] for a, b in self.pairs)
        # Only springs can keep groups together.
        most = CROWD if view.groups else max(30, 1.7 * len(view.nodes))
        # Names are wide, so many fit better in a column. But tiers lie across.
        self._wide = max(Counter(layer.values()).values(), default=0) > 20
        self.tangled = (
            span > MAX_SPAN or len(self.pairs) > most or (self._wide and bool(view.tiers))
        )

    def arrange(self, drawing: AGraph) -> str:
        """Add what places the nodes, and return the program of Graphviz to run."""
        (self._springs if self.tangled else self._layers)(drawing)
        if self._view.tiers:
            self._bands(drawing)
        return "nop2" if self.tangled or self._view.tiers else "dot"

    def _bands(self, drawing: AGraph) -> None:
        """Lay out the drawing, and put a band behind each tier, with its title in the margin."""
        drawing.layout("nop2" if self.tangled else "dot")
        left, _, right, _ = map(float, drawing.graph_attr["bb"].split(","))
        drawing.graph_attr["bb"] = ""  # The titles widen it.
        for title, names in self._view.tiers.items():
            nodes = [drawing.get_node(self.number[name]).attr for name in names]
            heights = np.array([36 * float(own["height"]) + 7 for own in nodes])  # Half, in points.
            middles = np.array([float(own["pos"].split(",")[1]) for own in nodes])
            low, top = (middles - heights).min(), (middles + heights).max()
            box, place = f"{left - 60},{low},{right + 6},{top}", f"{left - 32},{top - 12}"
            drawing.add_subgraph([], f"cluster {title}", label=title, bb=box, lp=place, **_BAND)

    def _layers(self, drawing: AGraph) -> None:
        view, number = self._view, self.number
        drawing.graph_attr.update(nodesep=0.2, ranksep=0.35, nslimit=5)
        drawing.graph_attr["rankdir"] = "LR" if self._wide else "TB"
        free = set(view.nodes).difference(*view.tiers.values())
        for names in (*view.tiers.values(), free):
            # The nodes without an edge form a block, not one long row.
            alone = sorted(number[name] for name in set(names).difference(*self.pairs))
            block = zip(alone, alone[max(4, isqrt(len(alone))) :], strict=False)
            drawing.add_edges_from(block, style="invis")
        points = range(len(self._graph.nodes), len(number))
        drawing.add_nodes_from(points, shape="point", style="invis", width=0, height=0)
        steps = [(number[a], number[b]) for a, b in self._steps]
        drawing.add_edges_from(steps, style="invis", weight=0)

    def _springs(self, drawing: AGraph) -> None:
        view = self._view
        at = {name: position for position, name in enumerate(view.nodes)}
        lengths = np.full((len(at), len(at)), np.inf)
        for a, b in self.pairs:
            lengths[at[a], at[b]] = self._length((a, b))
        for names in view.groups.values():
            inside = np.isin(view.nodes, names)
            lengths[inside != inside[:, None]] *= 1.3
            lengths[np.ix_(inside, inside)] = np.minimum(lengths[np.ix_(inside, inside)], 0.8)
        tiers = [[at[name] for name in names] for names in view.tiers.values()]
        nodes = [drawing.get_node(self.number[name]) for name in view.nodes]
        labels = [node.attr["label"].split("\\n") for node in nodes]
        # In points, and generous. The picture is stretched until no two boxes overlap.
        boxes = np.array([(7 * max(map(len, own)) + 20, 13 * len(own) + 14) for own in labels])
        places = spring_places(lengths, tiers) * np.maximum(2 * boxes.mean(axis=0), 125) * (1, -1)
        room = abs(places[:, None] - places) / (boxes[:, None] + boxes) * 2
        places *= max(1, 1 / room.max(axis=2)[~np.eye(len(at), dtype=bool)].min())
        for node, (x, y) in zip(nodes, places, strict=True):
            node.attr["pos"] = f"{x:.1f},{y:.1f}"
        # Bending edges around the nodes is slow in a large graph.
        drawing.graph_attr.update(splines=len(self.pairs) <= 150, esep="+5")

    def _length(self, pair: Pair) -> float:
        """Strong edges are short, so that what belongs together lies together."""
        strength = abs(self._graph.strengths.get(pair, 0))
        return 1.4 - min(2 * strength, 0.8) if pair in self._graph.skeleton else 2
