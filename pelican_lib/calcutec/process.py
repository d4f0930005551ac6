"""The corpus process in plain Python: the version to read, to test against, and to change.

``kernel`` makes the same random draws in the same order, so the two write the same documents.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from pelican_lib.calcutec.logic import Proof, Step, forward_chain, trace
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.vocabulary import ARROW, COMMA, FIRST_PRONOUN, FULL_STOP, SEMICOLON
from pelican_lib.calcutec.world import RELAX, World
from pelican_lib.errors import PelicanError

T = TypeVar("T")
Sampler = Callable[[World, int, Generator], Proof]
Perturbation = Callable[[list[Step], Proof, CorpusSettings, Generator], list[Step]]

TRIES = 200
MAX_GUESSES = 100_000
NO_DOCUMENT = f"The proofs of this world's topics nearly all derive each other. {RELAX}"


def pick(items: Sequence[T], rng: Generator) -> T:
    """One item, uniformly."""
    return items[int(rng.random() * len(items))]


def shuffled(items: Sequence[T], rng: Generator) -> list[T]:
    """The items in a random order."""
    result = list(items)
    for i in range(len(result) - 1, 0, -1):
        j = int(rng.random() * (i + 1))
        result[i], result[j] = result[j], result[i]
    return result


def guess_branch(world: World, topic: int, depth: int, rng: Generator) -> Proof:
    """Walk down from a topic: pick one of its rules, then a rule for one antecedent, and so on."""
    steps = [pick(world.rules_for(topic), rng)]
    while len(steps) < depth:
        lower = pick(steps[0].antecedents, rng)
        steps.insert(0, pick(world.rules_for(lower), rng))
    return Proof(tuple(steps))


def guess_proof(world: World, topic: int, rng: Generator) -> Proof:
    """Algorithm 1's inner loop: guess premises until they give a deep proof through the topic."""
    topic_depth = pick(world.topic_depths, rng)
    for _ in range(MAX_GUESSES):
        branch = guess_branch(world, topic, topic_depth, rng)
        premises = set(branch.premises)
        derived = {step.consequent: step for step in branch.steps}
        if len(premises) + len(derived) < 2 * topic_depth + 1:
            continue  # an atom has two places in the branch

        deepest = max(forward_chain(world.rules, premises)[0].values())
        for extra in shuffled(range(world.atoms), rng):
            depth, via = forward_chain(world.rules, premises | {extra})
            if max(depth.values()) > deepest:
                break
        else:
            continue  # no extra premise makes any proof deeper
        if len(depth) > world.max_entailed or depth[topic] != topic_depth:
            continue

        proofs = [trace(goal, via | derived) for goal in depth if depth[goal] >= world.min_depth]
        if through_topic := [proof for proof in proofs if derived[topic] in proof.steps]:
            return pick(through_topic, rng)
    raise PelicanError(f"{MAX_GUESSES:,} guesses found no proof through x{topic}. {RELAX}")


def draw_proof(world: World, topic: int, rng: Generator) -> Proof:
    """Draw from the distribution of ``guess_proof`` without guessing."""
    first, last = world.index.first[topic : topic + 2]
    offset = np.searchsorted(world.index.cumulative[first:last], rng.random(), side="right")
    return world.proof(first + offset)


def flatten(proof: Proof, rng: Generator) -> list[Step]:
    """Put the steps in a random order in which each follows those that it needs."""
    known, waiting, steps = set(proof.premises), list(proof.steps), []
    while waiting:
        step = pick([step for step in waiting if known.issuperset(step.antecedents)], rng)
        waiting.remove(step)
        known.add(step.consequent)
        steps.append(step)
    return steps


def merge(steps: list[Step], proof: Proof, settings: CorpusSettings, rng: Generator) -> list[Step]:
    """Sometimes turn ``a b -> c, c d -> e`` into ``a b d -> e``."""
    merged = steps[:1]
    for step in steps[1:]:
        last = merged[-1]
        if last.consequent in step.antecedents and rng.random() < settings.p_skip:
            new = [a for a in step.antecedents if a not in (*last.antecedents, last.consequent)]
            merged[-1] = Step((*last.antecedents, *new), step.consequent)
        else:
            merged.append(step)
    return merged


def rewrite(
    steps: list[Step], proof: Proof, settings: CorpusSettings, rng: Generator
) -> list[Step]:
    """List every premise in the first step."""
    if not settings.rewrite_first_step:
        return steps
    return [Step(proof.premises, steps[0].consequent), *steps[1:]]


def drop(steps: list[Step], proof: Proof, settings: CorpusSettings, rng: Generator) -> list[Step]:
    """Leave out some antecedents, but none of the first step and never all of one step."""
    result = steps[:1]
    for antecedents, consequent in steps[1:]:
        kept = [atom for atom in antecedents if rng.random() >= settings.p_skip]
        result.append(Step(tuple(kept or [pick(antecedents, rng)]), consequent))
    return result


def shuffle(
    steps: list[Step], proof: Proof, settings: CorpusSettings, rng: Generator
) -> list[Step]:
    """Put each step's antecedents in a random order."""
    return [Step(tuple(shuffled(step.antecedents, rng)), step.consequent) for step in steps]


def break_rules(steps: list[Step], topics: Sequence[int], atoms: int, rng: Generator) -> list[Step]:
    """Rename every atom but the topics at random. The paragraph keeps its form, not its logic."""
    others = [atom for atom in range(atoms) if atom not in topics]
    name = dict(zip(others, shuffled(others, rng), strict=True)) | {t: t for t in topics}
    return [Step(tuple(name[a] for a in s.antecedents), name[s.consequent]) for s in steps]


def draw_pronouns(weights: Sequence[float], rng: Generator) -> tuple[int, int]:
    """Two different pronouns, counted from 0."""
    mass, drawn = np.array(weights), []
    for _ in range(2):
        cumulative = np.cumsum(mass)
        drawn.append(int(np.searchsorted(cumulative / cumulative[-1], rng.random(), side="right")))
        mass[drawn[-1]] = 0
    return drawn[0], drawn[1]


def most_frequent_pair(
    world: World, paragraphs: list[list[Step]], topics: tuple[int, ...]
) -> tuple[int, int]:
    """The two most frequent atoms besides the topics, or the next pair that is not held out."""
    counts = Counter(a for p in paragraphs for step in p for a in (*step[0], step.consequent))
    ranked = sorted(set(range(world.atoms)) - set(topics), key=lambda a: (-counts[a], a))
    pairs = ((a, b) for i, a in enumerate(ranked) for b in ranked[i + 1 :])
    return next(pair for pair in pairs if not world.held_out[pair])


def name_atoms(
    world: World, pronouns: Sequence[int], meanings: Sequence[Sequence[int]], kind: str, coin: bool
) -> list[int]:
    """Each atom's word in one paragraph. ``kind`` is ``stable``, unless this is a control."""
    word = world.vocabulary.atom_tokens(range(world.atoms))
    if kind == "none":
        return word
    if kind == "unstable" and coin:
        pronouns = pronouns[::-1]
    for pronoun, (first, second) in zip(pronouns, meanings, strict=True):
        word[first] = word[second] = FIRST_PRONOUN + pronoun
    return word


class Document(NamedTuple):
    """A finished document, as a perturbation is given it.

    Attributes:
        tokens: Its token ids.
        pronouns: Its two pronouns, r_a and r_b, counted from 0.
        meanings: The pair of atoms that each pronoun means.
        proofs: The proof behind each paragraph.

    Example:
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> seen = []
        >>> def watch(document, world, rng):
        ...     seen.append(document)
        ...     return document.tokens
        >>> _ = stages.make_corpus(Settings(profile="smoke", paragraphs=3, perturbations=watch))
        >>> len(seen[0].pronouns), len(seen[0].proofs)
        (2, 3)
    """

    tokens: list[int]
    pronouns: tuple[int, int]
    meanings: tuple[tuple[int, ...], tuple[int, ...]]
    proofs: list[Proof]


@dataclass(frozen=True)
class Process:
    """How a document is written. Give a function of your own in place of any part.

    Args:
        sample: Takes ``world, topic, rng``, and returns a ``Proof``.
        merge: Joins some steps. Like the next three, it takes ``steps, proof, settings, rng``, and
            returns a list of ``Step``.
        rewrite: Lists every premise in the first step.
        drop: Leaves out some antecedents.
        shuffle: Orders each step's antecedents.
        pronouns: Takes ``weights, rng``, and returns two pronouns, counted from 0.
        second_meaning: Takes ``world, paragraphs, topics``, and returns the two atoms of the
            second pronoun.

    Example:
        Keep only the first step of each paragraph, in 4 paragraphs.

        >>> from pelican_lib.calcutec.process import Process
        >>> from pelican_lib.calcutec.vocabulary import ARROW
        >>> from pelican_lib.experiments.calcutec import stages
        >>> from pelican_lib.experiments.calcutec.settings import Settings
        >>> brief = Process(drop=lambda steps, proof, settings, rng: steps[:1])
        >>> corpus = stages.make_corpus(Settings(profile="smoke", paragraphs=4, process=brief))
        >>> corpus[0].count(ARROW)
        4
    """

    sample: Sampler = draw_proof
    merge: Perturbation = merge
    rewrite: Perturbation = rewrite
    drop: Perturbation = drop
    shuffle: Perturbation = shuffle
    pronouns: Callable[[Sequence[float], Generator], tuple[int, int]] = draw_pronouns
    second_meaning: Callable[..., tuple[int, int]] = most_frequent_pair

    def document(self, world: World, settings: CorpusSettings, rng: Generator) -> Document:
        """Algorithm 1."""
        pronouns = self.pronouns(settings.pronoun_weights, rng)
        topics, proofs = self._proofs(world, settings.paragraphs, rng)
        paragraphs = []
        for proof in proofs:
            steps = flatten(proof, rng)
            for perturb in (self.merge, self.rewrite, self.drop, self.shuffle):
                steps = perturb(steps, proof, settings, rng)
            if rng.random() < settings.p_broken:
                steps = break_rules(steps, topics, world.atoms, rng)
            paragraphs.append(steps)

        meanings = (topics, self.second_meaning(world, paragraphs, topics))
        tokens: list[int] = []
        for steps in paragraphs:
            word = name_atoms(world, pronouns, meanings, settings.pronouns, rng.random() < 0.5)
            for antecedents, consequent in steps:
                tokens += [*(word[atom] for atom in antecedents), ARROW, word[consequent], COMMA]
            tokens[-1] = SEMICOLON
        tokens[-1] = FULL_STOP
        return Document(tokens, pronouns, meanings, proofs)

    def _proofs(
        self, world: World, count: int, rng: Generator
    ) -> tuple[tuple[int, ...], list[Proof]]:
        """Two topics and proofs through them, in which both are only ever left-branching."""
        for _ in range(TRIES):
            topics = tuple(world.topic_pairs[pick(range(len(world.topic_pairs)), rng)].tolist())
            proofs: list[Proof] = []
            for _ in range(TRIES + 4 * count):
                side = pick((0, 1), rng)
                proof = self.sample(world, topics[side], rng)
                other = proof.part(topics[1 - side])
                if not other.steps or world.suits_a_topic(other):
                    proofs.append(proof)
                if len(proofs) == count:
                    return topics, proofs
        raise PelicanError(NO_DOCUMENT)
