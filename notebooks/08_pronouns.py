# ---
# jupyter:
#   accelerator: GPU
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: accelerator,-jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Pronouns as verbalizers
#
# **The question.** Can a small model of real English learn a task in context when the labels are written as *he* and *she*? Does it do better with them than with *foo* and *bar*?
#
# A *verbalizer* is the word that stands for a class in a prompt. In [the framework](01_framework.ipynb), a model learns in context because it has read many documents that give a word a meaning and then keep to it. Pronouns are the everyday case: *she* is someone new in every story. So pronouns should be easy to give a meaning to, and rare words hard. The paper tests this with GPT-2 Large, and finds that pronouns do about as well as words chosen for the task, while *foo* and *bar* do worse.

# %% cellView="form" tags=["setup", "remove-cell"]
# @title Set-up: install the library where it is missing, as on Colab
import importlib.util
import pathlib
import subprocess
import sys

REPOSITORY = ""
if importlib.util.find_spec("pelican_lib") is None:
    wheels = sorted(pathlib.Path().glob("pelican_lib-*.whl"))
    if not wheels and not REPOSITORY:
        raise RuntimeError("Upload the file pelican_lib-*.whl that `make wheel` builds, and rerun.")
    source = wheels[-1] if wheels else f"git+{REPOSITORY}"
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", source], check=True)
    importlib.invalidate_caches()

# %% tags=["parameters"]
# Parameters. None takes the profile's value.
profile = "quick"  # @param ["smoke", "quick", "full", "paper"]
seed = 0  # @param {type: "integer"}
# "openai-community/gpt2-large" runs the paper's whole setting, and needs a GPU.
model = None  # @param {type: "raw"}
datasets = None  # @param {type: "raw"}
shots = None  # @param {type: "raw"}
limit = None  # @param {type: "raw"}
controls = None  # @param {type: "raw"}
# Your own labelled files take the place of the public data.
train = None  # @param {type: "raw"}
test = None  # @param {type: "raw"}
text_column = None  # @param {type: "raw"}
label_column = None  # @param {type: "raw"}
verbalizers = None  # @param {type: "raw"}

# %%
from pelican_lib.experiments.verbalizers.settings import Settings

settings = Settings.from_notebook(globals())

# %%
import pandas as pd
from scipy.special import softmax

from pelican_lib.experiments.verbalizers import figures, plan, report, stages
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.reporting import page
from pelican_lib.verbalizers import schemes
from pelican_lib.verbalizers.decisions import decide
from pelican_lib.verbalizers.prompts import CONTENT_FREE, Prompt

# %% [markdown]
# ## One prompt by hand
#
# Here are four tiny reviews in the paper's template. Nothing says so, but *he* dislikes films and *she* likes them. The prompt stops just before the fifth pronoun.

# %%
reviews = (
    ("a dull and clumsy film .", 0),
    ("warm , funny and wise .", 1),
    ("a joy from start to finish .", 1),
    ("two hours that i want back .", 0),
)
toy = Prompt(schemes.PRONOUN_TEMPLATE, ("he", "she"), reviews)
page.show_text(toy.context("a wonderful film ."))

# %% [markdown]
# The model writes nothing. We ask it how likely each pronoun is as the next word, and take the likelier. We also ask with the two pronouns swapped in the demonstrations. A model that has learnt what they stand for will swap its answers too.

# %%
language_model = page.if_available(lambda: stages.load_model(settings))


def show_odds(words):
    """For each way to assign two words: the probability of the one that means 'positive'."""
    queries = ["a wonderful film .", "a dreadful film .", CONTENT_FREE]
    table = {}
    for pair in (words, words[::-1]):
        prompt = Prompt(schemes.PRONOUN_TEMPLATE, pair, reviews)
        scores = language_model.score([p for query in queries for p in prompt.pairs(query)])
        table[f"P({pair[1]}), when it means positive"] = softmax(scores.reshape(-1, 2), 1)[:, 1]
    page.show_table(pd.DataFrame(table, index=queries), digits=2)


if language_model:
    show_odds(("he", "she"))

# %% [markdown]
# A perfect learner would have 1 in the first row and 0 in the second. The last row is an input with no content, so it shows which word the model prefers before it has read a review. That preference is not learning, and we must keep it out of the results.
#
# ## Three schemes
#
# | scheme | a demonstration | templates | assignments |
# |---|---|---|---|
# | direct | `warm , funny and wise . It was great .` | 4 | 1 |
# | foo/bar | `warm , funny and wise . It was bar .` | 4 | 2 |
# | pronoun | `"warm , funny and wise .", she thought.` | 1 | 2 |
#
# The direct templates and their words, *terrible* and *great*, come from Min et al. (2022). The arbitrary words are assigned both ways:

# %%
page.show_source(schemes.Scheme.assignments)

# %% [markdown]
# A prompt has 16 demonstrations, drawn at random and not balanced. We make five such *draws*, and every scheme gets the same draws and the same test sentences. Only the verbalizer is scored, not the words after it. If a prompt is too long for the model, whole demonstrations are dropped from its front.
#
# The paper takes the likelier verbalizer and reports accuracy. We do too, and keep two more things from the same scores. The *calibrated* answer first divides out the model's preference on the empty input, after Zhao et al. (2021). The *margin* says how close the decision was.

# %%
page.show_source(decide)

# %% [markdown]
# ## A live run
#
# The `quick` profile classifies 30 film reviews from SST-2, drawn at random, and gives each draw one of the four direct templates. That is enough to watch the method work, and too little to rank the schemes. First come the data and the prompts.

# %%
data = page.if_available(lambda: plan.load_data(settings))
live = bool(data and language_model)
if live:
    data = stages.fit_data(data, language_model)
    trials = plan.make_trials(settings, data)
    page.say(f"{len(trials)} prompts, with {sum(len(t.queries) for t in trials):,} queries in all.")
    if settings.profile in ("full", "paper"):
        page.say(stages.estimate(trials, language_model))

# %% [markdown]
# Then the model scores them. It reads a prompt's demonstrations once, and reuses that work for every query.

# %%
if live:
    outcomes = stages.classify(trials, language_model)
    run = Results.of(stages.record(settings, data, trials, language_model, outcomes))

# %%
if live:
    page.show_text("\n".join([*map(run.setting, run.datasets), *report.notes(run)]))
    page.show_table(figures.accuracies(run))
    if "pronoun" in run.schemes:
        page.show_table(figures.differences(run))
        pronouns = run.accuracy("pronoun")
        page.show_agreement(
            pronouns.low <= run.chance, "GPT-2 with pronouns is not clearly better than chance"
        )

# %% [markdown]
# Brackets hold 95% intervals. Two things were drawn at random, the demonstrations and the test sentences, and the intervals allow for both. Differences are taken in pairs, on the same sentence and the same draw.
#
# ## Table 4
#
# These are the paper's accuracies, for GPT-2 Large with 774 million parameters.

# %%
page.show_table(figures.paper_table())

# %% [markdown]
# ## Your own data
#
# Set the parameters `train` and `test` to two labelled files, and the live run above uses them. On Colab, upload them in the *Files* pane first. They can be CSV, TSV, JSON Lines or Excel, with a column of text and a column of labels. The same comparison runs from a terminal:
#
# ```sh
# pelican classify --train train.csv --test test.xlsx --limit 200
# ```
#
# [The reference](../book/reference/verbalizers.md) lists the formats and limits, and says what happens to a row that can't be used.
