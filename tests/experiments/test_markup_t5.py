import pytest
from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup_t5 import claims, data, figures, stages
from pelican_lib.experiments.markup_t5.settings import Settings


def test_the_paper_profile_has_the_papers_sizes():
    settings = Settings(profile="paper")
    assert (settings.model, settings.examples, settings.epochs) == (
        "google-t5/t5-base",
        100_000,
        10,
    )
    sums = data.training_sums(settings.replace(examples=300))
    assert {length for problem in sums for length in problem.lengths} == {2, 3, 4, 5}


def test_a_tiny_model_is_trained_resumed_and_judged(tmp_path, monkeypatch):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = T5Config(vocab_size=384, decoder_start_token_id=0, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path / "t5")
    ByT5Tokenizer().save_pretrained(tmp_path / "t5")
    settings = Settings(profile="smoke", model=str(tmp_path / "t5"))
    record = stages.run(settings, tmp_path / "records" / "markup-t5")
    assert list(figures.summary(record).index) == list(range(4, 15))

    untrained, (model, tokenizer) = stages.load(settings)[0], stages.load(settings)
    stages.fine_tune(settings, model, tokenizer)  # nothing is left to do but load the checkpoint
    assert not model.shared.weight.equal(untrained.shared.weight)
    assert list(stages.solve(settings, model, tokenizer)["completion"]) == list(
        record["outcomes"]["completion"]
    )

    monkeypatch.setenv("PELICAN_RECORDS", str(tmp_path / "records"))
    assert claims.claims()[0].verdict == "inconclusive"


def test_a_folder_without_an_encoder_decoder_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(PelicanError, match="not an encoder-decoder"):
        stages.load(Settings(model=str(tmp_path)))
