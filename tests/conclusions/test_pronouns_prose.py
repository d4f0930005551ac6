"""What the chapter on pronouns says of its records."""

from pelican_lib.experiments.verbalizers.results import Results


def test_gpt2_large_ranks_better_than_it_classifies_and_no_word_stands_out():
    large, words = Results.find("paper"), Results.find("crossed")
    for scheme in ("direct", "foo/bar", "pronoun"):
        assert large.accuracy(scheme, rule="ranking").low > large.accuracy(scheme).value > 0.5
    for other in ("names", "rare words"):
        gap = words.difference(f"{other} in pronoun template", "pronoun", rule="ranking")
        assert gap.low < 0 < gap.high
    assert (
        words.difference(
            "pronoun", {"scheme": "pronoun", "condition": "shuffled"}, rule="ranking"
        ).low
        > 0
    )
