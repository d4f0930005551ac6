import math
import re
import shlex
from pathlib import Path

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, ledger
from pelican_lib.publishing import headlines
from pelican_lib.records import SHIPPED, recorded
from pelican_lib.studies.intervals import Estimate
from pelican_lib.settings import parse_assignments


@pytest.fixture(scope="module")
def claims():
    rows = ledger.claims()
    assert len({claim.id for claim in rows}) == len(rows)
    return {claim.id: claim for claim in rows}


def test_every_row_gives_a_reason_and_says_what_it_measures(claims):
    for claim in claims.values():
        assert claim.reason.endswith(".") and claim.measure, claim.id
        assert (claim.value is None) == (claim.verdict == "not run"), claim.id


def test_no_verdict_rests_on_fewer_than_three_seeds(claims):
    few = [claim for claim in claims.values() if claim.seeds in (1, 2)]
    assert few and {claim.verdict for claim in few} == {"inconclusive"}


def test_the_filters_and_the_tally(claims, monkeypatch):
    monkeypatch.setattr(ledger, "claims", lambda: list(claims.values()))
    assert not ledger.select(paper="bueno", verdict="Not-Run")
    rows = ledger.select(paper="soup", verdict="Corrected")
    assert [row.id for row in rows] == ["theory-second-term", "theory-description-length"]
    assert ledger.describe(rows).endswith("(2): 2 corrected\nOur own claims (0): none")
    both = ledger.select(paper="pelican-soup") + ledger.select(paper="rationales")
    assert sorted(row.id for row in both) == sorted(claims)
    assert [row.id for row in ledger.select(["theory-accuracy"])] == ["calcutec-figure-2-shots"]
    for wrong in ({"paper": "garg"}, {"verdict": "proved"}, {"whose": "yours"}):
        with pytest.raises(PelicanError, match=next(iter(wrong.values()))):
            ledger.select(**wrong)


def test_every_command_has_settings_that_its_experiment_takes(claims):
    for claim in claims.values():
        for command in claim.command.split(" && "):
            program, verb, experiment, *words = shlex.split(command)
            options = list(zip(words[::2], words[1::2], strict=True))
            assert [program, verb] == ["pelican", "run"]
            assert {flag for flag, _ in options} <= {"--profile", "--set", "--out"}
            values = parse_assignments(value for flag, value in options if flag == "--set")
            catalogue.settings_for(
                experiment, values | {"profile": dict(options).get("--profile", "quick")}
            )


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("calcutec-figure-2-learning", "calcutec-study(-seed.)?"),
        ("calcutec-circuit", "calcutec-circuit-study-."),
        ("calcutec-balanced-hints", "calcutec-hints-."),
        ("calcutec-cause-broken", "calcutec-study(-broken)?(-seed[12])?"),
        ("arithmetic-merge-any-over-single-step", "arithmetic-paper-[0-3]"),
    ],
)
def test_a_row_of_several_seeds_gives_the_command_of_each(claims, name, folders):
    used = [record for folder, record in recorded().items() if re.fullmatch(folders, folder)]
    given = [command.partition(" --out ")[0] for command in claims[name].command.split(" && ")]
    assert len(used) > 1 and sorted(given) == sorted(record.command for record in used)


def test_the_readmes_table_is_that_of_the_records():
    root = Path(__file__).parents[2]
    text = (root / "README.md").read_text(encoding="utf-8")
    assert text == headlines.readme(root), "Run `make notebooks`."
    assert "| holds | 100 | a reader that ignores the history: 68.8 | reproduced |" in text


def test_the_shipped_records_stay_under_30_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 30e6


def test_every_shipped_records_command_still_gives_its_settings():
    for name, record in recorded().items():
        if record.experiment != "bench":
            _, _, experiment, _, profile, *words = shlex.split(record.command)
            values = parse_assignments(words[1::2]) | {"profile": profile}
            made = catalogue.settings_for(experiment, values)
            stored = made.stored(record.settings)
            assert dict(made, save_model=None) == dict(stored, save_model=None), name


def test_no_interval_in_points_reaches_past_what_is_possible(claims):
    rows = [row for row in claims.values() if re.search("in points|per cent", row.measure)]
    rows.remove(claims["calcutec-circuit"])  # where one head pulls back, the rest carry over 100%
    bounds = [(row.value.low, row.value.high) for row in rows if isinstance(row.value, Estimate)]
    finite = [abs(bound) for pair in bounds for bound in pair if math.isfinite(bound)]
    assert len(finite) > 40 and max(finite) <= 100 + 1e-9
