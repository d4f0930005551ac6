"""The statistics and the ledger's rules, on made-up outcomes whose truth is known."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pelican_lib import records
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers import claims, figures, plan
from pelican_lib.experiments.verbalizers.crossed import crossed_mean
from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.experiments.verbalizers.settings import PAPER_MODEL, Settings
from pelican_lib.verbalizers.datasets import Dataset
from pelican_lib.verbalizers.decisions import decide


def made_up(folder, skill, names=("sst2",), bias=0.0, **values):
    """The record of a model whose accuracy on a prompt is ``skill(about)``, less its bias."""
    usual = {"profile": "paper", "model": "small", "limit": 300, "templates": 1, "datasets": names}
    settings = Settings(**usual | values)
    rows = pd.DataFrame({"text": [f"s{i}" for i in range(400)], "label": np.arange(400) % 2})
    datasets = [Dataset(name, ("no", "yes"), ("bad", "good"), rows, rows) for name in names]
    trials, rng, parts = plan.make_trials(settings, datasets), np.random.default_rng(0), []
    for number, trial in enumerate(trials):
        labels = trial.queries["label"].to_numpy()
        lead = rng.normal(stats.norm.ppf(skill(trial.about)), 1, len(labels))
        scores = np.column_stack([0 * lead, np.where(labels, lead, -lead) + bias])
        answers = decide(labels, scores, np.array([0, bias]))
        parts.append(answers.assign(line=trial.queries.index, prompt=number, dropped=0))
    about = {name: {"labels": ["no", "yes"], "majority_label": 0} for name in names}
    tables = {"prompts": pd.DataFrame([t.about for t in trials]), "outcomes": pd.concat(parts)}
    facts = {"model": settings.model, "datasets": about}
    return records.save_record(settings, tables, fingerprint="", facts=facts, out=folder)


@pytest.mark.parametrize(("by_draw", "by_sentence"), [(1, 0), (0, 1), (0.3, 1), (0, 0)])
def test_the_interval_covers_the_truth_whichever_draw_matters(by_draw, by_sentence):
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        grid = rng.normal(0, by_draw, (5, 1)) + rng.normal(0, by_sentence, (1, 40))
        found = crossed_mean([grid + rng.normal(0, 1, (5, 40))])
        covered.append(found.low <= 0 <= found.high)
    assert 0.925 <= np.mean(covered) <= 0.99


def test_with_one_source_of_noise_the_interval_is_students():
    values = np.array([0.5, 0.7, 0.6, 0.9, 0.4])
    expected = tuple(stats.ttest_1samp(values, 0).confidence_interval())
    for grid in (values[None, :], np.tile(values[:, None], 8), np.tile(values, (3, 1))):
        found = crossed_mean([grid])
        assert (found.low, found.high) == pytest.approx(expected)


def test_ranking_is_the_area_under_the_curve_and_ignores_bias(tmp_path):
    results = Results.of(made_up(tmp_path, lambda about: 0.8, bias=20))
    areas = []
    for _, rows in results.select("direct").groupby("prompt"):
        yes, no = rows.query("label == 1")["margin"], -rows.query("label == 0")["margin"]
        areas.append(stats.mannwhitneyu(yes, no).statistic / len(yes) / len(no))
    assert results.accuracy("direct", rule="ranking").value == pytest.approx(np.mean(areas))
    assert results.accuracy("direct", rule="calibrated").value == pytest.approx(0.8, abs=0.03)
    assert results.accuracy("direct").value == pytest.approx(1 - results.majority("sst2").value)
    assert results.one_sidedness("direct") == 1


def test_the_crossing_credits_the_factor_that_matters(tmp_path):
    def skill(about):
        return 0.8 if "thought" in about["template"] else 0.6

    results = Results.of(made_up(tmp_path, skill, controls="crossed"))
    words, template = results.effect("words"), results.effect("template")
    assert words.low < 0 < words.high
    assert template.low < 0.2 < template.high < 0.25
    lead = results.difference("pronoun", "foo/bar").value
    assert words.value + template.value == pytest.approx(lead)


def test_records_of_different_data_sets_join_and_the_larger_wins(tmp_path):
    small = made_up(tmp_path / "a", lambda about: 0.6, ("sst2", "cr"), limit=20)
    large = made_up(tmp_path / "b", lambda about: 0.9, ("cr",), limit=200)
    results = Results.of(large, small)
    assert [results.accuracy("direct", name).n for name in results.datasets] == [20, 200]
    assert list(figures.accuracies(results)) == ["SST-2", "CR", "mean"]
    assert len(figures.spread(results).axes) == 2
    with pytest.raises(PelicanError, match="differ in their model"):
        Results.of(small, made_up(tmp_path / "c", lambda about: 0.6, limit=5, model="other"))


def test_verdicts_follow_the_records(tmp_path, monkeypatch):
    def verdicts():
        return {row.id.removeprefix("verbalizers-"): row.verdict for row in claims.claims()}

    monkeypatch.setattr(records, "SHIPPED", tmp_path)
    assert set(verdicts().values()) == {"not run"}

    def papers(about):
        return TABLE_4.loc[about["scheme"], about["dataset"]] / 100

    made_up(tmp_path / "verbalizers-paper", papers, tuple(TABLE_4))
    assert set(verdicts().values()) == {"not run"}, "a smaller model can't stand in"

    made_up(tmp_path / "verbalizers-paper-a", papers, tuple(TABLE_4), model=PAPER_MODEL)
    shutil.rmtree(tmp_path / "verbalizers-paper")
    found = verdicts()
    assert found.pop("template") == found.pop("pronouns-themselves") == "not run"
    assert set(found.values()) == {"reproduced"}


def test_draws_with_sentences_of_their_own_give_students_interval_over_draws(tmp_path):
    values = {"fresh_queries": True, "limit": 40, "draws": range(10)}
    results = Results.of(made_up(tmp_path / "a", lambda about: 0.5 + about["draw"] / 25, **values))
    rows = results.select("pronoun")
    draws = (rows["predicted"] == rows["label"]).groupby(rows["draw"]).mean()
    found = results.accuracy("pronoun")
    expected = stats.ttest_1samp(draws, 0).confidence_interval()
    assert (found.low, found.high, found.n) == pytest.approx((*expected, 400))
