"""What the chapter on pronouns says of its records."""

import pytest

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results


@pytest.fixture(scope="module")
def large():
    return Results.find("paper")


def test_gpt2_large_ranks_better_than_it_classifies_and_no_word_stands_out(large):
    words = Results.find("crossed")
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


def test_only_two_schemes_on_two_data_sets_fall_short_of_the_paper(large):
    for (scheme, dataset), theirs in TABLE_4.stack().items():
        ours = large.accuracy(scheme, dataset).percent()
        assert ours.low < theirs
        assert (ours.high < theirs) == (dataset in ("sst2", "cr") and scheme != "foo/bar")


def test_the_lead_over_foo_bar_is_half_the_papers_and_goes_with_the_template(large):
    lead, words, template = (
        each.percent()
        for each in (
            large.difference("pronoun", "foo/bar"),
            large.effect("words"),
            large.effect("template"),
        )
    )
    assert lead.low > 0 and lead.value == pytest.approx(8.1 / 2, abs=0.5)
    assert words.low < 0 < words.high < template.low and template.value > 0.9 * lead.value
    assert large.effect("template", rule="calibrated").low < 0


def test_by_ranking_each_template_has_its_own_best_words(large):
    for better, worse in (
        ("direct", "pronoun"),
        ("pronoun", "foo/bar in pronoun template"),
        ("foo/bar", "pronouns in direct template"),
    ):
        assert large.difference(better, worse, rule="ranking").low > 0
    assert max(large.schemes, key=large.one_sidedness) == "direct"


def test_int16_gives_the_answers_of_fp32_but_for_one_tie(large):
    both = large.beside(Results.find("fp32"))
    differing = both[both["predicted"] != both["other_predicted"]]
    assert len(both) == 3456 and differing["other_margin"].abs().tolist() == [0.001]
    assert (both["margin"] - both["other_margin"]).abs().max() <= 0.02
