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
# **The answer.** Hardly, for our smallest model: GPT-2 scores 51.5% with pronouns and 49.9% with *foo* and *bar*. A stronger one, SmolLM2-360M, does learn, and is 8 points better with the paper's pronoun scheme than with its foo/bar scheme. But the two schemes also differ in their template, and our evidence points to the template: in it, names and rare words do as well as pronouns. We have not run the paper's own, larger model.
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
    if "shots" in settings.controls and run.chance == 0.5:
        page.show_figure(figures.curve(run), "Accuracy and ranking against demonstrations, live.")
    for control in ("shuffled", "newlines", "endings"):
        if control in settings.controls and run.chance == 0.5:
            page.say(f"**What the control `{control}` changes**")
            page.show_table(figures.changes(run, control))
    if "pronoun" in run.schemes:
        page.show_table(figures.differences(run))
        pronouns = run.accuracy("pronoun")
        page.show_agreement(
            pronouns.low <= run.chance, "GPT-2 with pronouns is near chance on SST-2"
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
# And these are ours, for the GPT-2 of 124 million. Each data set has 300 test sentences, drawn at random. Every one of them meets all five draws, all the templates and both assignments.

# %%
table = Results.find("table")
page.show_table(figures.accuracies(table))
page.show_table(figures.differences(table))
page.show_origin(table.record)

# %% [markdown]
# *Foo* and *bar* are at chance. Pronouns are ahead of them by 1.6 points on average, and the paper has 8. Only on Subj is that lead clear. They trail the task words by 3.5 points, most of all on MR. The means hide how much single prompts differ, so here is every one.

# %%
page.show_figure(
    figures.spread(table),
    "On four data sets, our means for pronouns and foo/bar lie near chance, and left of the "
    "paper's. Single prompts with task words range from under 50 to over 75.",
)

# %% [markdown]
# With task words, one prompt scores under 50% and another over 75%, on the same sentences. Now look at the pronouns on MR. The best prompt scores 56.7%, which is the paper's mean there. But 55% of our sentences are of one class, and that prompt gives one answer to nearly everything. With the pronouns swapped, the same demonstrations score 44.7%. Had we tried only one assignment, we could have reported either.
#
# ## Why doesn't it show?
#
# Perhaps the model does tell the classes apart, and its taste for one word drowns that out. The picture has each scheme's middling prompt on SST-2. It shows how far every sentence leans towards one verbalizer.

# %%
page.show_figure(
    figures.leanings(table, "sst2"),
    "In every scheme nearly all sentences fall on one side of the decision. With task words, the "
    "positive ones still lie to the right of the negative ones.",
)

# %% [markdown]
# Nearly all the sentences fall on one side. *One-sidedness*, below, is the share of a prompt's answers that go to its favourite class. Calibration tries to move the dividing line to the right place. *Ranking* ignores the line: it is the chance that a positive sentence leans further than a negative one.

# %%
page.show_table(figures.measures(table))

# %% [markdown]
# For the task words, that was the trouble. They rank 79% of pairs rightly, though the model needs no demonstration to know what *great* means. For pronouns it was not. They rank 55%, barely above chance and no better than *foo* and *bar*. So even their small lead in accuracy is no sign that they tell the classes apart better: *foo* and *bar* are merely more one-sided. This GPT-2 picks up very little of what an arbitrary word stands for.

# %% tags=["remove-cell"]
assert all(table.accuracy("foo/bar", name).low < 0.5 for name in table.datasets)
leads = {name: table.difference("pronoun", "foo/bar", name) for name in table.datasets}
assert [name for name, lead in leads.items() if lead.low > 0] == ["subj"]
gaps = [table.difference("pronoun", rival).percent() for rival in ("foo/bar", "direct")]
assert [round(gap.value, 1) for gap in gaps] == [1.6, -3.5]
assert table.difference("pronoun", "direct", "mr").value < -0.1
direct, pronoun = (
    (rows["predicted"] == rows["label"]).groupby([rows["draw"], rows["prompt"]]).mean().round(3)
    for rows in (table.select("direct", "mr"), table.select("pronoun", "mr"))
)
assert direct.min() < 0.5 < 0.75 < direct.max()
assert sorted(pronoun[pronoun.idxmax()[0]]) == [0.447, 0.567]
assert table.one_sidedness("pronoun", "mr") > 0.9 and round(table.majority("mr").value, 2) == 0.45
ranking = [round(100 * table.accuracy(s, rule="ranking").value) for s in ("direct", "pronoun")]
assert ranking == [79, 55] and table.difference("pronoun", "foo/bar", rule="ranking").low < 0
assert table.one_sidedness("foo/bar") > 0.99 > table.one_sidedness("pronoun") > 0.9

# %% [markdown]
# Perhaps the fault is ours, then. The paper doesn't say how its examples are joined, nor whether the words after the verbalizer are scored. We try both choices the other way, on 100 sentences of SST-2, with one direct template a draw. The tables give the change in points.

# %%
layout = Results.find("layout")
for control, title in (("newlines", "A line for each example"), ("endings", "Endings scored too")):
    page.say(f"**{title}**")
    page.show_table(figures.changes(layout, control))
page.show_origin(layout.record)

# %% [markdown]
# Neither moves the pronouns by a point. New lines may lift the task words' accuracy a good deal, but they leave the ranking as it was, so they only shift the dividing line.


# %% tags=["remove-cell"]
def change(scheme, control, rule="predicted"):
    return layout.difference({"scheme": scheme, "condition": control}, scheme, rule=rule).percent()


assert all(abs(change("pronoun", control).value) < 1 for control in ("newlines", "endings"))
assert change("direct", "newlines").value > 10
assert abs(change("direct", "newlines", "ranking").value) < 1

# %% [markdown]
# ## The pronouns, or their template?
#
# So we try a stronger model, SmolLM2-360M, on 60 sentences of SST-2. We also mend a gap in the paper's design. Its pronoun scheme differs from foo/bar in two ways, the words and the template, so we cross the two.

# %%
crossed = Results.find("crossed")
page.show_table(figures.measures(crossed, crossed.schemes[:5]))
page.show_table(figures.effects(crossed))
page.show_origin(crossed.record)

# %% [markdown]
# Now the paper's effect appears. On the same sentences and demonstrations, the pronoun scheme beats foo/bar by 8 points, with an interval from 2 to 14.
#
# The second table splits that lead between the words and the template. By accuracy the sample is too small to be sure of either. By ranking, which is steadier, the template adds 13 points and the pronouns add nothing that we can see. *Foo* and *bar* rank as well as *he* and *she* once they are put in the frame `"...", foo thought.` And the pronouns lose their power in `It was she .`
#
# That is still in the framework's spirit. The frame presents the word as the name of someone who holds an opinion, and names change their meaning between documents. But the credit may belong to the place in the sentence, and not to the word.

# %% tags=["remove-cell"]
assert f"{crossed.difference('pronoun', 'foo/bar').percent():.0f}" == "8 [2, 14]"
assert all(crossed.effect(of).low < 0 for of in ("words", "template"))
words, template = (crossed.effect(of, rule="ranking") for of in ("words", "template"))
assert words.low < 0 < words.high and template.low > 0 and round(template.value, 2) == 0.13
assert crossed.accuracy("pronouns in direct template", rule="ranking").low < 0.5

# %% [markdown]
# ### Other words
#
# The framework predicts an order among words. First names change their meaning often, so they should do well. Rare nouns such as *sedge* and *gannet* never do, so they should do badly. We put each pair into the pronoun template, with the same model and sentences.

# %%
page.show_table(figures.measures(crossed, ["pronoun", *crossed.schemes[5:]]))

# %% [markdown]
# We see no such order. Names and rare words both rank within 3 points of the pronouns, and ahead of them. The intervals are about 10 points wide on each side, so a small advantage could hide there. Only the task words stand out, and they too are at their best in this template.
#
# ### Is it learning at all?
#
# If the model takes a word's meaning from the demonstrations, two things follow. It should get better as they grow in number, and shuffling their labels should undo the gain.

# %%
page.show_figure(
    figures.curve(crossed),
    "Task words rank over 80% with no demonstration, and gain little. Pronouns rise from 50 to 66.",
)
page.say("**What shuffling the labels changes**")
page.show_table(figures.changes(crossed, "shuffled"))

# %% [markdown]
# Both hold for the pronouns. With no demonstration they are at exactly 50, as they must be over both assignments. With 16 they rank 66% of pairs rightly, and shuffled labels take all of that away. The task words are the opposite case. They start at 82, and 16 demonstrations add only 4 points. So the scheme with the best score owes little of it to learning in context.


# %% tags=["remove-cell"]
def ranks(scheme, **which):
    return crossed.accuracy(scheme, rule="ranking", **which).percent()


for other in ("names", "rare words"):
    gap = crossed.difference(f"{other} in pronoun template", "pronoun", rule="ranking").percent()
    assert 0 < round(gap.value) <= 3 and gap.low < 0 and 7 < gap.high - gap.value < 12
assert max(crossed.schemes, key=lambda s: ranks(s).value) == "task words in pronoun template"
ends = [round(ranks(s, shots=n).value) for s in ("pronoun", "direct") for n in (0, 16)]
assert ends == [50, 66, 82, 86] and ranks("pronoun", condition="shuffled").value < 50

# %% [markdown]
# ## Your own data
#
# Set the parameters `train` and `test` to two labelled files, and the live run above uses them. On Colab, upload them in the *Files* pane first. They can be CSV, TSV, JSON Lines or Excel, with a column of text and a column of labels. The same comparison runs from a terminal:
#
# ```sh
# pelican classify --train train.csv --test test.xlsx --limit 200
# ```
#
# <a data-page="../book/reference/verbalizers.md">The reference</a> lists the formats and limits, and says what happens to a row that can't be used.
#
# ## What we found
#
# GPT-2, at a sixth of the size of the paper's model, shows only a trace of Table 4's lead for pronouns. SmolLM2-360M does learn what *he* and *she* stand for, and its pronoun scheme beats foo/bar. There the template makes the difference that we can detect, and the pronouns make none. That rests on the ranking of 60 sentences from one data set.
#
# Neither result refutes the paper's numbers. To test those, set `model` to `openai-community/gpt2-large` on a GPU, and add `controls = "crossed"`.
#
# ## Exercises
#
# **1.** A model ignores its prompt, and always says *he*. Seven in ten test sentences are negative. What does it score if *he* means negative? And on average over both assignments?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
negative = 0.7
page.say(
    f"It scores {negative:.0%} one way and {1 - negative:.0%} the other. The mean is 50% whatever "
    "the share, so a taste for one word can't pass for learning."
)

# %% [markdown]
# **2.** The framework says that any word which often changes its meaning should make a good verbalizer. First names do. Try two of them in the prompt that we made by hand.

# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
if language_model:
    show_odds(("Tom", "Anna"))
    page.say('One prompt proves little. `controls = "words"` runs the whole test on your model.')
