"""Both engines against the model's own forward pass, a whole sequence at a time."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModelForCausalLM

from pelican_lib.errors import PelicanError
from pelican_lib.inference import engine, layers, tokens, tree_engine
from pelican_lib.inference.tree import PrefixTree, guess
from pelican_lib.inference.tree_engine import TreeEngine

VOCABULARY = 23
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
MODERN = {"intermediate_size": 48, "num_key_value_heads": 2, "head_dim": 8}
OPTIONS = {
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 48},
    "mistral": MODERN | {"sliding_window": 5},
    "gemma3_text": MODERN
    | {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32, "init_std": 0.3},
    "bloom": {},
    "mamba": {},
}


def tiny(kind):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        kind,
        vocab_size=VOCABULARY,
        max_position_embeddings=256,
        initializer_range=0.3,  # large weights, so that a wrong mask or position shows
        **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0),
        **SIZES | OPTIONS.get(kind, MODERN),
    )
    return AutoModelForCausalLM.from_config(config).eval()


@torch.no_grad()
def naive_log_probabilities(model, sequence):
    logits = model(torch.tensor([sequence], device=model.device)).logits[0]
    return logits.float().log_softmax(-1).cpu().numpy()


def naive_greedy(model, prompt, limit, stop_ids=()):
    new = []
    while len(new) < limit and not set(new) & set(stop_ids):
        new.append(int(naive_log_probabilities(model, prompt + new)[-1].argmax()))
    return new


def family(seed, prefix_length=9, count=6):
    random = np.random.default_rng(seed)
    prefix = random.integers(1, VOCABULARY, prefix_length).tolist()
    return [prefix + random.integers(1, 4, random.integers(1, 7)).tolist() for _ in range(count)]


def check_against_naive(model, tolerance=2e-4):
    for prompts in (family(0), [*family(1), *family(2, count=2), [5]]):
        positions = [range(len(prompt)) for prompt in prompts]
        for prompt, found in zip(
            prompts, tokens.log_probabilities(model, prompts, positions), strict=True
        ):
            np.testing.assert_allclose(
                found, naive_log_probabilities(model, prompt), atol=tolerance
            )
        stop_ids = naive_greedy(model, prompts[0], 3)[-1:]
        assert tokens.greedy(model, prompts, max_new_tokens=6, stop_ids=stop_ids) == [
            naive_greedy(model, prompt, 6, stop_ids) for prompt in prompts
        ]


@pytest.mark.parametrize("kind", [*layers.ARCHITECTURES, "opt", "bloom", "mamba"])
def test_every_architecture_equals_its_own_forward_pass(kind):
    model = tiny(kind)
    assert isinstance(engine.engine_for(model), TreeEngine) == (kind in layers.ARCHITECTURES)
    check_against_naive(model)


@pytest.mark.cuda
@pytest.mark.parametrize("kind", ["gpt2", "llama", "nanochat", "mistral", "opt"])
def test_a_gpu_equals_its_own_forward_pass(kind):
    check_against_naive(tiny(kind).cuda(), tolerance=2e-3)


@pytest.mark.parametrize(
    ("device", "dtype"),
    [("cpu", torch.bfloat16), pytest.param("cuda", torch.float16, marks=pytest.mark.cuda)],
)
def test_half_precision_stays_near_full_precision(device, dtype):
    prompts = family(0)
    exact = np.concatenate(tokens.log_probabilities(tiny("llama"), prompts, [[-1]] * 6))
    half = tiny("llama").to(device, dtype)
    found = np.concatenate(tokens.log_probabilities(half, prompts, [[-1]] * 6))
    assert np.abs(found - exact).mean() < 0.1
    first = [row[0] for row in tokens.greedy(half, prompts, max_new_tokens=3)]
    assert (exact[range(6), first] > exact.max(1) - 0.3).all()


SEQUENCES = st.lists(st.lists(st.integers(1, 2), min_size=1, max_size=12), min_size=1, max_size=6)


@given(SEQUENCES)
def test_the_tree_has_each_prefix_once_and_knows_its_ancestors(sequences):
    tree = PrefixTree([np.array(sequence) for sequence in sequences])
    assert len(tree) == len({tuple(s[: n + 1]) for s in sequences for n in range(len(s))})
    for sequence, path in zip(sequences, tree.paths, strict=True):
        assert tree.tokens[path].tolist() == sequence
        assert tree.depths[path].tolist() == list(range(len(sequence)))
        for depth, node in enumerate(path):
            assert [n for n in range(node + 1) if node < tree.ends[n]] == list(path[: depth + 1])


LLAMA = tiny("llama")
USED_ENGINE = TreeEngine(LLAMA)  # shared, so each example meets what the last one left


@settings(max_examples=25)
@given(SEQUENCES, st.integers(1, 9), st.integers(1, 5), st.integers(1, 6), st.integers(0, 11))
def test_results_depend_on_no_size_and_no_earlier_call(sequences, chunk, block, rows, skip):
    USED_ENGINE.chunk, USED_ENGINE.block, USED_ENGINE.batch_size = chunk, block, rows
    arrays = [np.array(sequence) for sequence in sequences]
    positions = [np.arange(skip, len(sequence)) for sequence in sequences]
    expected = np.concatenate([naive_log_probabilities(LLAMA, s)[skip:] for s in sequences])
    found = np.full_like(expected, np.nan)
    for requests, places, logits in USED_ENGINE.read(arrays, positions):
        found[requests] = logits.log_softmax(-1)[places]
    np.testing.assert_allclose(found, expected, atol=2e-4)

    writer = tokens.Greedy(len(arrays), 3, [7, 11])
    assert sorted(USED_ENGINE.write(arrays, 3, writer)) == list(range(len(arrays)))
    assert writer.written == [naive_greedy(LLAMA, s, 3, [7, 11]) for s in sequences]


def test_a_guess_follows_the_longest_match():
    assert guess([1, 2, 3, 4, 5, 6, 9, 3, 4, 7, 1, 2, 3, 4], 2) == [5, 6]
    assert guess([1, 2, 3], 2) == []


@pytest.mark.parametrize("kind", ["gpt2", "mistral"])
@pytest.mark.parametrize("prefix_length", [0, 9])
def test_guessing_ahead_saves_passes_and_changes_no_token(kind, prefix_length, monkeypatch):
    model, prompts = tiny(kind), family(3, prefix_length, count=3)
    expected = [naive_greedy(model, prompt, 12) for prompt in prompts]
    wholes = [prompt + new for prompt, new in zip(prompts, expected, strict=True)]
    random = np.random.default_rng(0)

    def mostly_right(so_far, count):
        future = next(whole for whole in wholes if whole[: len(so_far)] == so_far)[len(so_far) :]
        return [token * (random.random() < 0.8) for token in future[: random.integers(count + 1)]]

    monkeypatch.setattr(tree_engine, "guess", mostly_right)
    guessing, writer, passes = TreeEngine(model), tokens.Greedy(3, 12, ()), []
    guessing.free_tokens = 24
    guessing.model.register_forward_hook(lambda *_: passes.append(1))
    list(guessing.write([np.array(prompt) for prompt in prompts], 12, writer))
    assert writer.written == expected
    assert len(passes) < 12


def test_batches_follow_prefixes_and_respect_the_memory_limit(monkeypatch):
    prompts = [np.array(p) for p in family(0, 200, 30) + family(1, 200, 30)]
    batches = TreeEngine(LLAMA)._batches(prompts, 10)
    assert sorted(sorted(rows) for rows, _ in batches) == [list(range(30)), list(range(30, 60))]
    assert [shared for _, shared in batches] == [200, 200]
    monkeypatch.setattr(tree_engine, "CACHE_BYTES", 256 * 160)  # 160 tokens of this model
    assert max(len(rows) for rows, _ in TreeEngine(LLAMA)._batches(prompts, 10)) <= 16


@pytest.mark.parametrize("kind", ["gpt2", "opt"])
def test_a_model_in_training_is_left_alone_and_read_without_dropout(kind):
    model = tiny(kind)
    expected = naive_log_probabilities(model, [1, 2, 3])
    before = repr(model), model.config._attn_implementation
    [found] = tokens.log_probabilities(model.train(), [[1, 2, 3]], [[-1, 0]], candidates=[4, 2])
    np.testing.assert_allclose(found, expected[[2, 0]][:, [4, 2]], atol=2e-4)
    assert model.training
    assert (repr(model), model.config._attn_implementation) == before
    model(torch.tensor([[1, 2]])).logits.sum().backward()


def test_nothing_asked_is_nothing_answered():
    assert tokens.greedy(LLAMA, [], max_new_tokens=1) == []
    assert tokens.log_probabilities(LLAMA, [], []) == []
    assert tokens.log_probabilities(LLAMA, [[1]], [[]])[0].shape == (0, VOCABULARY)


def test_the_window_can_be_filled_exactly():
    assert len(tokens.greedy(tiny("gpt2"), [[1] * 254], max_new_tokens=3)[0]) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tokens.greedy(LLAMA, [[1] * 255], max_new_tokens=3), "window is 256"),
        (lambda: tokens.greedy(LLAMA, [[1], []], max_new_tokens=3), "Prompt 1 must"),
        (lambda: tokens.greedy(LLAMA, [[99]], max_new_tokens=3), "outside the vocabulary"),
        (lambda: tokens.greedy(LLAMA, [[1]], max_new_tokens=0), "at least 1"),
        (lambda: tokens.greedy(LLAMA, [[1]], max_new_tokens=1, batch_size=0), "batch size"),
        (lambda: tokens.log_probabilities(LLAMA, [[1]], [[1]]), "position is outside"),
        (lambda: tokens.log_probabilities(LLAMA, [[1]], []), "lists of positions"),
        (lambda: tokens.log_probabilities(LLAMA, [[1]], [[0]], [99]), "candidate"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(PelicanError, match=message):
        call()


def test_a_model_that_overflows_is_reported():
    model = tiny("llama")
    model.model.norm.weight.data[0] = torch.nan
    with pytest.raises(PelicanError, match="NaN"):
        tokens.greedy(model, [[1, 2]], max_new_tokens=1)
