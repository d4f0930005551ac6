"""What the chapter on speed says of its records."""

import numpy as np

from pelican_lib.records import open_record


def test_training_gains_by_fewer_steps_and_not_by_cheaper_ones():
    race = open_record("bench-training")
    curves = race["curves"]
    ends = curves.groupby(["method", "learning_rate"]).last()
    peer = ends.loc[race.facts["peer_name"], "validation_loss"]
    assert not race.facts["peer_arrived"] and np.ptp(peer.iloc[:2]) < 0.01
    passed = curves[(curves["method"] == "ours") & (curves["validation_loss"] < peer.min())]
    assert passed["cpu_seconds"].iloc[0] < race.facts["ours"] / 3
    assert np.ptp(ends["cpu_seconds"] / ends["step"]) < 0.01


def test_the_kernel_leads_jax_by_a_little_and_is_past_half_of_the_peak():
    facts = open_record("bench-step").facts
    assert 1 < facts["ratio"] < 1.6 and 0.5 < facts["share_of_peak"] < 1


def test_inference_gains_by_reading_less_and_writes_the_same():
    read = open_record("bench-scoring")["methods"]["tokens_read"]
    assert read.max() > 10 * read.min()
    methods = open_record("bench-generation")["methods"]
    assert methods["cpu_seconds"][1] > 3 * methods["cpu_seconds"][2]
    assert list(methods["same_completions"] == 32) == [True, True, True, False]
