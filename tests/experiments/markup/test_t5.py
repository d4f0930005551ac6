import pandas as pd
import pytest
import torch
from transformers import (
    AutoModelForSeq2SeqLM,
    BartConfig,
    ByT5Tokenizer,
    T5Config,
)

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import ledger
from pelican_lib.experiments.markup.t5 import data, figures, stages
from pelican_lib.experiments.markup.t5.settings import Settings
from pelican_lib.experiments.markup.t5.study import STUDY
from pelican_lib.records import open_record
from pelican_lib.records.writing import save_record

_T5 = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
_BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "attention_dropout": 0.1}
_BART |= {"encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
TINY = {
    "t5": T5Config(vocab_size=384, decoder_start_token_id=0, **_T5),
    "bart": BartConfig(vocab_size=384, **_BART),
}


def saved(name, parent):
    AutoModelForSeq2SeqLM.from_config(TINY[name]).save_pretrained(parent / name)
    ByT5Tokenizer().save_pretrained(parent / name)
    return str(parent / name)


def test_the_paper_profile_has_the_papers_sizes():
    settings = Settings(profile="paper")
    assert (settings.model, settings.examples, settings.epochs) == (
        "google-t5/t5-base",
        100_000,
        10,
    )
    sums = data.training_sums(settings.replace(examples=300))
    assert {length for problem in sums for length in problem.lengths} == {2, 3, 4, 5}


def test_the_code_still_makes_the_sums_of_the_shipped_record():
    record = open_record("markup-t5")
    assert data.fingerprint(Settings(**record.settings)) == record.fingerprint


def test_a_tiny_model_is_trained_and_resumed(tmp_path):
    settings = Settings(profile="smoke", model=saved("t5", tmp_path))
    record = stages.run(settings, tmp_path / "records" / "markup-t5")
    assert list(figures.summary(record).index) == list(range(4, 15))

    untrained, (model, tokenizer) = stages.load(settings)[0], stages.load(settings)
    stages.fine_tune(settings, model, tokenizer)  # nothing is left to do but load the checkpoint
    assert not model.shared.weight.equal(untrained.shared.weight)
    assert list(stages.solve(settings, model, tokenizer)["completion"]) == list(
        record["outcomes"]["completion"]
    )


@pytest.mark.parametrize("name", TINY)
@pytest.mark.parametrize("dropout", [True, False])
def test_without_dropout_two_passes_in_training_agree(name, dropout, tmp_path):
    torch.manual_seed(0)
    model, tokenizer = stages.load(Settings(model=saved(name, tmp_path), dropout=dropout))
    batch = tokenizer("add the numbers 4 7 and 8 5", text_target="1 3 2", return_tensors="pt")
    first, second = (model.train()(**batch).logits for _ in range(2))
    assert first.equal(second) != dropout


@pytest.mark.parametrize(
    ("changes", "right_up_to", "verdict"),
    [
        ({}, 5, "reproduced at smaller scale"),
        ({"model": "google-t5/t5-small"}, 5, "not run"),
        ({}, 14, "not reproduced"),
        ({}, 4, "inconclusive"),
    ],
)
def test_the_verdict_on_three_seeds(changes, right_up_to, verdict, mine):
    table = pd.DataFrame({"length": [*data.TEST_DIGITS] * 20, "instruction": "add"})
    table["correct"] = table["length"] <= right_up_to
    for seed in range(3):
        settings = STUDY.settings_for("one-pass", seed).replace(**changes)
        save_record(settings, {"outcomes": table}, fingerprint="", facts={}, out=mine / str(seed))
    assert ledger.rows("markup-t5")[0].verdict == verdict


def test_a_folder_without_an_encoder_decoder_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(PelicanError, match="not an encoder-decoder"):
        stages.load(Settings(model=str(tmp_path)))
