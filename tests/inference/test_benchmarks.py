"""The two benchmarks on a tiny model, and their shipped records against today's prompts."""

import pytest

from pelican_lib.bench import generation, scoring
from pelican_lib.errors import PelicanError
from pelican_lib.files.storage import digest
from pelican_lib.inference.local import LocalModel
from pelican_lib.records import open_record

PROMPTS = [f"the pelican flew over the{ending}" for ending in (" soup", " fish and it", " it")]
PAIRS = [(prompt, label) for prompt in PROMPTS for label in (" soup", " fish")]


def test_generation_times_the_same_tokens_four_ways(needs_llama_server, model_folder):
    result = generation.compare(str(model_folder), PROMPTS, 5)
    methods = result.tables["methods"].set_index("method")
    assert list(methods.index) == [generation.PEER, "llama.cpp", "ours", "llama.cpp, in q8_0"]
    assert methods["same_completions"].tolist()[:3] == [3] * 3
    assert result.peer == methods["cpu_seconds"].iloc[:2].min()
    assert result.peer == methods.loc[result.peer_name, "cpu_seconds"]
    assert result.facts["llama_cpp"]["features"]
    # The five shared tokens once, the five others, and four of each row's new ones.
    assert methods.loc["ours", "tokens_read"] == 5 + 5 + 3 * 4
    assert methods.loc[generation.PEER, "tokens_read"] == 5 + 3 * (3 + 4)
    parts = result.tables["parts"].groupby("method")["cpu_seconds"].sum()
    assert parts["ours"] == pytest.approx(result.ours)


def test_generation_fails_if_we_write_other_tokens(model_folder, monkeypatch, tmp_path):
    def wrong(*arguments, ours=generation._ours):
        rows, watch = ours(*arguments)
        rows[1][2] = 1
        return rows, watch

    monkeypatch.setenv("PELICAN_LLAMA_SERVER", str(tmp_path / "absent"))
    monkeypatch.setattr(generation, "_ours", wrong)
    with pytest.raises(PelicanError, match="token 2 of prompt 1"):
        generation.compare(str(model_folder), PROMPTS, 3)


def test_scoring_agrees_with_its_peers_and_fails_if_it_does_not(local, monkeypatch):
    pytest.importorskip("lm_eval", reason="needs the extra `bench`")
    monkeypatch.setattr(scoring, "BATCH_SIZES", (1,))  # so the harness scores one query of three
    result = scoring.compare(local, PAIRS)
    methods = result.tables["methods"].set_index("method")
    exact = methods.loc[[scoring.PEER, "CTranslate2", "ours"]]
    assert exact["same_predictions"].tolist() == exact["queries"].tolist() == [1, 3, 3]
    assert exact["tokens_read"].dropna().tolist() == [6 + 8 + 6, 5 + 5]
    assert result.peer == exact["cpu_seconds"].iloc[:2].min()
    sampled = result.tables["batch_sizes"]["cpu_seconds"].item()
    assert exact["cpu_seconds"].iloc[0] == pytest.approx(sampled * 20 / 6)
    score = LocalModel.score
    monkeypatch.setattr(LocalModel, "score", lambda *arguments: score(*arguments) + 0.01)
    with pytest.raises(PelicanError, match="differ"):
        scoring.compare(local, PAIRS)


def test_scoring_holds_ctranslate2_to_our_scores_too(local, monkeypatch):
    pytest.importorskip("lm_eval", reason="needs the extra `bench`")
    monkeypatch.setattr("pelican_lib.bench.scoring_peers.log_softmax", lambda logits: logits)
    with pytest.raises(PelicanError, match="We and CTranslate2 differ"):
        scoring.compare(local, PAIRS)


def test_scoring_goes_on_without_the_methods_that_cannot_run(local, monkeypatch):
    pytest.importorskip("lm_eval", reason="needs the extra `bench`")
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(scoring, "library", scoring.library.__wrapped__)
    result = scoring.compare(local, [(prompt, label + " and it") for prompt, label in PAIRS])
    assert result.tables["methods"]["method"].tolist() == [result.peer_name, "ours"]
    assert result.peer_name == scoring.PEER
    assert "one token" in result.facts["ctranslate2"]["not_run"]


@pytest.mark.parametrize("name", ["scoring", "generation"])
def test_the_shipped_record_is_of_todays_prompts(name):
    work = {"scoring": scoring, "generation": generation}[name].work()
    assert open_record(f"bench-{name}").fingerprint == digest(work)
