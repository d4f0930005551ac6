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
# **The answer.** In a small world it beats that rule, and copes with rare verbalizers and new classes. But its lead vanishes on premises unlike any that it has read. In the paper's larger world, our one model matches the paper's chains of thought and keeps its lead on new premises, while its plain prompts do little better than the rule.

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
import pelican_lib
from pelican_lib.calcutec import baselines, prompts
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import figures, stages, study, summaries
from pelican_lib.experiments.calcutec.estimates import accuracy, lead, select
from pelican_lib.reporting import page

# %% [markdown]
# ## Try it
#
# This is the book's trained model, running in your browser. Each line of the prompt but the last is a *demonstration*: three premises, and the steps to the pronoun of their class. Nothing says what `r1` and `r2` stand for. The last line is the *query*. We open on a prompt that the model gets right; it doesn't always.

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
# ## More than overlap?
#
# From here on, the numbers are from the book's records: three models, each with its own corpus and first weights. The intervals cover both the draw of tasks and the luck of training.

# %% tags=["hide-input"]
outcomes = study.table("main")
plain = select(outcomes, "plain", 16)
page.show_figure(
    figures.against_baselines(outcomes),
    "Accuracy against demonstrations. The model lies between the overlap rule and the ceiling.",
)
ties, misled = (accuracy(plain[plain["overlap"] == credit]) for credit in (0.5, 0))
page.say(
    f"With 16 plain demonstrations the model scores {accuracy(plain):.0f}, which is "
    f"{lead(plain):.0f} points over the rule. Where the rule ties, the model still gets "
    f"{ties:.0f}. Where the rule is wrong, it gets {misled:.0f}. So it follows overlap, and also "
    "sees past it."
)

# %% tags=["hide-cell"]
page.show_origin(*study.runs("main"))

# %% [markdown]
# ## When the test is unlike the training
#
# The first row is the paper's Figure 2, and the others its Figure 5. They change the verbalizers to the rare pronouns, the classes to pairs and triples of atoms, and the inputs to four premises. *Unseen* pairs are those that no pronoun has ever meant. A *balanced* input joins two pairs of premises, a shape that never led to a topic in training.

# %% tags=["hide-input"]
page.show_figure(
    figures.by_kind(outcomes, ["branching-3", "branching-4", "balanced-4"]),
    "Accuracy against demonstrations, for four kinds of task, three shapes of input and two pairs "
    "of verbalizers. The curves rise in every panel, and so do those of the overlap rule.",
)

# %% [markdown]
# Rare verbalizers cost little, and new classes are learnt too. Balanced inputs even look easiest. But the third column shows why: longer inputs share more atoms, so the overlap rule gains as much.
#
# ## In the paper's world
#
# The paper's Table 1 is for 100 atoms and deep proofs. We have <a data-page="04_training.ipynb">one model of that world</a>, so these intervals leave out the luck of training, and the ledger calls them inconclusive. The column *paper* has its results with `r1 r2` and with `r3 r4`.

# %% tags=["hide-input"]
large = study.table("paper-world")
page.show_table(summaries.four_shots(large, "branching-3"))

# %% [markdown]
# With `r1` and `r2`, each of the paper's chains of thought lies within our interval, though our model has under a million weights. Now read the plain rows beside the overlap rule. **In this world, most of plain in-context learning is what overlap alone would earn,** in the paper's figures as in ours.
#
# On the balanced inputs of its Table 5, our chains fall short. We don't know why.

# %% tags=["hide-input"]
page.show_table(summaries.four_shots(large, "balanced-4"))

# %% tags=["hide-cell"]
page.show_origin(*study.runs("paper-world"))

# %% [markdown]
# ## Has it only memorised proofs?
#
# An *opening* is the premises with which a training paragraph starts. A query is *new* if its atoms never stood together in one. Most queries aren't new, in either world. Here are 4 chains of thought, on single tasks of every shape.

# %% tags=["hide-input"]
page.show_table(summaries.on_new_queries("main", "paper-world"))

# %% [markdown]
# In the small world the model reasons mostly within proofs that it has read: on new queries it trails the rule. In the paper's world, with far more proofs, it leads. The tasks, the width and the length of training differ too, so this suggests the cause and doesn't prove it.
#
# ## What we found
#
# A model that only predicts Calcutec learns tasks in context, with rare verbalizers too, and in the small world it gets past overlap. Whether it matches the paper's own figures, and reasons beyond the proofs that it has read, rests on one model. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["figure-2-learning", "figure-2-rare-verbalizers", "plain-over-overlap"]
names += ["table-1-paper-world", "table-5-paper-world", "chains-on-new-queries"]
page.show_table(ledger.brief("calcutec", *names))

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
