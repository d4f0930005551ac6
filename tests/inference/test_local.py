"""Text in and out of a local model, against transformers' own forward pass and `generate`."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference.encoding import encode_all
from pelican_lib.inference.interface import Completion
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.plain_engine import PlainEngine
from pelican_lib.inference.writer import TextWriter, sampler

PROMPTS = ["the pelican flew", "the pelican ate the soup", "the fish", "12 times"]


def naive_score(local, context_ids, continuation_ids):
    with torch.no_grad():
        logits = local.model(torch.tensor([context_ids + continuation_ids])).logits[0]
    rows = logits[len(context_ids) - 1 : -1].log_softmax(-1)
    return sum(float(row[token]) for row, token in zip(rows, continuation_ids, strict=True))


def count_passes(local):
    passes = []
    local.engine.model.register_forward_hook(lambda *_: passes.append(1))
    return passes


def test_scores_equal_the_models_own(local):
    pairs = [(p, label) for p in PROMPTS for label in (" soup", " soup and fish", " it")] * 2
    expected = [naive_score(local, *local.tokenizer(list(pair))["input_ids"]) for pair in pairs]
    np.testing.assert_allclose(local.score(pairs), expected, atol=1e-4)


def test_a_token_across_the_join_belongs_to_the_continuation(local):
    scores = local.score([("the", " soup"), ("the ", "soup"), ("the so", "up")])
    np.testing.assert_allclose(scores, scores[0], atol=1e-5)


def test_an_empty_context_is_the_start_of_a_text(local):
    expected = naive_score(local, [0], local.tokenizer("the soup")["input_ids"])
    assert local.score([("", "the soup")])[0] == pytest.approx(expected, abs=1e-4)
    assert local.generate([""], max_new_tokens=2)[0].tokens == 2
    assert local.score([]).shape == (0,)
    assert local.generate([], max_new_tokens=2) == []


def test_special_tokens_in_a_text_stay_text(local):
    assert 0 not in local.encode(["the <|endoftext|>"])[0]


@pytest.mark.parametrize("batch_size", [1, 3, None])
def test_completions_equal_those_of_generate(model_folder, batch_size):
    local = LocalModel.load(str(model_folder), "cpu", "fp32", batch_size=batch_size)
    for prompt, found in zip(PROMPTS, local.generate(PROMPTS, max_new_tokens=8), strict=True):
        inputs = local.tokenizer(prompt, return_tensors="pt")["input_ids"]
        output = local.model.generate(inputs, max_new_tokens=8, do_sample=False)
        text = local.tokenizer.decode(output[0, inputs.shape[1] :])
        assert found == Completion(text, "length", 8)


@pytest.mark.cuda
def test_a_gpu_scores_and_samples_like_a_cpu(model_folder, local):
    gpu = LocalModel.load(str(model_folder), "cuda", "fp32")
    pairs = [(prompt, " soup and fish") for prompt in PROMPTS]
    np.testing.assert_allclose(gpu.score(pairs), local.score(pairs), atol=1e-2)
    options = {"max_new_tokens": 4, "temperature": 1.0}
    assert gpu.generate(PROMPTS, **options) == local.generate(PROMPTS, **options)


def scripted(local, texts):
    scripts = [[*local.tokenizer(text)["input_ids"], 0] for text in texts]
    return lambda row, generated, logits: scripts[row][len(generated)]


def test_each_row_stops_on_its_own_even_inside_a_token(local):
    choose = scripted(local, [" the soup and it", " fish", " fish é", " it it it it it it"])
    assert local.generate(PROMPTS, max_new_tokens=5, stop=["and", "up a"], choose=choose) == [
        Completion(" the so", "stop", 3),
        Completion(" fish", "stop", 2),
        Completion(" fish é", "stop", 5),
        Completion(" it it it it it", "length", 5),
    ]


@pytest.mark.parametrize("engine", ["tree", "guessing", "plain"])
def test_choose_can_take_tokens_back_and_always_sees_the_right_logits(local, engine):
    local.engine.free_tokens = 24 * (engine == "guessing")
    if engine == "plain":
        local.engine = PlainEngine(local.model)
    prompts = ["the soup and the soup and the", "the soup and it and it and"]
    ids, rewound = local.tokenizer(prompts)["input_ids"], set()

    def choose(row, generated, logits):
        expected = local.model(torch.tensor([ids[row] + generated])).logits[0, -1]
        torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)
        if len(generated) == 4 and row not in rewound:
            rewound.add(row)
            del generated[3 * row :]
            return local.tokenizer(" fish")["input_ids"][0]
        return (ids[row] + generated)[row - 3]  # go on repeating, as a guess would

    first, second = local.generate(prompts, max_new_tokens=6, choose=choose)
    assert first.text == " fish and the fish and the"
    assert second.text == " it and it fish it fish"


def test_samples_follow_the_model_and_the_seed_but_not_the_batch(local):
    uncached = LocalModel(local.model, local.tokenizer)

    def sample(prompts, seed):
        return uncached.generate(prompts, max_new_tokens=6, temperature=1.0, seed=seed)

    assert sample(PROMPTS, 1)[2:] == sample(PROMPTS[2:], 1)
    assert sample(PROMPTS, 1) != sample(PROMPTS, 2)
    choose = sampler([np.array([1])], 2.0, 0)
    draws = [choose(0, [], torch.tensor([1.0, 9.0]).log()) for _ in range(2000)]
    assert np.mean(draws) == pytest.approx(0.75, abs=0.03)  # odds of 9 to the power 1/2


def test_an_interrupted_call_repeats_nothing_that_it_finished(model_folder):
    expected = LocalModel.load(str(model_folder), cache=False).generate(PROMPTS, max_new_tokens=3)

    def interrupt(*_):
        if len(passes) > 8:  # a row takes a pass for its prompt and three for its tokens
            raise KeyboardInterrupt

    first = LocalModel.load(str(model_folder), batch_size=1)
    passes = count_passes(first)
    first.engine.model.register_forward_hook(interrupt)
    with pytest.raises(KeyboardInterrupt):
        first.generate(PROMPTS, max_new_tokens=3)
    second = LocalModel.load(str(model_folder), batch_size=1)
    passes = count_passes(second)
    assert second.generate(PROMPTS, max_new_tokens=3) == expected
    assert 0 < len(passes) <= 8


def test_the_cache_knows_weights_precision_and_request(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")

    def computes(precision="fp32", pair=("the", " soup")):
        local = LocalModel.load(str(folder), "cpu", precision)
        passes = count_passes(local)
        local.score([pair])
        return bool(passes)

    assert [computes(), computes(), computes("bf16"), computes(pair=("it", " soup"))] == [
        True,
        False,
        True,
        True,
    ]
    weights = {name: 2 * w for name, w in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors")
    assert computes()


def test_a_damaged_cache_is_named(local):
    local.score([("the", " soup")])
    local._store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(PelicanError, match="Delete it"):
        local.score([("the", " soup")])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.score([("a", "b"), (" it" * 513, " soup")]), "Pair 1 has 514 tokens"),
        (lambda m: m.score([("the", "")]), "no tokens"),
        (lambda m: m.generate([" it" * 500], max_new_tokens=20), "window is 512"),
        (lambda m: m.generate("the", max_new_tokens=1), "in a list"),
        (lambda m: m.generate(["the"], max_new_tokens=1, stop=[""]), "can't be empty"),
        (lambda m: m.generate(["the"], max_new_tokens=1, temperature=-1), "temperature"),
        (lambda m: m.generate(["the"], max_new_tokens=1, temperature=1, choose=max), "not both"),
    ],
)
def test_bad_requests_are_refused(local, call, message):
    with pytest.raises(PelicanError, match=message):
        call(local)


def set_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def drop_a_tensor(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: w.clone() for name, w in weights.items() if name != "model.norm.weight"}
    save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "no safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), "Can't load"),
        (lambda f: (f / "config.json").unlink(), "Can't load"),
        (lambda f: (f / "tokenizer.json").unlink(), "tokenizer"),
        (drop_a_tensor, "lack model.norm.weight"),
        (lambda f: (f / "config.json").write_text('{"model_type": "t5"}'), "not a causal"),
        (lambda f: set_config(f, model_type="bert", architectures=["BertForMaskedLM"]), "not a c"),
        (lambda f: set_config(f, model_type="own", auto_map={"AutoConfig": "own.Own"}), "code"),
    ],
)
def test_a_folder_that_is_no_safe_causal_model_is_refused(model_folder, tmp_path, spoil, message):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    spoil(folder)
    with pytest.raises(PelicanError, match=message) as caught:
        LocalModel.load(str(folder))
    assert not isinstance(caught.value, UnavailableError)


def test_offline_a_model_comes_from_the_hubs_cache_or_is_unavailable(
    model_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UnavailableError, match="someone/tiny"):
        LocalModel.load("someone/tiny")
    with pytest.raises(PelicanError, match="neither a folder"):
        LocalModel.load("./no/such/folder")
    commit, repository = "a" * 40, tmp_path / "models--someone--tiny"
    shutil.copytree(model_folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert LocalModel.load("someone/tiny").revision == commit


def trained_tokenizer(splitter):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = splitter
    corpus = ["ab aab  abba\n\n111 1111 aaaaaaa b1 ▁"] * 3
    tokenizer.train_from_iterator(corpus, trainers.BpeTrainer(vocab_size=24, show_progress=False))
    return lambda texts: [encoding.ids for encoding in tokenizer.encode_batch(texts)]


TOKENIZERS = [
    trained_tokenizer(pre_tokenizers.ByteLevel(add_prefix_space=False)),
    trained_tokenizer(pre_tokenizers.Metaspace(split=False)),
    trained_tokenizer(pre_tokenizers.Split(Regex(r"\d{1,3}|\s+"), "isolated")),
]
PIECE = st.text("ab1 \n", min_size=1, max_size=12)


@given(st.sampled_from(TOKENIZERS), PIECE, st.integers(0, 9), st.lists(PIECE, min_size=3))
def test_tokenising_the_common_start_once_changes_no_token(tokenise, unit, extra, endings):
    texts = [(unit * 600)[: 520 + extra] + ending for ending in endings]
    assert [ids.tolist() for ids in encode_all(tokenise, texts)] == tokenise(texts)


def test_the_common_start_is_tokenised_once():
    seen = []
    encode_all(
        lambda texts: seen.extend(texts) or TOKENIZERS[0](texts),
        ["ab aab " * 300 + "a" * n for n in range(20)],
    )
    assert sum(len(text) > 1000 for text in seen) == 1


def test_a_local_model_s_thinking_is_no_answer_and_gets_room(local, monkeypatch):
    script = local.tokenizer("\n<think>\nit\n\nate the soup</think>\n\nfish\nsoup")["input_ids"]
    size, advance = local.model.config.vocab_size, TextWriter.advance

    def follow_script(writer, rows, logits):
        tokens = torch.tensor([script[len(writer.written[row])] for row in rows])
        return advance(writer, rows, torch.eye(size)[tokens])

    monkeypatch.setattr(TextWriter, "advance", follow_script)
    [found] = local.generate(["the"], max_new_tokens=12, stop=["\n"])
    assert (found.text, found.finish, found.thinking) == ("fish", "stop", "it\n\nate the soup")
    assert 12 < found.reasoning_tokens < found.tokens
