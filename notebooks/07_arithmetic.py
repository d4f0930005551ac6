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
# # Arithmetic: why do steps help?
#
# **The question.** A model is asked to combine things that it has only ever met apart. Does it do better if its training text worked problems out step by step? The paper says yes, and credits the steps with teaching how the pieces relate. Is there a simpler reason?
#
# **The answer.** In a small version of the paper's task, steps do help: 73% against 63% on combinations never met. The simpler reason would be that steps happen to show the missing pairs of numbers. But showing those pairs without any steps gains only 2 of the 10 points. This rests on one training seed, and we have not run the paper's full task.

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
modulus = None  # @param {type: "raw"}
numbers = None  # @param {type: "raw"}
low_range = None  # @param {type: "raw"}
high_range = None  # @param {type: "raw"}
# Any of "multi-step", "single-step", "coverage" and "equal-tokens".
arms = None  # @param {type: "raw"}
steps = None  # @param {type: "raw"}
device = "auto"  # @param ["auto", "cpu", "cuda"]

# %%
from pelican_lib.experiments.arithmetic.settings import Settings

settings = Settings.from_notebook(globals())

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %% tags=["hide-input"]
from random import Random

from pelican_lib import hardware
from pelican_lib.arithmetic import equations
from pelican_lib.arithmetic.equations import Expression
from pelican_lib.experiments.arithmetic import figures, stages
from pelican_lib.experiments.arithmetic.estimates import answers, lead, score, shipped
from pelican_lib.reporting import page

# %% [markdown]
# ## One example, by hand
#
# The paper's language is sums and products modulo 16. Take `2 + 3 * 4 + 5 * 1`. Products come first, and the result is $19$, which is $3$ modulo 16. *Single-step* data state only that. *Multi-step* data show the work, an operator at a time.

# %%
expression = Expression((2, 3, 4, 5, 1), "+*+*")
work = equations.work_out(expression, 16, Random(0))
page.show_text(
    f"single-step: {equations.single_step(expression, 16)}\n"
    f"multi-step:  {equations.merge(work, 0, Random(0))}"
)

# %% [markdown]
# The test asks for a whole expression's result at once, with no room for work. So a multi-step model must see some longer equations too. Each step may be *merged* into the next, if that one uses its result. The paper tosses a coin for each.

# %%
page.show_source(equations.merge)

# %%
page.show_text("\n".join(sorted({equations.merge(work, 0.5, Random(i)) for i in range(50)})))

# %% [markdown]
# This expression is never merged whole, since both of its products are worked before either sum.
#
# ## Things that never meet
#
# Now the trick. In training, an expression's numbers all come from a lower range or all from an upper one. The ranges overlap, so every number is met, but the smallest and the largest never share an expression. The *seen* test is drawn like the training data. The *unseen* test puts those strangers side by side.
#
# In the paper there are five numbers, from 0 to 9 or from 6 to 15. That task takes hours on a CPU, so by default we use a smaller one.

# %%
problems = stages.make_problems(settings)
(low, low_end), (high, high_end) = settings.low_range, settings.high_range
page.say(
    f"This run has {settings.numbers} numbers modulo {settings.modulus}, from {low} to {low_end} or "
    f"from {high} to {high_end}. There are {len(problems.training):,} training expressions, and "
    f"{len(problems.unseen):,} unseen ones such as `{problems.unseen[len(problems.unseen) // 2]}`."
)
for arm in settings.arms:
    page.show_text("\n".join([f"{arm}:", *stages.write(settings, problems.training[:3], arm)[:3]]))

# %% [markdown]
# ## A live run
#
# Both corpora are written from the same expressions. Both models have the same size, schedule and objective, which is to predict each token that follows an `=`.

# %%
page.say(f"Training on {hardware.describe(settings.device, settings.precision)}.")
runs = {arm: stages.train(settings, problems, arm) for arm in settings.arms}

# %%
live = stages.record(settings, problems, runs, stages.evaluate(settings, problems, runs))
page.show_table(figures.accuracy_table([live]))
if {"multi-step", "single-step"} <= set(runs):
    gap = lead(answers([live]), "multi-step", "single-step")
    page.say(f"On the unseen test multi-step leads by {gap:+.1f} points, on the same problems.")
    page.show_agreement(gap.low > 0, "multi-step data generalise better")

# %% [markdown]
# Always answering 0 is the best constant guess, because many products are 0. With one seed, an interval covers only the draw of the problems.
#
# ## Table 3
#
# Here is the paper's table, for GPT-2 small on its own task, and then ours for the small task.

# %%
records = shipped("small")
page.show_table(figures.PAPER_TABLE)
page.show_table(figures.accuracy_table(records))
page.show_origin(*records)
if larger := shipped("paper"):
    page.say("**Recorded on the paper's task**")
    page.show_table(figures.accuracy_table(larger))
    page.show_origin(*larger)

# %% [markdown]
# The pattern is the paper's. Single-step data give a perfect score on the seen test, and lose over a third of it on the unseen one. Multi-step data do worse on the seen test and better on the unseen. Our gap is 10 points, where the paper's is 26.
#
# Our multi-step model has not quite mastered the seen test. Few of its examples have the test's form, so it learns that form slowly.

# %%
page.show_figure(
    figures.learning_curves(records),
    "Multi-step data learn the seen test slowly. On the unseen test they start behind, and end a little ahead of the three others, which level off near 65%.",
)

# %% [markdown]
# On unseen problems the single-step models stop improving early. The multi-step model overtakes them only in the last third of its training, so a shorter run would have found the opposite. The curves also jump by several points from one evaluation to the next, which is a warning about any single run.
#
# ## A simpler explanation
#
# The results of steps range over all the numbers. So multi-step data put small and large numbers side by side after all, as in `7 + 1`. The upper row of this picture counts each pair in each corpus, and is blank where a pair never occurs. The lower row shows how often a model fails a test problem in which that pair is written.

# %%
page.show_figure(
    figures.pair_maps(records),
    "Single-step data have two blank corners, where that model errs most. Multi-step data fill "
    "those corners, though thinly for products.",
)

# %% [markdown]
# Perhaps, then, the multi-step model has simply been shown the missing entries of the tables. To test this we train a third model, on single-step data mixed with lone equations such as `1 * 6 = 6` for every pair. It has full *coverage*, and no steps. A fourth model tests an even duller explanation. Multi-step examples are longer, so it reads single-step data until it has read as many tokens.

# %%
table = answers(records)
leads = {
    rival: lead(table, "multi-step", rival) for rival in ("single-step", "coverage", "equal-tokens")
}
for rival, gap in leads.items():
    page.say(f"Multi-step's lead over {rival}: {gap:+.1f} points.")

# %% [markdown]
# Neither control closes the gap. Coverage lifts the single-step model by 2 points, about a fifth of the gap, with an interval from −2 to 6. So it may explain nothing, or over half, and the multi-step model is still clearly ahead of it. More tokens do no better.
#
# Knowing `1 * 6` as a lone fact is not the same as using it inside a longer expression. That fits the paper's account, in which steps teach how the pieces join. It doesn't prove it: merged steps also show the missing pairs *within* longer equations, and our control does not.
#
# ## By pattern
#
# The last view splits the unseen test by its operators.

# %%
page.show_table(figures.pattern_table(records))

# %% [markdown]
# The lead is largest where products and sums are mixed, as in `**+` and `*++`. The exception is `*+*`, the one pattern that multi-step data never show whole, and there the two models tie. With sums alone, multi-step is slightly behind. Each row has only 81 problems.

# %% tags=["remove-cell"]
assert [round(score(table, arm, "unseen").value) for arm in ("multi-step", "single-step")] == [
    73,
    63,
]
assert (
    score(table, "single-step", "seen").value > 99 and score(table, "multi-step", "seen").value < 95
)
assert all(gap.low > 0 for gap in leads.values())
assert f"{lead(table, 'coverage', 'single-step'):.0f}" == "2 [-2, 6]"
by_pattern = {
    name: lead(rows, "multi-step", "single-step") for name, rows in table.groupby("pattern")
}
assert sorted(by_pattern, key=lambda name: -by_pattern[name].value)[:2] == ["**+", "*++"]
assert abs(by_pattern["*+*"].value) < 2 and -7 < by_pattern["+++"].value < 0

# %% [markdown]
# ## What we found
#
# Step-by-step data generalised better than bare results, and neither coverage of the pairs nor more tokens matched them.
#
# The evidence is thinner than the paper's. It is one seed on a task of four numbers modulo 8, so our intervals leave out the luck of training. The live run above uses that same seed unless you change it. We have no record of five numbers modulo 16, which `profile = "full"` runs.
#
# ## Exercises
#
# **1.** In the paper's task, what share of multi-step examples are merged into one equation, and so have the test's form? Which patterns never are?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
from itertools import product

paper = Settings(profile="paper", examples=20_000, test_examples=2)
texts = stages.write(paper, stages.make_problems(paper).training, "multi-step")
whole = sum(text.count("=") == 1 for text in texts)
never = [p for p in map("".join, product("+*", repeat=4)) if not equations.can_merge_fully(p)]
page.say(f"About one in {len(texts) / whole:.0f}. Never: `{'`, `'.join(never)}`.")

# %% [markdown]
# **2.** In the paper's task, the numbers 0 to 5 and 10 to 15 never share an expression. How often do multi-step data still put one beside another in a sum, and in a product? Why the difference?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
from pelican_lib.arithmetic.corpora import pair_counts

counts = pair_counts(texts, 16)
sums, products = (counts[:, :6, 10:] + counts[:, 10:, :6]).sum(axis=(1, 2))
page.say(
    f"These {len(texts):,} examples have {sums:,} such sums and {products:,} such products. "
    "Products are worked first, so a product can take a result only from another product. A sum "
    "can take any earlier result."
)
