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
# # Test your own idea
#
# An experiment is a corpus or a task, a recipe, and an exam. You can replace each without touching the library. `run` records the result, and `compare` sets it beside a baseline. <a data-page="../book/reference/testbed.md">The reference</a> has the details.
#
# These three examples run as the book is built, so each model gets a minute or two of one core, and one seed. That shows the method, and settles nothing. For a result, put `"seeds": 3` in `common`, and leave out `**brief` and `**short`.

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
# Parameters.
profile = "quick"  # @param ["smoke", "quick", "full", "paper"]
seed = 0  # @param {type: "integer"}

# %% tags=["hide-input"]
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.reporting import page

settings = Settings.from_notebook(globals())

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %%
import pelican_lib as pelican

common = {}  # settings for every run below
brief = {"steps": 700, "decay_share": 0.2, "probe_tasks": 0}
brief |= {"readings": "r1r2", "shots": (0, 4, 16), "headline_queries": 8}
short = {"steps": 400}

# %% tags=["remove-cell"]
# The notebook's parameters apply to every run, and the profile `smoke` cuts them shorter still.
common = {"profile": settings.profile, "seed": settings.seed} | common
brief["steps"] = min(brief["steps"], settings.steps)
short["steps"] = min(short["steps"], settings.steps)

# %% [markdown]
# ## Your own corpus
#
# Does in-context learning survive a corpus in which some labels are wrong? A *perturbation* takes a finished document and returns its tokens. It has a random stream of its own, so the documents are otherwise the baseline's.

# %%
import numpy as np

from pelican_lib.calcutec.perturbations import swap_pronouns
from pelican_lib.calcutec.vocabulary import ARROW


def wrong_labels(document, world, rng):
    is_label = np.roll(document.tokens, 1) == ARROW
    return swap_pronouns(document, is_label & (rng.random(len(is_label)) < 0.3))


clean = pelican.run("calcutec", **common, **brief)
noisy = pelican.run("calcutec", perturbations=wrong_labels, **common, **brief)
noise = pelican.compare(clean=clean, noisy=noisy)

# %%
page.show_figure(noise.plot(), "Accuracy against demonstrations, with clean and with noisy labels.")

# %% [markdown]
# So brief a run ends near the onset of in-context learning, where luck counts for much. This perturbation is also a setting, `label_noise`, so a terminal can do the same:
#
# ```sh
# pelican sweep calcutec --vary label_noise=0,0.3 --vary seed=0,1,2 --out noise
# pelican compare noise --plot noise.png
# ```
#
# ## Your own model
#
# A *recipe* builds, initialises and optimises a model. Give it any causal architecture of transformers, and it trains that with AdamW.

# %%
from transformers import LlamaConfig

from pelican_lib.training.recipes import Recipe


class Llama(Recipe):
    learning_rate = 0.003

    def config(self, settings, vocabulary_size, context):
        return LlamaConfig(
            vocab_size=vocabulary_size,
            max_position_embeddings=context,
            hidden_size=settings.width,
            intermediate_size=2 * settings.width,
            num_hidden_layers=settings.layers,
            num_attention_heads=settings.heads,
        )


llama = pelican.run("calcutec", recipe=Llama, **common, **brief)
recipes = pelican.compare(ours=clean, llama=llama).table

# %%
page.show_table(recipes.dropna()[["test", "x", "lead", "lead_low", "lead_high"]])

# %% [markdown]
# These are the Llama's leads over our recipe at `x` shots, on the same prompts. We didn't tune the Llama, so this is no verdict on its architecture.
#
# The library can't tell whether your code has changed, so a recipe of yours trains anew each time. To <a data-page="../book/reference/training.md#stopping-and-resuming">reuse and resume its runs</a>, give the class a `version`.
#
# ## Your own task
#
# Can a model reverse a longer list than it was trained on? A `Task` draws a problem of any length, and writes it with markup and without. Here the markup numbers the items from a random start, so that short lists show every number.

# %%
from pelican_lib.markup.task import Task


class Reversal(Task):
    markup_pattern = r"\d+"

    def draw(self, length, rng):
        return list(enumerate(rng.choices("abcdefgh", k=length), rng.randrange(13 - length)))

    def instruction(self, items, markup):
        return " ".join(f"{number} {item}" if markup else item for number, item in items)

    def output(self, items, markup):
        return self.instruction(items[::-1], markup)


sizes = {"training_length": 6, "lengths": (4, 6, 7, 8, 10, 12)}
lists = pelican.run(
    "markup-trained", task=Reversal, variants="neither,markup_only", **sizes, **common, **short
)
reversal = pelican.compare(lists)

# %%
page.show_figure(reversal.plot(), "Exact match against the length of the list.")

# %% [markdown]
# Training stopped at 6 items. The same class can prompt a model, with `pelican.run("markup", tasks=Reversal)`. Put it in a file `mine.py`, and the command line takes it as `mine:Reversal`.
#
# ## Ask it, and look inside
#
# Any run's model opens by its record or its folder, and the book's own by name. Of several seeds, `load` opens the first.

# %%
print(pelican.load(lists, "markup_only").ask("3 a 4 b 5 c").completion)

# %% [markdown]
# Here are two queries for the book's Calcutec model. They differ in one atom, which changes the answer.

# %%
model = pelican.load("calcutec")
shots = "x16 x19 x20 -> r2 ; x17 x13 x19 -> r1 ; x30 x11 x20 -> r1 ; x14 x1 x13 -> r2 ;"
first, second = f"{shots} x6 x30 x14 ->", f"{shots} x26 x30 x14 ->"
for prompt in (first, second):
    print(model.proof(prompt), "| the model says", model.ask(prompt).answer)

effects = model.patch(first, second, words=("r1", "r2"))
at_query = effects.iloc[:, -4:].droplevel("position", axis=1)

# %%
page.show_table(at_query.round(1).add(0.0).rename("layer {}".format).rename_axis(None))

# %% [markdown]
# The table is *activation patching*. We run the second prompt with one hidden state taken from the first, as it enters a layer, and see how far the log-odds of `r1` against `r2` move. 0 is not at all, and 1 is as far as the first prompt takes them. That is a scale and no limit: in other prompts a state can overshoot, or push the opposite way.
#
# Before layer 0, the whole difference lies in the changed atom. Before the last layer it lies at the arrow, where the answer is written. So the layers between have carried it there.

# %% [markdown]
# ## Exercises
#
# **1.** Make a task of sorting. Write its output for items such as `[(4, "c"), (5, "a")]`: the letters in order, each after its number if there is markup. Then put it in a subclass of `Reversal`, and see whether markup helps.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def ascending(items, markup): ...


check(ascending)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def ascending(items, markup):
    ordered = sorted(items, key=lambda item: item[1])
    return " ".join(f"{number} {letter}" if markup else letter for number, letter in ordered)


check(ascending)
