"""What the chapters on rationales and on verifying them say of their records."""

from pelican_lib.experiments.markup import figures as prompted
from pelican_lib.experiments.markup.guided import figures as guided
from pelican_lib.experiments.markup.rescored import figures as rescored
from pelican_lib.experiments.markup.trained import figures as trained
from pelican_lib.markup.scan_grammar import WITHHELD
from pelican_lib.records import open_record


def test_the_log_of_markup_alone_is_over_a_quarter_empty():
    table = rescored.summary(open_record("markup-rescored"))
    assert table.loc[("scan", "rationale and markup"), "right"] == "380 of 400"
    assert int(table.loc[("scan", "markup only"), "empty"]) > 100


def test_the_open_models_fail_from_the_start_and_the_larger_gets_more_steps_right():
    small, large = sorted((r["outcomes"] for r in prompted.records()), key=len, reverse=True)
    assert max(small["correct"].mean(), large["correct"].mean()) < 0.01
    explained = small[small["variant"].isin(["both", "rationale_only"])]
    assert (explained["first_wrong_step"] <= 2).mean() > 0.8
    fewer, more = (t.query("variant == 'both'").groupby("task").right_steps for t in (small, large))
    assert (more.mean() > fewer.mean()).all()


def test_the_authors_model_fails_at_clerical_work():
    record = open_record("markup-rescored")
    sums, commands = (rescored.why_they_fail(record, task) for task in ("addition", "scan"))
    assert "wrong sum" not in sums.index
    assert sums.loc["misread digit"].tolist() == [22, 192]
    assert sums["rationale and markup"].iloc[:-1].idxmax() == "misread digit"
    assert commands.loc[["output disagrees", "loop"]].sum().tolist() == [1, 177]
    assert commands.loc["all wrong answers", "rationale only"] == 195
    alarms = record["outcomes"].query("correct and kind != ''")
    assert alarms["row"].tolist() == [84, 129, 189]
    assert alarms["kind"].tolist() == ["wrong_length", "wrong_length", "skipped_position"]


def test_form_gains_nothing_and_the_verifier_mends_steps_but_hardly_any_answer():
    outcomes = open_record("markup-guided")["outcomes"]
    for _, rows in outcomes.groupby("task"):
        form, checked = (guided.gain(rows, guide) for guide in ("form", "verifier"))
        assert form.low < 0 < form.high and checked.low > 0
    right = outcomes.groupby("guidance")["correct"].sum()
    assert right.to_dict() == {"unaided": 0, "form": 0, "verifier": 1}
    assert set(outcomes.query("status == 'truncated'")["guidance"]) == {"unaided"}


def test_only_the_prompted_model_gets_a_new_phrase_right():
    table = rescored.by_phrase(open_record("markup-rescored"))
    assert table.loc["rationale and markup"].tolist() == ["95 of 95", "285 of 305"]
    assert table.filter(like="fine-tuned", axis=0)["a new phrase"].str.startswith("0 of").all()


def test_counters_carry_the_known_phrases_and_shifts_the_new_one():
    rows = trained.outcomes(*trained.records("scan"))
    assert rows.query("length == 22").groupby(trained.KEYS).correct.mean().min() > 0.99
    long = rows.query("length > 22").assign(new=lambda t: t["prompt"].str.contains(WITHHELD))
    share = long.groupby(["new", "lettering", "variant", "seed"]).correct.mean()
    assert min(share[False, "jumps"].min(), share[False, "fixed"].min()) > 0.99
    assert share[False, ""].max() < 0.8 and share[True, "fixed"].max() < 0.1
    assert share[True, "jumps", "both"].min() > 0.99
    for variant in ("markup_only", "inverted"):
        seeds = share[True, "jumps", variant]
        assert seeds.min() < 0.5 and seeds.max() > 0.95


def test_only_both_aids_and_our_letters_carry_every_seed_to_14_digits():
    rows = trained.outcomes(*trained.compared("addition", lettering=None))
    share = rows.groupby(["lettering", "variant", "seed", "length"]).correct.mean().unstack()
    assert len(share) == 6 * 3 and share[5].min() > 0.9
    assert (share.loc["jumps", "both"] == 1).all(axis=None)
    assert (share.loc[["", "fixed"]].loc[:, 6:] == 0).all(axis=None)
    for variant in ("markup_only", "inverted"):
        seeds = share.loc["jumps", variant][14]
        assert seeds.min() < 0.05 and 0.5 < seeds.max() < 0.7


def test_t5_masters_the_short_sums_and_fails_past_6_digits():
    share = open_record("markup-t5")["outcomes"].groupby("length").correct.mean()
    assert share.loc[:5].min() > 0.95 and share.loc[7:].max() == 0
