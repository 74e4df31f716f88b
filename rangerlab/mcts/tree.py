"""Monte Carlo tree search, in preallocated arrays. Start reading at `grow`.

A node is a state. Its edges are its candidate ranges, and an edge's children are sampled deals.
Deal k of every edge of a node uses the same deck, so ranges are compared on equal luck. With
progressive widening an edge visited n times has about n ** widening deals: other visits repeat an
earlier deal, which is what lets the tree deepen.
"""

import decimal
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangerlab._compiled import bit_length, kernel
from rangerlab._compiled.streams import STEP, below, mix, substream
from rangerlab.deck.masks import Masks
from rangerlab.game.dealing import play_turn, showdown, state_stream
from rangerlab.game.moves import Hands, hands_of, is_last_turn, is_over, seats_at, unseen_cards
from rangerlab.game.rules import Spec
from rangerlab.game.state import MOST_CANDIDATES
from rangerlab.hands.evaluators import strength
from rangerlab.mcts.pruning import ONE_SUBSET, SAMPLED_SUBSETS, candidates
from rangerlab.strategies.greedy import greedy_range
from rangerlab.strategies.leading import Ranges, leading_range

ROLLOUTS = ("random", "greedy", "leading")
RANDOM, GREEDY, LEADING = range(len(ROLLOUTS))
SELECT, PRUNE, EVALUATE, REST = range(4)  # why a search yields: for a user's step, or for Ctrl-C
OWN = -1  # as a pruning

NODE = np.dtype(
    [
        ("hands", "i8", 4),
        ("turn", "i4"),
        ("parent", "i4"),  # the edge above
        ("next", "i4"),  # the next node in the same slot of the hash, or 0
        ("arrivals", "i4"),  # rollouts from here, while it was a leaf
        ("visits", "i4"),  # choices made here
        ("first", "i4"),  # its first edge
        ("count", "i4"),  # of its edges; 0 for a leaf
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("range", "i8"),
        ("value", "f8"),  # wins / visits, kept so that choosing needs no division
        ("doubt", "f8"),  # 1 / sqrt(visits), likewise
        ("wins", "f8"),  # the sum of the rewards
        ("visits", "i4"),
        ("deals", "i4"),  # distinct decks tried
        ("seat", "i8"),  # who names the range, and so whose wins count
    ]
)
WALK = np.dtype(
    [
        ("hands", "i8", 4),
        ("turn", "i8"),
        ("depth", "i8"),  # edges followed
        ("deck", "u8"),  # the stream of the cards to come
        ("luck", "u8"),  # the stream of this iteration's other chances
        ("key", "u8"),  # the stream that all the search's luck comes from
        ("rewards", "f8", 4),  # by seat, from 0 to 1, once the walk has ended
    ]
)

ROOT = 0
OFF_THE_TREE = -1

_EDGES_PER_ITERATION = 3
_SLICE = 20_000  # iterations between chances for Ctrl-C. Changing it changes long searches
_SCAN_BUDGET = 32  # root edges scanned per iteration, on average, at most
# The last bit of the platform's own log can differ from one system to the next. Decimal's cannot.
_LN = decimal.Context(prec=19).ln
_LOGS = np.array([float(_LN(max(count, 1))) for count in range(4096)])
BYTES_PER_ITERATION = NODE.itemsize + _EDGES_PER_ITERATION * EDGE.itemsize + 8


class Plan(NamedTuple):
    """A search's settings, as kernels take them."""

    iterations: int
    exploration: float
    widening: float
    prunings: NDArray[np.int64]  # (turns,): the pruning of each turn of the game
    rollout: int  # a position in ROLLOUTS
    goal: int  # reward a strength of at least this, or the true win if 0
    depth: int  # turns that the tree may cover
    patience: int  # rollouts from a node before it gets ranges of its own
    own_selection: bool = False
    own_ending: bool = False  # a rollout or a value


class Tree(NamedTuple):
    """An iteration adds at most one node. When the edges run out, leaves stay leaves."""

    nodes: NDArray[Any]  # (iterations + 1,) of NODE
    edges: NDArray[Any]  # (3 * iterations,) of EDGE; a node's edges are adjacent
    slots: NDArray[np.int32]  # a hash from (edge, hands) to a node, or 0
    used: NDArray[np.int64]  # (2,): how many nodes, and how many edges
    walk: NDArray[Any]  # (1,) of WALK: where the present iteration has got to
    path: NDArray[np.int64]  # (turns,): the edges that it has followed
    scratch: Ranges  # where a pruning writes
    answer: NDArray[np.int64]  # (1,): from a user's step, the edge chosen or the number of ranges


def new_tree(iterations: int, spec: Spec, extra_edges: int = 0) -> Tree:
    """Room for a tree, to `grow`."""
    return Tree(
        nodes=np.empty(iterations + 1, NODE),
        edges=np.empty(_EDGES_PER_ITERATION * iterations + extra_edges, EDGE),
        slots=np.empty(1 << iterations.bit_length(), np.int32),
        used=np.zeros(2, np.int64),
        walk=np.zeros(1, WALK),
        path=np.empty(spec.turns, np.int64),
        scratch=np.empty(MOST_CANDIDATES, np.int64),
        answer=np.zeros(1, np.int64),
    )


@kernel
def grow(
    tree: Tree,
    roots: Masks,
    turn: int,
    seed: np.uint64,
    given: int,
    spec: Spec,
    plan: Plan,
    best: Masks,
) -> Iterator[tuple[int, int]]:
    """Search each state of `roots` (hands, games) in turn, for the `best` range of each.

    Each iteration walks down to a leaf, plays the game out, and credits its path.

    At a step that is the user's own it yields the step and the node, and `OwnSteps` takes the step.
    Hold no node or edge in a variable across a yield: numba would bring it back as a copy.
    """
    since_rest = 0
    for game in range(len(best)):
        iterations = plant(tree, hands_of(roots, game), turn, seed, given, spec, plan)
        repeats = 0  # of the root's last choice
        for done in range(iterations):
            repeats = repeats if done % _SLICE else 0  # a slice begins with a fresh choice
            since_rest += 1
            if since_rest % _SLICE == 0:
                yield REST, ROOT

            start_walk(tree)
            node = ROOT
            while True:
                is_repeat = node == ROOT and repeats > 0
                if is_repeat:
                    edge = tree.path[0]
                elif plan.own_selection:
                    yield SELECT, node
                    edge = tree.answer[0]
                else:
                    edge = select(tree, node, plan.exploration)
                if node == ROOT:
                    repeats = (repeats if is_repeat else _repeats(tree)) - 1

                node = follow(tree, node, edge, spec, plan)
                if node == OFF_THE_TREE:
                    break
                if tree.nodes[node].count == 0 and tree.nodes[node].arrivals >= plan.patience:
                    if plan.prunings[tree.walk[0].turn] == OWN:
                        yield PRUNE, node
                        count = tree.answer[0]
                    else:
                        count = prune(tree, spec, plan)
                    open_leaf(tree, node, count, spec)
                if tree.nodes[node].count == 0:
                    tree.nodes[node].arrivals += 1
                    break

            walk = tree.walk[0]
            if plan.own_ending and not is_over(_hands(walk), walk.turn, spec):
                yield EVALUATE, node
            else:
                roll_out(tree, spec, plan)
            back_up(tree)
        best[game] = _most_visited(tree) if iterations else tree.scratch[0]


@kernel
def plant(
    tree: Tree, hands: Hands, turn: int, seed: np.uint64, given: int, spec: Spec, plan: Plan
) -> int:
    """Make a tree only a root and its edges. Returns the iterations to spend on it.

    Its ranges are the first `given` of the scratch array, or else the plan's. A plan with no
    iterations only lists them, and `tree.answer` says how many.
    """
    key = state_stream(hands, turn, seed)
    count = given
    if not given:
        pruning = plan.prunings[turn]
        count = candidates(hands, turn, spec, pruning, key, SAMPLED_SUBSETS, tree.scratch)
        tree.answer[0] = count
        if count == 1 or not plan.iterations:
            return 0
    for slot in range(len(tree.slots)):
        tree.slots[slot] = 0
    tree.used[0] = tree.used[1] = 0
    _new_node(tree, OFF_THE_TREE, hands, turn)
    tree.walk[0].key = key
    add_edges(tree, ROOT, count, seats_at(turn, spec)[0], key)
    return plan.iterations


@kernel(inline=True)
def _most_visited(tree: Tree) -> int:
    """The range that `Search.range` would give."""
    best = tree.edges[0]
    for index in range(tree.nodes[ROOT].count):
        edge = tree.edges[index]
        if edge.visits > best.visits or (edge.visits == best.visits and edge.wins > best.wins):
            best = edge
    return best.range


@kernel(inline=True)
def select(tree: Tree, index: int, exploration: float) -> int:
    """A node's edge with the highest upper confidence bound (UCB). Untried edges come first.

    The bound is value + exploration * sqrt(log(the node's visits) / the edge's visits).
    """
    node = tree.nodes[index]
    if node.visits < node.count:
        return node.first + node.visits
    bonus = exploration * math.sqrt(_log(node.visits))
    best = 0
    highest = -1.0
    for i in range(node.first, node.first + node.count):
        edge = tree.edges[np.uint64(i)]
        bound = edge.value + bonus * edge.doubt
        if bound > highest:
            best = i
            highest = bound
    return best


@kernel(inline=True)
def _repeats(tree: Tree) -> int:
    """How often to use a choice at the root. With 64 ranges or more, choosing is most work."""
    root = tree.nodes[ROOT]
    all_tried = root.visits >= root.count
    return int(root.count // _SCAN_BUDGET) if all_tried else 1


@kernel(inline=True)
def start_walk(tree: Tree) -> None:
    """Begin an iteration at the root."""
    walk = tree.walk[0]
    root = tree.nodes[ROOT]
    _set_hands(walk, _hands(root))
    walk.turn = root.turn
    walk.depth = 0
    walk.luck = substream(~walk.key, root.visits)


@kernel(inline=True)
def follow(tree: Tree, index: int, chosen: int, spec: Spec, plan: Plan) -> int:
    """Name a node's `chosen` range and deal. Returns the node reached, or OFF_THE_TREE."""
    walk = tree.walk[0]
    edge = tree.edges[chosen]
    tree.nodes[index].visits += 1
    tree.path[walk.depth] = chosen
    walk.depth += 1
    walk.luck += STEP

    is_deepest = walk.depth == plan.depth or walk.turn + 1 == spec.turns
    is_new_deal = is_deepest or _may_widen(edge.deals, edge.visits, plan.widening)
    number = edge.deals if is_new_deal else below(walk.luck, edge.deals)
    edge.deals += is_new_deal
    deck = substream(walk.key, (index << 32) | number)

    hands, deck = play_turn(_hands(walk), walk.turn, edge.range, deck, spec)
    _set_hands(walk, hands)
    walk.turn += 1
    walk.deck = deck if is_new_deal else mix(~walk.luck)  # a repeated deal gets a new future
    if is_deepest or is_over(hands, walk.turn, spec):
        return OFF_THE_TREE
    return _child(tree, chosen, hands, walk.turn)


@kernel(inline=True)
def prune(tree: Tree, spec: Spec, plan: Plan) -> int:
    """Write the ranges of the leaf that the walk has reached to the scratch array. Counts them."""
    walk = tree.walk[0]
    pruning = plan.prunings[walk.turn]
    luck = substream(walk.luck, 0)
    return candidates(_hands(walk), walk.turn, spec, pruning, luck, SAMPLED_SUBSETS, tree.scratch)


@kernel(inline=True)
def open_leaf(tree: Tree, index: int, count: int, spec: Spec) -> None:
    """Give that leaf the first `count` ranges of the scratch array, if there is room for all."""
    walk = tree.walk[0]
    if count <= len(tree.edges) - tree.used[1]:
        seat, _ = seats_at(walk.turn, spec)
        add_edges(tree, index, count, seat, substream(walk.luck, 0))


@kernel
def add_edges(tree: Tree, index: int, count: int, seat: int, stream: np.uint64) -> None:
    """Give a node the first `count` ranges of the scratch array, shuffled so that ties are fair."""
    node = tree.nodes[index]
    node.first = tree.used[1]
    node.count = min(count, len(tree.edges) - node.first)
    for i in range(node.count):
        stream += STEP
        pick = i + below(stream, count - i)
        edge = tree.edges[node.first + i]
        edge.range = tree.scratch[pick]
        tree.scratch[pick] = tree.scratch[i]
        edge.seat = seat
        edge.value = edge.doubt = edge.wins = 0.0
        edge.visits = edge.deals = 0
    tree.used[1] += node.count


@kernel(inline=True)
def roll_out(tree: Tree, spec: Spec, plan: Plan) -> None:
    """Finish the walk's game by the rollout rule, and set each seat's reward."""
    walk = tree.walk[0]
    hands = _hands(walk)
    turn = walk.turn
    deck = walk.deck
    while not is_over(hands, turn, spec):
        wanted = _rollout_range(hands, turn, deck, spec, plan, tree.scratch)
        hands, deck = play_turn(hands, turn, wanted, deck, spec)
        turn += 1
    if plan.goal:
        for seat in range(spec.players):
            walk.rewards[seat] = strength(hands[seat], spec.ranking) >= plan.goal
    else:
        _, winner = showdown(hands, deck, spec)
        for seat in range(len(hands)):
            walk.rewards[seat] = seat == winner


@kernel(inline=True)
def _rollout_range(
    hands: Hands, turn: int, deck: np.uint64, spec: Spec, plan: Plan, scratch: Ranges
) -> int:
    seat, rival = seats_at(turn, spec)
    unseen = unseen_cards(hands, spec)
    if plan.rollout == GREEDY:
        return greedy_range(hands[seat], unseen, spec)
    if plan.rollout == LEADING:
        return leading_range(hands[seat], hands[rival], unseen, is_last_turn(turn, spec), spec)
    luck = substream(deck, turn)
    count = candidates(hands, turn, spec, plan.prunings[turn], luck, ONE_SUBSET, scratch)
    return scratch[below(luck, count)]


@kernel(inline=True)
def back_up(tree: Tree) -> None:
    """Credit each edge of the walk with the reward of the seat that chose it."""
    walk = tree.walk[0]
    for step in range(walk.depth):
        edge = tree.edges[tree.path[step]]
        credit(edge, walk.rewards[edge.seat])


@kernel(inline=True)
def credit(edge: Any, reward: float) -> None:
    """Add one result to an edge."""
    edge.visits += 1
    edge.wins += reward
    edge.value = edge.wins / edge.visits
    edge.doubt = 1 / math.sqrt(edge.visits)


@kernel(inline=True)
def _child(tree: Tree, parent: int, hands: Hands, turn: int) -> int:
    """The node that an edge's deal leads to, added if it is new."""
    even_seats = hands[0] ^ (hands[2] << 3)
    odd_seats = hands[1] ^ (hands[3] << 3)
    code = mix(mix(even_seats ^ parent) ^ np.uint64(odd_seats))
    slot = code & np.uint64(len(tree.slots) - 1)
    index = np.int64(tree.slots[slot])
    while index:
        node = tree.nodes[index]
        if node.parent == parent and _hands(node) == hands:
            return int(index)
        index = node.next

    index = _new_node(tree, parent, hands, turn)
    tree.nodes[index].next = tree.slots[slot]
    tree.slots[slot] = index
    return index


@kernel(inline=True)
def _new_node(tree: Tree, parent: int, hands: Hands, turn: int) -> int:
    index = tree.used[0]
    tree.used[0] += 1
    node = tree.nodes[index]
    _set_hands(node, hands)
    node.turn = turn
    node.parent = parent
    node.arrivals = node.visits = node.first = node.count = node.next = 0
    return index


@kernel(inline=True)
def _may_widen(deals: int, visits: int, widening: float) -> bool:
    """Whether deals <= visits ** widening."""
    return deals == 0 or _log(deals) <= widening * _log(visits)


@kernel(inline=True)
def _log(count: int) -> float:
    return _LOGS[np.uint64(count)] if count < len(_LOGS) else _large_log(count)


@kernel
def _large_log(count: int) -> float:
    """The log of a count's leading bits, corrected for the rest by a short series."""
    shift = bit_length(count // len(_LOGS))
    leading = count >> shift
    rounded = leading << shift
    gap = (count - rounded) / (count + rounded)
    return _LOGS[leading] + (shift * _LOGS[2] + 2 * (gap + gap * gap * gap / 3))


@kernel(inline=True)
def _hands(record: Any) -> Hands:
    return record.hands[0], record.hands[1], record.hands[2], record.hands[3]


@kernel(inline=True)
def _set_hands(record: Any, hands: Hands) -> None:
    record.hands[0], record.hands[1], record.hands[2], record.hands[3] = hands
