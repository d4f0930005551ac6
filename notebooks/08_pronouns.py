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
# **The answer.** It can: the paper's model, GPT-2 Large, beats chance with pronouns, and keeps up with words chosen for the task. It beats foo/bar too, by about half of the paper's lead. But the two schemes also differ in their template. When we cross them, the lead goes with the template, and *he* and *she* add no accuracy that we can see. <!-- verbalizers-learns: reproduced --> <!-- verbalizers-competitive: reproduced --> <!-- verbalizers-over-foo-bar: reproduced --> <!-- verbalizers-template: holds --> <!-- verbalizers-pronouns-themselves: doesn't hold -->
#
# A *verbalizer* is the word that stands for a class in a prompt. In <a data-page="01_framework.ipynb">the framework</a>, a model learns in context because it has read many documents that give a word a meaning and then keep to it. Pronouns are the everyday case: *she* is someone new in every story. So pronouns should be easy to give a meaning to, and rare words hard. The paper tests this with GPT-2 Large, and finds that pronouns do about as well as words chosen for the task, while *foo* and *bar* do worse.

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

# %% tags=["hide-input"]
import pandas as pd
from scipy.special import softmax

from pelican_lib.experiments import ledger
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
# A perfect learner would have 1 in the first row and 0 in the second. The smallest GPT-2, which runs here by default, hardly tells them apart. The last row is an input with no content, so it shows which word the model prefers before it has read a review. That preference is not learning, and we must keep it out of the results.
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
# A prompt has 16 demonstrations, drawn at random and not balanced. We make several such *draws*, and every scheme gets the same draws and the same test sentences. Only the verbalizer is scored, not the words after it. If a prompt is too long for the model, whole demonstrations are dropped from its front.
#
# The paper takes the likelier verbalizer and reports accuracy. We do too, and keep two more things from the same scores. The *calibrated* answer first divides out the model's preference on the empty input, after Zhao et al. (2021). The *margin* says how close the decision was.

# %%
page.show_source(decide)

# %% [markdown]
# ## A live run
#
# The `quick` profile has the smallest GPT-2 classify 30 film reviews from SST-2, drawn at random, and gives each draw one of the four direct templates. That is enough to watch the method work, and too little to rank the schemes. First come the data and the prompts.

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

# %% tags=["hide-input"]
if live:
    page.show_text("\n".join([*map(run.setting, run.datasets), *report.notes(run)]))
    page.show_table(figures.accuracies(run))
    if "shots" in settings.controls and run.chance == 50:
        page.show_figure(figures.curve(run), "Accuracy and ranking against demonstrations, live.")
    for control in ("shuffled", "newlines", "endings"):
        if control in settings.controls and run.chance == 50:
            page.say(f"**What the control `{control}` changes**")
            page.show_table(figures.changes(run, control))
    if "pronoun" in run.schemes:
        page.show_table(figures.differences(run))
        page.say(report.conclusion(run))

# %% [markdown]
# Brackets hold 95% intervals. Two things were drawn at random, the demonstrations and the test sentences, and the intervals allow for both. Differences are taken in pairs, on the same sentence and the same draw.
#
# ## Table 4
#
# Here are the paper's accuracies, and below them ours for the same model, GPT-2 Large.

# %% tags=["hide-input"]
table = Results.recorded("paper")
page.show_table(figures.paper_table())
page.show_table(figures.accuracies(table))
page.say(
    f"Each data set has {len(table.record.settings['draws'])} draws, and each draw has "
    f"{table.record.settings['limit']} test sentences of its own. The pronoun scheme leads foo/bar "
    f"by {table.difference('pronoun', 'foo/bar')} points."
)

# %% tags=["hide-cell"]
page.show_origin(*table.records.values())

# %% [markdown]
# All of the paper's figures for foo/bar, for MR and for Subj lie within our intervals. On SST-2 and CR our other two schemes fall short of its figures. The luck of its draws may be the reason, or one of <a data-page="../book/departures.md">the choices that we had to make</a>. Here is every draw of ours. Much of the scatter comes from their few sentences. A draw that always gets the same word, whatever it means, lands on exactly 50.

# %% tags=["hide-input"]
page.show_figure(
    figures.spread(table),
    "On four data sets, single draws are spread over tens of points in every scheme.",
)

# %% [markdown]
# ## Why so near to chance?
#
# A prompt gives the model a taste for one word, and that can drown out what it sees in a sentence. *One-sidedness*, below, is the share of a prompt's answers that go to its favourite class. Calibration tries to move the dividing line to the right place. *Ranking* ignores the line: it is the chance that a sentence of one class leans further that way than a sentence of the other.

# %% tags=["hide-input"]
page.show_table(figures.measures(table))

# %% [markdown]
# In every scheme the model ranks far better than it classifies. So GPT-2 Large does pick up what an arbitrary word stands for, *foo* and *bar* included, and accuracy hides much of that. The task's own words rank best, and lose their lead to one-sidedness.
#
# ## The pronouns, or their template?
#
# The paper's pronoun scheme differs from foo/bar in two ways, the words and the template. The last two rows above cross them. This table splits the pronoun scheme's lead between the two, in pairs on the same sentences.

# %% tags=["hide-input"]
page.show_table(figures.effects(table))

# %% [markdown]
# **It is the template.** It accounts for nearly all of the lead in accuracy. Two things qualify this. Calibration closes the gap between the templates. And by ranking the words do matter, in opposite ways: pronouns are better in their own template, and worse in the others, where `It was she .` is hardly English.
#
# ## Other words
#
# The framework predicts an order among words. First names change their meaning often, so they should do well. Rare nouns such as *sedge* and *gannet* never do, so they should do badly. We put each pair into the pronoun template, with a smaller model, SmolLM2-360M, on 60 sentences of SST-2.

# %% tags=["hide-input"]
words = Results.recorded("crossed")
page.show_table(figures.measures(words, ["pronoun", *words.schemes[5:]]))
without, shown, shuffled = (
    words.accuracy("pronoun", rule="ranking", **which)
    for which in ({"shots": 0}, {}, {"condition": "shuffled"})
)
page.say(
    "We see no such order, though a small one could hide in these intervals. The meaning does come "
    f"from the demonstrations: pronouns rank {without.value:.0f} with none, {shown:.0f} with 16, "
    f"and {shuffled:.0f} once their labels are shuffled."
)
page.show_origin(words.record)

# %% [markdown]
# ## Your own data
#
# Set the parameters `train` and `test` to two labelled files, and the live run above uses them. On Colab, upload them in the *Files* pane first. They can be CSV, TSV, JSON Lines, Excel or Parquet, with a column of text and a column of labels. The same comparison runs from a terminal:
#
# ```sh
# pelican classify --train train.csv --test test.xlsx --limit 200
# ```
#
# <a data-page="../book/reference/verbalizers.md">The reference</a> lists the formats and limits, and says what happens to a row that can't be used.
#
# ## What we found
#
# GPT-2 Large learns in context with pronouns. In the same template, *foo* and *bar* are as accurate, so the credit is the template's. That is still in the framework's spirit: it presents the word as the name of someone with an opinion, and names change their meaning between documents.
#
# These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["learns", "over-foo-bar", "competitive", "pronouns-themselves", "template"]
page.show_rows(ledger.rows(*(f"verbalizers-{name}" for name in names)))

# %% [markdown]
# ## Exercises
#
# **1.** Write calibration. `odds` has each verbalizer's probability after a review, and `empty` the same after an input with no content. Return the corrected probabilities, which add up to 1.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def calibrated(odds, empty): ...


check(calibrated)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def calibrated(odds, empty):
    ratios = [p / q for p, q in zip(odds, empty, strict=True)]
    return [ratio / sum(ratios) for ratio in ratios]


check(calibrated)

# %% [markdown]
# **2.** A model ignores its prompt, and always says *he*. Given the share of negative sentences, return its accuracy if *he* means negative, its accuracy if *he* means positive, and the mean. Why do we test both assignments?


# %% tags=["remove-output"]
def always_he(negative): ...


check(always_he)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def always_he(negative):
    return negative, 1 - negative, 0.5  # so a taste for one word can't pass for learning


check(always_he)
