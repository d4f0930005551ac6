import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

import pelican_lib
from pelican_lib import cli
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import exam, stages
from pelican_lib.testbed import registry

FIRST_ADDER = str(Path(__file__).parents[1] / "stored" / "addition")  # in the notation `terse`
PROMPT = "x6 x19 x7 -> r1 ; x27 x25 x19 -> r2 ; x4 x6 x31 ->"
SWAPPED = "x6 x19 x7 -> r2 ; x27 x25 x19 -> r1 ; x4 x6 x31 ->"


@pytest.fixture(scope="module")
def calcutec():
    return pelican_lib.load("calcutec")


def pelican(*words):
    return CliRunner().invoke(cli.app, [*map(str, words)], catch_exceptions=False).stdout


def test_importing_the_package_and_listing_the_models_loads_no_torch():
    code = "import sys, pelican_lib, pelican_lib.testbed.registry as s; s.listing()"
    code += "; pelican_lib.run, pelican_lib.compare; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_listed_folder_opens_with_plain_transformers():
    rows = json.loads(pelican("models", "--json"))
    assert {row["name"] for row in rows} >= {"adder", "scan", "calcutec", "calcutec-paper-world"}
    for row in rows:
        ours, tokenizer = (
            pelican_lib.load(row["name"]),
            AutoTokenizer.from_pretrained(row["folder"]),
        )
        assert tokenizer(" ".join(ours.words))["input_ids"] == list(range(len(ours.words)))
        assert pelican_lib.load(row["folder"]).record == ours.record


def test_the_model_cards_example_adds(capsys):
    record = registry.locate("adder")[0]
    folder, asked = record.folder / "model", record["outcomes"]["prompt"][0]
    first, second = (int("".join(filter(str.isdigit, part))) for part in asked.split("+"))
    exec((folder / "README.md").read_text().split("```")[1][6:], {"folder": folder})
    assert capsys.readouterr().out.split(">")[1].split()[1::2] == list(str(first + second))
    weights = AutoModelForCausalLM.from_pretrained(folder).num_parameters()
    assert weights == record.facts["parameters"]


@pytest.mark.parametrize(
    ("name", "text", "answer"),
    [
        ("adder", "4758 + 4742", "9500"),
        ("adder", " 31,415,926,535,897+1 = ?", "31415926535898"),
        ("adder", f"{3**209} + {7**118}", str(3**209 + 7**118)),
        (FIRST_ADDER, "4758 + 4742", "9500"),
        ("scan", "jump around left thrice", " ".join(["LEFT JUMP"] * 12)),
        ("scan", "Jump left after walk twice.", "WALK WALK LEFT JUMP"),
        ("calcutec", "x6 x19 x7→r1; x27 x25 x19→r2; x4 x6 x31", "r1"),
    ],
    ids=lambda value: value[:20],
)
def test_what_a_person_types(name, text, answer):
    assert pelican_lib.load(name).ask(text).answer == answer


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("adder", "1" * 101 + " + 1", "at most 100 digits"),
        ("adder-no-markup", "123456789012345 + 1", "14 digits at most, not 15"),
        ("adder", "1.5 + 2", "'1.5 \\+ 2' is not a sum"),
        ("adder", "-3 + 2", "not a sum"),
        ("adder", "  ", "empty"),
        ("scan", "jump backwards", "'backwards' is not a word"),
        ("scan", "left jump", "not a SCAN command"),
        ("calcutec", "x1 x99 ->", "'x99' is not a word"),
        ("calcutec", "x1 x2 -> r1 ;", "ends with its query"),
        ("calcutec", "x1 " * 600, "601 tokens, and the limit is 512"),
        ("ader", "1 + 1", "Did you mean 'adder'"),
        ("theory", "1 + 1", "kept no weights"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_named(name, text, cause):
    with pytest.raises(PelicanError, match=cause):
        pelican_lib.load(name).ask(text)


def test_ask_all_takes_any_iterable_of_texts():
    adder = pelican_lib.load("adder")
    assert [reply.answer for reply in adder.ask_all(f"{n} + 9" for n in (1, 2))] == ["10", "11"]
    for texts, cause in [("1 + 1", "For one, use ask"), (["1 + 1", 2], "Input 2: An input is")]:
        with pytest.raises(PelicanError, match=cause):
            adder.ask_all(texts)


def test_a_file_gives_the_recorded_completions(tmp_path):
    rows = registry.locate("adder")[0]["outcomes"].query("variant == 'both'")[::100]
    sums = ["".join(c for c in prompt if c in "0123456789+") for prompt in rows["prompt"]]
    (tmp_path / "sums.txt").write_text("\r\n\r\n".join(sums), encoding="utf-16")
    found = json.loads(pelican("ask", "adder", "--file", tmp_path / "sums.txt", "--json"))
    assert [row["completion"] for row in found] == list(rows["completion"])
    assert [int(row["answer"]) for row in found] == [sum(map(int, s.split("+"))) for s in sums]
    (tmp_path / "sums.txt").write_text("1 + 1\n\none + 1\n")
    with pytest.raises(PelicanError, match=r"sums\.txt, line 3"):
        pelican("ask", "adder", "--file", tmp_path / "sums.txt")


@pytest.mark.parametrize("chain", [False, True])
def test_asking_agrees_with_the_exam(calcutec, chain):
    world = calcutec.language.world
    prompt_set = exam.draw_prompt_set(world, *exam.HEADLINE, 4, chain, 6, 4, 0)
    replies = calcutec.ask_all([prompt.text(chain=chain) for prompt in prompt_set.prompts])
    right = [f"r{1 + (prompt.query.label ^ prompt.flipped)}" for prompt in prompt_set.prompts]
    marks = stages.answer(calcutec.network, prompt_set)["correct"]
    assert [reply.answer == word for reply, word in zip(replies, right, strict=True)] == [*marks]


def test_the_next_tokens_and_the_attention(calcutec):
    logits = calcutec.network(torch.tensor([calcutec.encode(PROMPT)])).logits[0, -1].detach()
    assert [*calcutec.next_tokens(PROMPT, 3)] == pytest.approx(logits.softmax(0).topk(3)[0], 1e-4)
    weights = calcutec.attention(PROMPT, 10).to_numpy()
    assert weights.sum(axis=1) == pytest.approx(1, abs=1e-5) and not weights[:, 11:].any()
    assert not weights[0, :3].any() and weights[0, 3] > 0, "a local layer sees 8 tokens"


@pytest.mark.parametrize(
    ("name", "text", "raw"),
    [
        ("calcutec", PROMPT, False),
        ("calcutec", "x6 x19 -> r1 .", True),
        ("adder", "47 + 85", False),
    ],
)
def test_log_probs_are_those_of_a_plain_forward_pass(name, text, raw):
    model = pelican_lib.load(name)
    tokens = torch.tensor([model.encode(text, raw=raw)])
    with torch.no_grad():
        output = model.network(tokens, labels=tokens)
    expected = output.logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])[:, 0]
    found = model.log_probs(text, raw=raw)
    assert [word for _, word in found.index] == [model.words[token] for token in tokens[0]]
    np.testing.assert_allclose(found, [np.nan, *expected], atol=1e-3)
    assert -found.mean() == pytest.approx(output.loss.item(), abs=1e-3)


def test_a_single_token_has_no_log_probability(calcutec):
    assert calcutec.log_probs("x6", raw=True).isna().tolist() == [True]


def test_activations_are_those_of_a_plain_forward_pass(calcutec):
    folder = calcutec.record.folder / "model"
    network = AutoModelForCausalLM.from_pretrained(
        folder, attn_implementation="eager", dtype=torch.float32
    ).requires_grad_(False)
    tokens = torch.tensor([calcutec.encode(PROMPT)])
    output = network(tokens, output_hidden_states=True, output_attentions=True)
    found = calcutec.activations(PROMPT)
    assert len(found["residual"]) == len(found["heads"]) == network.config.num_hidden_layers
    for layer, block in enumerate(network.model.layers):
        residual, weights = output.hidden_states[layer][0], output.attentions[layer][0]
        values = block.self_attn.v_proj(block.input_layernorm(residual))
        heads = torch.einsum("hqk,khd->qhd", weights, values.unflatten(1, (len(weights), -1)))
        np.testing.assert_allclose(found["residual"][layer], residual, atol=1e-3)
        np.testing.assert_allclose(found["heads"][layer], heads, atol=1e-3)


def test_patching_the_only_token_that_differs_moves_the_odds_all_the_way(calcutec):
    effects = calcutec.patch(PROMPT, PROMPT.replace("x31", "x30"), ("r1", "r2")).to_numpy()
    assert effects[0] == pytest.approx(np.eye(16)[14], abs=1e-3)
    assert effects[:, :14] == pytest.approx(0, abs=1e-3)
    with pytest.raises(PelicanError, match="as long"):
        calcutec.patch(PROMPT, "x1 " + SWAPPED)


def test_the_first_wrong_step_of_a_sum_is_marked():
    language = pelican_lib.load(FIRST_ADDER).language
    written = "A 7 5 c1 A 2 B 4 8 c1 B 2 C 1 > C 1 B 2 A 2 ."
    steps = language.check("47 + 85", written.split())
    assert [(s.status, s.reason) for s in steps] == [("rule", ""), ("wrong", "not B 4 8 c1 B 3")]
