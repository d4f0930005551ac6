"""A world: random rules over the atoms, the pairs that are held out, and the proofs it allows."""

from functools import cached_property, lru_cache

import numpy as np

from pelican_lib.calcutec.logic import Proof, Step
from pelican_lib.calcutec.search import ProofIndex, index_proofs
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.vocabulary import Vocabulary
from pelican_lib.errors import PelicanError

# The settings that decide the rules and the tasks, and those that only decide how proofs are drawn.
DECIDED_BY = (
    "atoms",
    "rules_per_atom",
    "min_depth",
    "topic_depths",
    "max_entailed_share",
    "held_out_share",
)
_DRAWN_BY = ("pronoun_weights", "fork_weight", "proof_pool")
RELAX = "Lower 'min_depth', raise 'max_entailed_share', or change 'atoms' or 'rules_per_atom'."


class World:
    """The paper's knowledge base. ``held_out[a, b]`` is true if no pronoun may mean that pair."""

    def __init__(self, settings: CorpusSettings) -> None:
        self.atoms = settings.atoms
        self.seed = settings.seed_of("world")
        self.min_depth = settings.min_depth
        self.topic_depths = settings.topic_depths
        self.proof_pool = settings.proof_pool
        self.fork_weight = settings.fork_weight
        self.max_entailed = int(settings.max_entailed_share * settings.atoms)
        self.vocabulary = Vocabulary(settings.atoms, len(settings.pronoun_weights))
        rng = np.random.default_rng([self.seed, 0])
        self.rules = sample_rules(settings.atoms, settings.rules_per_atom, rng)
        self.held_out = _hold_out(settings.atoms, settings.held_out_share, rng)

    @cached_property
    def rule_table(self) -> np.ndarray:
        """The rules as rows ``left, right, consequent``."""
        return np.array([(*rule.antecedents, rule.consequent) for rule in self.rules], np.int64)

    def rules_for(self, atom: int) -> tuple[Step, ...]:
        """The rules that conclude an atom."""
        count = len(self.rules) // self.atoms
        return self.rules[atom * count : (atom + 1) * count]

    @cached_property
    def index(self) -> ProofIndex:
        """Every proof that a paragraph can tell."""
        index = index_proofs(
            self.rule_table,
            self.atoms,
            self.min_depth,
            self.max_entailed,
            self.topic_depths,
            self.proof_pool,
            np.random.default_rng([self.seed, 4]),
        )
        if self.fork_weight == 1:
            return index
        forks = [self._proof(index, entry).forks() for entry in range(len(index.cumulative))]
        return index.reweighted(np.where(forks, self.fork_weight, 1.0))

    def proof(self, entry: int) -> Proof:
        """One entry of ``index``."""
        return self._proof(self.index, entry)

    def _proof(self, index: ProofIndex, entry: int) -> Proof:
        start, end = index.starts[entry : entry + 2]
        return Proof(tuple(self.rules[rule] for rule in index.rules[start:end]))

    def suits_a_topic(self, proof: Proof) -> bool:
        """Whether a proof has a shape by which a topic is derived in training."""
        return len(proof.steps) in self.topic_depths and proof.is_left_branching()

    @cached_property
    def topics(self) -> np.ndarray:
        """The atoms that some accepted proof passes through."""
        return np.flatnonzero(np.diff(self.index.first))

    @cached_property
    def topic_pairs(self) -> np.ndarray:
        """The pairs of atoms that a document can be about."""
        pairs = self.topics[np.argwhere(np.triu(~self.held_out[self.topics][:, self.topics], 1))]
        if not len(pairs):
            raise PelicanError(
                f"A document needs two atoms with proofs of depth {self.min_depth} or more that "
                f"entail at most {self.max_entailed} atoms, and this world has none. {RELAX}"
            )
        return pairs


def sample_rules(atoms: int, rules_per_atom: int, rng: np.random.Generator) -> tuple[Step, ...]:
    """Give each atom distinct rules, whose two antecedents are other atoms."""
    rules: list[Step] = []
    for consequent in range(atoms):
        others = np.delete(np.arange(atoms), consequent)
        pairs: set[tuple[int, ...]] = set()
        while len(pairs) < rules_per_atom:
            pairs.add(tuple(sorted(rng.choice(others, 2, replace=False).tolist())))
        rules += [Step(pair, consequent) for pair in sorted(pairs)]
    return tuple(rules)


def make_world(settings: CorpusSettings) -> World:
    """The world of these settings. Recent ones are kept, so that each is searched once."""
    values = {name: getattr(settings, name) for name in (*DECIDED_BY, *_DRAWN_BY)}
    return _recent_world(CorpusSettings(seed=settings.seed_of("world"), **values))


_recent_world = lru_cache(maxsize=12)(World)


def _hold_out(atoms: int, share: float, rng: np.random.Generator) -> np.ndarray:
    pairs = np.column_stack(np.triu_indices(atoms, 1))
    left, right = rng.permutation(pairs)[: round(share * len(pairs))].T
    held_out = np.zeros((atoms, atoms), dtype=bool)
    held_out[left, right] = held_out[right, left] = True
    return held_out
