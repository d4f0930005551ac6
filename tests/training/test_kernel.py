"""The C++ kernel against torch's automatic gradient, of the plain model and of GPT-2."""

import itertools
import platform
import shlex
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from pelican_lib import native
from pelican_lib.errors import PelicanError
from pelican_lib.hardware import has_quick_integers
from pelican_lib.training import kernel, loop, models, plain
from pelican_lib.training.data import Sequences
from pelican_lib.training.kernel.binding import library
from pelican_lib.training.learner import Learner
from pelican_lib.training.muon import orthogonalise
from pelican_lib.training.recipes import Fast, Paper
from pelican_lib.training.settings import TrainingSettings

WORDS = 37  # odd, so that the last word has no partner in a pair of bf16 numbers
CASES = {
    "short rows": ({"width": 64, "heads": 4, "window": 72}, [2, 3, 12, 24, 17, 33] * 6),
    "long rows": ({"width": 64, "heads": 2, "window": 8}, [300, 65, 129, 34, 2, 97]),
    "a wide window": ({"width": 32, "heads": 1, "window": 45}, [200, 90, 46, 47, 5]),
    "local layers alone": ({"width": 96, "heads": 2, "window": 3, "global_layers": False}, [70, 9]),
    "a window of one": ({"width": 32, "heads": 2, "window": 1}, [40, 7]),
}


def sequences(lengths, masked=True):
    rng = np.random.default_rng(0)
    rows = [rng.integers(WORDS, size=length) for length in lengths]
    return Sequences.from_lists(rows, [rng.random(n) < 0.7 for n in lengths] if masked else None)


@cache
def emulated_bf16():
    """Vectors of 16 numbers in software, so that every machine tests the code for bf16."""
    flags = f"-D__AVX512F__ -I{shlex.quote(str(Path(__file__).with_name('emulated')))}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", f"c++ {flags}")
        patch.setattr(native, "FLAGS", (*native.FLAGS, "-O1"))
        return library.__wrapped__("bf16", "x86-64")


@pytest.fixture(params=["fp32", "bf16", "int16", "int16 with VNNI", "narrow vectors"])
def build(request):
    """The kernel's functions, and the relative error that their rounding may cause."""
    if request.param == "fp32":
        return library("fp32"), 2e-5
    if platform.machine() != "x86_64":
        pytest.skip("These instructions are those of x86.")
    if request.param == "bf16":
        real = torch.cpu._is_avx512_bf16_supported()
        return library("bf16") if real else emulated_bf16(), 3e-2
    if request.param == "int16":
        if torch.backends.cpu.get_cpu_capability() == "DEFAULT":
            pytest.skip("This processor has no AVX2.")
        return library("int16", "haswell"), 2e-3
    if request.param == "int16 with VNNI":
        if not torch.cpu._is_vnni_supported():
            pytest.skip("This processor has no AVX-512 VNNI.")
        return library("int16"), 2e-3
    return library("fp32", "x86-64"), 2e-5


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("case", CASES)
def test_the_loss_and_every_gradient_are_those_of_the_plain_model(case, build, threads):
    (functions, error), (changes, lengths) = build, CASES[case]
    model = models.untrained(TrainingSettings(layers=3, **changes), WORDS, 512, seed=0)
    data, rows = sequences(lengths), np.arange(1, len(lengths))
    inputs, targets = map(torch.from_numpy, data.batches(rows, 10**9)[0])
    loss = plain.loss(plain.predict(model, inputs), targets)
    loss.backward()
    expected = {name: w.grad for name, w in model.named_parameters() if w.requires_grad}
    model.zero_grad()

    ours = kernel.Kernel(model, data, functions)
    ours.backward(np.arange(len(lengths)))  # what an earlier batch left behind must not count
    assert ours.backward(rows) == pytest.approx(loss.item(), rel=error / 10)
    for name, gradient in expected.items():
        difference = model.get_parameter(name).grad - gradient
        assert difference.norm() <= error * gradient.norm() + 1e-7, name


def kept(seed, site, rows, columns, rate):
    """The mask of `dropout.hpp`, with a row for each token."""

    def scrambled(x):
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
            x = (x ^ x >> shift) * factor % 2**32
        return x

    places = np.array(rows, np.uint64) * 0x9E3779B9 + np.array(columns, np.uint64)[:, None]
    draws = scrambled((scrambled((seed + site) % 2**32) + places) % 2**32) / 2**32
    return torch.from_numpy(draws >= rate).float() / (1 - rate)


def gpt2_loss_with_those_masks(model, data, rows, monkeypatch):
    """The mean loss by transformers' own code, a sequence at a time."""

    def dropout(x, p, training, inplace=False):
        if x.ndim == 4:
            return x * torch.stack([kept(seed, next(sites), own, own, p) for _ in x[0]])
        return x * kept(seed, next(sites), range(x.shape[-1]), own, p)

    monkeypatch.setattr(torch.nn.functional, "dropout", dropout)
    model.set_attn_implementation("eager")
    texts, losses = list(kernel._passes(data, rows)), []
    for text, seed in zip(texts, torch.randint(2**32, (len(texts),)).tolist(), strict=True):  # noqa: B007
        for own in np.split(np.arange(text.shape[1]), np.flatnonzero(text[2] == 0)[1:]):
            sites, (tokens, targets) = itertools.count(), torch.from_numpy(text[:2, own]).long()
            if (targets >= 0).any():
                logits = model.train()(tokens[None]).logits[0]
                losses.append(cross_entropy(logits, targets, reduction="none")[targets >= 0])
    return torch.cat(losses).mean()


@pytest.mark.parametrize(
    ("width", "heads", "context", "lengths"),
    [(64, 4, 41, [2, 3, 12, 24, 17, 41] * 6), (64, 2, 512, [30, 420, 65, 129, 2, 97])],
    ids=["short rows", "long rows"],
)
def test_the_loss_and_every_gradient_are_those_of_gpt2_with_its_dropout(
    width, heads, context, lengths, build, threads, monkeypatch
):
    settings = TrainingSettings(recipe="paper", layers=2, width=width, heads=heads)
    (functions, error), model = build, models.untrained(settings, WORDS, context, seed=0)
    torch.manual_seed(0)
    for weight in model.parameters():  # or no bias, gain or bend of the GELU would matter
        weight.data += torch.randn_like(weight) / 10
    data, rows = sequences(lengths), np.arange(1, len(lengths))
    torch.manual_seed(1)
    loss = gpt2_loss_with_those_masks(model, data, rows, monkeypatch)
    loss.backward()
    expected = {name: weight.grad.clone() for name, weight in model.named_parameters()}

    ours = kernel.Kernel(model, data, functions)
    ours.backward(np.arange(len(lengths)))
    torch.manual_seed(1)
    assert ours.backward(rows) == pytest.approx(loss.item(), rel=error / 10)
    for name, gradient in expected.items():
        difference = model.get_parameter(name).grad - gradient
        assert difference.norm() <= error * gradient.norm(), name


def test_those_masks_drop_a_tenth_and_no_place_tells_of_its_neighbours():
    masks = torch.stack([kept(7, site, range(512), range(512), 0.1) for site in range(4)])
    dropped = (masks == 0).double()
    assert dropped.mean() == pytest.approx(0.1, abs=0.001)  # over three standard errors
    for axis in range(3):
        assert (dropped * dropped.roll(1, axis)).mean() == pytest.approx(0.01, abs=0.0004)


@pytest.mark.parametrize("shape", [(32, 32), (64, 128), (192, 96)])
def test_it_orthogonalises_as_muon_does(shape, build, threads):
    functions, error = build
    ours = kernel.Kernel(
        models.untrained(TrainingSettings(), WORDS, 8, 0), sequences([4]), functions
    )
    matrices = torch.randn(4, *shape, generator=torch.Generator().manual_seed(0))
    matrices[1] = 0
    expected = orthogonalise(matrices)
    assert (ours.orthogonalise(matrices) - expected).norm() < 2 * error * expected.norm()


SMALL = TrainingSettings(
    width=32, layers=2, steps=12, batch_size=4, warmup_steps=2, eval_every=1, device="cpu"
).replace(precision="fp32", weight_decay=0.1)


def trained(settings, data):
    return loop.train(settings, data, data, vocabulary_size=WORDS, context=64, seed=0)


def test_a_run_that_uses_it_follows_the_plain_loop(monkeypatch):
    monkeypatch.setattr(loop, "WORTH_THE_KERNEL", 0)
    monkeypatch.delattr(Learner, "update")
    data = sequences([50, 20, 9, 41, 33, 60], masked=False)
    expected = plain.train(models.initial(SMALL, WORDS, 64, 0), data, SMALL, seed=0)
    assert trained(SMALL, data).history.train_loss.tolist() == pytest.approx(expected, rel=1e-4)


def test_a_run_of_gpt2_without_dropout_follows_torch(monkeypatch):
    config = Paper.config
    none = dict.fromkeys(["embd_pdrop", "attn_pdrop", "resid_pdrop"], 0.0)
    monkeypatch.setattr(Paper, "config", lambda *given: replace(config(*given), **none))
    settings = SMALL.replace(recipe="paper", learning_rate=0.01)
    data = sequences([50, 20, 9, 41, 33, 60], masked=False)
    expected = trained(settings, data).history.train_loss.tolist()
    monkeypatch.setattr(loop, "WORTH_THE_KERNEL", 0)
    monkeypatch.delattr(Learner, "update")
    again = trained(settings.replace(patience=99), data)  # a setting that keeps it from the cache
    assert again.history.train_loss.tolist() == pytest.approx(expected, rel=1e-3)


@pytest.mark.skipif(not has_quick_integers(), reason="needs AVX2 alone, or AVX-512 VNNI")
def test_left_free_without_bf16_it_multiplies_in_integers_and_says_so(monkeypatch):
    monkeypatch.setattr("pelican_lib.hardware._cpu_has_bf16", lambda: False)
    monkeypatch.setattr(loop, "WORTH_THE_KERNEL", 0)
    data = sequences([50, 20, 9, 41, 33, 60], masked=False)
    free, exact = trained(SMALL.replace(precision="auto"), data), trained(SMALL, data)
    assert (free.provenance["precision"], exact.provenance["precision"]) == ("int16", "fp32")
    assert 0 < (free.history.train_loss - exact.history.train_loss).abs().max() < 0.01


@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_it_reports_a_run_that_diverges(monkeypatch, precision):
    monkeypatch.setattr(loop, "WORTH_THE_KERNEL", 0)
    settings = SMALL.replace(learning_rate=1e30, eval_every=12, precision=precision)
    with pytest.raises(PelicanError, match="diverged"):
        trained(settings, sequences([50, 20, 9, 41]))


class Derived(Fast):
    """A subclass may change anything, and the kernel would not follow it."""


@pytest.mark.parametrize(
    "changes",
    [
        {"recipe": "paper", "width": 288},
        {"recipe": Derived},
        {"attention_noise": 1.0},
        {"width": 48, "heads": 1},
        {"heads": 4},
        {"width": 288},
    ],
    ids=str,
)
def test_other_models_are_left_to_torch(changes):
    settings, data = SMALL.replace(**changes), sequences([9])
    assert Learner(models.initial(SMALL, WORDS, 64, 0), SMALL).use_kernel(data)
    assert not Learner(models.initial(settings, WORDS, 64, 0), settings).use_kernel(data)


def test_a_model_with_a_frozen_matrix_is_left_to_torch():
    model = models.initial(SMALL, WORDS, 64, 0)
    model.lm_head.requires_grad_(False)
    assert not kernel.fits(model)


def test_a_gpt2_with_two_rates_of_dropout_is_left_to_torch():
    model = models.initial(SMALL.replace(recipe="paper"), WORDS, 64, 0)
    assert kernel.fits(model)
    model.transformer.drop.p = 0.0
    assert not kernel.fits(model)


def test_without_a_compiler_there_is_no_kernel(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert library.__wrapped__("fp32") is None


def test_a_token_outside_the_vocabulary_never_reaches_it():
    model = models.untrained(SMALL, WORDS - 1, 512, seed=0)
    with pytest.raises(PelicanError, match="token ids"):
        kernel.Kernel(model, sequences([400]), library("fp32"))
