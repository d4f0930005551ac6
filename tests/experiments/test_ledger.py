import math
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pelican_lib import cli
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue, ledger
from pelican_lib.publishing import headlines
from pelican_lib.records import SHIPPED, open_record, shipped
from pelican_lib.records.writing import save_record
from pelican_lib.settings import parse_assignments
from pelican_lib.studies import tables
from pelican_lib.studies.comparisons import Lead
from pelican_lib.studies.intervals import Estimate


@pytest.fixture(scope="module")
def claims():
    return {row.id: row for row in ledger.rows()}


def settings_of(command):
    program, verb, experiment, *words = shlex.split(command)
    options = list(zip(words[::2], words[1::2], strict=True))
    assert [program, verb] == ["pelican", "run"]
    assert {flag for flag, _ in options} <= {"--profile", "--set", "--out"}
    values = parse_assignments(value for flag, value in options if flag == "--set")
    profile = dict(options).get("--profile", "quick")
    return catalogue.settings_for(experiment, values | {"profile": profile})


def test_no_two_claims_have_one_id(claims):
    assert len(claims) == sum(len(each.claims) for each in catalogue.every().values())
    with pytest.raises(PelicanError, match="Did you mean 'theory-theorem'"):
        ledger.rows("theory-theorum")


def test_no_two_figures_of_a_lead_have_one_label():
    for claim, _ in ledger.claims().values():
        for test in claim.test.values() if isinstance(claim.test, dict) else [claim.test]:
            if isinstance(test, Lead):
                labels = [each.label for each in (test.first, *test.rivals, *test.baselines)]
                assert len(set(labels)) == len(labels), claim.id


def test_every_row_gives_a_reason_and_says_what_it_measures(claims):
    for claim in claims.values():
        assert claim.reason.endswith(".") and claim.measure, claim.id
        assert (claim.value is None) == (claim.verdict == "not run"), claim.id


def test_no_verdict_rests_on_fewer_than_three_seeds(claims):
    decided = [row for row in claims.values() if row.seeds and row.verdict != "inconclusive"]
    assert min(row.seeds for row in decided) >= 3


def test_the_filters_and_the_tally(claims, monkeypatch):
    monkeypatch.setattr(ledger, "judge", lambda claim, paper: claims[claim.id])
    unrun = ledger.select(paper="bueno", verdict="Not-Run")
    assert [row.id for row in unrun] == ["markup-scan-inverted"]
    assert {row.whose for row in ledger.select(verdict="holds")} == {"ours"}
    rows = ledger.select(paper="soup", verdict="Corrected")
    assert [row.id for row in rows] == ["theory-second-term", "theory-description-length"]
    assert tables.describe(rows).endswith("(2): 2 corrected\nOur own claims (0): none")
    both = ledger.select(paper="pelican-soup") + ledger.select(paper="rationales")
    assert sorted(row.id for row in both) == sorted(claims)
    assert [row.id for row in ledger.select(["theory-prior"])] == ["theory-prior"]
    for wrong in ({"paper": "garg"}, {"verdict": "proved"}, {"whose": "yours"}):
        with pytest.raises(PelicanError, match=next(iter(wrong.values()))):
            ledger.select(**wrong)


def test_each_planned_runs_command_gives_its_settings():
    for experiment in catalogue.every().values():
        for variant in experiment.study.variants:
            for seed, command in enumerate(experiment.study.commands(variant)):
                assert settings_of(command) == experiment.study.settings_for(variant, seed)


@pytest.mark.parametrize(
    ("name", "folders"),
    [
        ("calcutec-chains-on-new-queries", "calcutec-study(-seed.)?"),
        ("calcutec-circuit", "calcutec-circuit-study-."),
        ("calcutec-balanced-hints", "calcutec-hints-."),
        ("calcutec-cause-unstable", "calcutec-study(-unstable)?(-seed.)?"),
        ("arithmetic-sums-over-coverage", "arithmetic-sums-."),
    ],
)
def test_a_row_of_several_seeds_gives_the_command_of_each(claims, name, folders):
    used = [record for record in shipped() if re.fullmatch(folders, record.folder.name)]
    given = claims[name].command.split(" && ")
    assert len(used) > 1 and sorted(given) == sorted(record.command for record in used)


def test_every_shipped_record_belongs_to_one_variant_whatever_its_folder(tmp_path, monkeypatch):
    folders = [record.folder for record in shipped() if record.experiment != "bench"]
    for number, folder in enumerate(reversed(folders)):
        (tmp_path / str(number)).mkdir()
        shutil.copy(folder / "record.json", tmp_path / str(number))
    monkeypatch.setattr("pelican_lib.records.SHIPPED", tmp_path)
    studies = [each.study for each in catalogue.every().values()]
    used = [run for study in studies for variant in study.variants for run in study.runs(variant)]
    assert sorted(folders[-1 - int(run.folder.name)] for run in used) == sorted(folders)


def test_smoke_runs_under_a_variants_names_change_no_row(claims, tmp_path, monkeypatch):
    outcomes = open_record("calcutec-study-gpt2-6")["outcomes"].assign(r1r2=1.0)
    for seed in (1, 2):
        settings = catalogue.settings_for("calcutec", {"profile": "smoke", "seed": seed})
        out = tmp_path / "mine" / f"calcutec-study-gpt2-6-seed{seed}"
        save_record(settings, {"outcomes": outcomes}, fingerprint="", facts={}, out=out)
    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path / "mine"))
    printed = CliRunner().invoke(cli.app, ["claims"], catch_exceptions=False)
    assert printed.stdout == tables.describe([*claims.values()]) + "\n"
    assert re.findall(r"^(\w+) .*gpt2-6-(seed.):", printed.stderr, re.MULTILINE) == [
        ("Refused", "seed1"),
        ("Refused", "seed2"),
    ]


def test_a_record_with_a_variants_settings_is_used_and_said_to_be(tmp_path, monkeypatch):
    record, out = open_record("markup-rescored"), tmp_path / "mine" / "any name"
    perfect = {"outcomes": record["outcomes"].assign(correct=True)}
    save_record(catalogue.settings_of(record), perfect, fingerprint="", facts={}, out=out)
    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path / "mine"))
    command = ["claims", "markup-scan-rationale-and-markup"]
    printed = CliRunner().invoke(cli.app, command, catch_exceptions=False)
    assert printed.stderr == f"Used {out} as markup-rescored, variant logs, seed 0.\n"
    assert "ours: 100.0 [" in printed.stdout


def test_the_catalogue_loads_no_torch():
    code = (
        "import sys; from pelican_lib.experiments import catalogue; "
        "print(len(catalogue.every()) > 5, {'torch', 'transformers'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True set()"


def test_the_readmes_table_is_that_of_the_records():
    root = Path(__file__).parents[2]
    text = (root / "README.md").read_text(encoding="utf-8")
    assert text == headlines.readme(root), "Run `make notebooks`."


def test_the_shipped_records_stay_under_30_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*") if path.is_file()) < 30e6


def test_every_shipped_records_command_still_gives_its_settings():
    for record in shipped():
        if record.experiment != "bench":
            made, stored = settings_of(record.command), catalogue.settings_of(record)
            assert dict(made, save_model=None) == dict(stored, save_model=None), record.folder


def test_no_interval_in_points_reaches_past_what_is_possible(claims):
    rows = [row for row in claims.values() if re.search("in points|per cent", row.measure)]
    # Where one head pulls back, the rest carry over 100%.
    rows = [row for row in rows if not row.id.startswith("calcutec-circuit")]
    bounds = [(row.value.low, row.value.high) for row in rows if isinstance(row.value, Estimate)]
    finite = [abs(bound) for pair in bounds for bound in pair if math.isfinite(bound)]
    assert len(finite) > 40 and max(finite) <= 100 + 1e-9
