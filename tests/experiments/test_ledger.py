import re
import shlex
from pathlib import Path

import pytest

from pelican_lib.experiments import catalogue, ledger
from pelican_lib.records import SHIPPED, recorded
from pelican_lib.settings import parse_assignments


@pytest.fixture(scope="module")
def claims():
    rows = ledger.claims()
    assert len({claim.id for claim in rows}) == len(rows)
    return {claim.id: claim for claim in rows}


def test_a_row_has_a_value_or_says_why_not(claims):
    for claim in claims.values():
        assert claim.note if claim.verdict == "not run" else claim.value is not None, claim.id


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
        ("calcutec-figure-2-learning", "calcutec(-seed.)?"),
        ("calcutec-cause-broken", "calcutec(-broken)?(-seed.)?"),
        ("arithmetic-merge-any-over-single-step", "arithmetic-paper-."),
    ],
)
def test_a_row_of_several_seeds_gives_the_command_of_each(claims, name, folders):
    used = [record for folder, record in recorded().items() if re.fullmatch(folders, folder)]
    given = [command.partition(" --out ")[0] for command in claims[name].command.split(" && ")]
    assert len(used) > 1 and sorted(given) == sorted(record.command for record in used)


@pytest.mark.parametrize("page", ["README.md", "book/intro.md"])
def test_the_headline_table_agrees_with_the_ledger(claims, page):
    text = (Path(__file__).parents[2] / page).read_text(encoding="utf-8")
    rows = re.findall(r"^\|.*<!-- ([\w-]+) -->.*\| ([^|]+) \| ([^|]+) \|$", text, re.MULTILINE)
    assert len(rows) >= 5
    for name, value, verdict in rows:
        assert value == ledger.our_value(claims[name]).partition(", n =")[0], name
        assert verdict == claims[name].verdict, name


def test_the_shipped_records_stay_under_20_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 20e6
