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
# **The answer.** Steps do help, and the simpler reason, that they happen to show the missing pairs of numbers, explains little of that. Two details that the paper passes over matter more. One is how steps are merged: we match its table only if a step may absorb any earlier one. The other is the loss: if it covers only the results, a model that reads no steps generalises too.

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
# Any of "multi-step", "single-step", "coverage", "equal-tokens" and "merge-any".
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

from pelican_lib.arithmetic import corpora, equations
from pelican_lib.arithmetic.equations import Expression
from pelican_lib.experiments import ledger
from pelican_lib.experiments.arithmetic import figures, stages
from pelican_lib.experiments.arithmetic.estimates import answers, having, lead, shipped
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
# This expression is never merged whole. Both of its products are worked before either sum, and a step can absorb only the one just before it. That is the paper's Algorithm 3. But its prose lets a step absorb *a* previous step, which we can read as any. We call the data of that reading *merge-any*, and train on both.

# %%
page.show_source(equations.merge_any)

# %%
equations.merge_any(work, 1, Random(0))

# %% [markdown]
# ## Things that never meet
#
# Now the trick. In training, an expression's numbers all come from a lower range or all from an upper one. The ranges overlap, so every number is met, but the smallest and the largest never share an expression. The *seen* test is drawn like the training data. The *unseen* test puts those strangers side by side.
#
# In the paper there are five numbers, from 0 to 9 or from 6 to 15. A model needs about a quarter of an hour of a CPU core for that task, so the live run uses a smaller one.

# %% tags=["hide-input"]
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
# Both corpora are written from the same expressions. Both models have the same size, schedule and *objective*, which says what tokens the loss covers. The paper's is every token. By default this run predicts only the results, which follow each `=`. Keep an eye on this mask: it will matter more than the steps.

# %%
page.show_source(corpora.loss_mask)

# %%
runs = {arm: stages.train(settings, problems, arm) for arm in settings.arms}
live = stages.record(settings, problems, runs, stages.evaluate(settings, problems, runs))

# %% tags=["hide-input"]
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
# Here is the paper's table, for GPT-2 small. Below it is ours, for the same task and objective, with a model of 0.2 million parameters. We come to its controls later.

# %% tags=["hide-input"]
records = shipped("paper")
page.show_table(figures.PAPER_TABLE)
page.show_table(figures.accuracy_table(records))

# %% tags=["hide-cell"]
page.show_origin(*records, *shipped("results"))

# %% [markdown]
# The single-step model is all but perfect on the seen test, and falls on the unseen one, much as in the paper. The merge-any model nearly masters both. But the multi-step model, which follows the printed algorithm, falls short even on the *seen* test. To find out why, we split the problems by their operators. Five of the sixteen patterns are never written whole in its data.

# %%
page.show_table(figures.whole_table(records, ("multi-step", "merge-any", "single-step")))

# %% [markdown]
# On the patterns that it has seen whole, it behaves as the paper says. On the others it is not far above the constant guess, whichever numbers they hold. So our small model carries over to new *numbers*, and not to new *forms*. We can't tell whether GPT-2 small bridges that gap, or the authors' data were like merge-any.
#
# ## A simpler explanation
#
# The results of steps range over all the numbers, so data with steps put small and large ones side by side after all, as in `14 + 1`. Do steps simply supply the missing pairs? The *coverage* control adds a lone equation for every pair to single-step data. The upper row below counts each pair in a corpus. The lower row shows how often its model fails a test problem with that pair.

# %% tags=["hide-input"]
page.show_figure(
    figures.pair_maps(records, ("single-step", "coverage")),
    "Single-step data have two blank corners, and that model errs only there. The coverage corpus "
    "has no blank corners, yet its model still errs there.",
)
covered = answers(having(records, "coverage"))
gap, gain = (lead(covered, arm, "single-step") for arm in ("merge-any", "coverage"))
page.say(f"Steps gain {gap:+.1f} points over single-step data, and coverage gains {gain:+.1f}.")

# %% [markdown]
# Knowing `1 * 14` as a lone fact is not the same as using it inside a longer expression. That fits the paper's account, in which steps teach how the pieces join. It doesn't prove it: merged steps also show the missing pairs *within* longer equations, and our control does not. Length explains no more. The *equal-tokens* model reads single-step data until it has read as many tokens, and gains nothing in its one seed.
#
# ## The loss matters more
#
# The recorded models above learnt to predict every token, the random numbers of the question included. These runs predict only the results, and train for a fifth fewer steps.

# %%
page.show_table(figures.accuracy_table(shipped("results")))

# %% [markdown]
# The gap is gone. The single-step model all but masters the unseen test without reading one step. (One of the two coverage models had not finished learning, hence that row's interval.) So single-step data do hold all that is needed.
#
# Our guess at the cause is untested. To predict the next *number*, a model must keep track of which range an expression is drawn from, and an unseen problem belongs to neither. Nor is a loss on results a cure everywhere: the live run's small task uses it, and there steps still help.
#
# ## What we found
#
# With the paper's task and objective, data with steps generalised far better than bare results, and coverage of the pairs explained little of that. But we matched the paper's table only when a step could absorb any earlier one. And the weakness that steps mend is not in the single-step data alone, since it went when the loss covered only results.
#
# There is a third reading. The paper's appendix G.1 speaks only of sums, and the setting `operators="+"` runs that task; we have no record of it.
#
# Our model is hundreds of times smaller than the paper's, and has another optimizer. We have four seeds to its five, and only one for the printed algorithm with the paper's objective. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["over-single-step", "merge-any-over-single-step", "loss-on-results", "sums"]
page.show_table(ledger.brief("arithmetic", *names))

# %% [markdown]
# ## Exercises
#
# **1.** Write the mask that decides the result. For a list of words such as `"2 + 3 = 5 .".split()`, say of each whether it is a result.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def is_result(words): ...


check(is_result)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def is_result(words):
    return [before == "=" for before in ["", *words[:-1]]]


check(is_result)

# %% [markdown]
# **2.** Which patterns of four operators, such as `"+**+"`, can the printed algorithm ever write as one equation? Remember that every product is worked before any sum.


# %% tags=["remove-output"]
def ever_whole(operators): ...


check(ever_whole)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def ever_whole(operators):
    return "+" not in operators.strip("+")  # the products must form one run


check(ever_whole)
