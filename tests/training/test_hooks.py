import copy

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, GPTNeoXConfig, MambaConfig

from pelican_lib.errors import PelicanError
from pelican_lib.inference.tokens import greedy, log_probabilities
from pelican_lib.training import hooks, models
from pelican_lib.training.recipes import blocks
from pelican_lib.training.settings import TrainingSettings

TOKENS = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
IDS = torch.tensor([TOKENS])
SIZES = {"vocab_size": 10, "hidden_size": 16, "num_hidden_layers": 2}


@pytest.fixture(params=["fast", "paper"])
def model(request):
    settings = TrainingSettings(recipe=request.param, width=16, heads=2, layers=2)
    model = models.untrained(settings, 10, 32, seed=0).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for weight in model.parameters():  # GPT-2's own start is too flat to show an effect
        weight.normal_(std=0.5, generator=generator)
    return model


def with_weights_zeroed(model, layer, head):
    """An ablation that needs no hook."""
    model = copy.deepcopy(model)
    block, features = blocks(model)[layer], slice(8 * head, 8 * head + 8)
    if hasattr(block, "attn"):
        block.attn.c_proj.weight[features] = 0
    else:
        block.self_attn.o_proj.weight[:, features] = 0
    return model


def assert_reads_as_transformers(model):
    residual, weights = hooks.read(model, "residual", TOKENS), hooks.attention(model, TOKENS)
    model.set_attn_implementation("eager")
    with torch.no_grad():
        output = model(IDS, output_hidden_states=True, output_attentions=True)
    np.testing.assert_allclose(residual, torch.cat(output.hidden_states[:-1]), atol=1e-4)
    np.testing.assert_allclose(weights, torch.cat(output.attentions), atol=1e-5)
    assert hooks.read(model, "heads", TOKENS).shape == (2, len(TOKENS), 2, 8)


def test_reading_gives_what_transformers_reports(model):
    assert_reads_as_transformers(model)


def test_another_architecture_is_read_too():
    config = GPTNeoXConfig(**SIZES, num_attention_heads=2, intermediate_size=16)
    assert_reads_as_transformers(AutoModelForCausalLM.from_config(config).eval())


def test_a_model_without_attention_says_so():
    with pytest.raises(PelicanError, match="no attention"):
        hooks.attention(AutoModelForCausalLM.from_config(MambaConfig(**SIZES)), TOKENS)


def test_a_removed_head_is_gone_in_the_forward_pass_and_in_the_engine(model):
    whole = model(IDS).logits[0].log_softmax(-1)
    ablated, zeroed = hooks.without(model, [(0, 1)]), with_weights_zeroed(model, 0, 1)
    expected = zeroed(IDS).logits[0].log_softmax(-1)
    assert (expected - whole).abs().max() > 0.05
    np.testing.assert_allclose(ablated(IDS).logits[0].log_softmax(-1), expected, atol=1e-4)
    (scores,) = log_probabilities(ablated, [TOKENS], [range(len(TOKENS))])
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    assert torch.equal(model(IDS).logits[0].log_softmax(-1), whole)

    prompts = [TOKENS[start:] for start in range(len(TOKENS))]
    written = [greedy(each, prompts, max_new_tokens=6) for each in (ablated, zeroed, model)]
    assert written[0] == written[1] != written[2]


def test_a_replaced_residual_stream_takes_effect_in_the_engine(model):
    whole = model(IDS).logits[0, -1].log_softmax(-1)
    with hooks.attach(model, "residual", lambda layer, residual: -residual if layer else None):
        expected = model(IDS).logits[0, -1].log_softmax(-1)
        (scores,) = log_probabilities(model, [TOKENS], [[-1]])[0]
    assert (expected - whole).abs().max() > 0.05
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_a_hook_on_attention_weights_is_never_ignored(model):
    replacing = hooks.attach(model, "attention", lambda layer, weights: 0 * weights)
    with replacing, pytest.raises(PelicanError, match="can't be replaced"):
        model(IDS)
    reading = hooks.attach(model, "attention", lambda layer, weights: None)
    with reading, pytest.raises(PelicanError, match="own forward pass"):
        log_probabilities(model, [TOKENS], [[-1]])


@pytest.mark.parametrize("name", ["residual", "heads", "attention"])
def test_a_hook_that_fails_leaves_the_model_as_it_was(model, name):
    names, logits = [*model.state_dict()], model(IDS).logits
    with pytest.raises(ZeroDivisionError), hooks.attach(model, name, lambda *_: 1 / 0):
        model(IDS)
    assert [*model.state_dict()] == names and model.config._attn_implementation == "sdpa"
    assert torch.equal(model(IDS).logits, logits)


def test_patching_an_embedding_is_changing_that_token(model):
    def log_odds(tokens):
        logits = model(torch.tensor([tokens])).logits[0, -1]
        return float(logits[0] - logits[1])

    source = [(token + 1) % 10 for token in TOKENS]
    mixed = [[*TOKENS[:i], source[i], *TOKENS[i + 1 :]] for i in range(len(TOKENS))]
    start, end = log_odds(TOKENS), log_odds(source)
    expected = [(log_odds(tokens) - start) / (end - start) for tokens in mixed]
    assert hooks.patch(model, source, TOKENS, (0, 1))[0] == pytest.approx(expected, abs=1e-3)
