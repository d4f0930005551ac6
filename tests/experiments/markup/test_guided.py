import string
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import jupytext
import pandas as pd
import pytest
import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from pelican_lib.experiments.markup.conditions import Condition, fingerprint, own_conditions
from pelican_lib.experiments.markup.guided import figures, stages
from pelican_lib.experiments.markup.guided.experiment import STUDY
from pelican_lib.experiments.markup.guided.settings import Settings
from pelican_lib.experiments.markup.guided.stages.guides import FormGuide, VerifierGuide
from pelican_lib.inference.local import LocalModel
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.prompts import solution
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant

VOCABULARY = {symbol: index for index, symbol in enumerate(["<end>", *string.printable])}


@pytest.fixture(scope="module")
def babbler():
    """A model with random weights that writes a character at a time."""
    characters = Tokenizer(models.WordLevel(VOCABULARY, "<end>"))
    characters.pre_tokenizer = pre_tokenizers.Split(Regex("[\\s\\S]"), "isolated")
    characters.decoder = decoders.Fuse()
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=len(VOCABULARY), num_hidden_layers=1, eos_token_id=0, **sizes)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=characters, eos_token="<end>")
    return LocalModel(LlamaForCausalLM(config).eval(), tokenizer)


def test_form_makes_babble_readable_and_only_the_verifier_makes_it_right(babbler):
    settings = Settings(profile="smoke", retries=900)
    sums = [Sum(1, 2), Sum(4, 4), Sum(5, 0)]
    record = stages.evaluate(settings, babbler, [Condition(Addition(1, 1), Variant.NEITHER, sums)])
    unaided, form, verifier = (
        rows for _, rows in record["outcomes"].groupby("guidance", sort=False)
    )
    assert not unaided["completion"].str.fullmatch(r"( \d)+").any()
    assert form["completion"].str.fullmatch(r"( \d)+").all() and not form["correct"].all()
    assert verifier["correct"].all() and verifier["interventions"].sum() > 0
    assert "model" in record.facts["inputs"]  # it isn't the one that the settings name
    assert form["interventions"].sum() == 0 and len(figures.summary(record)) == 3


@pytest.mark.parametrize(("retries", "mended"), [(50, True), (0, False)])
def test_only_the_rejected_step_is_drawn_again(babbler, retries, mended):
    task, problem = Addition(), Sum(58, 67)
    right = solution(task, problem, Variant.BOTH) + "\n"
    slip = right.index("write B 2") + len("write B ")
    guide = VerifierGuide(babbler, Condition(task, Variant.BOTH, [problem]), retries, 1.0, seed=0)
    written = []
    while written[-1:] != [0]:
        logits = torch.full([len(VOCABULARY)], -100.0)
        logits[VOCABULARY[right[min(len(written), len(right) - 1)]]] = 0.0
        if len(written) == slip:  # the wrong digit is the likelier, but not by much
            logits[VOCABULARY["9"]] = 0.5
        written.append(guide(0, written, logits))
    assert guide.form.text(written[:-1]) == (
        right if mended else right.replace("write B 2", "write B 9")
    )
    assert (guide.interventions[0] > 0) == mended


class Echo(Task):
    def instruction(self, problem, markup):
        return problem

    def explanation(self, problem, markup):
        return [f"The word is {problem}."]

    def output(self, problem, markup):
        return problem


def test_the_default_check_leaves_a_step_in_other_words_as_the_model_wrote_it(babbler):
    own = "\nIt says soup.\nOutput: soup\n"
    guide = VerifierGuide(babbler, Condition(Echo(), Variant.BOTH, ["soup"]), 3, 1.5, seed=0)
    written = []
    while written[-1:] != [0] and len(written) < 1000:
        logits = torch.zeros(len(VOCABULARY))
        logits[VOCABULARY[own[min(len(written), len(own) - 1)]]] = 4.0
        written.append(guide(0, written, logits))
    assert guide.form.text(written[:-1]) == own and guide.interventions == [3]


def test_the_form_lets_a_character_be_written_byte_by_byte():
    def decode(tokens):
        return bytes(tokens).decode(errors="replace")

    model = SimpleNamespace(decode=decode, tokenizer=SimpleNamespace(eos_token_id=0))
    guide, written = FormGuide(model, Condition(Echo(), Variant.NEITHER, ["龍"])), []
    for byte in " 龍\n".encode():
        written.append(guide(0, written, torch.eye(256)[byte]))
    assert decode(written) == " 龍\n"


def test_a_guides_gain_is_paired_with_the_unaided_completion_of_each_problem():
    steps = {"unaided": [0.0, 0.5, 0.75], "form": [0.75, 0.5, 0.0], "verifier": [0.25, 0.75, 1.0]}
    table = pd.DataFrame(steps).melt(var_name="guidance", value_name="right_steps")
    assert str(figures.gain(table, "verifier")) == "25.0 [25.0, 25.0]"
    assert str(figures.gain(table, "form")) == "0.0 [-186.3, 186.3]"  # t(2) = 4.303, s = 75


def test_a_run_of_a_few_problems_makes_no_claim():
    record = STUDY.run("short")
    steps = record["outcomes"].groupby("guidance")["right_steps"].mean()
    assert f"by {100 * (steps['verifier'] - steps['unaided']):+.1f} [" in figures.reading(record)
    quick = replace(record, settings=Settings(profile="quick").model_dump())
    assert "too small to measure" in figures.reading(quick)


def test_the_chapter_s_visible_cells_run_without_the_folded_ones():
    chapter = jupytext.read(Path(__file__).parents[3] / "notebooks" / "10_verifying.py")
    folded, names = {"hide-input", "hide-cell", "remove-cell"}, {}
    for cell in chapter.cells:
        if cell.cell_type == "code" and folded.isdisjoint(cell.metadata.get("tags", ())):
            exec(cell.source, names)
    assert "first_slip" in names


def test_the_code_still_makes_the_prompts_of_each_shipped_record():
    record = STUDY.run("short")
    assert fingerprint(own_conditions(Settings(**record.settings))) == record.fingerprint
