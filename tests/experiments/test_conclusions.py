"""What the chapters and the front page conclude, held to the ledger and the records."""

import pytest

from pelican_lib.calcutec import tasks
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.calcutec import study, summaries
from pelican_lib.experiments.calcutec.estimates import accuracy, lead, select
from pelican_lib.experiments.calcutec.exam import HEADLINE, VALIDATION_STREAM
from pelican_lib.experiments.verbalizers.results import Results

HOLDS = "reproduced at smaller scale"
VERDICTS = {
    "calcutec": {
        HOLDS: "figure-2-learning figure-2-rare-verbalizers figure-2-triples plain-over-overlap "
        "cause-unstable cause-no-pronouns cause-broken",
        "inconclusive": "table-1-paper-world table-5-paper-world chains-on-new-queries "
        "figure-6 figure-7 figure-8 figure-9",
    },
    "arithmetic": {
        HOLDS: "merge-any-over-single-step loss-on-results",
        "inconclusive": "over-single-step",
    },
    "verbalizers": {
        "reproduced": "learns",
        "inconclusive": "over-foo-bar",
        "not reproduced": "pronouns-themselves",
    },
    "markup-trained": {"inconclusive": "addition"},
}


@pytest.mark.parametrize("experiment", VERDICTS)
def test_the_verdicts_that_the_prose_relies_on(experiment):
    rows = {row.id: row.verdict for row in catalogue.part(experiment, "claims").claims()}
    for verdict, names in VERDICTS[experiment].items():
        for name in names.split():
            assert rows[f"{experiment}-{name}"] == verdict, "Rewrite the prose about this row."


def test_the_papers_world_matches_table_1_and_not_table_5():
    large = study.table("paper-world")
    for (shape, kind), (plain, chain, *_) in summaries.PAPER_TABLE_5.items():
        ours = accuracy(select(large, "chain", 4, shape=shape, kind=kind))
        if shape == "balanced-4":
            assert ours.high < chain
        else:
            assert ours.low < chain < ours.high
            assert abs(plain - accuracy(select(large, "plain", 4, kind=kind), "overlap").value) < 2


def test_the_lead_on_new_queries_grows_with_the_world():
    small, tuned, richer, wide, large = (
        lead(select(study.table(name), "chain", 4, shape=None, opening="new"))
        for name in ("main", "tuned", "64-atoms", "64-atoms-wide", "paper-world")
    )
    assert small.high < 0 and tuned.value < -10 and large.low > 0
    assert richer.low < 0 < richer.high and wide.low < 0 < wide.high


def test_the_tuned_recipes_lead_owes_nothing_to_the_tasks_that_it_was_tuned_on():
    world, rows = make_world(study.settings_for("tuned")), select(study.table("tuned"), "plain", 16)
    searched = tasks.draw_tasks(world, *HEADLINE, 96, world.seed + VALIDATION_STREAM)
    tested = enumerate(tasks.draw_tasks(world, *HEADLINE, 48, world.seed))
    shared = [number for number, task in tested if task.classes in [t.classes for t in searched]]
    assert len(shared) == 9
    assert round(lead(rows[~rows["task"].isin(shared)]).value) == round(lead(rows).value)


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
