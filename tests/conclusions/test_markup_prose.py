"""What the chapters on rationales and on verifying them say of their records."""

from pelican_lib.experiments.markup.guided import figures as guided
from pelican_lib.experiments.markup.rescored import figures as rescored
from pelican_lib.experiments.markup.study import STUDY as PROMPTED
from pelican_lib.experiments.markup.trained.study import STUDY as TRAINED
from pelican_lib.markup.scan_grammar import WITHHELD
from pelican_lib.records import open_record


def test_the_log_of_markup_alone_is_over_a_quarter_empty():
    table = rescored.summary(open_record("markup-rescored"))
    assert table.loc[("scan", "rationale and markup"), "right"] == "380 of 400"
    assert int(table.loc[("scan", "markup only"), "empty"]) > 100


def test_the_open_models_fail_from_the_start_and_the_larger_gets_more_steps_right():
    small, large = PROMPTED.trials("360m"), PROMPTED.trials("1.7b")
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
    def share(variant, arm, new):
        rows = TRAINED.trials(variant).query("long and arm == @arm")
        return rows.loc[rows["prompt"].str.contains(WITHHELD) == new, "credit"].mean()

    assert min(share("scan", "markup_only", False), share("scan-fixed", "both", False)) > 0.99
    assert share("scan", "rationale_only", False) < 0.8
    assert share("scan-fixed", "both", True) < 0.1 and share("scan", "both", True) > 0.99


def test_without_markup_no_sum_of_6_digits_or_more_is_right():
    rows = TRAINED.trials("addition").query("arm in ('rationale_only', 'neither')")
    assert rows.query("length == 5")["credit"].mean() > 0.9
    assert not rows.query("length > 5")["credit"].any()
