"""What the chapter on speed says of its records."""

import numpy as np
import pytest

from pelican_lib.bench import figures, suite
from pelican_lib.records import open_record


def test_training_gains_mostly_by_fewer_steps():
    race = open_record("bench-training")
    curves = race["curves"]
    ends = curves.groupby(["method", "learning_rate"]).last()
    peer = ends.loc[race.facts["peer_name"], "validation_loss"]
    assert not race.facts["peer_arrived"] and np.ptp(peer.iloc[:2]) < 0.05
    passed = curves[(curves["method"] == "ours") & (curves["validation_loss"] < peer.min())]
    assert passed["cpu_seconds"].iloc[0] < race.facts["ours"] / 3
    costs = ends["cpu_seconds"] / ends["step"]
    assert (costs[race.facts["peer_name"]] / costs["ours"].item()).between(1.15, 1.3).all()


def test_every_benchmark_has_three_rounds():
    shown = figures.summary(open_record(f"bench-{name}") for name in suite.NAMES)
    assert shown.loc["training", "ratio"] == "over 5"
    assert shown.loc["training", "its range"] == "the same in each round"
    for name in suite.NAMES + suite.BY_NAME:
        record = open_record(f"bench-{name}")
        ratios = record["repeats"]["ratio"]
        assert len(ratios) == 3 and ratios.median() == pytest.approx(record.facts["ratio"])


def test_the_times_are_those_of_the_round_with_the_median_ratio_and_can_be_the_slowest():
    slowest = []
    for name in suite.NAMES:
        record = open_record(f"bench-{name}")
        rounds = record["repeats"]
        [shown] = rounds[np.isclose(rounds["ours"], record.facts["ours"])].itertuples()
        assert shown.peer == pytest.approx(record.facts["peer"])
        assert shown.ratio == pytest.approx(rounds["ratio"].median())
        slowest.append((shown.ours, shown.peer) == (rounds["ours"].max(), rounds["peer"].max()))
    assert any(slowest)


def test_the_kernel_is_twice_as_fast_as_jax_and_16_bits_add_half_again():
    record = open_record("bench-step")
    assert record["repeats"]["ratio"].agg(["min", "median"]).round(1).tolist() == [1.6, 2.0]
    shares = record["steps"].set_index("method")["share_of_peak"]
    rounded = shares[["our kernel, in int16", "our kernel, in bf16"]]
    assert (rounded / shares["our kernel"]).between(1.5, 1.8).all() and (rounded > 1).all()


def test_scoring_gains_by_reading_less_and_ctranslate2_comes_close():
    methods = open_record("bench-scoring")["methods"].set_index("method")
    read, seconds = methods["tokens_read"], methods["cpu_seconds"]
    assert round(read["lm-evaluation-harness"] / read["ours"]) == 14
    assert (
        1
        < seconds["CTranslate2, in int8"] / seconds["ours"]
        < seconds["CTranslate2"] / seconds["ours"]
        < 1.5
    )
    assert methods["same_predictions"].tolist() == [8, 200, 200, 200, 200]


def test_generation_gains_in_attention_and_llama_cpp_is_built_for_the_processor():
    record = open_record("bench-generation")
    parts = record["parts"].pivot_table("cpu_seconds", "part", "method")
    saved = parts["transformers generate"] - parts["ours"]
    assert saved["attention"] > saved.sum() / 2
    assert round(parts.loc["attention"].max() / parts.loc["attention", "ours"]) == 5
    assert {"AVX2", "FMA"} <= set(record.facts["llama_cpp"]["features"])
    *exact, quantised = record["methods"].itertuples()
    assert [row.same_completions for row in exact] == [32] * 3 and quantised.same_completions < 16
    assert quantised.cpu_seconds == pytest.approx(exact[0].cpu_seconds, rel=0.1)


def test_the_browser_wins_on_the_sum_alone():
    cases = open_record("bench-playground")["cases"]
    assert (cases["seconds"] < cases["peer_seconds"]).tolist() == [True, False, False]
