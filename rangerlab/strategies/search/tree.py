"""A UCB tree in preallocated arrays.

A node is a state. Its edges are its candidate ranges, and an edge's children are sampled deals.
Deal k of every edge of a node uses the same deck, so ranges are compared on equal luck. With
progressive widening an edge visited n times has about n ** widening deals: other visits repeat an
earlier deal, which is what lets the tree deepen.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab.compiled import kernel, mix
from rangerlab.compiled.bits import STEP, below, substream
from rangerlab.game.moves import Hands, is_over, seats_at, take_turn
from rangerlab.game.rules import Spec
from rangerlab.strategies.search.moves import Plan, candidates, play_out
from rangerlab.strategies.search.paper import MOST_CANDIDATES, SAMPLED_SUBSETS, Ranges

# `parent` is the edge above, and `next` chains the nodes that share a slot of the hash table.
# `arrivals` counts rollouts from the node as a leaf, and `visits` the choices made at it.
NODE = np.dtype(
    [("hands", "i8", 4)]
    + [(name, "i4") for name in ("turn", "parent", "next", "arrivals", "visits", "first", "count")],
    align=True,
)
# `value` is wins / visits and `doubt` is 1 / sqrt(visits), kept so that choosing needs no division.
EDGE = np.dtype(
    [("range", "i8"), ("value", "f8"), ("doubt", "f8")]
    + [(name, "i4") for name in ("visits", "wins", "deals", "seat")]
)
_LOGS = np.array([math.log(max(count, 1)) for count in range(4096)])
_EDGES_PER_ITERATION = 3
_SCAN_BUDGET = 32  # root edges scanned per iteration, on average, at most
BYTES_PER_ITERATION = NODE.itemsize + _EDGES_PER_ITERATION * EDGE.itemsize + 8


class Tree(NamedTuple):
    """An iteration adds at most one node. When the edges run out, leaves stay leaves."""

    nodes: NDArray[Any]  # (iterations + 1,) of NODE; the root is node 0
    edges: NDArray[Any]  # (3 * iterations,) of EDGE; a node's edges are adjacent
    slots: NDArray[np.int32]  # a hash table from (edge, hands) to a node, or 0
    used: NDArray[np.int64]  # how many nodes, and how many edges
    path: NDArray[np.int64]  # the edges of the present iteration
    scratch: Ranges


def new_tree(hands: Hands, turn: int, iterations: int, spec: Spec, extra_edges: int = 0) -> Tree:
    """A tree that is only a root, with no edges yet."""
    nodes = np.empty(iterations + 1, NODE)
    nodes[0] = (hands, turn, -1, 0, 0, 0, 0, 0)
    return Tree(
        nodes,
        np.empty(_EDGES_PER_ITERATION * iterations + extra_edges, EDGE),
        np.zeros(1 << iterations.bit_length(), np.int32),
        np.array([1, 0]),
        np.empty(spec.turns, np.int64),
        np.empty(MOST_CANDIDATES, np.int64),
    )


@kernel
def open_node(tree: Tree, index: int, count: int, seat: int, stream: np.uint64) -> None:
    """Give a node the first `count` ranges of the scratch array, shuffled so that ties are fair."""
    node, first = tree.nodes[index], tree.used[1]
    node.first, node.count = first, min(count, len(tree.edges) - first)
    for i in range(node.count):
        stream += STEP
        pick, edge = i + below(stream, count - i), tree.edges[first + i]
        edge.range, tree.scratch[pick] = tree.scratch[pick], tree.scratch[i]
        edge.value = edge.doubt = 0.0
        edge.visits, edge.wins, edge.deals, edge.seat = 0, 0, 0, seat
    tree.used[1] += node.count


@kernel(inline=True)
def select(tree: Tree, index: int, exploration: float) -> int:
    """The edge with the highest upper confidence bound. Untried edges come first."""
    node = tree.nodes[index]
    if node.visits < node.count:
        return int(node.first + node.visits)
    bonus, best, highest = exploration * math.sqrt(_log(node.visits)), 0, -1.0
    for i in range(node.first, node.first + node.count):
        edge = tree.edges[np.uint64(i)]
        bound = edge.value + bonus * edge.doubt
        best, highest = (i, bound) if bound > highest else (best, highest)
    return best


@kernel(inline=True)
def credit(edge: Any, won: int) -> None:
    """Add one result to an edge."""
    edge.visits += 1
    edge.wins += won
    edge.value, edge.doubt = edge.wins / edge.visits, 1 / math.sqrt(edge.visits)


@kernel(inline=True)
def _hands(node: Any) -> Hands:
    return node.hands[0], node.hands[1], node.hands[2], node.hands[3]


@kernel(inline=True)
def _child(tree: Tree, parent: int, hands: Hands, turn: int) -> int:
    """The node that an edge's deal leads to, added if it is new."""
    code = mix(mix(hands[0] ^ hands[2] << 3 ^ parent) ^ np.uint64(hands[1] ^ hands[3] << 3))
    slot = code & np.uint64(len(tree.slots) - 1)
    index = np.int64(tree.slots[slot])
    while index and (tree.nodes[index].parent != parent or _hands(tree.nodes[index]) != hands):
        index = tree.nodes[index].next
    if index == 0:
        index = tree.used[0]
        node = tree.nodes[index]
        node.hands[0], node.hands[1], node.hands[2], node.hands[3] = hands
        node.turn, node.parent, node.next = turn, parent, tree.slots[slot]
        node.arrivals = node.visits = node.first = node.count = 0
        tree.slots[slot], tree.used[0] = index, index + 1
    return int(index)


@kernel(inline=True)
def _log(count: int) -> float:
    return float(_LOGS[np.uint64(count)] if count < len(_LOGS) else math.log(count))


@kernel(inline=True)
def _may_widen(deals: int, visits: int, widening: float) -> bool:
    """Whether deals <= visits ** widening."""
    return bool(deals == 0 or _log(deals) <= widening * _log(visits))


@kernel(inline=True)
def _descend(tree: Tree, choice: int, key: np.uint64, spec: Spec, plan: Plan) -> None:
    """One iteration from a root edge: walk down to a leaf, play the game out, credit the path."""
    index, depth, turn = 0, 0, np.int64(tree.nodes[0].turn)
    hands, luck = _hands(tree.nodes[0]), substream(~key, tree.nodes[0].visits)
    while True:
        tree.nodes[index].visits += 1
        tree.path[depth], edge = choice, tree.edges[choice]
        depth += 1
        bottom = depth == plan.depth or turn + 1 == spec.turns
        fresh = bottom or _may_widen(edge.deals, edge.visits, plan.widening)
        luck += STEP
        deck = substream(key, index << 32 | (edge.deals if fresh else below(luck, edge.deals)))
        edge.deals += fresh
        hands, deck = take_turn(hands, turn, edge.range, deck, spec)
        deck = deck if fresh else mix(~luck)  # a repeated deal must not repeat its future
        turn += 1
        if bottom or is_over(hands, turn, spec):
            break
        index = _child(tree, choice, hands, turn)
        node = tree.nodes[index]
        if node.count == 0 and node.arrivals >= plan.patience:
            seed = substream(luck, 0)
            count = candidates(
                hands, turn, spec, plan.prunings, seed, SAMPLED_SUBSETS, tree.scratch
            )
            if count <= len(tree.edges) - tree.used[1]:
                open_node(tree, index, count, seats_at(turn, spec)[0], seed)
        if node.count == 0:
            node.arrivals += 1
            break
        choice = select(tree, index, plan.exploration)
    earned = play_out(hands, turn, deck, spec, plan, tree.scratch)
    for step in range(depth):
        edge = tree.edges[tree.path[step]]
        credit(edge, earned >> edge.seat & 1)


@kernel
def grow(tree: Tree, iterations: int, key: np.uint64, spec: Spec, plan: Plan) -> None:
    """Run more iterations."""
    root, choice, held = tree.nodes[0], 0, 0
    for _ in range(iterations):
        # A root of 64 ranges or more keeps each choice a while, or choosing would be all the work.
        if held <= 0:
            choice = select(tree, np.int64(0), plan.exploration)
            held = root.count // _SCAN_BUDGET if root.visits >= root.count else 1
        _descend(tree, choice, key, spec, plan)
        held -= 1
