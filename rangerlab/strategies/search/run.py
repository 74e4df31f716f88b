"""One search from one state, and what it found."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rangerlab import checks
from rangerlab.deck import Cards, CardsLike
from rangerlab.game.moves import state_stream
from rangerlab.game.rules import spec_of
from rangerlab.game.state import State, masks_of
from rangerlab.intervals import wilson
from rangerlab.strategies.search.moves import PLANNED_ROUNDS, PRUNINGS, Plan, candidates
from rangerlab.strategies.search.paper import MOST_CANDIDATES, SAMPLED_SUBSETS
from rangerlab.strategies.search.tree import BYTES_PER_ITERATION, Tree, grow, new_tree, open_node

if TYPE_CHECKING:
    import pandas as pd

MAX_ITERATIONS = 20_000_000
_SLICE = 20_000  # iterations between chances for Ctrl-C


def check_iterations(iterations: object) -> int:
    """Return a budget that makes sense and fits in memory."""
    count = checks.whole("iterations", iterations, 1, MAX_ITERATIONS)
    checks.fits_in_memory(f"{count:,} iterations", count * BYTES_PER_ITERATION, "use fewer")
    return count


@functools.cache
def pack_prunings(*by_round: str) -> int:
    """Prunings for rounds 2, 3 and so on, as `Plan` holds them. The first serves round 1 too."""
    names = [by_round[min(max(r - 1, 0), len(by_round) - 1)] for r in range(PLANNED_ROUNDS)]
    return sum(PRUNINGS.index(name) << 2 * r for r, name in enumerate(names))


class Search:
    """A finished tree search.

    Attributes:
        state: where it began.
        candidates: how many ranges survived pruning at the root.
    """

    def __init__(self, state: State, tree: Tree, count: int) -> None:
        self.state, self.candidates = state, count
        self._nodes, self._edges = tree.nodes[: tree.used[0]], tree.edges[: tree.used[1]]

    def _ranked(self, node: int) -> Any:
        """A node's edges, the most visited first, and then the most rewarded."""
        first, count = self._nodes["first"][node], self._nodes["count"][node]
        edges = self._edges[first : first + count]
        return first + np.lexsort((-edges["wins"], -edges["visits"]))

    @property
    def range(self) -> Cards:
        """The chosen range: the most visited."""
        return Cards.from_mask(int(self._edges["range"][self._ranked(0)[0]]))

    @property
    def nodes(self) -> int:
        """The number of states in the tree."""
        return len(self._nodes)

    @property
    def depth(self) -> int:
        """The most turns in a row at which the tree chooses between ranges."""
        return int(self._nodes["turn"][self._nodes["count"] > 0].max()) - self.state.turn + 1

    def branches(self, node: int = 0, top: int | None = None) -> list[dict[str, Any]]:
        """The rows of `frame` for a node of the tree, each with its `edge`. The root is node 0."""
        picked, state = self._ranked(node)[:top], self._state(node)
        rows = []
        for index, edge in zip(picked.tolist(), self._edges[picked], strict=True):
            wanted, deals = Cards.from_mask(int(edge["range"])), int(edge["deals"])
            # Visits that repeat a deal are not independent, so the interval counts only deals.
            low, high = map(float, wilson(edge["value"] * deals, deals))
            value = float(edge["value"]) if deals else np.nan
            row = {"name": state.describe(wanted), "range": wanted, "visits": int(edge["visits"])}
            rows.append(
                row | {"deals": deals, "value": value, "low": low, "high": high, "edge": index}
            )
        return rows

    def deals(self, edge: int, top: int | None = None) -> list[tuple[int, State, int]]:
        """The most visited states after an edge, each as its node, its state and its visits."""
        children = np.flatnonzero(self._nodes["parent"] == edge)
        visits = self._nodes["visits"][children] + self._nodes["arrivals"][children]
        order = np.argsort(-visits, kind="stable")[:top]
        return [(int(children[i]), self._state(children[i]), int(visits[i])) for i in order]

    def _state(self, node: int) -> State:
        hands = self._nodes["hands"][node].tolist()[: len(self.state.hands)]
        turn = int(self._nodes["turn"][node])
        return State._trusted(tuple(map(Cards.from_mask, hands)), turn, self.state.rules)

    @functools.cached_property
    def frame(self) -> "pd.DataFrame":
        """Each root range, best first: `visits`, `deals`, mean reward `value`, and its interval."""
        import pandas as pd  # playing needs no pandas

        return pd.DataFrame(self.branches()).drop(columns="edge").set_index("name")

    def __repr__(self) -> str:
        return (
            f"<Search of {self.state}: {self.state.describe(self.range)}, of {self.candidates:,} "
            f"ranges; {self.nodes:,} nodes, depth {self.depth}>"
        )


def run_search(
    state: State,
    plan: Plan,
    iterations: int,
    seed: int,
    ranges: Sequence[CardsLike] | None = None,
    *,
    hurry: bool = False,
) -> Search:
    """Search a state, over the given root `ranges` if any. With `hurry`, a lone range is not tried.

    The search's luck depends on the seed and the state alone, never on the real deck.
    """
    hands, spec = masks_of(state), spec_of(state.rules)
    key = np.uint64(state_stream(hands, state.turn, np.uint64(seed)))
    given = [] if ranges is None else _root_ranges(state, ranges)
    tree = new_tree(hands, state.turn, iterations, spec, len(given))
    tree.scratch[: len(given)] = given
    count = len(given) or candidates(
        hands, state.turn, spec, plan.prunings, key, SAMPLED_SUBSETS, tree.scratch
    )
    open_node(tree, 0, count, state.seat, key)
    for done in range(0, 0 if hurry and count == 1 else iterations, _SLICE):
        grow(tree, min(_SLICE, iterations - done), key, spec, plan)
    return Search(state, tree, count)


def pruned_ranges(state: State, plan: Plan, seed: int) -> list[Cards]:
    """The ranges that a search of this state would choose from."""
    hands, out = masks_of(state), np.empty(MOST_CANDIDATES, np.int64)
    key = np.uint64(state_stream(hands, state.turn, np.uint64(seed)))
    spec = spec_of(state.rules)
    count = candidates(hands, state.turn, spec, plan.prunings, key, SAMPLED_SUBSETS, out)
    return list(map(Cards.from_mask, sorted(out[:count].tolist())))


def _root_ranges(state: State, ranges: Sequence[CardsLike]) -> list[int]:
    if not isinstance(ranges, list | tuple):
        raise TypeError(f"ranges must be a list of ranges, such as ['T-A', '9-K'], not {ranges!r}")
    if not 0 < len(ranges) <= MOST_CANDIDATES:
        raise ValueError(f"give 1 to {MOST_CANDIDATES:,} ranges, not {len(ranges):,}")
    return list(dict.fromkeys(int(state.legal(wanted)) for wanted in ranges))
