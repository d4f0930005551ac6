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
# # Training on Calcutec
#
# **The question.** We have <a data-page="03_language.ipynb">a language</a> with consistent paragraphs and pronouns. If a model does nothing but predict its next word, does it come to learn from examples?
#
# **The answer.** Yes, and we can watch it happen. A model of 0.2 million weights is never trained on a prompt. Yet within a quarter of an hour on one CPU core, it gets about four in five of them right, where chance is one in two.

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
import numpy as np

from pelican_lib import hardware
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import figures, pictures, stages
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.reporting import page
from pelican_lib.training import plain

# %% [markdown]
# ## What there is to learn
#
# Take the three rules `x1 x2 -> x4`, `x4 x3 -> x5` and `x6 x7 -> x5`, and try to finish this document yourself.
#
# > `x1 x2 -> x4 , x4 x3 -> r2 ;`
# >
# > `x6 x7 -> ?`
#
# You needed three things. You knew that `x6 x7` leads to `x5`. You saw that an earlier step also led to `x5`. And you copied the word that was used there, `r2`. The first is knowledge of the world, which a model can keep in its weights. The other two can't be kept there, since `r2` means something new in every document.
#
# Those same three moves would answer a few-shot prompt. So a model that predicts Calcutec well should learn in context without being asked to.
#
# ## A small world
#
# The paper trained for up to 8 hours on four GPUs. We shrink the world until one CPU core is enough, and keep the process that writes the documents as it was.

# %%
world = make_world(settings)
corpus = stages.make_corpus(settings)

# %%
page.say(
    f"This world has {settings.atoms} atoms, {len(world.rules)} rules and proofs of depth "
    f"{settings.min_depth} or more. The corpus has {len(corpus):,} documents and "
    f"{len(corpus.tokens):,} tokens. Each word is one token, so there are "
    f"{len(world.vocabulary)} tokens to choose from."
)
page.show_html(pictures.coloured(world.vocabulary, corpus[0]))

# %% [markdown]
# ## The model, the loss and the loop
#
# The paper trains GPT-2. Ours is a smaller transformer whose layers take turns. In a *local* layer a token sees only the last few tokens, which is enough to read a step. In a *global* layer it sees the whole document, but not where anything stands, so it must look things up by their content. This is all of it.

# %%
page.show_source(plain.predict, plain.attend, plain.rotate)

# %% [markdown]
# The loss is the paper's, and every language model's: the surprise at each next token. Nothing in it marks a pronoun as special, and no document is a prompt.

# %%
page.show_source(plain.loss, plain.train)

# %% [markdown]
# The library's own loop adds checkpoints and speed, and a test holds its weights to this one's. On a GPU it changes three things. It multiplies in 16 bits, it keeps the whole corpus on the device, and it records one step as a *CUDA graph* to replay, since so small a model would otherwise wait for Python. We have not run that path on a GPU.
#
# ## Training
#
# Now and then we stop and give the model two kinds of validation prompt: 16 plain demonstrations, and 4 chains of thought. It never learns from these. The next cell is the slow one. If it is interrupted it resumes, and once it has finished its result is reused.

# %%
trained = stages.train(settings, corpus)

# %% tags=["hide-input"]
last = trained.history.iloc[-1]
page.say(
    f"This live model has {trained.model.num_parameters():,} weights. It read "
    f"{last['tokens'] / 1e6:.1f} million tokens in {last['seconds'] / 60:.1f} minutes "
    f"({hardware.describe(settings.device, trained.run.provenance['precision'])})."
)
history = STUDY.table("main", "history")
page.show_figure(
    figures.training({"the recorded seeds": history, "this run": trained.history}),
    "The validation loss falls throughout. Both accuracies rise early, and then level off.",
)
page.show_agreement(
    min(last["plain"], last["chain"]) >= 0.65,
    "predicting the next word lifts both accuracies to 65% or more",
)
page.show_origin(*STUDY.runs("main"))

# %% [markdown]
# The curves begin at the first evaluation, and by then the recorded seeds are already well above chance. From there the ability creeps, while the loss goes on falling. So the loss is a poor guide to in-context learning, which concerns only a few of a document's tokens. Wiggles of a few points are noise.

# %% [markdown]
# ## Does it work out the pronouns?
#
# We can test our story about the three moves on ordinary documents. If the model works out what the pronouns mean, they should surprise it less and less as a document goes on. We take documents that it has not seen, and measure its surprise wherever a step ends in a pronoun. For comparison, we do the same where a step ends in an atom.

# %%
shipped = STUDY.run("main")
model, shipped_settings = stages.load_model(shipped), Settings(**shipped.settings)
unseen = stages.make_corpus(shipped_settings.replace(corpus_seed=12345, documents=200))
surprise = stages.surprise_at_consequents(model, make_world(shipped_settings).vocabulary, unseen)

# %%
page.show_figure(
    figures.surprise(surprise),
    "The surprise at a pronoun falls steeply over a document. The surprise at an atom falls less.",
)

# %% [markdown]
# This is the book's recorded model, run live. In the first paragraph a pronoun is hard to foresee. In the document's second half, its surprise is about half as great. Atoms gain something too, as the document's topics become clear, but less than half as much. This is in-context learning as it occurs in the training text, with no prompt.

# %% [markdown]
# ## The paper's world
#
# The paper's world has 100 atoms, 500 rules and proofs of depth 5 or more. We recorded five models there, each with a knowledge base of its own and the paper's 50,000 documents. They have our layout at twice the width, and larger batches.

# %% tags=["hide-input"]
large = STUDY.runs("study")
hours = np.mean([run.facts["cpu_seconds"] for run in large]) / 3600
page.say(
    f"Each has {large[0].facts['parameters']:,} weights, and read about "
    f"{large[0].facts['trained_tokens'] / 1e6:.0f} million tokens in {hours:.1f} hours on one "
    "CPU core."
)
page.show_figure(
    figures.training({"the paper's world, a line for each seed": STUDY.table("study", "history")}),
    "In the paper's world, chains of thought climb steadily in every seed, and plain prompts in four.",
)

# %% tags=["hide-cell"]
page.show_origin(*large)

# %% [markdown]
# Here the ability comes slowly. Chains of thought climb through most of the run, and end higher than in the small world. Plain prompts of 16 shots climb in four seeds, if unsteadily. In the other they rise, and then wander back towards chance, while its loss falls as smoothly as theirs. <a data-page="05_in_context.ipynb">The next chapter</a> looks into that, and tests these models beside the paper's.
#
# The `paper` profile has the paper's own model as well: its six-layer GPT-2, its batches and its optimizer. It needs a GPU, and prints its estimated time after a few steps. We have no record of it. This command would make one.

# %%
page.show_text(STUDY.commands("paper")[0])

# %% [markdown]
# ## What we found
#
# Predicting Calcutec is enough to make a small model answer few-shot prompts, and in ordinary documents it learns what the pronouns mean as it reads. In the paper's world the ability comes too, but more slowly.
#
# We haven't shown yet that a model does better than a trick, or that the pronouns are the cause. Those are the next two chapters: <a data-page="05_in_context.ipynb">the tests</a> and <a data-page="06_controls.ipynb">the controls</a>.
#
# ## Exercises
#
# **1.** Write a local layer's view: a table of `length` rows, in which `[i][j]` is true if token `i` may look at token `j`. It sees `window` tokens, itself included.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def visible(length, window): ...


check(visible)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def visible(length, window):
    return [[0 <= i - j < window for j in range(length)] for i in range(length)]


check(visible)

# %% [markdown]
# **2.** What loss would a model have if it knew only how common each token is? Try yours on `unseen.tokens`, and set it beside the curve above.


# %% tags=["remove-output"]
def loss_of_counting(tokens): ...


check(loss_of_counting)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def loss_of_counting(tokens):
    shares = np.unique(tokens, return_counts=True)[1] / len(tokens)
    return -(shares * np.log(shares)).sum()


check(loss_of_counting)
