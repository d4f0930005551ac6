"""The two benchmarks on a tiny model, and their shipped records against today's prompts."""

import pytest

from pelican_lib.bench import generation, scoring
from pelican_lib.errors import PelicanError
from pelican_lib.inference.local import LocalModel
from pelican_lib.records import find_record
from pelican_lib.storage import digest

PROMPTS = [f"the pelican flew over the{ending}" for ending in (" soup", " fish and it", " it")]


def test_generation_times_the_same_tokens_four_ways(needs_llama_server, model_folder):
    result = generation.compare(str(model_folder), PROMPTS, 5)
    methods = result.tables["methods"].set_index("method")
    assert methods["same_completions"].tolist() == [3] * 4
    # The five shared tokens once, the five others, and four of each row's new ones.
    assert methods.loc["ours", "tokens_read"] == 5 + 5 + 3 * 4
    assert methods.loc[generation.PEER, "tokens_read"] == 3 * (8 + 4)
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


def test_scoring_agrees_with_the_harness_and_fails_if_it_does_not(local, monkeypatch):
    pytest.importorskip("lm_eval", reason="needs the extra `bench`")
    pairs = [(prompt, label) for prompt in PROMPTS for label in (" soup", " fish")]
    result = scoring.compare(local, pairs)
    assert result.facts["same_predictions"] == 3
    assert result.tables["methods"].set_index("method").loc["ours", "tokens_read"] == 5 + 5
    score = LocalModel.score
    monkeypatch.setattr(LocalModel, "score", lambda *arguments: score(*arguments) + 0.01)
    with pytest.raises(PelicanError, match="differ"):
        scoring.compare(local, pairs)


@pytest.mark.parametrize("name", ["scoring", "generation"])
def test_the_shipped_record_is_of_todays_prompts(name):
    work = {"scoring": scoring, "generation": generation}[name].work()
    assert find_record(f"bench-{name}").fingerprint == digest(work)
