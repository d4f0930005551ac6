# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: accelerator,-jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The bound
#
# **The question.** How many examples does a prompt need, and what does that depend on?
#
# **The answer.** An ideal reader pays once for not knowing the task. The price is $-\log P(z^*)$, where $P(z^*)$ is how often documents give the label words the meaning that the prompt gives them. Spread over $T$ examples, that price shrinks as $1/T$. Two more terms enter: one for labels that stay uncertain even when the task is known, and one for what the inputs give away. The paper's theorem is right. Two statements around it need repair, and three more a caveat. A trained network is not the ideal reader, and we measure how far off it is. <!-- theory-theorem: reproduced --> <!-- theory-corollary: reproduced --> <!-- theory-second-term: corrected --> <!-- theory-description-length: corrected -->
#
# We prove the bound one line at a time, and evaluate each line as we go. Logarithms are natural, so losses are in *nats*. A coin toss costs $\log 2 \approx 0.69$.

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
# The world of the section "The terms as T grows": a file, or else the five values after it.
world_file = None  # @param {type: "raw"}
latents = None  # @param {type: "raw"}
inputs = None  # @param {type: "raw"}
target_prior = None  # @param {type: "raw"}
label_noise = None  # @param {type: "raw"}
delimiter = None  # @param {type: "raw"}
# The priors of the section "The choice of verbalizer".
natural_prior = None  # @param {type: "raw"}
flipped_prior = None  # @param {type: "raw"}
# The length of a sampled prompt, and the number of prompts.
examples = None  # @param {type: "raw"}
prompts = None  # @param {type: "raw"}
# The number of Calcutec prompts that the network reads live. 0 leaves it out.
calcutec_tasks = None  # @param {type: "raw"}

# %%
from pelican_lib.experiments.theory.settings import Settings

settings = Settings.from_notebook(globals())

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from pelican_lib.experiments import ledger
from pelican_lib.experiments.theory import figures, results
from pelican_lib.experiments.theory.claims import STUDY
from pelican_lib.experiments.theory.stages import finite
from pelican_lib.reporting import page
from pelican_lib.theory import caveats, expectation, worlds
from pelican_lib.theory.identity import split
from pelican_lib.theory.reader import Reader, log_joint, read
from pelican_lib.theory.world import log_sum
from pelican_lib.theory.world_file import parse_world

record = STUDY.run("full")
larger = finite.make_world(settings)  # made first, so that a bad file stops the run at once


def compare(left, *parts):
    """Show how a number stands to the sum of some others."""
    page.say(figures.sides(left, *parts))


# %% [markdown]
# ## The setting
#
# <a data-page="01_framework.ipynb">The last chapter</a> ended with a model of documents. A document draws a latent $z$, which fixes what its words mean, and then writes examples.
#
# | Symbol | Meaning |
# |---|---|
# | $x_t,\ r_t,\ d$ | the input of example $t$, its right label, and the delimiter that ends it |
# | $S_t$ | the first $t$ examples: $x_1, r_1, d, \dots, x_t, r_t, d$. $S_0$ is empty |
# | $z^*$ | the *target*: the latent that the prompt's author has in mind |
# | $P(\cdot \mid z)$ | the text that latent $z$ writes |
# | $P(S) = \sum_z P(z)\,P(S \mid z)$ | the text of the whole corpus |
#
# The *reader* predicts with the conditional probabilities of this $P$. It is the model that training would reach with endless text and no limit on size. That is more than Definition 3.5 asks: the reader has the right odds, as well as the right zeros. Its *loss* on example $t$ is $-\log P(r_t \mid x_t, S_{t-1})$.
#
# Here is a world small enough for a pencil. Under the latent "mood", "foo" nearly always follows a tasty dish and "bar" a bland one. Under "whim", the words have nothing to do with the dish. Edit any number, and the checks below will follow.

# %%
toy, prompt = parse_world(
    {
        "target": "mood",
        "latents": {
            "mood": {
                "prior": "1/5",
                "inputs": {"tasty": "3/5", "bland": "2/5"},
                "labels": {"tasty": {"foo": 0.9, "bar": 0.1}, "bland": {"foo": 0.1, "bar": 0.9}},
                "delimiter": 0.9,
            },
            "whim": {
                "prior": "4/5",
                "inputs": {"tasty": "3/10", "bland": "7/10"},
                "labels": {"tasty": {"foo": 0.6, "bar": 0.4}, "bland": {"foo": 0.6, "bar": 0.4}},
                "delimiter": 0.6,
            },
        },
        "examples": [["tasty", "foo"], ["bland", "bar"], ["tasty", "foo"]],
    }
)

# %% [markdown]
# Take the first example by hand. The reader starts with weights $1/5$ and $4/5$. Reading "tasty" multiplies them by $3/5$ and $3/10$, which gives $0.12$ and $0.24$. So "mood" now has a third of the belief, and
#
# $$P(\text{foo} \mid \text{tasty}) = \tfrac13 \cdot 0.9 + \tfrac23 \cdot 0.6 = 0.7.$$
#
# The label and the delimiter then multiply the weights again. The library's reader does just this, with logarithms. `log_sum` adds probabilities that are held as logarithms.

# %%
page.show_source(Reader)

# %% [markdown]
# We follow two readers through the prompt. One must infer $z$. The other has been told $z^*$, so its predictions are $P(\cdot \mid z^*, S_{t-1})$. The table has the probability that each gives to each thing it reads.


# %%
def predictions(world):
    rows = [
        {"x": reader.log_input(x), "r": reader.log_label(x, r), "d": reader.log_delimiter(x, r)}
        for reader, (x, r) in zip(read(world, prompt[:-1]), prompt, strict=True)
    ]
    return pd.DataFrame(rows, index=[f"{x} {r}" for x, r in prompt])


plain, told = predictions(toy), predictions(toy.given_target())
page.show_table(np.exp(pd.concat({"the reader": plain, "told z*": told}, axis=1)), digits=3)

# %% [markdown]
# ## The theorem, line by line
#
# <!-- theorem -->
# **Theorem (4.1, average in-context likelihood).**
#
# Let $P(z^*) > 0$, and let $S_T$ be any prompt that $z^*$ could write. Then
#
# $$\frac1T \sum_{t=1}^T \log P(r_t \mid x_t, S_{t-1}) \;\ge\; \frac{A + B + C}{T},$$
#
# where the three terms are
#
# $$\begin{aligned} A &= \log P(z^*) && \text{the prior term,} \\ B &= \sum_{t=1}^T \log P(r_t, d \mid x_t, z^*, S_{t-1}) && \text{the label term,} \\ C &= \sum_{t=1}^T \log \frac{P(x_t \mid z^*, S_{t-1})}{P(x_t \mid S_{t-1})} && \text{the input term.} \end{aligned}$$
#
# <!-- end -->
#
# This is the paper's Eq. 1, where they are the first, second and third terms. $A$ and $B$ are never positive, so both are costs. The paper's sum on the left starts at $t = 0$, which we take for a slip of the pen.
#
# The plan is to write $\log P(S_T)$ in two ways, once as the reader meets it and once through $z^*$, and to set the two equal.
#
# **Step 1. The reader's predictions multiply up to the probability of the prompt.** Each example has probability $P(S_t) / P(S_{t-1})$, so the logarithms cancel in pairs, and $P(S_0) = 1$:
#
# $$\log P(S_T) = \sum_{t=1}^T \log \frac{P(S_t)}{P(S_{t-1})} = \sum_{t=1}^T \log P(x_t, r_t, d \mid S_{t-1}).$$

# %%
# log P(S_t) for t = 0, ..., T, each summed over z straight from the world's tables
evidence = np.array([log_sum(log_joint(toy, prompt[:t])) for t in range(len(prompt) + 1)])
each_example = np.diff(evidence)
compare(evidence[-1], *each_example)

# %% [markdown]
# **Step 2. An example is an input, then a label, then a delimiter.** By the chain rule, that sum falls into three. The middle one is what we want to bound. Call it $L$.
#
# $$\begin{aligned} \sum_t \log P(x_t, r_t, d \mid S_{t-1}) = {} & \sum_t \log P(x_t \mid S_{t-1}) \\ & + \underbrace{\sum_t \log P(r_t \mid x_t, S_{t-1})}_{L} \\ & + \sum_t \log P(d \mid r_t, x_t, S_{t-1}). \end{aligned}$$

# %%
L = plain["r"].sum()
compare(each_example.sum(), plain["x"].sum(), L, plain["d"].sum())

# %% [markdown]
# **Step 3. Now go through $z^*$.** Bayes' rule says that $P(z^* \mid S_T)\,P(S_T) = P(z^*)\,P(S_T \mid z^*)$. Take logarithms:
#
# $$\log P(S_T) = \underbrace{\log P(z^*)}_{A} + \log P(S_T \mid z^*) - \log P(z^* \mid S_T).$$

# %%
A = toy.log_prior[toy.target]
given_target = log_joint(toy.given_target(), prompt)[toy.target]
posterior = read(toy, prompt)[-1].log_belief[toy.target]
compare(evidence[-1], A, given_target, -posterior)

# %% [markdown]
# **Step 4. Use the chain rule again, this time given $z^*$.**
#
# $$\log P(S_T \mid z^*) = \sum_t \log P(x_t \mid z^*, S_{t-1}) + \underbrace{\sum_t \log P(r_t, d \mid x_t, z^*, S_{t-1})}_{B}.$$

# %%
B = (told["r"] + told["d"]).sum()
compare(given_target, told["x"].sum(), B)

# %% [markdown]
# **Step 5. Set the two ways equal, and solve for $L$.** The two sums over inputs combine into $C$. Two pieces are left over, which we call the *posterior gap* and the *delimiter gap*:
#
# $$L = A + B + C \;\underbrace{-\, \log P(z^* \mid S_T)}_{\text{posterior gap}} \;\underbrace{-\, \sum_t \log P(d \mid r_t, x_t, S_{t-1})}_{\text{delimiter gap}}.$$

# %%
C = (told["x"] - plain["x"]).sum()
posterior_gap, delimiter_gap = -posterior, -plain["d"].sum()
compare(L, A, B, C, posterior_gap, delimiter_gap)

# %% [markdown]
# **Step 6. Drop the gaps.** Each is minus the logarithm of a probability, so neither is negative. Then divide by $T$:
#
# $$\frac{L}{T} \ge \frac{A + B + C}{T}.$$

# %%
compare(L / len(prompt), (A + B + C) / len(prompt))

# %% [markdown]
# <!-- proof -->
# **Proof.**
#
# Steps 1 and 2 write $\log P(S_T)$ with $L$ in it. Steps 3 and 4 write it with $z^*$ in it. Step 5 equates them, and step 6 drops two terms that are at least 0. We used only the chain rule and Bayes' rule, so the examples need not be independent, nor typical.
#
# <!-- end -->
#
# The paper's appendix B takes the inequality earlier, by keeping one term of the sum over $z$. That throws away our posterior gap. We keep step 5, *the identity*, because it says exactly where the bound is loose.
#
# ### What the terms mean for a real prompt
#
# | Term | It asks | It hurts when | What you can do |
# |---|---|---|---|
# | prior, $A$ | How often does text use these words for these classes? | "Terrible" labels the good reviews. | Choose natural verbalizers. This cost is paid once. |
# | label, $B$ | Would a writer who knew the task put the label, then the delimiter, right here? | The format is odd, the labels are noisy, or the answer takes many steps. | Use a familiar format, or allow a chain of thought. This cost comes with every example. |
# | input, $C$ | Do the inputs alone point to the task? | The inputs are more typical of another task. | Draw them from the task's own text. Then this term is a gain. |
#
# The gaps are costs that the bound counts and the reader never pays on a label. The posterior gap is the part of the prior's price that is still unpaid, because the prompt has not yet told $z^*$ from its rivals. The delimiter gap was paid on delimiters.
#
# ### Does it always hold?
#
# `split` computes the six quantities, each from its own definition. It is also what the command `pelican bound FILE` runs, on a JSON file in the form of our toy world.

# %%
page.show_table(pd.DataFrame([split(toy, toy.encode(prompt)).totals()]), digits=4)

# %% [markdown]
# One world proves little about the code, so we try random ones, with many zeros, tiny priors and long prompts. The table also checks the corollary that comes next, after making each world meet its conditions. The control shows that the bound is not met for free: a reader that never learns often breaks it.

# %% tags=["hide-input"]
proofs = finite.check_proofs(settings)
tables = {"live": proofs, "recorded": record["proofs"]}
page.show_table(pd.DataFrame({name: figures.proofs_column(t) for name, t in tables.items()}))
page.show_origin(record)

# %% [markdown]
# ## The corollary
#
# On one prompt, $C$ can have either sign. On average it helps, so long as the inputs are the kind that $z^*$ writes.
#
# <!-- corollary -->
# **Corollary (4.2, expected in-context loss).**
#
# Suppose that, given $z^*$,
#
# 1. the examples are independent;
# 2. each input has one certain label, and the delimiter is certain to follow.
#
# If the prompt's inputs are drawn from $P(x \mid z^*)$, then
#
# $$\mathbb{E}\left[-\frac1T \sum_{t=1}^T \log P(r_t \mid x_t, S_{t-1})\right] \le \frac{-\log P(z^*)}{T}.$$
#
# <!-- end -->
#
# This is the paper's Eq. 2. The paper draws condition 2 from Assumption 3.2 and a constraint on decoding. We state it as a condition, for a reason that the first caveat below will show.
#
# <!-- proof -->
# **Proof.**
#
# Condition 2 makes $B = 0$. So by the theorem it is enough to show that $\mathbb{E}[C] \ge 0$. Fix a history $S_{t-1}$. By condition 1, the next input has the law $P(x \mid z^*)$, whatever the history. Averaging over that input gives a Kullback-Leibler divergence:
#
# $$\sum_x P(x \mid z^*) \log \frac{P(x \mid z^*)}{P(x \mid S_{t-1})} = \mathrm{KL}\big(P(x \mid z^*) \,\|\, P(x \mid S_{t-1})\big) \ge 0.$$
#
# A divergence is never negative, since $\log u \ge 1 - 1/u$. Now average over the histories, and add over $t$:
#
# $$\mathbb{E}[C] = \sum_{t=1}^T \mathbb{E}\Big[\mathrm{KL}\big(P(x \mid z^*) \,\|\, P(x \mid S_{t-1})\big)\Big] \ge 0.$$
#
# <!-- end -->
#
# Our toy world breaks condition 2, so we take another. Its target is sure of its labels, and favours the input `a`.

# %%
matched = worlds.telling_inputs()
page.show_table(figures.world_table(matched), digits=2)

# %% [markdown]
# First the divergence, for the empty history. The reader expects `a` and `b` equally, so by hand it is $0.9 \log \frac{0.9}{0.5} + 0.1 \log \frac{0.1}{0.5}$.

# %%
by_hand = 0.9 * np.log(0.9 / 0.5) + 0.1 * np.log(0.1 / 0.5)
compare(by_hand, expectation.input_divergence(read(matched, [])[0]))

# %% [markdown]
# Then $\mathbb{E}[C]$ for $T = 3$, in three ways. We average $C$ over all eight prompts. We add up the divergences over all the shorter histories. And we sample prompts, which gives a 95% interval.

# %%
page.show_table(finite.input_term_three_ways(settings), digits=6)

# %% [markdown]
# Last, the corollary itself: the expected average loss, against $-\log P(z^*) / T$.

# %%
means = expectation.expected_terms(matched, 3)
compare(-means["log_likelihood"] / 3, -means["prior_term"] / 3)

# %% [markdown]
# ### Move the terms yourself
#
# This is the same world, with the identity's signs turned round, so that the bars are mean costs in nats. An orange bar is a refund, and a pointed one runs off the scale. The verbalizer's prior is $P(z^*)$. The target makes a tenth of its inputs `b`, so any other share is a mismatch.

# %% tags=["remove-input"]
from pelican_lib.playground import bound

bound.playground()

# %% [markdown]
# 1. **Add examples.** With matched inputs the total loss stops growing, so its average falls as $1/T$.
# 2. **Make the prior a hundred times smaller,** two notches to the left. Its cost rises by only $\log 100 \approx 4.6$.
# 3. **Raise the share of `b`.** The input term turns from a refund into a cost, and in the end the reader never learns.
#
# ## The terms as T grows
#
# Now a larger world. By default it has 50 latents, each with its own taste in inputs and its own way to label them. The target has prior $0.002$. Each latent strays from its usual label one time in fifty, and omits the delimiter one time in twenty. You can change all of this in the parameters at the top, or name your own `world_file`.
#
# We turn the identity's signs round, so that the five terms add up to the loss. A curve above zero is a cost, and a curve below zero is a refund.

# %% tags=["hide-input"]
terms = finite.term_curves(settings, larger)
page.show_figure(
    figures.terms_figure(terms),
    alt="Left: the total loss and its five terms against the number of examples. The prior's cost "
    "is constant, the label term grows in a straight line, the input term levels off and the "
    "posterior gap closes. Right: the average loss falls, and stays under the theorem's bound.",
)

# %% [markdown]
# The curves are means over sampled prompts, with 95% bands that are mostly too thin to see. In the default world they tell the story in two parts.
#
# At first the posterior gap cancels most of the prior's cost. The bound has charged the whole price, but the reader has hardly begun to pay. By about 20 examples the gap has closed: the reader knows the task. The input term stops growing then too, because the inputs have nothing more to tell.
#
# After that, only the label term and the delimiter gap grow. The average loss can't fall below the noise in the labels, so it crosses the dotted line $-\log P(z^*)/T$, which heads for 0. The theorem still holds. The corollary doesn't apply, because condition 2 fails.

# %% [markdown]
# ## The choice of verbalizer
#
# We return to the restaurant reviews, and to one task: liked or disliked. A pair of words may now split the reviews in 30 ways. We label the same reviews with three verbalizers.
#
# | Verbalizer | A liked meal is called | $P(z^*)$, by default |
# |---|---|---|
# | natural | "good" | $0.9$ |
# | arbitrary | "foo" | $1/30$, like every other meaning |
# | flipped | "bad" | $0.0001$ |
#
# We chose these priors to make the point; they are not measured in text. Labels are certain and inputs say nothing of $z$, so $B = C = 0$ and only the prior is left.

# %% tags=["hide-input"]
priors = finite.prior_curves(settings)
page.show_figure(
    figures.priors_figure(priors),
    alt="Left: each verbalizer's total loss climbs to minus the logarithm of its prior and stays "
    "there. Right: the natural verbalizer is right from the start, the arbitrary one starts at "
    "chance, and the flipped one starts below chance. All three reach certainty.",
)
page.show_agreement(
    results.theorem_holds(proofs) and results.priors_are_ordered(priors),
    "the theorem holds in every random world, and rarer verbalizers cost more",
)

# %% [markdown]
# Here the bound is tight. Each total loss climbs to $-\log P(z^*)$ and stops. The flipped verbalizer starts *below* chance, since the reader trusts the usual sense of "bad". But the price is only logarithmic. A meaning 9,000 times rarer costs 9 nats more, and is then learnt just as well. <a data-page="08_pronouns.ipynb">Pronouns</a> tests the choice of verbalizer on a real model.

# %% [markdown]
# ## Five places that need care
#
# None of these touches Theorem 4.1, or the paper's main idea. They concern what is said around the theorem, and each marks a way in which a real prompt can go wrong. For each we give a small world, and a table of inequalities with their two sides worked out. Losses and bounds are per example.
#
# ### 1. The second term is not always 0
#
# The paper argues that $B = 0$, because consistency forbids a wrong label. But forbidding the wrong label doesn't force the right one to come *next*. A writer who knows the task may put a reasoning step first, as Assumption 6.1 says that writers do.
#
# In this world the target is never wrong, but it answers at once only one time in a hundred. The rival answers more readily, by guessing.

# %%
hesitant = worlds.reasoning_first()
page.show_table(figures.world_table(hesitant), digits=2)
rows = caveats.second_term(hesitant, [("x", "right")] * 20, verbalizers=["right", "wrong"])
page.show_table(figures.inequality_table(rows), digits=3)

# %% [markdown]
# Twenty immediate answers in a row look far more like the rival than like the target. So the reader learns the *wrong* latent from right labels. The usual trick of choosing among the verbalizers doesn't rescue it: the loss is then that of a coin toss, far above the bound.
#
# Appendix D appeals to a constraint $K$ on decoding. The second row shows that it isn't enough to impose it on the answer alone. *Everything* must be conditioned on $K$, the history and the prior included.
#
# <!-- proposition -->
# **Proposition (the second term, repaired).**
#
# $B = 0$ exactly when $z^*$ makes each label and delimiter certain. Otherwise, let $K$ be the event that each of the $T$ inputs is followed by a verbalizer and $d$. If $z^*$ allows one verbalizer for each input, the theorem holds for $P(\cdot \mid K)$ with no second term, and with $\log P(z^* \mid K)$ as its first.
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# $B$ is a sum of logarithms of probabilities, so it is 0 only if each probability is 1. The theorem holds for any distribution, so it holds for $P(\cdot \mid K)$. Given $K$ and $z^*$, label and delimiter are certain.
#
# <!-- end -->
#
# The last row of the table shows that the cost has only moved. The format is strong evidence against this target, so $P(z^* \mid K)$ shrinks with every example.
#
# ### 2. The third term can be negative
#
# The paper says that $C$ is likely to be non-negative, and its corollary rightly assumes matched inputs. It is worth seeing how much rests on that. We take the corollary's world again, but draw the inputs from another distribution $D$, which always gives `b`.

# %%
rows = caveats.third_term(matched, inputs={"b": 1}, examples=20)
page.show_table(figures.inequality_table(rows), digits=3)

# %% [markdown]
# Every label is right, yet each `b` favours the rival nine to one, and its label favours the target only two to one. The reader never learns. Matched inputs can give this same prompt, though very rarely, so even then $C \ge 0$ holds only on average.
#
# <!-- proposition -->
# **Proposition (the corollary, for any inputs).**
#
# Keep conditions 1 and 2, and draw the inputs independently from $D$. Then $\mathbb{E}[C] / T \ge -\mathrm{KL}(D \,\|\, P(x \mid z^*))$, and so the expected average loss is at most
#
# $$\frac{-\log P(z^*)}{T} + \mathrm{KL}\big(D \,\|\, P(x \mid z^*)\big).$$
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# Fix a history. Multiply and divide the ratio in $C$ by $D(x)$. Its mean over $x$ is then $\mathrm{KL}(D \,\|\, P(x \mid S_{t-1})) - \mathrm{KL}(D \,\|\, P(x \mid z^*))$, and the first of these is at least 0.
#
# <!-- end -->
#
# The new cost doesn't shrink with $T$. More examples can't be relied on to cure a shift in the inputs.
#
# ### 3. The bound is not a curve of accuracy
#
# Section 7.1.4 remarks that its accuracies follow a trend like $\exp(c/T)$, in line with the theorem. That is an observation, and the theorem doesn't imply it. Under the corollary's conditions the bound does give that curve, with $c = \log P(z^*)$. But it is a floor in expectation only, and it lies under another quantity: the geometric mean of the probabilities of the right labels, over the first $T$ examples and over prompts. Accuracy asks only whether the right label is ahead at example $T$, and it may have any shape.
#
# In this world the target has prior $0.001$, and the rival gives the right label probability $0.4$.

# %% tags=["hide-input"]
stubborn = worlds.stubborn_rival()
page.show_figure(
    figures.accuracy_figure(stubborn, 20),
    alt="Accuracy is 0 for six examples and then jumps to 1. The smooth curve exp(c/T) lies under "
    "the geometric mean probability of the right label, and meets it as T grows.",
)
page.show_table(figures.inequality_table(caveats.accuracy_trend(stubborn, 20)), digits=3)

# %% [markdown]
# Accuracy is a step, which no choice of $c$ fits. The theorem does say something about it, though.
#
# <!-- proposition -->
# **Proposition (a bound on mistakes).**
#
# Under the corollary's conditions, a reader that answers with its likeliest label makes at most $\log_2 (1 / P(z^*))$ mistakes in expectation, however long the prompt.
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# At a mistake, another label is at least as likely as the right one. So the right one has probability at most $1/2$, and costs at least $\log 2$. All the losses together come to at most $-\log P(z^*)$ in expectation. Divide.
#
# <!-- end -->
#
# ### 4. Generation, and what the history is
#
# A translation has many right outputs. The paper extends the theorem to such tasks by letting a separator $\xi$, such as "in French is", carry the meaning that the verbalizers carried.
#
# <!-- theorem -->
# **Theorem (C.1, average in-context loss for generation).**
#
# Let $R_t$ be the set of right outputs for $x_t$, and let $z^*$ allow no others. Let $S_t$ be the *event* that the inputs were $x_1, \dots, x_t$ and every output was right. Then Theorem 4.1 holds with $R_t$ in place of $r_t$, and $x_t, \xi$ in place of $x_t$. This is the paper's Eq. 4.
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# Count $\xi$ as part of the input, and merge all the right outputs into one label. That gives a world to which Theorem 4.1 applies.
#
# <!-- end -->
#
# This is correct as printed. The caveat is that a real model never sees that event. It sees particular outputs, and they can mislead it. Here `u` and `v` are both right, and the prompt shows `v` twenty times.

# %%
translation = worlds.two_right_outputs()
page.show_table(figures.world_table(translation), digits=2)
rows = caveats.generation(translation, [("x", "v")] * 20)
page.show_table(figures.inequality_table(rows), digits=3)

# %% [markdown]
# Right answers in an odd style point to a rival who is wrong half of the time.
#
# <!-- proposition -->
# **Proposition (generation, for a concrete prompt).**
#
# If $S_t$ holds the outputs $r_1, \dots, r_t$ that were shown, then $\sum_t \log P(R_t \mid x_t, \xi, S_{t-1}) \ge A + B + C$, where $B$ scores those outputs $r_t$, and not the sets $R_t$.
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# $R_t$ contains $r_t$, so it is at least as likely. Apply Theorem 4.1 to the $r_t$.
#
# <!-- end -->
#
# ### 5. Description length
#
# When $B$ is not 0, how large is it? Section 6 ties it to the number $\ell$ of reasoning steps that the prompt leaves out. The idea is right, but logarithms have gone astray in print. Eq. 3 puts a ceiling $c\,\ell$ on a probability, where it should be on minus its logarithm. Its derivation in appendix E ends with $\log P \ge p_{\min} \log \ell + p_{\text{drop}} \log \ell$, which would make $P$ exceed 1 for any $\ell \ge 2$.
#
# <!-- proposition -->
# **Proposition (Eq. 3, repaired).**
#
# Suppose that the writer takes each step of a proof with probability at least $p_{\min}$, and drops each step independently with probability $p_{\text{drop}}$. Suppose too that the label follows a finished proof for certain. If the shortest proof of $r$ from $x$ has $\ell(x)$ steps, then
#
# $$-\log P(r \mid x, z^*) \le c\,\ell(x), \qquad c = -\log (p_{\min}\, p_{\text{drop}}).$$
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# The label follows the input at once if the writer takes some proof and drops all its steps. Keep only the shortest proof. It is taken with probability at least $p_{\min}^{\ell}$, and wholly dropped with probability $p_{\text{drop}}^{\ell}$. Multiply, and take logarithms.
#
# <!-- end -->
#
# We check it on the last chapter's writer, now dropping a quarter of its steps. The exact probability is a sum over every order in which the rules could be applied.

# %%
writer = worlds.storm_writer(p_drop=0.25)
goals = ["power cut", "cold stove", "cold soup", "complaint", "refund"]
page.show_table(figures.description_table(writer, goals), digits=2)
page.show_table(figures.inequality_table(caveats.description_length(writer, "refund")), digits=3)

# %% [markdown]
# So if the delimiter is certain, $-B \le c \sum_t \ell(x_t)$. Every skipped step has a price, and it is paid at every example. The paper links $\ell$ to the description length in Hahn and Goyal's bound, and notes this same difference: their cost is paid once.

# %% [markdown]
# ## The bound beside a trained network
#
# So far every reader has been ideal. The next chapters train a small network on <a data-page="03_language.ipynb">Calcutec</a>, a language of logical proofs. We borrow it here, since in that language the ideal reader can still be computed.
#
# A Calcutec task has two classes. Each class is a pair of propositions, and an input belongs to it if the rules prove one of the pair. An example is an input, an arrow and a pronoun. The reader knows the rules, and weighs every task that the corpus can give its pronouns, with equal priors. We draw the examples independently, and a task's labels are certain, so $B = 0$.
#
# We use only tasks of that kind. A class that the corpus never names has $P(z^*) = 0$. The bound is then infinite and says nothing, although <a data-page="05_in_context.ipynb">the network does learn such tasks</a>.

# %%
calcutec = {"recorded": record["calcutec"]}
if settings.calcutec_tasks:
    from pelican_lib.experiments.theory.stages import bridge

    source = bridge.find_source(settings)
    drawn = bridge.draw_prompts(settings, source)
    page.show_text(" ".join(drawn[0].text().split()[:30]) + " ...")
    calcutec["live"] = bridge.reader_losses(drawn).join(bridge.network_losses(drawn, source))

# %% [markdown]
# Both read the same prompts. The network's loss has two parts: the cost of writing a verbalizer at all after the arrow, and the cost of choosing the right one.

# %% tags=["hide-input"]
page.show_table(pd.DataFrame({name: figures.calcutec_column(t) for name, t in calcutec.items()}))
if "live" in calcutec:
    page.show_agreement(
        results.reader_is_bounded(calcutec["live"]) and results.network_is_above(calcutec["live"]),
        "the exact reader keeps within the bound, and the network does not",
    )
page.show_figure(
    figures.calcutec_figure(record["calcutec"]),
    alt="The exact reader's total loss soon stops, where the bound comes down to meet it. "
    "The network's keeps rising, even if it must choose a verbalizer.",
)

# %% tags=["hide-input"]
total = {name: each.value for name, each in results.total_losses(record["calcutec"]).items()}
page.say(
    f"**The reader meets the bound.** The prior over our test's tasks, which is not the corpus's, costs it {-total['prior_term']:.1f} nats. "
    f"The inputs give away {total['input_term']:.1f} of those, because each must be provable from a class. "
    f"It pays the other {total['reader']:.1f} on the first few labels, and then nothing more. "
    f"**The network loses {total['network'] / total['reader']:.0f} times as much.**"
)

# %% [markdown]
# This doesn't contradict the theorem, which is about a model with the exact odds of the text that it reads. There are two reasons for the distance.
#
# 1. *Its text is not the reader's.* In the corpus an arrow is often followed by a step of a proof, and not by a pronoun. That is the first caveat above, met in the wild: $B$ is far from 0, and it is paid at every example. It makes up about half of the network's loss.
# 2. *It doesn't infer the task exactly.* Made to choose between the verbalizers, it beats a coin, but never becomes sure. The last table splits its loss per example, over the second half of each prompt.

# %%
page.show_table(figures.late_table(record["calcutec"]))

# %% [markdown]
# An input that the prompt has already labelled costs the network less than half as much as a new one. On new inputs it is only a little better than a coin, while the reader makes no mistakes at all. So most of this small network's gain comes from remembering the prompt, and less from working out the task.
#
# ## What we found
#
# The theorem and its corollary hold, and the identity behind them says how loose they are. For an ideal reader, a rare meaning is a single cost that grows only with its logarithm. The bound stops shrinking if the format is uncertain or the inputs come from elsewhere, and it says nothing about a task that the corpus rules out.
#
# For one small network the bound is only a yardstick, and the network's loss is far above it. We haven't varied the prior in its corpus, so this doesn't test whether a network pays the price that the bound names. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["theorem", "corollary", "second-term", "description-length", "calcutec"]
page.show_rows(ledger.rows(*(f"theory-{name}" for name in names)))

# %% [markdown]
# ## Exercises
#
# **1.** Write the reader. `prior` lists each latent's probability, and `chances[t][z]` is the probability that latent `z` gives to the right label of example `t`. Return the total loss on the labels, updating the belief as you go. Then find a world of one example in which the bound is tight.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def total_loss(prior, chances): ...


check(total_loss)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def total_loss(prior, chances):
    belief, loss = np.array(prior), 0
    for chance in chances:
        loss -= np.log(belief @ chance)
        belief = belief * chance / (belief @ chance)
    return loss


print("It is tight if the label rules out every rival:", total_loss([1 / 8, 7 / 8], [[1, 0]]))
check(total_loss)

# %% [markdown]
# **2.** In the corollary's world, let a share of the inputs be `b`. What does one example add, on average, to the reader's log-odds for the target? Above which share does it never learn?


# %% tags=["remove-output"]
def drift(share): ...


check(drift)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def drift(share):
    return (1 - share) * np.log(0.9 / 0.1 * 2) + share * np.log(0.1 / 0.9 * 2)


print(f"It is negative above {np.log(18) / np.log(81):.3f}.")
check(drift)
