"""What the chapter on pronouns says of its records."""

import pytest

from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results


@pytest.fixture(scope="module")
def large():
    return Results.recorded("paper")


def test_gpt2_large_ranks_better_than_it_classifies_and_no_word_stands_out(large):
    words = Results.recorded("crossed")
    for scheme in ("direct", "foo/bar", "pronoun"):
        assert large.accuracy(scheme, rule="ranking").low > large.accuracy(scheme).value > 50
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
        ours = large.accuracy(scheme, dataset)
        assert ours.low < theirs
        assert (ours.high < theirs) == (dataset in ("sst2", "cr") and scheme != "foo/bar")


def test_calibration_closes_the_gap_between_the_templates(large):
    assert large.effect("template", rule="calibrated").low < 0 < large.effect("template").low


def test_by_ranking_each_template_has_its_own_best_words(large):
    for better, worse in (
        ("direct", "pronoun"),
        ("pronoun", "foo/bar in pronoun template"),
        ("foo/bar", "pronouns in direct template"),
    ):
        assert large.difference(better, worse, rule="ranking").low > 0
    assert max(large.schemes, key=large.one_sidedness) == "direct"


def test_int16_gives_the_answers_of_fp32_but_for_one_tie(large):
    same = ["dataset", "scheme", "condition", "shots", "draw", "template", "words", "line"]
    exact = Results.recorded("fp32").answers.set_index(same)[["predicted", "margin"]]
    both = large.answers.join(exact.add_prefix("other_"), on=same, how="inner")
    differing = both[both["predicted"] != both["other_predicted"]]
    assert len(both) == 3456 and differing["other_margin"].abs().tolist() == [0.001]
    assert (both["margin"] - both["other_margin"]).abs().max() <= 0.02
