"""The precision int16 against fp64, and against the model's own forward pass."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from pelican_lib.errors import PelicanError
from pelican_lib.inference import int16
from pelican_lib.inference.int16 import Int16Linear
from pelican_lib.inference.local import LocalModel
from pelican_lib.settings.hardware import HardwareSettings

pytestmark = pytest.mark.skipif(not int16.has_avx2(), reason="needs AVX2")


def check_layer(weight, inputs, bias=None, gelu=False, tolerance=2e-4):
    layer = Int16Linear(weight, bias)
    layer.gelu = gelu
    exact = inputs.double() @ weight.double().T + (0 if bias is None else bias)
    exact = torch.nn.functional.gelu(exact, approximate="tanh") if gelu else exact
    lengths = inputs.norm(dim=-1, keepdim=True) * weight.norm(dim=1)
    assert ((layer(inputs) - exact).abs() <= tolerance * lengths).all()


@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize(
    ("rows", "inputs", "outputs"), [(0, 32, 32), (1, 32, 32), (13, 96, 64), (197, 2624, 96)]
)
def test_a_layer_of_any_size_is_right_whatever_the_scales_of_its_rows(rows, inputs, outputs, gelu):
    torch.manual_seed(0)
    weight = torch.randn(outputs, inputs) * torch.logspace(-2, 1, outputs)[:, None]
    data = torch.randn(1, rows, inputs) * torch.logspace(-2, 3, rows)[:, None]
    check_layer(weight, data, torch.randn(outputs), gelu)


def test_the_largest_sums_and_entries_do_not_overflow():
    signs = torch.randn(8, 1280, generator=torch.Generator().manual_seed(0)).sign()
    spikes = torch.eye(1280)[[0, 640, 640, 0, 1, 641, 0, 0]]
    rows = torch.cat([signs, -signs, spikes, -spikes, torch.ones(31, 1280), torch.zeros(1, 1280)])
    check_layer(rows, rows, tolerance=1280**0.5 / 45000)  # if every entry rounds the same way


@pytest.mark.parametrize("bad", [torch.nan, torch.inf])
def test_a_row_that_is_not_finite_stays_so_and_spoils_no_other(bad):
    inputs = torch.ones(2, 32)
    inputs[0, 3] = bad
    found = Int16Linear(torch.ones(32, 32), None)(inputs)
    assert not found[0].isfinite().any()
    np.testing.assert_allclose(found[1], 32, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("gpt2", {}),
        ("mistral", {"num_key_value_heads": 2, "sliding_window": 5, "intermediate_size": 48}),
        ("llama", {"head_dim": 6, "intermediate_size": 64}),  # sizes that the kernels pass on
    ],
)
def test_scores_are_those_of_the_models_own_forward_pass(local, kind, options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = AutoConfig.for_model(kind, vocab_size=320, initializer_range=0.2, **sizes, **options)
    model = AutoModelForCausalLM.from_config(config).eval()
    ours = LocalModel(model, local.tokenizer, int16=True)
    contexts = ["the fish swam " * 19 + f"{n} " * n + "under the" for n in range(12)]
    expected = []
    for ids in ours.encode([context + " soup" for context in contexts]):
        logits = model(torch.tensor(ids[None, :-1])).logits[0, -1].detach()
        expected.append(logits.log_softmax(-1)[ids[-1]].item())
    found = ours.score([(context, " soup") for context in contexts])
    np.testing.assert_allclose(found, expected, atol=0.005)
    assert any(isinstance(layer, Int16Linear) for layer in ours.engine.model.modules())


def test_it_writes_what_fp32_writes_and_keeps_its_scores_apart(local, model_folder):
    ours = LocalModel.load(str(model_folder), "cpu", "int16")
    prompts, pairs = ["the pelican", "the fish swam"], [("the pelican", " flew")]
    assert ours.generate(prompts, max_new_tokens=6) == local.generate(prompts, max_new_tokens=6)
    assert 0 < abs(ours.score(pairs) - local.score(pairs)) < 0.005


def test_where_it_cannot_run_the_error_says_why(local, monkeypatch):
    with pytest.raises(PelicanError, match="precision"):
        HardwareSettings(precision="int16")  # training has no such precision
    config = AutoConfig.for_model("bloom", vocab_size=8, hidden_size=8, n_layer=1, n_head=1)
    with pytest.raises(PelicanError, match="can't serve this BloomForCausalLM"):
        LocalModel(AutoModelForCausalLM.from_config(config), local.tokenizer, int16=True)
    with pytest.raises(PelicanError, match="fp32 weights on a CPU"):
        LocalModel(local.model.bfloat16(), local.tokenizer, int16=True)
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(PelicanError, match=r"C\+\+ compiler"):
        int16.library.__wrapped__()
