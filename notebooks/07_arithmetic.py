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
# **The answer.** Steps do help. On the paper's task, a model that reads steps gets 92% of the combinations that it never met, and one that reads bare results gets 57%. The simpler reason would be that steps happen to show the missing pairs of numbers, but that explains about a tenth of the gap. Two details that the paper passes over matter more. One is how steps are merged: with its algorithm as printed, our model's lead is only 4 points. The other is the loss: if it covers only the results, the model that reads no steps gets 98%.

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

from pelican_lib import hardware
from pelican_lib.arithmetic import equations
from pelican_lib.arithmetic.equations import Expression
from pelican_lib.experiments.arithmetic import figures, stages
from pelican_lib.experiments.arithmetic.estimates import answers, having, lead, score, shipped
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
variety = {equations.merge_any(work, 0.5, Random(i)) for i in range(50)}
page.show_text("\n".join(sorted(variety, key=lambda text: (len(text), text))[:4]))

# %% [markdown]
# ## Things that never meet
#
# Now the trick. In training, an expression's numbers all come from a lower range or all from an upper one. The ranges overlap, so every number is met, but the smallest and the largest never share an expression. The *seen* test is drawn like the training data. The *unseen* test puts those strangers side by side.
#
# In the paper there are five numbers, from 0 to 9 or from 6 to 15. A model needs about a quarter of an hour of a CPU core for that task, so the live run uses a smaller one.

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
# Both corpora are written from the same expressions. Both models have the same size, schedule and objective. The paper's objective is to predict every token. By default this run predicts only the results, which follow each `=`.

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
# Here is the paper's table, for GPT-2 small. Below it is ours, for the same task and objective, with a model of 0.2 million parameters. We come to its controls later.

# %%
records = shipped("paper")
page.show_table(figures.PAPER_TABLE)
page.show_table(figures.accuracy_table(records))
page.show_origin(*records)

# %% [markdown]
# The single-step model is all but perfect on the seen test, and falls to 57% on the unseen one, much as in the paper. The merge-any model nearly masters the seen test too, and keeps 92%. Its lead is 34.5 points, where the paper's is 25.6.

# %%
page.show_figure(
    figures.learning_curves(records),
    "Single-step models learn the seen test quickly, and stay near 60% on the unseen one. "
    "Merge-any models learn slowly, on both tests alike, and end near 90% on the unseen one.",
)

# %% [markdown]
# Each line is a seed. On unseen problems the single-step models stop improving early. The models that read steps learn slowly, since few of their examples have the test's form, but they learn both tests together. A short run would have found the opposite of the paper.
#
# ## Which merge?
#
# The multi-step model, which follows the printed algorithm, leads by only 4 points, and in a single seed that is inconclusive. It scores just 70% on the *seen* test, where the paper reports 97.5%. To find out why, we split the problems by their operators. Five of the sixteen patterns are never written whole in its data.

# %%
readings = ("multi-step", "merge-any", "single-step")
page.show_table(figures.whole_table(records, readings))

# %% [markdown]
# On the patterns that it has seen whole, it behaves as the paper says, and keeps 83% where the single-step model keeps 59%. On the other five it is not far above the constant guess, whichever numbers they hold. So our small model carries over to new *numbers*, and not to new *forms*. Longer training didn't mend this. Perhaps GPT-2 small does bridge that gap, or perhaps the authors' data were like merge-any. We can't tell which.
#
# Here is the unseen test for each pattern.

# %%
page.show_table(figures.pattern_table(records, readings))

# %% [markdown]
# The single-step model's trouble is mostly with sums. It does well on `****`, and gets about half of `++++`. Long products are often 0 modulo 16, which makes them easier.
#
# ## A simpler explanation
#
# The results of steps range over all the numbers. So data with steps put small and large numbers side by side after all, as in `14 + 1`. The upper row of this picture counts each pair in each corpus, and is blank where a pair never occurs. The lower row shows how often a model fails a test problem in which that pair is written.

# %%
page.show_figure(
    figures.pair_maps(records, ("single-step", "merge-any")),
    "Single-step data have two blank corners, and that model errs only there. Merge-any data fill "
    "those corners, though thinly for products.",
)

# %% [markdown]
# Perhaps, then, steps simply supply the missing entries of the tables. To test this we mix single-step data with lone equations, such as `1 * 14 = 14`, for every pair. This corpus has full *coverage*, and no steps.

# %%
page.show_figure(
    figures.pair_maps(records, ("coverage", "multi-step")),
    "The coverage corpus has no blank corners, yet its model still errs there. The multi-step "
    "model's errors are spread over the whole table.",
)
table, covered = answers(records), answers(having(records, "coverage"))
gap, gain = (lead(covered, arm, "single-step") for arm in ("merge-any", "coverage"))
page.say(
    f"On the seeds that have all three, steps gain {gap:+.1f} points over single-step data, and "
    f"coverage gains {gain:+.1f}. That is {gain.value / gap.value:.0%} of the gap."
)

# %% [markdown]
# Coverage explains about a tenth of the gap. By its interval it may explain nothing, or as much as two fifths. The model that was shown every pair still errs in the same corners. Length explains no more. Examples with steps are longer, so the *equal-tokens* model reads single-step data until it has read as many tokens. It ends where the single-step model did, at 58% in its one seed.
#
# Knowing `1 * 14` as a lone fact is not the same as using it inside a longer expression. That fits the paper's account, in which steps teach how the pieces join. It doesn't prove it: merged steps also show the missing pairs *within* longer equations, and our control does not.
#
# ## The loss matters more
#
# The recorded models above learnt to predict every token, the random numbers of the question included. What if the loss covers only the results? These runs change that, and train for a fifth fewer steps.

# %%
results_only = shipped("results")
page.show_table(figures.accuracy_table(results_only))
page.show_origin(*results_only)

# %% [markdown]
# The gap is gone. The single-step model gets 98% of the unseen test without reading one step, and no other corpus does better on average. (One of the two coverage models had not finished learning, hence that row's interval.)
#
# So single-step data do hold all that is needed. Our guess at the cause is this. To predict the next *number*, a model must keep track of which range an expression is drawn from. An unseen problem belongs to neither range, and upsets a model that relies on knowing. We have not tested that guess.
#
# Nor is a loss on results a cure everywhere. The live run's small task uses it, and there steps still help, and neither control matches them. This is its record.

# %%
small = shipped("small")
page.show_table(figures.accuracy_table(small))
page.show_origin(*small)


# %% tags=["remove-cell"]
def rounded(rows, test, *arms):
    return [round(score(rows, arm, test).value) for arm in arms]


assert rounded(table, "unseen", "merge-any", "single-step") == [92, 57]
assert rounded(table, "seen", "multi-step") == [70] and score(table, "single-step", "seen").low > 98
assert score(table, "merge-any", "seen").value > 95
assert rounded(table[table.seed == 0], "unseen", "equal-tokens", "single-step") == [58, 58]
assert [round(lead(table, arm, "single-step").value, 1) for arm in readings[:2]] == [4.2, 34.5]
assert (
    round(gain.value / gap.value, 1) == 0.1 and gain.low < 0 and 0.35 < gain.high / gap.value < 0.45
)
assert rounded(table[table.shown_whole], "unseen", "multi-step", "single-step") == [83, 59]
assert max(rounded(table[~table.shown_whole], t, "multi-step")[0] for t in figures.TESTS) < 25
assert rounded(table[table.pattern == "****"], "unseen", "single-step")[0] > 90
assert 45 < rounded(table[table.pattern == "++++"], "unseen", "single-step")[0] < 55
best, *others = rounded(answers(results_only), "unseen", "single-step", *readings[:2], "coverage")
assert best == 98 > max(others)
rivals = ("single-step", "coverage", "equal-tokens")
assert all(lead(answers(small), "multi-step", rival).low > 0 for rival in rivals)

# %% [markdown]
# ## What we found
#
# With the paper's task and objective, data with steps generalised far better than bare results, and coverage of the pairs explained little of that. But we matched the paper's table only when a step could absorb any earlier one. And the weakness that steps mend is not in the single-step data alone, since it went when the loss covered only results.
#
# There is a third reading. The paper's appendix G.1 speaks only of sums, and the setting `operators="+"` runs that task; we have no record of it.
#
# Our model is hundreds of times smaller than the paper's, and has another optimizer. We have four seeds to its five, and only one for the printed algorithm with the paper's objective.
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
