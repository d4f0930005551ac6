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
# **The answer.** Steps help, by an amount that depends on how we read the paper. On its task as printed, our small model gains only a few points. On sums alone it gains far more, and showing it the missing pairs of numbers is no substitute. On the printed task the loss matters more than the steps: a model that need not predict the question's numbers generalises without them.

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
from pelican_lib.experiments.arithmetic.estimates import answers, lead, shipped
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
# In the paper there are five numbers, from 0 to 9 or from 6 to 15. A model needs five to ten minutes of a CPU core for that task, so the live run uses a smaller one.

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
usual = lead(answers(shipped("small")), "multi-step", "single-step")
page.say(
    f"Over {len(shipped('small'))} recorded seeds of the small task, the lead is {usual:+.1f}."
)

# %% [markdown]
# Always answering 0 is the best constant guess, because many products are 0. With one seed, an interval covers only the draw of the problems, and not the luck of training. That can hide the lead: even another processor's rounding changes a run.
#
# ## Table 3, read two ways
#
# The paper describes two tasks. Its Algorithm 2 draws `+` and `*`. But its appendix G.1 speaks only of sums, and the worked example in its Table 2 is right only if every sign is a plus. We can't tell which the authors ran, so we ran both, with the paper's data sizes and its loss on every token. Its model is GPT-2 small, and ours has 0.2 million parameters. We come to the controls later.

# %% tags=["hide-input"]
printed = shipped("paper")
readings = {"+ and *": printed, "sums alone": shipped("sums")}
page.show_table(figures.readings_table(readings))
page.show_figure(
    figures.each_seed(readings),
    "With + and *, multi-step models lie just above single-step ones, and below the paper's. On "
    "sums alone they are scattered widely, and every single-step and coverage model is near chance.",
)

# %% [markdown]
# Each reading fits half of the paper's table. With `+` and `*`, the single-step model behaves much like the paper's, but the multi-step one falls short even on the *seen* test. On sums alone, the multi-step model masters the seen test, and its seeds lie on both sides of the paper's unseen score. But there the single-step model falls to about chance, where the paper's gets half right.
#
# Why does the printed task go badly? Five of its sixteen patterns of operators are never written whole in multi-step data, so we score them apart.

# %%
page.show_table(figures.whole_table(printed, ("multi-step", "merge-any", "single-step")))

# %% [markdown]
# On the patterns that it has seen whole, the multi-step model leads as the paper says. On the others it is not far above the constant guess, whichever numbers they hold. So our small model carries over to new *numbers*, and not to new *forms*. Merge-any data write every form, and the fault goes. GPT-2 small may bridge that gap unaided; we haven't trained one.
#
# ## A simpler explanation
#
# The results of steps range over all the numbers, so data with steps put small and large ones side by side after all, as in `14 + 1`. Do steps simply supply the missing pairs? The *coverage* control adds a lone equation for every pair to single-step data. The upper row below counts each pair in a corpus. The lower row shows how often its models fail a test problem with that pair.

# %% tags=["hide-input"]
page.show_figure(
    figures.pair_maps(printed, ("single-step", "coverage")),
    "Single-step data have two blank corners, and those models err only there. The coverage "
    "corpus has no blank corners, yet its models still err there.",
)

# %% [markdown]
# Knowing `1 * 14` as a lone fact is seldom enough to use it inside a longer expression. On sums alone, coverage gains nothing. With `+` and `*` it gains a few points in four seeds, and most of the gap in one, so there we can't rank it against the printed steps. Length explains no more: the *equal-tokens* model reads single-step data until it has read as many tokens, and is no better for it. All this fits the paper's account, in which steps teach how the pieces join. It doesn't prove it, since merged steps also show the missing pairs *within* longer equations, and our control does not.
#
# ## The loss matters more
#
# Those models learnt to predict every token, the random numbers of the question included. To predict the next *operand*, a model must keep track of which range an expression is drawn from, and an unseen problem belongs to neither. Predicting the *signs* asks for no such thing. So we trained single-step models on the printed task with each part left out of the loss. Those of the last row took a fifth fewer steps.

# %% tags=["hide-input"]
losses = {
    "every token": printed,
    "results and operands": shipped("operands"),
    "results and signs": shipped("signs"),
    "results alone": shipped("results"),
}
page.show_table(figures.objective_table(losses))

# %% tags=["hide-cell"]
page.show_origin(*readings["sums alone"], *(run for runs in losses.values() for run in runs))

# %% [markdown]
# The operands do the harm. Without them, the model gets most of the unseen test right, and has not read one step. So single-step data do hold all that is needed. That is no cure everywhere, though: the live run's small task has a loss on results alone, and there steps still help on average.
#
# ## What we found
#
# No reading gave us all four of the paper's figures. The printed task carries the verdict, which is about a model hundreds of times smaller than the paper's, with another optimizer. The paper's conclusion did hold wherever the steps show every form of the problem. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["over-single-step", "sums", "merge-any-over-single-step", "sums-over-coverage"]
page.show_table(ledger.brief("arithmetic", *names, "loss-on-operands"))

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
