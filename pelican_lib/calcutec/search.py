"""Every proof that Algorithm 1 can accept, with its exact probability.

The algorithm guesses premises and rejects nearly all of them. It has few choices, though (half a
million in the paper's world), so compiled code tries each one once. A draw from the result has
the algorithm's distribution, needs no rejection, and a world with no proof is known at once.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import njit


class ProofIndex(NamedTuple):
    """Entry ``i`` is the proof ``rules[starts[i]:starts[i + 1]]``, a list of rule numbers.

    Topic ``s`` has the entries from ``first[s]`` to ``first[s + 1]``, and ``cumulative`` adds up
    their probabilities. ``branching`` marks the steps that end a left-branching proof of depth 2.
    """

    rules: np.ndarray
    branching: np.ndarray
    starts: np.ndarray
    first: np.ndarray
    cumulative: np.ndarray

    def reweighted(self, factors: np.ndarray) -> "ProofIndex":
        """Multiply each entry's odds, against the other proofs of its topic, by its factor."""
        cuts = self.first[1:-1]
        topics = zip(np.split(self.cumulative, cuts), np.split(factors, cuts), strict=True)
        weights = [np.diff(part, prepend=0) * factor for part, factor in topics]
        return self._replace(cumulative=_accumulate(weights))


def index_proofs(rules: np.ndarray, atoms: int, min_depth: int, max_entailed: int) -> ProofIndex:
    """Search a world. ``rules`` has a row ``left, right, consequent``, sorted by consequent."""
    order = np.argsort(rules[:, :2].ravel(), kind="stable")
    uses = order // 2
    use_starts = np.searchsorted(rules[:, :2].ravel()[order], np.arange(atoms + 1))
    found = [
        _search_topic(rules, uses, use_starts, topic, min_depth, max_entailed)
        for topic in range(atoms)
    ]
    steps, branching, lengths, weights = zip(*found, strict=True)
    return ProofIndex(
        rules=np.concatenate(steps),
        branching=np.concatenate(branching),
        starts=np.concatenate([[0], np.cumsum(np.concatenate(lengths))]),
        first=np.cumsum([0, *map(len, weights)]),
        cumulative=_accumulate(weights),
    )


def _accumulate(weights: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([part / part[-1:] for part in map(np.cumsum, weights)])


@njit(cache=True)
def _chain(graph: Any, count: int, queue: Any, depth: Any, via: Any) -> int:
    """Chain forward, breadth first, from ``queue[:count]``. Return how many atoms are entailed."""
    rules, uses, use_starts = graph
    depth[:] = -1
    for i in range(count):
        depth[queue[i]] = 0
    done = 0
    while done < count:
        atom = queue[done]
        done += 1
        for i in range(use_starts[atom], use_starts[atom + 1]):
            rule = uses[i]
            other, consequent = rules[rule, 0] + rules[rule, 1] - atom, rules[rule, 2]
            if not 0 <= depth[other] <= depth[atom]:
                continue
            if depth[consequent] < 0:
                depth[consequent], via[consequent] = depth[atom] + 1, rule
                queue[count] = consequent
                count += 1
            elif depth[consequent] == depth[atom] + 1 and rule < via[consequent]:
                via[consequent] = rule
    return count


@njit(cache=True)
def _mark(rules: Any, queue: Any, goal: int, depth: Any, via: Any, needed: Any) -> None:
    """Mark the atoms of the proof of ``queue[goal]``."""
    needed[:] = False
    needed[queue[goal]] = True
    for i in range(goal, -1, -1):
        if needed[queue[i]] and depth[queue[i]] > 0:
            needed[rules[via[queue[i]], 0]] = needed[rules[via[queue[i]], 1]] = True


@njit(cache=True)
def _is_branching(rules: Any, atom: int, depth: Any, via: Any) -> bool:
    lower, premise = rules[via[atom], 0], rules[via[atom], 1]
    if depth[lower] < depth[premise]:
        lower, premise = premise, lower
    if depth[lower] != 1 or depth[premise] != 0:
        return False
    return premise != rules[via[lower], 0] and premise != rules[via[lower], 1]


@njit(cache=True)
def _search_topic(
    rules: Any, uses: Any, use_starts: Any, topic: int, min_depth: int, max_entailed: int
) -> Any:
    atoms = len(use_starts) - 1
    per_atom, graph = len(rules) // atoms, (rules, uses, use_starts)
    queue, depth, via = (
        np.empty(atoms, np.int64),
        np.empty(atoms, np.int64),
        np.empty(atoms, np.int64),
    )
    needed = np.empty(atoms, np.bool_)
    steps, branching, lengths, weights = [0], [False], [0], [0.0]  # a first item gives the type

    for choice in range(2 * per_atom**2):
        top, side = topic * per_atom + choice // (2 * per_atom), choice % 2
        middle = rules[top, side]
        low = middle * per_atom + choice // 2 % per_atom
        a, b, c = rules[low, 0], rules[low, 1], rules[top, 1 - side]
        if c in (a, b) or topic in (a, b):
            continue
        queue[0], queue[1], queue[2] = a, b, c
        count = _chain(graph, 3, queue, depth, via)
        if count > max_entailed:
            continue
        deepest, deepening, before = depth[queue[count - 1]], 0, len(weights)

        for extra in range(atoms):
            if extra in (a, b, c):
                continue
            queue[0], queue[1], queue[2], queue[3] = a, b, c, extra
            count = _chain(graph, 4, queue, depth, via)
            if depth[queue[count - 1]] <= deepest:
                continue
            deepening += 1
            if count > max_entailed or depth[topic] != 2:
                continue
            via[topic], via[middle] = top, low
            first_goal = len(weights)
            for goal in range(count):
                if depth[queue[goal]] < min_depth:
                    continue
                _mark(rules, queue, goal, depth, via, needed)
                if not needed[topic]:
                    continue
                start = len(steps)
                for i in range(4, goal + 1):
                    if needed[queue[i]]:
                        steps.append(via[queue[i]])
                        branching.append(_is_branching(rules, queue[i], depth, via))
                lengths.append(len(steps) - start)
                weights.append(1.0)
            for i in range(first_goal, len(weights)):
                weights[i] /= len(weights) - first_goal

        for i in range(before, len(weights)):
            weights[i] /= deepening
    return (
        np.array(steps)[1:],
        np.array(branching)[1:],
        np.array(lengths)[1:],
        np.array(weights)[1:],
    )
