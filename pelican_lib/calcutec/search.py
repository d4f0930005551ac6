"""Every proof that Algorithm 1 can accept, with its exact probability.

The algorithm guesses premises and rejects nearly all of them. It has few choices, though (half a
million in the paper's world), so compiled code tries each one once. A draw from the result has
the algorithm's distribution, needs no rejection, and a world with no proof is known at once.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pelican_lib.native.jit import compiled


class ProofIndex(NamedTuple):
    """Entry ``i`` is the proof ``rules[starts[i]:starts[i + 1]]``, a list of rule numbers.

    Topic ``s`` has the entries from ``first[s]`` to ``first[s + 1]``, and ``cumulative`` adds up
    their probabilities. ``branching`` marks the steps that derive an atom as a topic may be.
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


class _Found(NamedTuple):
    """The proofs through one topic at one depth. ``lengths`` cuts ``rules`` and ``branching``."""

    rules: np.ndarray
    branching: np.ndarray
    lengths: np.ndarray
    weights: np.ndarray

    def sample(self, count: int, rng: np.random.Generator) -> "_Found":
        """At most ``count`` of them, drawn uniformly. They keep their relative weights."""
        kept = rng.permutation(len(self.weights)) < count
        steps = np.repeat(kept, self.lengths)
        return _Found(
            self.rules[steps], self.branching[steps], self.lengths[kept], self.weights[kept]
        )


def index_proofs(
    rules: np.ndarray,
    atoms: int,
    min_depth: int,
    max_entailed: int,
    topic_depths: Sequence[int],
    pool: int | None,
    rng: np.random.Generator,
) -> ProofIndex:
    """Search a world. ``rules`` has a row ``left, right, consequent``, sorted by consequent.

    Each of ``topic_depths`` gets an equal share of a topic's probability, and at most ``pool``
    proofs. An atom that lacks a proof at one of them is no topic.
    """
    order = np.argsort(rules[:, :2].ravel(), kind="stable")
    use_starts = np.searchsorted(rules[:, :2].ravel()[order], np.arange(atoms + 1))
    graph, allowed = (rules, order // 2, use_starts), np.array(topic_depths)

    parts: list[_Found] = []
    weights = []
    for topic in range(atoms):
        found = [
            _Found(*_search_topic(graph, topic, depth, allowed, min_depth, max_entailed))
            for depth in topic_depths
        ]
        if not all(len(each.weights) for each in found):
            found = [each.sample(0, rng) for each in found]
        elif pool is not None:
            found = [each.sample(pool, rng) for each in found]
        parts += found
        weights.append(np.concatenate([each.weights / each.weights.sum() for each in found]))

    lengths = np.concatenate([part.lengths for part in parts])
    return ProofIndex(
        rules=np.concatenate([part.rules for part in parts]),
        branching=np.concatenate([part.branching for part in parts]),
        starts=np.concatenate([[0], np.cumsum(lengths)]),
        first=np.cumsum([0, *map(len, weights)]),
        cumulative=_accumulate(weights),
    )


def _accumulate(weights: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([part / part[-1:] for part in map(np.cumsum, weights)])


@compiled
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


@compiled
def _mark(rules: Any, queue: Any, goal: int, depth: Any, via: Any, needed: Any) -> None:
    """Mark the atoms of the proof of ``queue[goal]``."""
    needed[:] = False
    needed[queue[goal]] = True
    for i in range(goal, -1, -1):
        if needed[queue[i]] and depth[queue[i]] > 0:
            needed[rules[via[queue[i]], 0]] = needed[rules[via[queue[i]], 1]] = True


@compiled
def _is_branching(rules: Any, atom: int, depth: Any, via: Any, topic_depths: Any) -> bool:
    """Whether each step towards an atom adds one new premise, and their count is a topic's."""
    if depth[atom] not in topic_depths:
        return False
    premises = []
    while depth[atom] > 0:
        lower, premise = rules[via[atom], 0], rules[via[atom], 1]
        if depth[lower] < depth[premise]:
            lower, premise = premise, lower
        if depth[premise] != 0 or premise in premises:
            return False
        premises.append(premise)
        atom = lower
    return atom not in premises


@compiled
def _descend(rules: Any, per_atom: int, topic: int, choice: int, spine: Any, premises: Any) -> bool:
    """Fill in left-branching proof number ``choice``: its rules from the top, and its premises.

    Return false if an atom has two places in it.
    """
    options = 2 * per_atom  # which antecedent is derived, and by which of its rules
    place = options ** (len(spine) - 1)
    spine[0] = topic * per_atom + choice // place
    for level in range(1, len(spine)):
        place //= options
        rule, side = divmod(choice // place % options, 2)
        premises[-level] = rules[spine[level - 1], 1 - side]
        spine[level] = rules[spine[level - 1], side] * per_atom + rule
    premises[:2] = rules[spine[-1], :2]
    mentioned = np.concatenate((premises, rules[spine, 2]))
    return len(np.unique(mentioned)) == len(mentioned)


@compiled
def _search_topic(
    graph: Any, topic: int, topic_depth: int, topic_depths: Any, min_depth: int, max_entailed: int
) -> Any:
    rules, atoms = graph[0], len(graph[2]) - 1
    per_atom, given = len(rules) // atoms, topic_depth + 1
    queue = np.empty(atoms, np.int64)
    depth = np.empty(atoms, np.int64)
    via = np.empty(atoms, np.int64)
    needed = np.empty(atoms, np.bool_)
    spine = np.empty(topic_depth, np.int64)
    premises = np.empty(given, np.int64)
    steps, branching, lengths, weights = [0], [False], [0], [0.0]  # a first item gives the type

    for choice in range(per_atom * (2 * per_atom) ** (topic_depth - 1)):
        if not _descend(rules, per_atom, topic, choice, spine, premises):
            continue
        queue[:given] = premises
        count = _chain(graph, given, queue, depth, via)
        if count > max_entailed:
            continue
        deepest, deepening, before = depth[queue[count - 1]], 0, len(weights)

        for extra in range(atoms):
            if extra in premises:
                continue
            queue[given] = extra
            count = _chain(graph, given + 1, queue, depth, via)
            if depth[queue[count - 1]] <= deepest:
                continue
            deepening += 1
            if count > max_entailed or depth[topic] != topic_depth:
                continue
            for rule in spine:
                via[rules[rule, 2]] = rule
            first_goal = len(weights)
            for goal in range(count):
                if depth[queue[goal]] < min_depth:
                    continue
                _mark(rules, queue, goal, depth, via, needed)
                if not needed[topic]:
                    continue
                start = len(steps)
                for atom in queue[given + 1 : goal + 1]:
                    if needed[atom]:
                        steps.append(via[atom])
                        branching.append(_is_branching(rules, atom, depth, via, topic_depths))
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
