import pytest

from pelican_lib import records
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.studies.selection import NotRunError, Selection


def scores(study, variant, arm="a"):
    rows = study.trials(variant).query("arm == @arm")
    return rows.groupby("replicate")["credit"].sum().to_dict()


def test_a_record_belongs_to_the_variant_whose_settings_it_has(study, save):
    save("quick", a=[12], first=2, changes={"device": "cuda"})
    save("quick", a=[10])
    save("slow", a=[20])
    save("quick", a=[99], first=1, changes={"steps": 499})
    save("quick", a=[99], first=3, own={"corpus": "the user's"})
    assert (scores(study, "quick"), scores(study, "slow")) == ({0: 10, 2: 12}, {0: 20})
    assert [run.settings["seed"] for run in study.runs("quick")] == [0, 2]


def test_the_users_record_takes_the_place_of_the_shipped_one_of_its_seed(study, save):
    save("quick", a=[10, 11], into=records.SHIPPED)
    save("quick", a=[91, 92], first=1)
    assert scores(study, "quick") == {0: 10, 1: 91, 2: 92}


def test_it_takes_that_place_whole_so_an_arm_that_it_lacks_is_missing(study, save):
    save("slow", a=[10] * 3, b=[20] * 3, into=records.SHIPPED)
    save("slow", a=[90])
    assert scores(study, "slow", "b") == {1: 20, 2: 20}
    assert [command.split()[-1] for command in study.missing("slow")] == [
        "pelican_lib/recorded/toy-slow-0-b"
    ]


def test_what_is_missing_is_a_whole_seed_or_the_arms_that_it_lacks(study, save):
    save("slow", a=[1], b=[1])
    save("slow", a=[1], first=1)
    usual, out = "pelican run toy --profile full", "--out pelican_lib/recorded/toy-slow"
    assert study.missing("slow") == [
        f"{usual} --set seed=1 --set width=64 --set arms=b {out}-1-b",
        f"{usual} --set seed=2 --set width=64 {out}-2",
    ]
    save("slow", b=[1], first=1)
    save("slow", a=[1], b=[1], first=2)
    assert study.missing("slow") == []
    assert study.missing("quick") == study.commands("quick")


def test_a_variant_without_a_record_is_named_with_its_command(study):
    with pytest.raises(UnavailableError, match=r"'slow' has no record\. `pelican run toy"):
        study.run("slow")
    with pytest.raises(PelicanError, match="Did you mean 'slow'"):
        study.commands("slwo")


@pytest.mark.parametrize(
    "asked", [{"variant": "slow"}, {"arm": ["a", "b"]}, {"shots": 4}, {"scores": ("bayes",)}]
)
def test_a_selection_of_which_any_part_was_never_tested_is_not_run(study, save, asked):
    save("quick", a=[10])
    tested = Selection("a", study, "quick", {"arm": "a"})
    assert len(tested.trials()) == 100
    with pytest.raises(NotRunError):
        tested.but(**asked).trials()
