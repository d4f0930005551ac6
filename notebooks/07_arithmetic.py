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
# **The answer.** Steps do help. The paper's text allows three ways to build its data, and under each a small model gains from steps: about as much as the paper's or more under two, and a fifth as much under the third. That is with the paper's loss, which covers every token. With a loss on results alone, our three models of the paper's task generalised without steps, and did worse with them. <!-- arithmetic-over-single-step: reproduced at smaller scale -->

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
from pelican_lib.experiments.arithmetic import figures, stages, trials
from pelican_lib.experiments.arithmetic.study import STUDY
from pelican_lib.reporting import page
from pelican_lib.studies.estimates import lead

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
# Both corpora are written from the same expressions. Both models have the same size, schedule and *objective*, which says what tokens the loss covers. The paper's is every token. By default this run predicts only the results, which follow each `=`. Keep an eye on this mask: we come back to it.

# %%
page.show_source(corpora.loss_mask)

# %%
runs = {arm: stages.train(settings, problems, arm) for arm in settings.arms}
live = stages.record(settings, problems, runs, stages.evaluate(settings, problems, runs))


# %% tags=["hide-input"]
def lead_of_steps(answers):
    return lead(trials.select(answers, "multi-step"), trials.select(answers, "single-step"))


page.show_table(figures.summary(live))
if {"multi-step", "single-step"} <= set(runs):
    gap = lead_of_steps(trials.read(live))
    page.say(f"On the unseen test the lead of multi-step is {gap:+.1f} points.")
usual, seeds = lead_of_steps(STUDY.trials("small")), len(STUDY.runs("small"))
page.say(f"Over {seeds} recorded seeds of this small task, the lead is {usual:+.1f}.")

# %% [markdown]
# Always answering 0 is the best constant guess, because many products are 0. With one seed, an interval covers only the draw of the problems, and not the luck of training. Even another processor's rounding changes a run, so one run is no test of the finding.
#
# ## The paper's task, read three ways
#
# We can't tell from the paper exactly which data its model read, so we built each kind that its text supports.
#
# | Reading | What in the paper supports it |
# |---|---|
# | *merge-any*: `+` and `*`, and a step may absorb any earlier one | the prose of its appendix G.1 |
# | *sums alone* | G.1 speaks only of sums, and the example in its Table 2 is right only if every sign is a plus |
# | *Algorithm 3*: `+` and `*`, and a step absorbs only the one before it. These are the *multi-step* data | its Algorithms 2 and 3 |
#
# All three have the paper's data sizes, and its loss on every token. Its model is GPT-2 small, and ours has 0.2 million parameters. The table gives accuracies in per cent, with steps and without (the paper's Table 3).

# %% tags=["hide-input"]
readings = {
    "merge-any": ("paper", "merge-any"),
    "sums alone": ("sums", "multi-step"),
    "Algorithm 3": ("paper", "multi-step"),
}
page.show_table(figures.readings_table(readings))
page.show_figure(
    figures.seeds(["paper", "sums"]),
    "With + and *, merge-any models lie above the paper's, and multi-step ones just above "
    "single-step ones. On sums alone, multi-step models are scattered widely, and every "
    "single-step and coverage model is near chance.",
)

# %% [markdown]
# **The reading of the paper's prose has the whole pattern of its table.** Both models all but master the seen test, the single-step model gets a little over half of the unseen one, and steps add more than the paper found. On sums alone steps help even more on average, but the seeds vary widely, and the single-step model falls to about chance. Under Algorithm 3, steps add only a few points, and the model falls short even on the *seen* test. The figure's *coverage* and *equal-tokens* models are controls, which we come to below.
#
# Why does Algorithm 3 go badly? Five of the sixteen patterns of operators are never written whole in its data, so we score them apart.

# %%
page.show_table(figures.whole_table("paper", ("multi-step", "merge-any", "single-step")))

# %% [markdown]
# On the patterns that it has seen whole, the multi-step model leads as the paper says. On the others it is not far above the constant guess, whichever numbers they hold. So our small model carries over to new *numbers*, and not to new *forms*. Merge-any data write every form, and the fault goes. GPT-2 small may bridge that gap unaided; we haven't trained one.
#
# ## A simpler explanation
#
# The results of steps range over all the numbers, so data with steps put small and large ones side by side after all, as in `14 + 1`. Do steps simply supply the missing pairs? The *coverage* control adds a lone equation for every pair to single-step data. The upper row below counts each pair in a corpus. The lower row shows how often its models fail a test problem with that pair.

# %% tags=["hide-input"]
page.show_figure(
    figures.pair_maps("paper", ("single-step", "coverage")),
    "Single-step data have two blank corners, and those models err only there. The coverage "
    "corpus has no blank corners, yet its models still err there.",
)

# %% [markdown]
# Knowing `1 * 14` as a lone fact is seldom enough to use it inside a longer expression. On sums alone, coverage gains nothing. With `+` and `*` it gains a few points in four seeds, and most of the gap in one, so there we can't rank it against Algorithm 3's steps. Length explains no more: the *equal-tokens* model reads single-step data until it has read as many tokens, and in three seeds it was no better for it. All this fits the paper's account, in which steps teach how the pieces join. It doesn't prove it, since merged steps also show the missing pairs *within* longer equations, and our control does not. <!-- arithmetic-sums-over-coverage: holds --> <!-- arithmetic-over-coverage: inconclusive -->
#
# ## What if the loss covers less?
#
# Those models learnt to predict every token, the random numbers of the question included. To predict the next *operand*, a model must keep track of which range an expression is drawn from, and an unseen problem belongs to neither. Predicting the *signs* asks for no such thing. So we trained models on `+` and `*` with each part left out of the loss. These are their accuracies on the unseen test. The models of the last row were trained for a fifth less time.

# %% tags=["hide-input"]
losses = {
    "every token": "paper",
    "results and operands": "operands",
    "results and signs": "signs",
    "results alone": "results",
}
page.show_table(figures.objective_table(losses))

# %% tags=["hide-cell"]
page.show_origin(*(run for name in ("sums", *losses.values()) for run in STUDY.runs(name)))

# %% [markdown]
# In the first column, the operands do the harm. Without them, most seeds get most of the unseen test right, and have not read one step. So single-step data can hold all that is needed. <!-- arithmetic-loss-on-operands: holds -->
#
# In the last row, **the lead of steps is reversed.** With a loss on results alone, Algorithm 3's steps cost about 25 points, and even merge-any data do no better than bare results. That is not so on every task: the live run's small one has the same loss, and there steps help on average. This row has two or three seeds, and the ledger asks five of so cheap a model, so it gives no verdict. <!-- arithmetic-steps-hurt: inconclusive; 25 -->
#
# ## What we found
#
# The paper's conclusion holds for our small model under the paper's own loss, and best under the reading of its prose. It may depend on that loss: with a loss on results alone, steps didn't help our models on the paper's task. Our model is hundreds of times smaller than the paper's, and has another optimizer. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["over-single-step", "seen", "sums-over-coverage", "loss-on-operands", "steps-hurt"]
page.show_rows(ledger.rows(*(f"arithmetic-{name}" for name in names)))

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
