import itertools
import re
from pathlib import Path

import pytest

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup.trained import data, figures, stages
from pelican_lib.experiments.markup.trained.settings import Settings
from pelican_lib.experiments.markup.trained.study import STUDY
from pelican_lib.markup.variants import Variant
from pelican_lib.records import open_record, shipped
from pelican_lib.training import models

TERSE = Path(__file__).parents[2] / "stored" / "addition"


def examples(settings, variant, count):
    return list(itertools.islice(data.training_examples(settings, variant, "training"), count))


def test_training_never_shows_a_number_of_more_than_five_digits():
    numbers = [
        number.split()
        for example in examples(Settings(), Variant.NEITHER, 2000)
        for number in " ".join(example.prompt[1:-1]).split("+")
    ]
    assert set(map(len, numbers)) == {1, 2, 3, 4, 5}


def test_every_variant_meets_the_same_sums_and_as_many_tokens():
    settings, tokens, digits = Settings(), [], []
    for variant in Variant:
        drawn = examples(settings, variant, 40 * data.batch_size(settings, variant))
        tokens.append(sum(len(example.taught) for example in drawn))
        digits.append([sorted(filter(str.isdigit, example.prompt)) for example in drawn[:50]])
    assert max(tokens) < 1.08 * min(tokens)
    assert all(each == digits[0] for each in digits)  # sorted, since some questions are shuffled


def test_scan_is_tested_on_commands_that_neither_training_nor_validation_shows():
    settings = Settings(task="scan", problems=1000)
    tested = {str(command) for command in data.held_out_problems(settings)}
    shown = {
        " ".join(example.prompt[1:-1]) for example in examples(settings, Variant.NEITHER, 5000)
    }
    assert not tested & (shown | set(map(str, data.validation_problems(settings)["short"])))
    assert len(tested) == 3920 + 800


def test_a_split_inside_the_training_set_never_meets_the_real_test():
    settings = Settings(task="scan", training_length=15, problems=20)
    assert {data.length(c) for c in data.held_out_problems(settings)[20:]} == set(range(16, 23))
    trained = examples(settings, Variant.NEITHER, 3000)
    assert max(len(example.completion) - 2 for example in trained) == 15


def test_the_long_sums_have_two_long_numbers_and_the_hard_ones_are_what_they_say():
    settings = STUDY.settings_for("adder")
    assert {s.lengths for s in data.held_out_problems(settings)[-100:]} == {(100, 100)}
    assert max(map(data.length, data.validation_problems(settings)["long"])) == 30
    carried, repeated, unequal = data.hard_sums(settings).values()
    assert all(column.carry for problem in carried for column in problem.columns)
    assert all(len({*str(p.first)}) == len({*str(p.second)}) == 1 for p in repeated)
    assert all(min(p.lengths) <= 4 and max(p.lengths) == 100 for p in unequal)


@pytest.mark.parametrize("task", ["addition", "scan"])
def test_a_smoke_run_records_each_variant_at_each_length(task):
    record = stages.run(Settings(profile="smoke", task=task, variants="both,neither", problems=1))
    table = figures.summary(record)
    assert list(table.index) == ["rationale and markup", "neither"]
    assert list(table.columns[:2]) == ([5, 6] if task == "addition" else [22, 24])
    assert models.load(record.folder).num_parameters() == record.facts["parameters"]


def test_the_only_new_phrases_of_long_commands_do_a_turn_and_a_verb_twelve_times():
    record = open_record("markup-trained-scan")
    rows = record["outcomes"].query("variant == 'rationale_only' and length > 22")
    new = rows["prompt"].str.contains(r"(?:walk|look|run|jump) around \w+ thrice")
    table = figures.by_novelty(record).loc["rationale only"]
    for name, part in (("known phrases", rows[~new]), ("a new phrase", rows[new])):
        cell = table[f"{name} (n = {len(part):,})"]
        assert cell.startswith(f"{100 * part['correct'].mean():.0f} [")


def test_the_code_still_makes_the_data_of_each_shipped_record():
    records = [record for record in shipped() if record.experiment == Settings.EXPERIMENT]
    assert records
    for record in records:
        assert data.fingerprint(Settings(**record.settings)) == record.fingerprint


def test_a_stored_terse_model_writes_what_its_record_says_and_compares():
    model = pelican_lib.load(TERSE, "both")
    rows = model.record["outcomes"].query("variant == 'both'")[-8:]
    sums = [re.sub(r"[^\d+]", "", prompt) for prompt in rows["prompt"]]
    replies = model.ask_all(sums)
    assert [reply.completion for reply in replies] == list(rows["completion"])
    totals = [str(sum(map(int, text.split("+")))) for text in sums]
    right = [reply.answer == total for reply, total in zip(replies, totals, strict=True)]
    assert list(rows["correct"]) == right and any(right)
    assert pelican_lib.compare(TERSE).table["n"].sum() == len(model.record["outcomes"])


def test_nothing_is_trained_in_the_terse_notation():
    with pytest.raises(PelicanError, match="notation 'terse'"):
        stages.run(Settings(profile="smoke", notation="terse"))
