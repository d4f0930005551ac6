"""What the chapters on the framework and the bound say of their record."""

import numpy as np

from pelican_lib.experiments.theory import figures, results
from pelican_lib.records import open_record

RECORD = open_record("theory")


def test_each_control_is_a_coin_but_on_the_two_constant_tasks():
    table = figures.instruction_table(RECORD["instructions"])
    assert list(table["tasks wholly right"]) == [256, 2, 2, 0]
    assert table["accuracy (%)"].iloc[1:].between(50, 51).all()


def test_the_posterior_gap_starts_wide_and_has_closed_by_20_examples():
    terms = RECORD["terms"].pivot(index="examples", columns="quantity", values="value")
    assert terms["posterior_gap"].iloc[0] > 0.75 * -terms["prior_term"].iloc[0]
    assert terms["posterior_gap"].loc[20] < 0.1
    assert 0 < terms["input_term"].iloc[-1] - terms["input_term"].loc[20] < 0.05
    assert terms["log_likelihood"].iloc[-1] < terms["prior_term"].iloc[-1]
    assert (terms["log_likelihood"] > terms["bound"]).all()


def test_a_verbalizer_costs_minus_the_logarithm_of_its_prior():
    losses = [loss.value for loss in results.final_losses(RECORD["priors"]).values()]
    assert np.allclose(losses, -np.log([0.9, 1 / 30, 0.0001]), atol=0.05)


def test_only_what_is_proved_holds_and_a_forced_choice_is_a_coin_toss():
    caveats = RECORD["caveats"]
    assert (caveats["holds"] == caveats["proved"]).all()
    assert abs(float(caveats.loc[1, "left"]) - np.log(2)) < 0.01


def test_the_network_pays_for_the_format_and_gains_most_on_repeated_inputs():
    table = RECORD["calcutec"]
    total = {name: each.value for name, each in results.total_losses(table).items()}
    assert results.reader_is_bounded(table) and results.network_is_above(table)
    assert 0.45 < total["format"] / total["network"] < 0.55
    assert results.running_losses(table).query("example == 5").reader.mean() > 0.9 * total["reader"]
    new, old = (results.late_loss(table, "choice", repeat=each) for each in (False, True))
    assert old.high < new.value / 2 and 0.55 < new.low < new.high < np.log(2)
