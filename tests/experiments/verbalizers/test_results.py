"""The statistics and the ledger's rules, on made-up outcomes whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers import claims, figures, plan
from pelican_lib.experiments.verbalizers.paper import TABLE_4
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.experiments.verbalizers.settings import Settings
from pelican_lib.records import writing
from pelican_lib.studies.claims import PELICAN_SOUP, judge
from pelican_lib.verbalizers.datasets import Dataset
from pelican_lib.verbalizers.decisions import decide


def made_up(folder, skill, names=("sst2",), bias=0.0, **values):
    """The record of a model whose accuracy on a prompt is ``skill(about)``, less its bias."""
    usual = {"profile": "paper", "model": "small", "limit": 300, "templates": 1, "datasets": names}
    settings = Settings(**usual | values)
    rows = pd.DataFrame({"text": [f"s{i}" for i in range(900)], "label": np.arange(900) % 2})
    datasets = [Dataset(name, ("no", "yes"), ("bad", "good"), rows, rows) for name in names]
    trials, rng, parts = plan.make_trials(settings, datasets), np.random.default_rng(0), []
    for number, trial in enumerate(trials):
        labels = trial.queries["label"].to_numpy()
        lead = rng.normal(stats.norm.ppf(skill(trial.about)), 1, len(labels))
        scores = np.column_stack([0 * lead, np.where(labels, lead, -lead) + bias])
        answers = decide(labels, scores, np.array([0, bias]))
        parts.append(answers.assign(line=trial.queries.index, prompt=number, dropped=0))
    about = {name: {"labels": ["no", "yes"], "majority_label": 0} for name in names}
    about = {name: facts | {"checksums": [name]} for name, facts in about.items()}
    tables = {"prompts": pd.DataFrame([t.about for t in trials]), "outcomes": pd.concat(parts)}
    facts = {"model": settings.model, "datasets": about}
    return writing.save_record(settings, tables, fingerprint="", facts=facts, out=folder)


def test_ranking_is_the_area_under_the_curve_and_ignores_bias(tmp_path):
    results = Results.of(made_up(tmp_path, lambda about: 0.8, bias=20))
    areas = []
    for _, rows in results.select("direct").groupby("prompt"):
        yes, no = rows.query("label == 1")["margin"], -rows.query("label == 0")["margin"]
        areas.append(stats.mannwhitneyu(yes, no).statistic / len(yes) / len(no))
    assert results.accuracy("direct", rule="ranking").value == pytest.approx(100 * np.mean(areas))
    assert results.accuracy("direct", rule="calibrated").value == pytest.approx(80, abs=3)
    assert results.accuracy("direct").value == pytest.approx(100 - results.majority("sst2").value)
    assert results.one_sidedness("direct") == 1


@pytest.mark.parametrize(("matters", "other"), [("template", "words"), ("words", "template")])
def test_the_crossing_credits_the_factor_that_matters(tmp_path, matters, other):
    def skill(about):
        like_pronouns = {
            "template": "thought" in about["template"],
            "words": "she" in about["words"],
        }
        return 0.8 if like_pronouns[matters] else 0.6

    results = Results.of(made_up(tmp_path, skill, controls="crossed"))
    real, null = results.effect(matters), results.effect(other)
    assert null.low < 0 < null.high
    assert 15 < real.low < 20 < real.high < 25
    lead = results.difference("pronoun", "foo/bar").value
    assert real.value + null.value == pytest.approx(lead)


def test_records_of_different_data_sets_join_and_the_larger_wins(tmp_path):
    small = made_up(tmp_path / "a", lambda about: 0.6, ("sst2", "cr"), limit=20)
    large = made_up(tmp_path / "b", lambda about: 0.9, ("cr",), limit=200)
    results = Results.of(large, small)
    assert [results.accuracy("direct", name).n for name in results.datasets] == [20, 200]
    assert list(figures.accuracies(results)) == ["SST-2", "CR", "mean"]
    assert len(figures.spread(results).axes) == 2
    with pytest.raises(PelicanError, match="differ in their model"):
        Results.of(small, made_up(tmp_path / "c", lambda about: 0.6, limit=5, model="other"))


def test_verdicts_follow_the_records(mine):
    def rows():
        judged = (judge(claim, PELICAN_SOUP) for claim in claims.CLAIMS)
        return {row.id.removeprefix("verbalizers-"): row for row in judged}

    def papers(about):  # a crossed scheme scores as the scheme whose template it has
        crossed = "pronoun" if "thought" in about["template"] else "foo/bar"
        scheme = about["scheme"] if about["scheme"] in TABLE_4.index else crossed
        return TABLE_4.loc[scheme, about["dataset"]] / 100

    made_up(mine / "small", papers, tuple(TABLE_4), limit=20)
    assert {row.verdict for row in rows().values()} == {"not run"}, "a smaller model can't stand in"

    made_up(mine / "large", papers, tuple(TABLE_4), profile="full", model=None, limit=None)
    found = rows()
    assert not found.pop("pronouns-themselves").verdict.holds
    assert {row.verdict for row in found.values()} == {"reproduced"}


def test_draws_with_sentences_of_their_own_give_students_interval_over_draws(tmp_path):
    values = {"fresh_queries": True, "limit": 40, "draws": range(10)}
    results = Results.of(made_up(tmp_path / "a", lambda about: 0.5 + about["draw"] / 25, **values))
    rows = results.select("pronoun")
    draws = (rows["predicted"] == rows["label"]).groupby(rows["draw"]).mean()
    found = results.accuracy("pronoun")
    expected = stats.ttest_1samp(100 * draws, 0).confidence_interval()
    assert (found.low, found.high, found.n) == pytest.approx((*expected, 400))
