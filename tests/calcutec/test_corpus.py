from collections import Counter
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pelican_lib.calcutec import process
from pelican_lib.calcutec.corpus import generate, generate_with
from pelican_lib.calcutec.logic import Proof, Step
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.settings import CorpusSettings
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError


def texts(config):
    corpus, vocabulary = generate(config), make_world(config).vocabulary
    return [vocabulary.decode(corpus[i]) for i in range(len(corpus))]


def parse(text):
    """A document without pronouns, as paragraphs of (antecedents, consequent)."""
    paragraphs = []
    for paragraph in text.removesuffix(" .").split(" ; "):
        steps = [step.replace("x", "").split(" -> ") for step in paragraph.split(" , ")]
        paragraphs.append([([int(a) for a in left.split()], int(right)) for left, right in steps])
    return paragraphs


@settings(max_examples=25)
@given(
    p_skip=st.sampled_from([0, 0.25, 0.8, 1]),
    rewrite_first_step=st.booleans(),
    pronouns=st.sampled_from(["stable", "unstable", "none"]),
    p_broken=st.sampled_from([0, 0.5]),
    paragraphs=st.integers(1, 20),
    held_out_share=st.sampled_from([0.1, 0.5]),
    corpus_seed=st.integers(0, 1000),
    topic_depths=st.sampled_from([(2,), (2, 3), (3,)]),
)
def test_the_kernel_writes_what_the_plain_version_writes(small, **changes):
    config = small.replace(documents=8, **changes)
    ours, plain = generate(config), generate_with(Process(), config)
    assert [ours[i] for i in range(8)] == [plain[i] for i in range(8)]


def test_the_kernel_and_the_plain_version_agree_in_the_papers_world():
    config = CorpusSettings(documents=20)
    assert np.array_equal(generate(config).tokens, generate_with(Process(), config).tokens)


@pytest.mark.parametrize(("place", "depths"), [(1, (2,)), (2, (2,)), (1, (2, 3))])
def test_the_index_has_the_distribution_of_algorithm_1(small, place, depths, monkeypatch):
    world = make_world(small.replace(topic_depths=depths))
    topic = world.topics[place]
    chain = cache(partial(process.forward_chain, world.rules))  # the same guesses keep recurring
    monkeypatch.setattr(process, "forward_chain", lambda _, premises: chain(frozenset(premises)))
    first, last = world.index.first[topic : topic + 2]
    exact = Counter()
    for entry, mass in enumerate(np.diff(world.index.cumulative[first:last], prepend=0), first):
        exact[frozenset(world.proof(entry).steps)] += mass
    rng, draws = np.random.default_rng(0), 1000
    seen = Counter(frozenset(process.guess_proof(world, topic, rng).steps) for _ in range(draws))
    assert set(seen) <= set(exact)
    bins = np.array_split(np.array([(seen[p], draws * m) for p, m in exact.most_common()]), 12)
    assert stats.chisquare(*np.transpose([part.sum(0) for part in bins])).pvalue > 0.001


def test_fork_weight_multiplies_the_odds_of_two_branches_and_leaves_the_world_alone():
    def odds(world, topic):
        first, last = world.index.first[topic : topic + 2]
        mass = np.diff(world.index.cumulative[first:last], prepend=0)
        forks = [world.proof(entry).forks() for entry in range(first, last)]
        return mass @ forks / (1 - mass @ forks)

    config = CorpusSettings(documents=20, fork_weight=10)
    usual, forking = make_world(CorpusSettings()), make_world(config)
    before, after = ([odds(world, t) for t in usual.topics[:10]] for world in (usual, forking))
    assert max(before) > 0 and after == pytest.approx(10 * np.array(before))
    assert forking.rules == usual.rules and np.array_equal(forking.topic_pairs, usual.topic_pairs)
    assert np.array_equal(generate(config).tokens, generate_with(Process(), config).tokens)
    assert texts(config) != texts(config.replace(fork_weight=1))


def test_a_pool_keeps_so_many_proofs_of_each_depth_and_the_depths_stay_even(small):
    whole = make_world(small.replace(topic_depths=(2, 3)))
    pooled = make_world(small.replace(topic_depths=(2, 3), proof_pool=4))
    assert pooled.rules == whole.rules and np.array_equal(pooled.topics, whole.topics)
    for topic in pooled.topics:
        entries = range(*pooled.index.first[topic : topic + 2])
        proofs = [pooled.proof(entry) for entry in entries]
        every = [whole.proof(entry) for entry in range(*whole.index.first[topic : topic + 2])]
        assert set(proofs) <= set(every)
        depths, available = (Counter(p.depths()[topic] for p in each) for each in (proofs, every))
        assert depths == {depth: min(count, 4) for depth, count in available.items()}
        mass = np.diff(pooled.index.cumulative[entries], prepend=0)
        assert mass @ [proof.depths()[topic] == 3 for proof in proofs] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("scale", "depths"), [("small", (2,)), ("small", (2, 3)), ("small", (3,)), ("paper", (2,))]
)
def test_unperturbed_paragraphs_are_deep_proofs_with_left_branching_topics(
    small, sat, scale, depths
):
    config = small if scale == "small" else CorpusSettings(documents=15)
    config, seen = config.replace(topic_depths=depths), set()
    config = config.replace(p_skip=0, rewrite_first_step=False, pronouns="none")
    entails = sat(make_world(config))
    for text, meanings in zip(texts(config), generate(config).meanings, strict=True):
        paragraphs = parse(text)
        assert len(paragraphs) == 16
        for steps in paragraphs:
            made_from, depth = {c: set(a) for a, c in steps}, {}
            premises = set().union(*made_from.values()) - set(made_from)
            for antecedents, consequent in steps:
                assert entails(antecedents, consequent)
                assert set(antecedents) <= premises | set(depth)
                depth[consequent] = 1 + max(depth.get(atom, 0) for atom in antecedents)
            assert depth[steps[-1][1]] >= config.min_depth
            assert sum(entails(premises, a) for a in range(config.atoms)) <= config.atoms / 2

            topics = set(meanings[0].tolist()) & set(made_from)
            assert topics
            for topic in topics:
                atom, leaves = topic, made_from[topic] & premises
                for _ in range(depth[topic] - 1):
                    (atom,) = made_from[atom] - premises
                    leaves |= made_from[atom] & premises
                assert len(leaves) == depth[topic] + 1
                seen.add(depth[topic])
    assert seen == set(depths)


def test_a_perturbed_paragraph_opens_with_premises_that_entail_all_of_it(small, world, sat):
    entails, lengths = sat(world), Counter()
    for text in texts(small.replace(pronouns="none", p_skip=0.5)):
        for steps in parse(text):
            assert len(steps[0][0]) in (3, 4)
            assert all(entails(steps[0][0], atom) for a, c in steps for atom in (*a, c))
            lengths.update(len(antecedents) for antecedents, _ in steps[1:])
    assert lengths[1] and lengths[3] and not lengths[0]


def test_merge_and_drop_on_the_papers_example(small):
    steps = [Step((1, 2), 4), Step((4, 3), 5)]
    always, rng = small.replace(p_skip=1), np.random.default_rng(0)
    assert process.merge(steps, Proof(tuple(steps)), always, rng) == [Step((1, 2, 3), 5)]
    first, second = process.drop(steps, Proof(tuple(steps)), always, rng)
    assert first == steps[0] and second in (Step((4,), 5), Step((3,), 5))


def test_pronouns_replace_the_topics_and_the_most_frequent_other_atoms(small):
    config = small.replace(held_out_share=0)
    corpus = generate(config)
    plain = texts(config.replace(pronouns="none"))
    for i, text in enumerate(texts(config)):
        name = {
            f"x{atom}": f"r{pronoun + 1}"
            for pronoun, pair in zip(corpus.pronouns[i], corpus.meanings[i], strict=True)
            for atom in pair
        }
        assert len(name) == 4 and len(set(name.values())) == 2
        assert text.split() == [name.get(word, word) for word in plain[i].split()]
        counts = Counter(word for word in plain[i].split() if word[0] == "x")
        rest = max(count for word, count in counts.items() if word not in name)
        assert all(counts[f"x{atom}"] >= rest for atom in corpus.meanings[i, 1])


def test_pronouns_have_their_mass_and_never_mean_a_held_out_pair(small, world):
    corpus = generate(small.replace(documents=4000))
    assert world.held_out.sum() == 2 * 78
    assert not world.held_out[corpus.meanings[..., 0], corpus.meanings[..., 1]].any()
    expected = 4000 * np.array([0.45, 0.45, 0.05, 0.05])
    assert stats.chisquare(np.bincount(corpus.pronouns[:, 0]), expected).pvalue > 0.001


def test_unstable_pronouns_swap_in_half_of_the_paragraphs_and_nothing_else_changes(small):
    swapped = []
    for stable, unstable in zip(
        texts(small), texts(small.replace(pronouns="unstable")), strict=True
    ):
        a, b = {word for word in stable.split() if word[0] == "r"}
        for before, after in zip(stable.split(";"), unstable.split(";"), strict=True):
            exchanged = [{a: b, b: a}.get(word, word) for word in before.split()]
            assert after.split() in (before.split(), exchanged)
            swapped.append(after != before)
    assert np.mean(swapped) == pytest.approx(0.5, abs=0.05)


def test_the_broken_corpus_breaks_that_share_of_steps(small, world, sat):
    config = small.replace(p_broken=0.5, p_skip=0, rewrite_first_step=False, pronouns="none")
    entails = sat(world)
    valid = [entails(*step) for text in texts(config) for steps in parse(text) for step in steps]
    assert np.mean(valid) == pytest.approx(0.5, abs=0.05)


def test_the_corpus_depends_on_its_seed_and_not_on_the_workers(small):
    config = small.replace(documents=800)
    tokens = generate(config).tokens
    assert np.array_equal(tokens, generate(config.replace(workers=3)).tokens)
    start = generate(config.replace(documents=300)).tokens
    assert np.array_equal(start, tokens[: len(start)])
    other = config.replace(corpus_seed=1)
    assert not np.array_equal(tokens[:1000], generate(other).tokens[:1000])
    assert make_world(other).rules == make_world(config).rules
    assert make_world(config.replace(world_seed=1)).rules != make_world(config).rules


def test_a_function_of_ones_own_replaces_a_step(small, world):
    def keep_first(steps, proof, config, rng):
        return steps[:1]

    corpus = generate_with(Process(drop=keep_first), small.replace(documents=3))
    words = world.vocabulary.decode(corpus.tokens).split()
    assert words.count("->") == 3 * 16 and "," not in words


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"min_depth": 30}, "min_depth"),
        ({"atoms": 12, "rules_per_atom": 40}, "rules_per_atom"),
        ({"atoms": 1000, "rules_per_atom": 50}, "limit"),
        ({"documents": 10**8}, "documents"),
        ({"pronoun_weights": "1"}, "pronoun_weights"),
    ],
)
def test_an_impossible_corpus_is_refused(small, changes, named):
    with pytest.raises(PelicanError, match=named):
        generate(small.replace(**changes))
