from collections import Counter
from dataclasses import replace

from pelican_lib.calcutec import statistics
from pelican_lib.calcutec.corpus import generate
from pelican_lib.calcutec.vocabulary import COMMA


def test_histograms_agree_with_counting_words(small, world):
    corpus = generate(small)
    counts = [Counter() for _ in statistics.MEASURES]
    for i in range(len(corpus)):
        text, topic = world.vocabulary.decode(corpus[i]), f"r{corpus.pronouns[i, 0] + 1}"
        counts[0][len(text.split())] += 1
        for paragraph in text.removesuffix(".").split(";"):
            consequents = [step.split()[-1] for step in paragraph.split(",")]
            counts[1][len(paragraph.split()) + 1] += 1
            counts[2][len(consequents)] += 1
            counts[3].update([consequents.index(topic) + 1] if topic in consequents else [])
    table = statistics.histograms(corpus).set_index(["measure", "value"])["count"]
    assert [table[measure].to_dict() for measure in statistics.MEASURES] == counts


def test_the_shares_notice_a_damaged_corpus(small, world):
    corpus = generate(small)
    assert statistics.well_formed_share(world, corpus) == 1
    assert statistics.left_branching_share(world, corpus) == 1
    corpus.tokens[0] = COMMA
    assert statistics.well_formed_share(world, corpus) == 0.99
    frequent_atoms_as_topics = replace(corpus, meanings=corpus.meanings[:, ::-1])
    assert statistics.left_branching_share(world, frequent_atoms_as_topics) < 0.9
