"""From made-up records to a row of the ledger."""

import json
from dataclasses import replace

import pytest
from scipy import stats

from pelican_lib.studies import tables
from pelican_lib.studies.claims import Claim, judge
from pelican_lib.studies.comparisons import CanHappen, Cell, CountedSeeds, Lead, Prerequisite, Score
from pelican_lib.studies.evidence import Check, Found
from pelican_lib.studies.rules import Alike, Beats, Decision, Reaches
from pelican_lib.studies.selection import Constant, Selection

HOLDS = "reproduced at smaller scale"
HIGH, LOW = [90, 92, 94, 91, 93], [50, 51, 50, 51, 50]


@pytest.fixture
def arm(study):
    return lambda name, variant="slow": Selection(name, study, variant, {"arm": name})


@pytest.fixture
def a_beats_b(arm):
    def test(variant="slow", **options):
        usual = {"first": arm("a", variant), "rivals": (arm("b", variant),), "rule": Beats()}
        return Lead(**usual | options)

    return test


def row_of(test, **about):
    return judge(Claim("toy", "A beats B.", "lead", test, "01", **about), "Us")


def test_a_claim_without_records_is_not_run_and_says_how_to_run_all_it_reads(study, arm, a_beats_b):
    row = row_of(a_beats_b(baselines=(arm("a", "paper"),)))
    assert (row.verdict, row.value) == ("not run", None)
    assert row.command.split(" && ") == study.commands("slow") + study.commands("paper")


@pytest.mark.parametrize(
    ("variant", "seeds", "verdict"),
    [
        ("quick", 4, "inconclusive"),
        ("quick", 5, HOLDS),
        ("slow", 2, "inconclusive"),
        ("slow", 3, HOLDS),
        ("paper", 3, "reproduced"),
    ],
)
def test_a_verdict_needs_five_seeds_or_three_slow_ones(save, a_beats_b, variant, seeds, verdict):
    save(variant, a=HIGH[:seeds], b=LOW[:seeds])
    row = row_of(a_beats_b(variant))
    assert (row.verdict, row.seeds, len(row.command.split(" && "))) == (verdict, seeds, seeds)
    assert (f"rests on {seeds} training seeds" in row.reason) == (verdict == "inconclusive")


def test_the_side_with_fewer_seeds_counts(save, a_beats_b):
    save("slow", a=HIGH)
    save("slow", b=LOW[:2])
    row = row_of(a_beats_b())
    assert (row.verdict, row.seeds) == ("inconclusive", 2)


def test_a_model_that_is_not_trained_needs_one_run(study, save):
    save("quick", a=[90])
    answers = Selection("a", replace(study, trained=False), "quick")
    row = row_of(Score(first=answers, rule=Reaches(80)))
    wilson = stats.binomtest(90, 100).proportion_ci(method="wilson")
    assert (row.verdict, row.seeds) == (HOLDS, None)
    assert (row.value.low, row.value.high) == pytest.approx((100 * wilson.low, 100 * wilson.high))


def test_a_failure_says_that_the_setting_is_a_stand_in_and_ours_doesn_t_hold(save, a_beats_b):
    save("slow", a=LOW, b=HIGH)
    theirs, ours = row_of(a_beats_b()), row_of(a_beats_b(), whose="ours")
    assert (theirs.verdict_words, ours.verdict_words) == ("not reproduced", "doesn't hold")
    assert "stand-in" in theirs.reason and "stand-in" not in ours.reason


def test_a_test_chosen_after_some_seeds_is_decided_by_fresh_ones_alone(save, arm, a_beats_b):
    test = a_beats_b(first=replace(arm("a"), seen_seeds=3), rivals=(Constant("chance", 50),))
    save("slow", a=[100, 100, 100, 10, 10])
    row = row_of(test)
    assert (row.verdict, row.value.value) == ("inconclusive", pytest.approx(14))
    assert "only fresh ones" in row.reason
    save("slow", a=[10], first=5)
    row = row_of(test)
    assert (row.verdict, row.value.value, row.seeds) == ("not reproduced", pytest.approx(-40), 3)


@pytest.mark.parametrize(
    ("other", "across", "verdict"),
    [("bf16", False, HOLDS), ("fp32", False, "inconclusive"), ("fp32", True, HOLDS)],
)
def test_the_sides_have_one_precision(save, a_beats_b, other, across, verdict):
    save("slow", a=HIGH, precision="bf16")
    save("slow", b=LOW, precision=other)
    assert row_of(a_beats_b(across_precisions=across)).verdict == verdict


def test_a_stand_in_at_the_floor_or_an_unfair_rival_decides_nothing(save, arm, a_beats_b):
    save("slow", a=HIGH, b=LOW)
    assert row_of(a_beats_b(floor=90)).verdict == HOLDS
    at_the_floor = row_of(a_beats_b(floor=95))
    unfair = row_of(a_beats_b(prerequisites=(Prerequisite(arm("b"), 60, "B never learnt"),)))
    assert at_the_floor.verdict == unfair.verdict == "inconclusive"
    assert "floor" in at_the_floor.reason and unfair.reason == "B never learnt."


def test_a_lead_is_over_the_strongest_rival(save, arm, a_beats_b):
    save("slow", a=HIGH, b=LOW)
    row = row_of(a_beats_b(rivals=(arm("b"), Constant("quoted", 70), Constant("chance", 50))))
    assert row.value.value == pytest.approx(22)
    assert [*row.baselines] == ["a", "b", "quoted", "chance"]


def test_the_papers_margin_counts_where_it_is_larger_but_lets_no_guess_pass(save, arm, a_beats_b):
    save("slow", a=[60] * 3, b=[50] * 3)

    def score(margin, **options):
        return row_of(Score(first=arm("a"), rule=Reaches(80), margin=lambda _: margin, **options))

    assert score(1).verdict == "not reproduced" and "75" in score(1).rule
    assert score(35).verdict == HOLDS and "45" in score(35).rule
    assert score(35, chance=55).verdict == "inconclusive"
    assert row_of(a_beats_b(rule=Alike(), margin=lambda a, b: 20)).verdict == HOLDS


def test_a_row_shows_its_cells_and_names_those_far_from_the_papers(save, arm, a_beats_b):
    save("slow", a=[90] * 3, b=[50] * 3)
    cells = (
        Cell("near", 81, {"half": 0}),
        Cell("far", 79, {"half": 1}),
        Cell("rule", 50, {"score": "rule"}),
    )
    score = row_of(Score(first=arm("a"), rule=Reaches(80), cells=cells))
    assert [cell.ours.value for cell in score.cells] == pytest.approx([90, 90, 50])
    assert score.reason.endswith("Over 10 points from the paper's: far (90.0 against 79).")
    lead = row_of(a_beats_b(cells=(Cell("near", 31, {"half": 0}), Cell("far", 29, {"half": 1}))))
    assert lead.reason.endswith("Over 10 points from the paper's: far (40.0 against 29).")


def test_something_that_can_happen_is_not_hidden_by_the_mean(save, arm):
    save("slow", a=[70, 70, 10])
    row = row_of(CanHappen(first=arm("a"), rival=Constant("chance", 50)))
    assert (row.verdict, row.value, row.reason) == (HOLDS, 2, "It happens in 2 of 3 seeds.")
    assert json.loads(json.dumps(tables.as_json(row)))["value"] == 2


def test_seeds_that_learn_or_fail_are_counted(save, arm):
    save("quick", a=[90, 90, 90, 90, 90], b=[50, 50, 50, 50, 90])
    row = row_of(CountedSeeds(first=arm("a", "quick"), rival=arm("b", "quick"), threshold="rule"))
    assert (row.verdict, row.reason) == (HOLDS, "5 of 5 seeds learn, against 1 of 5.")


@pytest.mark.parametrize(
    ("seeds", "holds", "corrected", "verdict"),
    [
        (3, True, False, "reproduced"),
        (3, False, False, "not reproduced"),
        (3, False, True, "corrected"),
        (2, True, False, "inconclusive"),
        (0, True, False, "not run"),
    ],
)
def test_an_exact_check(study, save, seeds, holds, corrected, verdict):
    save("slow", a=HIGH[:seeds])
    found = Found(1.0, Decision(holds, "So it is"), "", corrected=corrected)
    assert row_of(Check(study, "slow", "exact", lambda _: found)).verdict == verdict


@pytest.mark.parametrize(
    ("readings", "verdict", "named"),
    [
        ("fails holds unrun", HOLDS, "holds"),
        ("fails unclear", "inconclusive", "unclear"),
        ("unrun fails", "inconclusive", "fails"),
        ("fails", "not reproduced", "fails"),
        ("unrun", "not run", "unrun"),
    ],
)
def test_a_claim_holds_under_any_reading_and_fails_only_under_all(
    save, arm, a_beats_b, readings, verdict, named
):
    save("slow", a=HIGH[:3], b=LOW[:3])
    tests = {
        "holds": (a_beats_b(), HOLDS),
        "fails": (a_beats_b(first=arm("b"), rivals=(arm("a"),)), "not reproduced"),
        "unclear": (a_beats_b(rivals=(Constant("quoted", 92),)), "inconclusive"),
        "unrun": (a_beats_b("paper"), "not run"),
    }
    names = readings.split()
    row = row_of({name: tests[name][0] for name in names})
    assert row.verdict == verdict and row.reason.startswith(f"If {named}: ")
    assert [(each.name, each.verdict) for each in row.readings] == [(n, tests[n][1]) for n in names]
    assert all(f"If {name}: {tests[name][1]}." in row.reason for name in names if name != named)
