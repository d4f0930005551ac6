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
# # In-context learning and chain of thought
#
# **The question.** <a data-page="04_training.ipynb">Our model</a> answers few-shot prompts above chance. But so does a rule that only counts shared atoms. Is the model doing more than that? And does it cope when a test looks unlike anything that it was trained on?
#
# **The answer.** Yes. In the paper's own world, our models match its chains of thought, and beat that rule even on premises that they have never read together. With four plain demonstrations they beat it too. But they falter when a prompt has more paragraphs than a document, and they miss the paper's figures on balanced proofs, where they answer too soon.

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
atoms = None  # @param {type: "raw"}
rules_per_atom = None  # @param {type: "raw"}
min_depth = None  # @param {type: "raw"}
documents = None  # @param {type: "raw"}
p_skip = None  # @param {type: "raw"}
steps = None  # @param {type: "raw"}
device = "auto"  # @param ["auto", "cpu", "cuda"]

# %%
from pelican_lib.experiments.calcutec.settings import Settings

settings = Settings.from_notebook(globals())

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %% tags=["hide-input"]
import re

import pandas as pd

import pelican_lib
from pelican_lib.calcutec import baselines, prompts
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import exam, figures, member_records, stages, study, summaries
from pelican_lib.experiments.calcutec.estimates import accuracy, lead, seed_range, select, trend
from pelican_lib.experiments.calcutec_hints import figures as hint_figures
from pelican_lib.experiments.calcutec_paragraphs import figures as paragraph_figures
from pelican_lib.reporting import page

# %% [markdown]
# ## Try it
#
# This is the book's model of the small world, running in your browser. Each line of the prompt but the last is a *demonstration*: three premises, and the steps to the pronoun of their class. Nothing says what `r1` and `r2` stand for. The last line is the *query*. We open on a prompt that the model gets right; it doesn't always.

# %%
model = pelican_lib.load("calcutec")
model.play(pelican_lib.load("calcutec-unstable"))

# %% [markdown]
# 1. **Flip the labels.** A model that reads them from the prompt must flip its answer. Then shuffle them.
# 2. **Switch to the model trained on unstable pronouns,** and flip them again. Its odds stay near even.
# 3. **Ask other queries until a step is marked ✗.** The answer may be right even so. The mark ↷ is for a step that follows from the premises, but not by one rule.
#
# ## How a prompt is built and scored
#
# A *plain* demonstration leaps from its premises to the verbalizer. A *chain of thought* writes the steps between.

# %%
page.show_source(prompts.Prompt.tokens)

# %% [markdown]
# After a plain prompt, the answer is whichever of the two verbalizers the model finds likelier. After a chain of thought, it writes on until it reaches one. Here is the plain case by hand.

# %%
my_prompt = "x6 x19 x7 -> r1 ; x27 x25 x19 -> r2 ; x4 x6 x31 ->"  # @param {type: "string"}
odds = model.next_tokens(my_prompt, count=len(model.words))[["r1", "r2"]]
print(f"The answer is {odds.idxmax()}, with {odds.max() / odds.sum():.0%} of the pair's odds.")

# %% [markdown]
# The exam does the same for a whole sheet of prompts. A *reading* is a choice of verbalizers, or a control.

# %%
page.show_source(stages.answer)

# %% [markdown]
# An accuracy means little alone, so each stands beside controls on the same prompts. An untrained model and shuffled labels should give chance. The ceiling is the *Bayesian reader*, which weighs every task that could have made the prompt. The rival is the *overlap rule*, which copies from similar demonstrations and never works out the classes. For chains we hand it the world's rules for one step, so it is hard to beat.

# %%
page.show_source(baselines.overlap, baselines.last_step_overlap)

# %% [markdown]
# ## The live model
#
# Now we test the model of <a data-page="04_training.ipynb">the last chapter</a>. If that chapter ran here with the same parameters, its model is reused. If not, it is trained now.

# %%
corpus = stages.make_corpus(settings)
trained = stages.train(settings, corpus)
live = stages.evaluate(settings, trained.model, stages.draw_exam(settings))
record = stages.record(settings, corpus, trained, live)

# %% tags=["hide-input"]
page.show_table(summaries.headline(live))
tests = [select(live, "plain", 16), select(live, "chain", 4)]
page.show_agreement(
    all(len(rows) and accuracy(rows).low > 50 and lead(rows).low > 0 for rows in tests),
    "the model beats chance and the overlap rule by more than its interval, both with 16 plain "
    "demonstrations and with 4 chains of thought",
)

# %% [markdown]
# These are percentages on *single* tasks, whose classes are one atom each. The inputs are *branching-3*: three premises, joined one after another. Brackets hold 95% intervals over tasks. A chain that never reaches a verbalizer is wrong, so chains can score below chance. To play with this model, run `pelican_lib.load(record).play()`.
#
# ## The paper's Table 1
#
# From here on, the numbers are from <a data-page="04_training.ipynb">our five models of the paper's world</a>. Each has its own knowledge base, and sat 240 tasks of each kind and shape. The intervals are over these five, so they cover the luck of the world and of training. The column *paper* has its results with `r1 r2` and with `r3 r4`.

# %% tags=["hide-input"]
outcomes, hinted = study.table("study"), member_records.runs("calcutec-hints")
page.show_table(
    summaries.four_shots(outcomes, "branching-3").drop(columns=["shuffled", "untrained"])
)

# %% tags=["hide-cell"]
page.show_origin(*study.runs("study"), *hinted)

# %% [markdown]
# **With `r1` and `r2`, our chains of thought reproduce the paper's,** though our models have under a million weights. With the rare `r3` and `r4`, one seed does far worse, so that row stays open. The paper's plain figures are about what the overlap rule earns. **Our plain prompts get past that rule,** so chains add less for us than for the paper.
#
# ## More demonstrations
#
# The paper sees accuracy rise with the count $T$ of demonstrations, in a trend like its bound's $\exp(c/T)$. The dashed line is the best such curve. In this figure and the next, a band runs from the lowest seed to the highest.

# %% tags=["hide-input"]
page.show_figure(
    figures.against_baselines(outcomes, with_trend=True, band=seed_range),
    "Accuracy against demonstrations. The models lie between the overlap rule and the ceiling, "
    "but at 16 plain shots the lowest seed drops below the rule.",
)
strict, free = (trend(select(outcomes, "plain", [2, 4, 8, 16]), top) for top in (100, None))
page.say(
    f"That curve must level off at 100%. It has c = {strict.c:.1f}, and misses by up to "
    f"{strict.miss:.0f} points. If it may level off at {free.ceiling:.0f}%, it has "
    f"c = {free.c:.1f} and misses by {free.miss:.0f} at most."
)

# %% [markdown]
# Up to 8 plain shots, accuracy rises in every seed. At 16 the seeds part. To see why, ask the one that ships with the book what it expects after the query's arrow.

# %%
large = pelican_lib.load("calcutec-paper-world")
one = {"shots": 24, "chain": False, "tasks": 1, "queries": 1, "seed": 0}
apart = exam.draw_sheet(large.language.world, *exam.HEADLINE, **one).prompts[0].text()
print(large.next_tokens(apart, count=3).round(2).to_string())

# %% [markdown]
# It expects a full stop, which never follows an arrow. But every training document ends after 16 paragraphs, and each demonstration is a paragraph. If the model is counting them, the same demonstrations should work once they take half as many.

# %%
joined = re.sub(r";([^;]*;)", r",\1", apart)
print(large.next_tokens(joined, count=3).round(2).to_string())

# %% tags=["hide-input"]
rejoined = member_records.runs("calcutec-paragraphs")
page.show_figure(
    paragraph_figures.by_shots(rejoined),
    "With a paragraph for each demonstration, accuracy falls on long prompts, and three seeds come "
    "to expect a full stop. With two to a paragraph, neither happens.",
)

# %% tags=["hide-cell"]
page.show_origin(*rejoined)

# %% [markdown]
# **Long prompts fail for their count of paragraphs, not of demonstrations.** Each line is one seed. All five lose accuracy on the longest prompts, though only three come to expect a full stop. With the paragraphs joined, every seed learns more from 24 demonstrations than from 8. Short prompts gain nothing on average, so the comma is no help in itself. The paper gives each demonstration a paragraph, and we judge its claims on prompts of that form.
#
# ## When the test is unlike the training
#
# The first row is the paper's Figure 2, and the others its Figure 5. They change the verbalizers to the rare pronouns, the classes to pairs and triples of atoms, and the inputs to four premises. *Unseen* pairs are those that no pronoun has ever meant. A *balanced* input joins two pairs of premises, a shape that never led to a topic in training.

# %% tags=["hide-input"]
page.show_figure(
    figures.by_kind(outcomes, ["branching-3", "branching-4", "balanced-4"], seed_range),
    "Accuracy against demonstrations, for four kinds of task, three shapes of input and two pairs "
    "of verbalizers. Most curves rise, and at 16 shots the seeds lie far apart.",
)

# %% [markdown]
# New classes are learnt too, and unseen pairs about as well as seen ones. Rare verbalizers cost a few points on average, and much more in some seeds. Balanced inputs even look easiest there, but the third column shows that they are the easiest for the overlap rule as well. Branching inputs of four premises are the hardest: on those the models do no better than the rule.
#
# ## Where balanced proofs go wrong
#
# On the balanced inputs of the paper's Table 5, our chains of thought fall short. Such a proof derives an atom from each pair of premises, and then joins the two. To find the step that fails, we write the first one or two steps for the model, and let it finish. No hint holds a label. We also retrained three of the models in two ways. With *more branches*, `fork_weight=10` gives two to about half of the corpus's proofs. A *longer* training has three times the steps.

# %% tags=["hide-input"]
forked, longer = (member_records.runs("calcutec-hints", v) for v in ("study-forks", "study-long"))
page.show_table(hint_figures.table(hinted, {"more branches": forked, "longer": longer}))
slips = summaries.slips(select(outcomes, "chain", 4, kind=None, shape="balanced-4"))["balanced-4"]
unaided = (member_records.outcomes(runs).query("given == 0") for runs in (hinted, forked, longer))
both = [rows["both"].mean() for rows in unaided]
forking = sum(run.facts["forking_share"] for run in hinted) / len(hinted)
page.say(
    f"Unaided, {slips['sound steps, then an invalid answer'] / (100 - slips['right']):.0%} of the "
    "wrong chains take only sound steps before their answer. But just "
    f"{both[0]:.0%} of all chains derive both branches. That becomes {both[1]:.0%} with more "
    f"branches in the corpus, and {both[2]:.0%} with the longer training. In the ordinary corpus, "
    f"{forking:.0%} of the proofs have two such branches."
)

# %% tags=["hide-cell"]
changed = ("study-forks", "study-window-32", "study-layers-6", "study-long")
page.show_origin(*(run for name in changed for run in study.runs(name)), *forked, *longer)

# %% [markdown]
# **The models answer too soon.** They seldom take a false step, but they stop before they have derived both branches. Given the two, they reach about the paper's figures, so they can join them and read the label. Branching proofs of four premises also need three steps, and their chains stop short even more often. That fits the corpus, in which a topic is always two steps from its premises.
#
# **More proofs with two branches don't mend it.** Those models write both a little more often, and answer no better. They have still never seen two branches joined into a topic, since the paper keeps that for the test.
#
# **Nor did more training, or our changes to the model.** The longer training lowers the loss in every seed, but adds under a point of accuracy on average. Three seeds can't rule out a small gain, but they do rule out one that reaches the paper's figure for single tasks. The other changes were tested on those tasks alone. With local layers that see 32 tokens in place of 8, all three seeds do worse. With 6 layers in place of 4 they do no better on average, but differ too much for a verdict. So we know how our chains fail, but not why the paper's do better. We haven't tried a wider model.
#
# ## Has it only memorised proofs?
#
# An *opening* is the premises with which a training paragraph starts. A query is *new* if its atoms never stood together in one. Here is the lead of 4 chains of thought over the overlap rule, on single tasks of every shape.

# %% tags=["hide-input"]
page.show_table(summaries.on_new_queries("main", "study"))

# %% [markdown]
# In the small world a model reasons mostly within proofs that it has read: on new queries it trails the rule. In the paper's world, with far more proofs, it leads. The tasks, the width and the length of training differ too, so this suggests the cause and doesn't prove it.
#
# ## What we found
#
# A model that only predicts Calcutec learns tasks in context, gets past overlap, and reasons beyond the proofs that it has read. Before these runs we fixed 16 plain shots as the test of Figures 2 and 5. That is just where our seeds part, so some of those rows are inconclusive. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["table-1-plain", "table-1-paper-world", "table-6", "figure-2-learning"]
names += ["figure-2-shots", "table-5-paper-world", "balanced-generator", "balanced-window"]
names += ["balanced-depth", "balanced-length", "chains-on-new-queries"]
ours = ledger.brief("calcutec-paragraphs", "calcutec-joined-paragraphs")
page.show_table(pd.concat([ledger.brief("calcutec", *names), ours], ignore_index=True))

# %% [markdown]
# Next we ask <a data-page="06_controls.ipynb">what in the corpus causes the ability</a>.
#
# ## Exercises
#
# **1.** Write the rival. Given a plain prompt as text, return `"r1"` or `"r2"`, whichever has demonstrations that share more atoms with the query in all, or else `"tie"`. Then look for a prompt on which it is wrong and `model.ask` is right.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def by_overlap(prompt): ...


check(by_overlap)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def by_overlap(prompt):
    *shown, query = (part.split() for part in prompt.split(";"))
    r1, r2 = (sum(a in query for d in shown if d[-1] == r for a in d[:-2]) for r in ("r1", "r2"))
    return "tie" if r1 == r2 else "r1" if r1 > r2 else "r2"


check(by_overlap)

# %% [markdown]
# **2.** Swap `r1` and `r2` throughout a prompt. If the model reads its labels from the prompt, `model.ask(flipped(my_prompt))` must swap its answer. Does it?


# %% tags=["remove-output"]
def flipped(prompt): ...


check(flipped)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def flipped(prompt):
    return " ".join({"r1": "r2", "r2": "r1"}.get(word, word) for word in prompt.split())


check(flipped)
