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
# # A class in 90 minutes
#
# Both papers in one sitting, for students who have written some Python. It needs no reading beforehand and no GPU. It uses the book's trained models, and trains one more for about two minutes. Work in pairs, and **give each pair a `seed` of its own** in the parameters below.
#
# | Minutes | Part | Pairs come away with |
# |---|---|---|
# | 0–10 | Install, and guess a label by hand | what a model has to work out |
# | 10–25 | Try to break a model | a prompt that fools it |
# | 25–45 | Write its rival | why a score needs a baseline |
# | 45–55 | Take the cause away | what a control is |
# | 55–75 | Train a model that outgrows its examples | a record of their own |
# | 75–90 | Pool the seeds | how far one run can be trusted |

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

# %%
from pelican_lib.experiments.markup.trained.settings import Settings

settings = Settings.from_notebook(globals())

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %% [markdown]
# ## Guess a label (10 minutes)
#
# In a world of facts `x1`, `x2` and so on, there are three rules: `x1 x2 -> x4`, `x6 x7 -> x4` and `x8 x9 -> x5`. The words `r1` and `r2` each stand for a fact, and nobody says which. What comes next?
#
# > `x1 x2 -> r2 ; x8 x9 -> r1 ; x6 x7 ->`
#
# You learnt what `r2` means from one example, as you learn who "she" is in a story. Chiang and Yogatama say that language models learn from a prompt in just that way, because their training text is full of such words.
#
# ## Try to break a model (15 minutes)
#
# This model has only ever predicted the next word of documents in such a language. Flip the labels: does its answer flip? Take demonstrations away until it fails. Find a right answer that has a wrong step.

# %%
import pelican_lib

model, control = pelican_lib.load("calcutec"), pelican_lib.load("calcutec-unstable")
model.play(control)

# %% [markdown]
# ## Write its rival (20 minutes)
#
# **1.** Could a trick do as well? Given a prompt as text, return `"r1"` or `"r2"`, whichever has demonstrations that share more facts with the last input in all, or else `"tie"`. Put your code in place of the dots, and `check` will mark it.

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
# ## Take the cause away (10 minutes)
#
# Here is your rival beside two models, on fresh prompts. The second read the same kind of documents, but their words changed meaning from one paragraph to the next.

# %%
import numpy as np

from pelican_lib.calcutec import prompts, tasks

rng, world = np.random.default_rng(settings.seed), model.language.world
drawn = tasks.draw_tasks(world, "single", "branching-3", count=48, seed=settings.seed + 1)
asked = [prompt for task in drawn for prompt in prompts.draw_prompts(task, 16, 4, rng)]
texts, truth = [p.text() for p in asked], [f"r{1 + (p.query.label ^ p.flipped)}" for p in asked]
answers = {"the rival": [by_overlap(text) for text in texts]}
for name, each in {"the model": model, "its control": control}.items():
    answers[name] = [reply.answer for reply in each.ask_all(texts)]
for name, given in answers.items():
    credit = [0.5 if a == "tie" else a == b for a, b in zip(given, truth, strict=True)]
    print(f"{name}: {np.mean(credit):.0%}")

# %% [markdown]
# Chance is 50%. The control gives nearly even odds, so a slight tilt can put it well below that. How much of the model's score is its own? What does the control show that the first model alone could not?
#
# ## Outgrow the examples (20 minutes)
#
# In the toy language SCAN, `jump around left` means `LEFT JUMP` four times. A model that has seen only short commands loses count in long ones. Bueno et al. mend that with *markup*, which counts aloud.
#
# **2.** Write SCAN's markup. `counted("LEFT JUMP", 2)` should be `"LEFT JUMP 1 LEFT JUMP 2"`. What must a model remember in order to stop, with the counters and without them?


# %% tags=["remove-output"]
def counted(unit, count): ...


check(counted)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def counted(unit, count):
    return " ".join(f"{unit} {done}" for done in range(1, count + 1))


check(counted)

# %% [markdown]
# Now train a model on short commands, written with that markup and a brief plan. While it trains, write down its score on the long ones, as you expect it.

# %%
run = pelican_lib.run("markup-trained", task="scan", profile=settings.profile, seed=settings.seed)
long = run["outcomes"].query("variant == 'both' and length > 22")
print(f"It gets {long['correct'].sum()} of {len(long)} long commands right.")

# %% tags=["remove-output"]
pelican_lib.load(run).play(pelican_lib.load("scan-no-markup"))

# %% [markdown]
# ## Pool the seeds (15 minutes)
#
# Each pair packs its record, and hands the file in. On Colab it appears in the *Files* pane.

# %% tags=["remove-output"]
import shutil

shutil.make_archive(f"seed-{settings.seed}", "zip", run.folder)

# %% [markdown]
# The teacher unpacks each file into a folder of its own, inside one called `class`. Runs that differ only in their seeds are pooled, and the interval then covers the luck of training.
#
# ```sh
# for file in seed-*.zip; do python -m zipfile -e "$file" "class/${file%.zip}"; done
# pelican compare class --plot class.png
# ```
#
# Did any pair's model fail? Would the class have believed the result from that seed alone, or from the best one? <a data-page="../book/ledger.md">The ledger</a> gives no verdict on fewer than five seeds of so cheap a model. <a data-page="../book/course.md">The course</a> goes on from here.
