"""What the chapters on Calcutec say of their records."""

import re

import numpy as np
import pytest

import pelican_lib
from pelican_lib.calcutec import prompts, tasks
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import member_records, stages, study, summaries
from pelican_lib.experiments.calcutec.ablations import FOUR_PREMISES, plain_shots
from pelican_lib.experiments.calcutec.estimates import accuracy, difference, each_seed, lead, select
from pelican_lib.experiments.calcutec.exam import HEADLINE, draw_sheet
from pelican_lib.experiments.calcutec.figures import controls
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.calcutec_circuit import results as circuits
from pelican_lib.experiments.calcutec_circuit.claims import claims as circuit_claims
from pelican_lib.experiments.calcutec_corpus import figures
from pelican_lib.experiments.calcutec_paragraphs.stages import join
from pelican_lib.records import open_record


def plain(variant, **columns):
    return select(study.table(variant), "plain", 16, **columns)


def beside_ordinary(variant):
    """For plain prompts and for chains: the ordinary seeds' scores, above the variant's."""
    tables, seeds = [study.table(name) for name in ("study", variant)], len(study.runs(variant))
    return [
        np.array([each_seed(select(table, *test))[:seeds] for table in tables])
        for test in (("plain", 8), ("chain", 4))
    ]


def last_losses(variant):
    return study.table(variant, "history").groupby("replicate")["validation_loss"].last()


def test_skipping_shortens_everything_and_alone_lets_a_paragraph_leap():
    lengths = open_record("calcutec-corpus")["lengths"]
    means = figures.mean_lengths(lengths)
    assert (means["after"] < means["before"]).all()
    leaps = lengths[lengths["measure"].str.startswith("first") & (lengths["value"] == 1)]
    assert list(leaps["skipping"]) == ["after"]


def test_the_papers_plain_scores_are_the_overlap_rules_and_its_chains_are_not():
    outcomes = open_record("calcutec-corpus")["outcomes"]
    for kind in ("single", "double", "triple"):
        bare, chain = (select(outcomes, f, 4, kind=kind) for f in ("plain", "chain"))
        paper_plain, paper_chain = summaries.PAPER_TABLE_5["branching-3", kind][:2]
        assert accuracy(bare, "overlap").low < paper_plain < accuracy(bare, "overlap").high
        assert accuracy(chain, "overlap").high < paper_chain
        assert kind == "triple" or accuracy(bare, "bayes").low > 90


def test_the_ability_comes_at_once_in_the_small_world_and_slowly_in_the_papers():
    seeds = study.table("main", "history").groupby("replicate")
    assert seeds.first()[["plain", "chain"]].min(axis=None) > summaries.ONSET
    assert 0.75 < seeds.last()[["plain", "chain"]].mean(axis=None) < 0.85
    large = study.table("study", "history").groupby("replicate")
    assert min(summaries.onset(each) for _, each in large) > 2 * seeds.first()["tokens"].max()
    assert large["chain"].last().min() > seeds["chain"].last().mean()
    assert (large["plain"].max() - large["plain"].last() > 0.1).tolist() == [True] + [False] * 4
    assert large["validation_loss"].is_monotonic_decreasing.all()
    assert seeds["validation_loss"].is_monotonic_decreasing.all()


def test_a_pronoun_loses_half_its_surprise_over_a_document_and_an_atom_less():
    model = pelican_lib.load("calcutec")
    unseen = Settings(**model.record.settings).replace(corpus_seed=12345, documents=200)
    surprise = stages.surprise_at_consequents(
        model.network, model.language.vocabulary, stages.make_corpus(unseen)
    )
    means = surprise.groupby(["word", "paragraph"])["nats"].mean()
    early, late = means[:, 1], means.loc[:, 9:].groupby("word").mean()
    assert 0.45 < late["pronoun"] / early["pronoun"] < 0.55
    assert 0 < (early - late)["atom"] < (early - late)["pronoun"] / 2


def test_the_papers_world_matches_table_1_and_not_table_5():
    large = study.table("study")
    for (shape, kind), (plain, chain, *_) in summaries.PAPER_TABLE_5.items():
        ours = accuracy(select(large, "chain", 4, shape=shape, kind=kind))
        if shape == "balanced-4":
            assert ours.high < chain
        else:
            assert ours.low < chain < ours.high
            rows = select(large, "plain", 4, kind=kind)
            assert abs(plain - accuracy(rows, "overlap").value) < 2 and lead(rows).low > 0


def test_every_seed_gains_up_to_8_shots_and_beyond_only_if_paragraphs_are_joined():
    outcomes = study.table("study")
    gains = np.diff([each_seed(select(outcomes, "plain", n)) for n in (2, 4, 8, 16)], axis=0)
    assert (gains[:2] > 0).all() and (gains[2] < -5).tolist() == [True, False, False, True, False]
    rows = member_records.outcomes(member_records.runs("calcutec-paragraphs"))
    means = rows.groupby(["joined", "shots", "replicate"])[["r1r2", "full_stop"]].mean()
    apart, joined = means.loc[False], means.loc[True]
    assert (joined.loc[24, "r1r2"] > joined.loc[8, "r1r2"]).all()
    assert (apart.loc[24, "r1r2"] < apart.loc[12, "r1r2"]).all()
    assert joined["full_stop"].max() < 0.01 and (apart.loc[24, "full_stop"] > 0.1).sum() == 3
    assert (joined - apart).loc[[4, 8], "r1r2"].mean() < 0


def test_the_shipped_model_expects_a_full_stop_until_the_paragraphs_are_joined():
    model = pelican_lib.load("calcutec-paper-world")
    prompt = draw_sheet(model.language.world, *HEADLINE, 24, False, 1, 1, 0).prompts[0]
    assert model.next_tokens(prompt.text(), 1)["."] > 0.9
    joined = model.language.vocabulary.decode(join(prompt.tokens()))
    assert model.next_tokens(joined, 1).index[0] in ("r1", "r2")


def test_which_unusual_tests_cost_most():
    rows = select(study.table("study"), "plain", [2, 4, 8, 16], kind=None)
    cost = np.subtract(each_seed(rows), each_seed(rows, "r3r4"))
    assert 2 < cost.mean() < 6 and cost.max() > 2 * cost.mean()
    assert sum(x < 70 for x in each_seed(select(study.table("study"), "chain", 4), "r3r4")) == 1
    shapes = plain("study", kind=None, shape=None).groupby("shape")[["r1r2", "overlap"]].mean()
    assert {*shapes.idxmax()} == {"balanced-4"} and shapes["r1r2"].idxmin() == "branching-4"
    assert shapes["r1r2"]["branching-4"] < shapes["overlap"]["branching-4"]


def test_balanced_chains_are_sound_but_short_and_reach_table_5_when_given_both_branches():
    chains = select(study.table("study"), "chain", 4, kind=None, shape="balanced-4")
    slips = summaries.slips(chains)["balanced-4"]
    assert slips["first step invalid"] + slips["a later step invalid"] < 5
    runs = member_records.runs("calcutec-hints")
    assert len(runs) == 5 and max(r.facts["forking_share"] for r in runs) < 0.15
    assert member_records.outcomes(runs).query("given == 0")["both"].mean() < 0.3
    for kind, rows in member_records.outcomes(runs).query("given == 2").groupby("kind"):
        assert abs(accuracy(rows).value - summaries.PAPER_TABLE_5["balanced-4", kind][1]) < 5


def test_every_model_cuts_most_proofs_of_three_steps_short_and_branching_ones_more_often():
    chains = select(study.table("study"), "chain", 4, shape=[*FOUR_PREMISES])
    short = (chains["steps"] < 3).groupby([chains["shape"], chains["replicate"]]).mean()
    assert (short["branching-4"] > short["balanced-4"]).all() and short.min() > 0.5


def test_a_corpus_with_more_forks_gives_more_whole_chains_and_no_more_right_answers():
    usual, forks = (member_records.runs("calcutec-hints", v)[:3] for v in ("study", "study-forks"))
    assert len(forks) == 3 and all(0.4 < r.facts["forking_share"] < 0.6 for r in forks)
    before, after = (member_records.outcomes(runs).query("given == 0") for runs in (usual, forks))
    assert 0.03 < after["both"].mean() - before["both"].mean() < 0.15
    assert accuracy(after).value < accuracy(before).value + 0.5


def test_a_longer_training_lowers_the_loss_and_stays_far_from_table_5():
    names = ("study", "study-long")
    assert np.less(last_losses("study-long"), last_losses("study")[:3]).all()
    before, after = (
        member_records.outcomes(member_records.runs("calcutec-hints", name)[:3]).query("given == 0")
        for name in names
    )
    assert 0 < after.r1r2.mean() - before.r1r2.mean() < 0.01
    usual, longer = (select(study.table(name), "chain", 4, shape="balanced-4") for name in names)
    gain = difference(longer, usual)
    assert 0 < gain.value < 1 and gain.high < 89.8 - accuracy(usual).value


def test_the_lead_on_new_queries_grows_with_the_world():
    small, large = (
        lead(select(study.table(name), "chain", 4, shape=None, opening="new"))
        for name in ("main", "study")
    )
    assert small.high < 0 < large.low


@pytest.mark.parametrize("name", ["study-unstable", "study-no-pronouns", "study-broken"])
def test_every_control_trains_and_only_one_model_beats_the_overlap_rule(name):
    losses = study.table(name, "history").groupby("replicate")["validation_loss"]
    assert losses.is_monotonic_decreasing.tolist() == [True] * 3
    for test in (("plain", plain_shots(name)), ("chain", 4)):
        rows = select(study.table(name), *test)
        for column in ("r1r2", "atoms"):
            ahead = np.greater_equal(each_seed(rows, column), each_seed(rows, "overlap"))
            exception = (name, test[0], column) == ("study-broken", "chain", "r1r2")
            assert ahead.tolist() == [False, exception, False]


def test_with_broken_logic_two_seeds_stay_near_chance_and_one_learns_late():
    for test in (("plain", 8), ("chain", 4)):
        first, _, third = each_seed(select(study.table("study-broken"), *test))
        assert np.allclose([first, third], 50, atol=4)
    late = study.table("study-broken", "history").query("replicate == 1").set_index("step")["chain"]
    assert late.loc[:2500].max() < 0.55 and summaries.ONSET < late.iloc[-1] < 0.75


def test_the_controls_figure_knows_the_older_name_of_the_papers_world():
    figure = controls(study.tables("paper-world", "main", "unstable"))
    assert [axes.get_ylabel() for axes in figure.axes[::2]] == [
        "The paper's world",
        "The small world",
    ]


def test_atoms_teach_nothing_without_pronouns_and_little_with_them():
    for shots in (2, 4, 8, 16):
        rows = select(study.table("study-no-pronouns"), "plain", shots)
        assert np.allclose(each_seed(rows, "atoms"), 50, atol=5)
    for name in ("main", "study"):
        assert lead(select(study.table(name), "plain", plain_shots(name)), "atoms").high < 0


def test_with_unstable_pronouns_a_chain_is_sound_until_its_answer():
    stable, unstable = (select(study.table(n), "chain", 4) for n in ("study", "study-unstable"))
    assert abs(stable["steps"].mean() - unstable["steps"].mean()) < 0.2
    assert max(each_seed(unstable)) < 60
    wrong = summaries.slips(unstable[unstable["r1r2"] == 0])["branching-3"]
    assert 90 < wrong["sound steps, then an invalid answer"] < 95


def test_with_unstable_pronouns_a_few_shots_match_the_overlap_rule_and_more_add_nothing():
    rows = {n: select(study.table("study-unstable"), "plain", n) for n in (2, 4, 8, 16)}
    assert abs(lead(rows[2]).value) < 1 and abs(lead(rows[4]).value) < 1
    four = accuracy(rows[4]).value
    assert abs(four - summaries.PAPER_TABLE_5["branching-3", "single"][0]) < 1
    for shots in (8, 16):
        assert accuracy(rows[shots]).value < four + 1 < accuracy(rows[shots], "overlap").value


def test_the_unstable_model_that_is_below_chance_gives_nearly_even_odds():
    model, rng = pelican_lib.load("calcutec-unstable"), np.random.default_rng(1)
    drawn = tasks.draw_tasks(model.language.world, *HEADLINE, count=48, seed=1)
    texts = [prompts.draw_prompts(task, 16, 1, rng)[0].text() for task in drawn]
    odds = [model.next_tokens(text, len(model.words))[["r1", "r2"]] for text in texts]
    assert each_seed(plain("unstable"))[0] < 40
    assert np.quantile([each.max() / each.sum() for each in odds], 0.8) < 0.7


def test_with_nothing_skipped_two_seeds_of_three_learn():
    bare, chains = beside_ordinary("study-no-skip")
    learns = chains[1] > 85
    assert learns.sum() == 2 and (abs(chains[0] - chains[1])[learns] < 7).all()
    assert (bare[1] < bare[0]).all() and (bare[1, learns] > 60).all()
    assert max(bare[1, ~learns], chains[1, ~learns]) < 50
    seeds = study.table("study-no-skip", "history").groupby("replicate")
    assert seeds["validation_loss"].is_monotonic_decreasing.all()
    assert (seeds["chain"].max() > summaries.ONSET).tolist() == learns.tolist()
    assert np.ptp(last_losses("study-no-skip")) < 0.03
    for record in study.runs("study-no-skip"):
        assert record.facts["documents_cut_short"] > 0.8 * record.settings["documents"]


def test_the_seed_that_fails_with_nothing_skipped_learns_from_labels_before_a_comma():
    rows = member_records.outcomes(member_records.runs("calcutec-paragraphs", "study-no-skip"))
    means = rows.groupby(["joined", "replicate", "shots"])["r1r2"].mean()
    assert means[False, 1].max() < 0.5 and means[True, 1, 24] > 0.65
    assert means[True, 1].is_monotonic_increasing
    assert (means[True] - means[False]).loc[[0, 2]].abs().max() < 0.04
    settings = study.settings_for("study-no-skip", 1).replace(documents=100, validation_share=0.1)
    words = make_world(settings).vocabulary.decode(stages.make_corpus(settings).tokens)
    after = re.findall(r"-> r\d (\S)", words)
    assert after.count(",") > 0.95 * len(after)


def test_without_the_rewritten_step_three_seeds_of_five_match_but_leap_to_their_answers():
    bare, chains = beside_ordinary("study-no-rewrite")
    matches = (bare[1] > bare[0] - 5) & (chains[1] > chains[0] - 5)
    assert matches.tolist() == [True, False, True, False, True]
    assert each_seed(plain("study-no-rewrite"))[1] > 70 and chains[1, 1] < 60
    assert max(bare[1, 3], chains[1, 3]) < 50
    assert (select(study.table("study-no-rewrite"), "chain", 4)["steps"] == 1).mean() > 0.9


def test_without_the_rewritten_step_half_of_the_balanced_chains_go_astray():
    ordinary, own = (
        select(study.table(name), "chain", 4, shape="balanced-4")
        for name in ("study", "study-no-rewrite")
    )
    astray = [
        summaries.slips(rows)["balanced-4"][["first step invalid", "a later step invalid"]].sum()
        for rows in (ordinary, own)
    ]
    assert round(astray[0]) == 2 and 45 < astray[1] < 55
    assert max(each_seed(own)) < 35


def test_a_tenth_of_the_documents_leaves_every_seed_worse_and_near_the_overlap_rule():
    for test, (least, most) in {("plain", 8): (-5, 5), ("chain", 4): (2, 8)}.items():
        whole, tenth = (select(study.table(name), *test) for name in ("study", "study-tenth"))
        assert np.greater(each_seed(whole)[:3], each_seed(tenth)).all()
        leads = np.subtract(each_seed(tenth), each_seed(tenth, "overlap"))
        assert least < leads.min() and leads.max() < most


def test_on_a_tenth_of_the_documents_an_earlier_stop_would_win_back_only_a_little():
    settings, history = study.settings_for("study-tenth"), study.table("study-tenth", "history")
    assert settings.steps * settings.batch_size / 5000 == 32
    best = history.loc[history.groupby("replicate")["validation_loss"].idxmin()]
    assert (best["step"] == settings.steps / 2).all()
    last = history[history["step"] == settings.steps]
    gains = 100 * (best[["chain", "plain"]].mean() - last[["chain", "plain"]].mean())
    assert gains.round().tolist() == [3, 6]


def test_the_gpt2_of_4_layers_trails_our_model_and_beats_the_overlap_rule_only_with_chains():
    for test, ahead in {("plain", 8): False, ("chain", 4): True}.items():
        ours, gpt2 = (select(study.table(name), *test) for name in ("study", "study-gpt2-4"))
        (score,) = each_seed(gpt2)
        assert score < min(each_seed(ours)) and (lead(gpt2).low > 0) == ahead
    assert study.table("study-gpt2-4", "history")["validation_loss"].is_monotonic_decreasing


@pytest.mark.parametrize("name", ["study-gpt2-3", "study-gpt2-5", "study-gpt2-6"])
def test_the_other_gpt2s_never_rise_above_chance_while_their_loss_falls(name):
    for test in (("plain", 8), ("chain", 4)):
        assert (
            select(study.table(name), *test, shape=None).groupby("shape").r1r2.mean().max() < 0.53
        )
    assert study.table(name, "history")["validation_loss"].is_monotonic_decreasing


def test_depth_lowers_the_loss_but_six_layers_start_late_and_do_no_better_than_four():
    depths = ("study-layers-2", "study", "study-layers-6")
    assert (np.diff([last_losses(name)[:3] for name in depths], axis=0) < 0).all()
    (two, four, six), chains = (
        [each_seed(select(study.table(name), *test, shape=[*FOUR_PREMISES]))[:3] for name in depths]
        for test in (("plain", 8), ("chain", 4))
    )
    assert np.argmin(chains, axis=0).tolist() == [0, 0, 0]
    assert np.greater(four, two).all() and np.greater(six, two).sum() == 2
    assert np.mean(six) < np.mean(four) and abs(np.mean(chains[2]) - np.mean(chains[1])) < 1
    *shallower, deepest = ([summaries.onset(r["history"]) for r in study.runs(n)] for n in depths)
    assert min(deepest) > max(map(max, shallower))


def test_on_balanced_proofs_a_wider_window_hurts_and_six_layers_gain_nothing_on_average():
    usual, wider, deeper = (
        each_seed(select(study.table(name), "chain", 4, shape="balanced-4"))[:3]
        for name in ("study", "study-window-32", "study-layers-6")
    )
    assert np.less(wider, usual).tolist() == [True] * 3
    assert round(np.mean(deeper) - np.mean(usual)) == 0


def test_the_last_two_heads_do_the_matching():
    search = open_record("calcutec-heads")
    looks = search["heads"].set_index(["layer", "head"])
    assert (looks.loc[3, "own"] > 1.9 * looks.loc[3, "other"]).all()
    assert abs(looks.loc[(0, 1), "preference"]) < 0.01
    left = {
        removed: accuracy(select(search["outcomes"], "plain", 16, removed=removed))
        for removed in ("3.0", "3.1", "matching", "0.1")
    }
    assert min(left["3.0"].low, left["3.1"].low) > 50
    assert left["matching"].low < 50 < left["matching"].high and left["0.1"].value < 55


def test_in_the_papers_world_one_head_resolves_pronouns_and_reads_labels():
    helpers, pulled_back = [], 0
    for record in circuits.runs("study"):
        shares = circuits.shares(record).drop(columns="chosen")
        (head,) = set(shares.idxmax(axis=1))
        assert shares[head]["documents"] > 95 and shares[head]["prompts"] > 70
        helpers.append((shares.loc["prompts"] > 10).sum() - 1)
        pulled_back += shares.loc["prompts"].min() < -10
        moved = circuits.effects(record["checkpoints"], "step")["chosen"].unstack()
        assert (moved[1600] > 0.5).all() and (moved.loc["documents"] > moved.loc["prompts"]).all()
        assert shares.shape[1] == 16
    assert helpers == [0, 0, 1, 0, 0] and pulled_back >= 3


def test_with_unstable_pronouns_no_head_takes_up_either_job():
    unstable = circuits.runs("study-unstable")
    assert len(unstable) == 3
    assert circuit_claims()[0].verdict == "reproduced at smaller scale"
    for record in unstable:
        moved = circuits.effects(record["heads"]).abs()
        assert moved["swapped"]["documents"] < 0.2 and moved.max(axis=None) < 0.4
        assert circuits.effects(record["checkpoints"], "step")["chosen"].abs().max() < 0.4
    for record in circuits.runs("study"):
        assert circuits.effects(record["heads"])["swapped"]["documents"] > 5
