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
# **The answer.** Yes. With 8 examples our models clearly beat that rule, and they learn kinds of task that they never met in training. With 4 plain examples they score what the paper's model does. Worked examples help them further, but less than they help the paper's. <!-- calcutec-plain-over-overlap: holds --> <!-- calcutec-figure-2-triples: reproduced at smaller scale --> <!-- calcutec-table-1-plain: reproduced at smaller scale --> <!-- calcutec-table-1-chain: reproduced at smaller scale -->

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

import pelican_lib
from pelican_lib.calcutec import baselines, prompts
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import exam, figures, stages, summaries
from pelican_lib.experiments.calcutec.paper import FOUR_PREMISES
from pelican_lib.experiments.calcutec.probes import hints, paragraphs
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.trials import select
from pelican_lib.reporting import page
from pelican_lib.studies.estimates import accuracy, lead

# %% [markdown]
# ## Try it
#
# This is the book's model of the small world, running in your browser. Each line of the prompt but the last is a *demonstration*: three premises, and the steps to the pronoun of their class. Nothing says what `r1` and `r2` stand for. The last line is the *query*. We chose an opening prompt that this model gets right and its control gets wrong; neither always does.

# %%
model = pelican_lib.load("calcutec")
model.play(pelican_lib.load("calcutec-unstable"))

# %% [markdown]
# 1. **Press "Another query" three times.** The fourth query has steps marked ✗, and a wrong answer. The mark ↷ is for a step that follows from the premises, but not by one rule.
# 2. **Flip the labels.** A model that reads them from the prompt must flip its answer. Then shuffle them: if one class gets both labels, no answer is right.
# 3. **Switch to the model trained on unstable pronouns,** and flip them again. It only guesses.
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
# The exam does the same for a whole set of prompts. Its argument `reading` chooses the verbalizers, or a control.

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
prompt_sets = stages.draw_exam(settings)
live = stages.evaluate(settings, trained.model, prompt_sets)
record = stages.record(settings, corpus, trained, live, exam=prompt_sets)

# %% tags=["hide-input"]
page.show_table(summaries.headline(live))
tests = [select(live, "plain", 16), select(live, "chain", 4)]
page.show_leads(
    "the model beats the overlap rule, both with 16 plain demonstrations and with 4 chains of thought",
    *(lead(rows, rows, rival="overlap") for rows in tests),
)

# %% [markdown]
# These are percentages on *single* tasks, whose classes are one atom each. The inputs are *branching-3*: three premises, joined one after another. Brackets hold 95% intervals over tasks. A chain that never reaches a verbalizer is wrong, so chains can score below chance. To play with this model, run `pelican_lib.load(record).play()`.
#
# ## Beside the paper's model
#
# From here on, the numbers are from recorded models of <a data-page="04_training.ipynb">the paper's world</a>, with 0.7 million weights. There are two sets of five, one for each way to read how the paper wrote its corpus.
#
# - ***Depth 2.*** A paragraph always reaches its topic in two steps. The paper's appendix F.3 prints this, and it is our default.
# - ***Depth 2 or 3.*** Half of the paragraphs take three steps, as its Algorithm 1 allows.
#
# The paper also doesn't say how many premises its branching test inputs have. We take four. Its Figure 9 uses four, and only with four do its plain accuracies match ours, as this table shows (its Tables 1 and 5). Each line has a shape of input, a kind of task, and the verbalizers: the common pronouns or the rare ones. A class of a *double* or *triple* task is any of two or three atoms.

# %% tags=["hide-input"]
readings = {"depth 2": "study", "depth 2 or 3": "study-deep"}
page.say("**Per cent right, with 4 plain demonstrations**")
page.show_table(summaries.four_shots(readings, "plain"))

# %% [markdown]
# **With plain demonstrations, our models are like the paper's.** Under either reading they learn a little from four examples: no more than the overlap rule on branching inputs, and more on balanced ones. We chose four premises partly because the models of depth 2 match, so only the other set, which was trained afterwards, is a fresh test. <!-- calcutec-table-1-plain: reproduced at smaller scale -->

# %% tags=["hide-input"]
page.say("**Per cent right, with 4 chains of thought**")
page.show_table(summaries.four_shots(readings, "chain"))

# %% tags=["hide-cell"]
page.show_origin(*STUDY.runs("study"), *STUDY.runs("study-deep"))

# %% [markdown]
# **With chains of thought, our models fall short of the paper's.** On single tasks with branching inputs it has 91.7%. Our models of depth 2 get 70%, and those with deeper topics 81%. So deeper topics close about half of that gap. They close less of it on harder tasks, and with the rare verbalizers, where our seeds differ widely. Our models are probably far smaller too: the paper gives no width, but trained for hours on four GPUs. <!-- calcutec-table-1-paper-world: not reproduced; 91.7, 70, 81 -->
#
# One other reading would match the paper's Table 1: on inputs of *three* premises, the chains of depth 2 score 91%. But there our plain prompts lie 5 to 13 points above the paper's, so that reading is the less likely.
#
# ## Why chains stop short
#
# An input of four premises needs three steps. A model of depth 2 has never seen a topic that takes more than two. Here is what the two sets of models do on such inputs, pooled over both shapes and every kind of task.

# %% tags=["hide-input"]
page.show_table(summaries.chain_habits(readings, FOUR_PREMISES))
hinted = hints.STUDY.trials("study")
unaided, helped = (accuracy(hinted[hinted["given"] == steps]).value for steps in (0, 2))
page.say(
    "If we write the first two steps of a balanced proof for the models of depth 2, and leave them "
    f"only the last, their mean over the three kinds of task rises from {unaided:.0f}% to "
    f"{helped:.0f}%."
)

# %% tags=["hide-cell"]
page.show_origin(*hints.STUDY.runs("study"))

# %% [markdown]
# **The models of depth 2 answer too soon.** They seldom take a false step. They stop after about two, as their corpus does, and guess. The models that have read deeper topics take about three. On single tasks of four premises, that is worth 9 points. Depth may not be the only cause: their corpus also holds five times as many distinct proofs, and we have yet to rule that out. <!-- calcutec-deeper-topics: holds; 9 --> <!-- calcutec-balanced-hints: holds --> <!-- calcutec-depth-not-variety: not run -->
#
# ## More demonstrations, and harder tests
#
# The paper sees accuracy rise with the count of demonstrations, even when the test is unlike the training text (its Figures 2 and 5). We test that on the models of depth 2 or 3. A band runs from the lowest seed to the highest.

# %% tags=["hide-input"]
page.show_figure(
    figures.by_kind(STUDY.trials("study-deep"), ["branching-3", *FOUR_PREMISES]),
    "Accuracy against plain demonstrations, for four kinds of task, three shapes of input and two "
    "pairs of verbalizers, beside the overlap rule. The curves rise, and least on branching inputs "
    "of four premises.",
)

# %% [markdown]
# **Accuracy rises with the demonstrations, on every kind of task.** Classes of three atoms are learnt, though no pronoun in training ever stood for three. *Unseen* doubles, which no pronoun ever meant, are learnt as well as seen ones. Balanced inputs, whose shape never led to a topic, do no worse than branching ones of three premises. <!-- calcutec-figure-2-shots: reproduced at smaller scale --> <!-- calcutec-figure-2-triples: reproduced at smaller scale --> <!-- calcutec-figure-2-unseen-pairs: reproduced at smaller scale --> <!-- calcutec-figure-5-balanced: reproduced at smaller scale -->
#
# Branching inputs of four premises are the hardest, as the paper finds. It also finds that the rare verbalizers work like the common ones. Ours are 6 points lower with them on average, and far lower in some seeds. That is within the luck of a single model, which is what the paper had, so the ledger counts it as alike, but only by a wide margin. <!-- calcutec-figure-5-length: reproduced at smaller scale --> <!-- calcutec-figure-2-rare-verbalizers: reproduced at smaller scale; 6 -->
#
# ## When a prompt is too long
#
# Every training document ends after 16 paragraphs, and each demonstration is a paragraph. What happens with more? Give the shipped model of depth 2 a prompt of 24, and ask what it expects after the query's arrow.

# %%
large = pelican_lib.load("calcutec-paper-world")
one = {"shots": 24, "chain": False, "tasks": 1, "queries": 1, "seed": 0}
apart = exam.draw_prompt_set(large.language.world, *exam.HEADLINE, **one).prompts[0].text()
print(large.next_tokens(apart, count=3).round(2).to_string())

# %% [markdown]
# It expects a full stop, which never follows an arrow. If the model is counting paragraphs, the same demonstrations should work once they take half as many. So we turn every second semicolon into a comma. That is no longer a well-formed prompt, so we pass it as `raw` text.

# %%
joined = re.sub(r";([^;]*;)", r",\1", apart)
print(large.next_tokens(joined, count=3, raw=True).round(2).to_string())

# %% tags=["hide-input"]
page.show_figure(
    paragraphs.by_shots("study"),
    "With a paragraph for each demonstration, accuracy falls on long prompts, and some seeds come "
    "to expect a full stop. With two to a paragraph, neither happens.",
)

# %% tags=["hide-cell"]
page.show_origin(*paragraphs.STUDY.runs("study"))

# %% [markdown]
# **Long prompts fail for their count of paragraphs, not of demonstrations.** Each line is one seed. With 24 demonstrations, joining the paragraphs adds 24 points. Short prompts gain nothing, so the comma is no help in itself. This is why we judge the paper's curves at 8 demonstrations, and not at 16. The models with deeper topics suffer less from long prompts, and their gain from joining varies too much for a verdict. <!-- calcutec-joined-paragraphs-deep: inconclusive --> <!-- calcutec-joined-paragraphs: holds; 24 -->
#
# ## Has it only memorised proofs?
#
# An *opening* is the premises with which a training paragraph starts. A query is *new* if its atoms never stood together in one. Here is the lead of 4 chains of thought over the overlap rule, in points, on the new queries of single tasks.

# %% tags=["hide-input"]
worlds = {"the small world": "main", "the paper's world, depth 2": "study"}
page.show_table(summaries.on_new_queries(worlds, ["branching-3", *FOUR_PREMISES]))

# %% [markdown]
# In the small world a model reasons mostly within proofs that it has read: on new queries it trails the rule. In the paper's world, with far more proofs, it leads, by 19 points on inputs of three premises. The width and the length of training differ too, so this suggests the cause and doesn't prove it. <!-- calcutec-chains-on-new-queries: holds; 19 -->
#
# ## What we found
#
# A model that only predicts Calcutec learns tasks in context, and gets past overlap. In the paper's world it also reasons beyond the proofs that it has read. Its chains of thought seem to be as long as its corpus taught. We don't know what closes the rest of the gap to the paper's chains, and we haven't trained the paper's own model. These are <a data-page="../book/ledger.md">the ledger's</a> rows. There you can also see each cell of the paper's Table 6, which has 2, 4 and 6 chains of thought. That row holds only on average: with 2 chains our models do far better than the paper's, and with 4 or 6 mostly worse. <!-- calcutec-table-6: reproduced at smaller scale -->

# %% tags=["hide-input"]
names = ["table-1-plain", "table-1-paper-world", "table-5-paper-world", "table-6", "deeper-topics"]
names += ["figure-2-learning", "figure-2-shots", "plain-over-overlap", "chains-on-new-queries"]
page.show_rows(ledger.rows(*(f"calcutec-{name}" for name in names)))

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
