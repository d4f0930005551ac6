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
# # The framework
#
# **The question.** A language model is trained only to continue text. Why should it then follow an instruction, or learn from a few examples that "foo" means a good review?
#
# **The answer.** Chiang and Yogatama point to two habits of ordinary writing. Text seldom contradicts itself. And some words, such as "she", take a new meaning in each document and keep it to the end. A model that has learnt the first habit follows instructions, because a wrong answer would be a contradiction. A model that has learnt both works out what "foo" means, just as it works out who "she" is. <!-- theory-instructions: reproduced --> <!-- theory-generalisation: reproduced -->
#
# This chapter states each assumption of that argument and builds a small language in which it is true. The statements are in our words and keep the paper's numbering. You need only "and", "or", "not" and Bayes' rule.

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

# %%
from pelican_lib.experiments.theory.settings import Settings

settings = Settings.from_notebook(globals())

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from pelican_lib.experiments.theory import figures
from pelican_lib.experiments.theory.stages import finite
from pelican_lib.reporting import page
from pelican_lib.theory import restaurant, worlds
from pelican_lib.theory.language import Language, document_world
from pelican_lib.theory.logic import atoms, relation
from pelican_lib.theory.reader import read

rng = np.random.default_rng(settings.seed)

# %% [markdown]
# ## The game
#
# Pelican Soup is a riddle game. One player knows a story and tells only its odd ending. The others ask yes-or-no questions until they can tell the rest. Here is a riddle of our own.
#
# > A woman orders soup, never tastes it, and leaves a large tip. Why?
#
# Call a *story* any way of making a few facts true or false. Six facts give $2^6 = 64$ stories. Common sense and the riddle strike out most of them before anyone speaks. Below, `&` is "and", `|` is "or", `~` is "not" and `>>` is "implies".

# %%
bad_soup, stood_up, snow, gloves, cold_hands, warming = atoms(
    "bad_soup stood_up snow gloves cold_hands warming"
)
common_sense = cold_hands.same_as(snow & ~gloves) & (warming >> cold_hands)
never_tasted = bad_soup | stood_up | warming  # the reasons for leaving a bowl full
large_tip = ~bad_soup

known = common_sense & never_tasted & large_tip
print(f"{len(known.stories())} stories fit the riddle.")
for question, answer, fact in [
    ("Was it snowing?", "Yes.", snow),
    ("Did she have gloves?", "No.", ~gloves),
    ("Was she waiting for someone who never came?", "No.", ~stood_up),
]:
    known &= fact
    print(question, answer, "Stories left:", len(known.stories()))
print(*known.stories())

# %% [markdown]
# She wanted the bowl to warm her hands. Nobody asked about that, yet the players now know it, and they could answer any other question about the six facts. They got there by striking out the stories that contradict what they heard. That works only because they share the teller's common sense.
#
# The paper's idea is that a prompt is a round of this game.
#
# | In the game | In a prompt |
# |---|---|
# | the hidden story | what the label words mean |
# | a question with its answer | a demonstration: an input with its label |
# | shared common sense | the logic of the training text |
# | answering a question that nobody asked | labelling a new input |

# %% [markdown]
# ## Sentences that mean something
#
# To strike out a story, we must be able to tell when two statements clash.
#
# <!-- assumption -->
# **Assumption (3.1, no ambiguity).**
#
# For any two sentences, people can tell whether the first *entails* the second, *contradicts* it, or is *neutral* about it.
#
# <!-- end -->
#
# The paper later says how a finite store of knowledge could settle all those judgements. We bring that forward, since it tells us how to build an example.
#
# <!-- assumption -->
# **Assumption (5.1, meaning representation).**
#
# There are a finite set $\Sigma$ of *atoms*, a *knowledge base* of rules about them, and a *parser* $f$ that turns each sentence into a formula over $\Sigma$. Two sentences are related, as people judge them, exactly as their formulas are under the rules.
#
# <!-- end -->
#
# Our language is for restaurant reviews. Its parser is a dictionary. A review gives three clues, one each about the soup, the light and the crowd, so there are eight reviews.

# %%
english = restaurant.language()
page.show_source(restaurant.language)

# %% [markdown]
# The three relations come down to asking whether any story is left.

# %%
page.show_source(relation)

# %%
review = "Burnt soup, candlelight, a queue."
for first, second in [
    (review, "It was evening."),
    (review, "I liked the meal."),
    ("It was evening.", "I liked the meal."),
    ("I liked the meal.", "The soup was fresh."),
]:
    verdict = relation(english.knowledge, english.meaning(first), english.meaning(second))
    print(f"{first:34} {second:20} {verdict}")

# %% [markdown]
# The last pair shows that entailment has a direction. Fresh soup makes for a good meal, but a good meal may have had no soup at all.

# %% [markdown]
# ## Text that doesn't contradict itself
#
# <!-- assumption -->
# **Assumption (3.2, consistency).**
#
# A paragraph whose sentences contradict one another has probability 0.
#
# <!-- end -->
#
# <!-- definition -->
# **Definition (3.5, perfect language model).**
#
# A model is *perfect* if it only ever writes text that meets the framework's assumptions (3.1 to 3.4).
#
# <!-- end -->
#
# For our language, both fit in a few lines.

# %%
page.show_source(Language.consistent, Language.continuations)

# %%
candidates = ["I liked the meal.", "I disliked the meal.", "It was evening.", "It was daytime."]
print(english.continuations(["The soup was burnt."], candidates))

# %% [markdown]
# After burnt soup, a perfect model can't have liked the meal. It may still say that it was evening, or that it was daytime. So the definition tells us which texts are *possible*, and nothing about their odds. The bound in the next chapter will need the odds too.
#
# The paper words Assumption 3.2 for *pairs* of sentences. We read it for the whole paragraph, which asks more. Three sentences can be impossible together while every two of them agree:

# %%
warning = "They burn the soup every evening."
extended = english.extended(
    {warning: english.meaning("It was evening.") >> english.meaning("The soup was burnt.")}
)
a, b, c = warning, "It was evening.", "I liked the meal."
print("in pairs:", [extended.consistent(pair) for pair in [(a, b), (a, c), (b, c)]])
print("together:", extended.consistent([a, b, c]))

# %% [markdown]
# The next argument needs the stronger reading, since it is about three things at once: an instruction, an input and an output.

# %% [markdown]
# ## Following instructions
#
# <!-- definition -->
# **Definition (a task, from section 3.2).**
#
# A task gives each input $x$ a set $Y$ of acceptable outputs. An *instruction* for it is a text $u$ such that $u \wedge x \wedge y$ is consistent exactly when $y \in Y$. For classification, $u$ describes each class.
#
# <!-- end -->
#
# This covers tasks that have right answers. It leaves out matters of taste.
#
# <!-- proposition -->
# **Proposition (a perfect model follows instructions).**
#
# Prompted with $u$ and $x$, a perfect model writes an output in $Y$.
#
# <!-- end -->
#
# <!-- proof -->
# **Proof.**
#
# Whatever $y$ it writes, the paragraph $u, x, y$ is consistent, by Assumption 3.2. By the definition of $u$, that puts $y$ in $Y$.
#
# <!-- end -->
#
# Here is an instruction that our language has never held. We give its formula, and ask which answers may follow each review.

# %%
task = "Say yes if I liked the meal on a quiet day, and no if not."
wanted = (
    english.meaning("I liked the meal.")
    & english.meaning("It was daytime.")
    & english.meaning("The place was quiet.")
)
told = english.extended({task: english.meaning("Yes.").same_as(wanted)})

allowed = {
    review: {
        "without the instruction": " or ".join(told.continuations([review], restaurant.ANSWERS)),
        "with it": " or ".join(told.continuations([task, review], restaurant.ANSWERS)),
    }
    for review in restaurant.REVIEWS
}
page.show_table(pd.DataFrame(allowed).T)

# %% [markdown]
# No review mentions liking, daytime or quiet. The knowledge base joins the reviews' words to the instruction's.
#
# That is also the paper's account of *generalisation* (section 5). There are far more tasks than any corpus could show. But under Assumption 5.1 one finite program does them all: parse, then check consistency. A model that has learnt the program doesn't need to have seen the task.
#
# We can try every task here. Each of the 8 reviews may be given yes or no, so there are $2^8 = 256$. Three controls each lack one ingredient. A model that allows both answers tosses a coin.

# %% tags=["hide-input"]
instructions = finite.follow_instructions()
page.show_table(figures.instruction_table(instructions))

worst = instructions.groupby("model")["accuracy"].min()
page.show_agreement(
    worst["perfect"] == 1 > worst.drop("perfect").max(),
    "the perfect model does every task, and no control does",
)

# %% [markdown]
# The perfect model is always right. Without the instruction, the knowledge base or the three-way check, it is little better than the coin. The two tasks that survive are "always say yes" and "always say no".
#
# This shows that the program exists. Whether a network *learns* it from text is a matter for experiment, which <a data-page="05_in_context.ipynb">in-context learning</a> and <a data-page="07_arithmetic.ipynb">arithmetic</a> take up.

# %% [markdown]
# ## Words that change their meaning
#
# A prompt of examples has no instruction. Something else must rule out the wrong label, and the paper finds it in words like "she".
#
# <!-- assumption -->
# **Assumption (3.3, expression-meaning association).**
#
# There is a set $\Gamma$ of words whose meanings vary. Each document ties some $r \in \Gamma$ to a set of sentences $Z_r$, drawn from a prior $P(Z_r)$, and keeps that tie throughout. Putting $r$ in place of any sentence of $Z_r$ leaves the document consistent.
#
# <!-- end -->
#
# We let the word mean "at least one of the sentences in $Z_r$ is true". That says no more than any one of them did, so the swap can't create a contradiction. The word still says *something*, so it can be contradicted.

# %%
local = english.associate({"foo": ["I liked the meal."], "bar": ["I disliked the meal."]})
for paragraph in [
    ["The soup was fresh.", "I liked the meal."],
    ["The soup was fresh.", "foo"],
    ["The soup was burnt.", "foo"],
]:
    print(f"{' '.join(paragraph):40} consistent: {local.consistent(paragraph)}")

# %% [markdown]
# Words differ in how free they are. "She" can be almost anyone, so its prior is flat. "Good" varies too, but its prior leans hard one way. A word that stands for a class in a prompt is called a *verbalizer*.
#
# <!-- assumption -->
# **Assumption (3.4, documents).**
#
# A document is a run of paragraphs that use words of $\Gamma$, with a delimiter $d$ between them.
#
# <!-- end -->
#
# Now we can write documents. In each, "foo" takes one of six meanings (liked, disliked, evening, daytime, busy or quiet) and "bar" takes the opposite. Then each paragraph draws a review, and ends with a word that is consistent with it. The delimiter is a blank line.

# %%
associations = {
    foo: {"foo": [foo], "bar": [bar]}
    for aspect in restaurant.ASPECTS
    for foo, bar in (aspect, aspect[::-1])
}
world = document_world(english, list(restaurant.REVIEWS), associations)

document = world.decode(world.sample(rng, prompts=1, examples=4)[0])
page.show_text("\n\n".join(f"{review} {word}" for review, word in document))

# %% [markdown]
# We set out to write ordinary text, and it looks just like a few-shot prompt. That is the heart of the paper.

# %% [markdown]
# ## Learning in context
#
# The association is never written down. It is a *latent variable* $z$, like the story in the game. A model that predicts these documents as well as possible must keep a belief about $z$, and update it by Bayes' rule. We call such a model *the reader*.
#
# Try it by hand first. "Foo" has six possible meanings, each with probability $1/6$. Then we read:
#
# 1. *Fresh soup, candlelight, a queue. foo.* That rules out disliked, daytime and quiet. Three of the six meanings are left, so this label had probability $1/2$.
# 2. *Burnt soup, sunshine, a queue. bar.* This place was busy too, which rules out busy. Two of the three are left, so this label had probability $2/3$.
# 3. *Fresh soup, sunshine, empty tables. foo.* That rules out evening. One of the two is left: "foo" means liked.
#
# The library does the same sums. Each column is the belief about "foo" *before* that example's label is read.

# %%
prompt = [
    ("Fresh soup, candlelight, a queue.", "foo"),
    ("Burnt soup, sunshine, a queue.", "bar"),
    ("Fresh soup, sunshine, empty tables.", "foo"),
    ("Burnt soup, candlelight, empty tables.", "bar"),
]
beliefs = pd.DataFrame(index=[*world.latents, "P(right label)"])
for t, (reader, (x, r)) in enumerate(zip(read(world, prompt[:-1]), prompt, strict=True), 1):
    beliefs[f"example {t}"] = np.exp([*reader.log_belief, reader.log_label(x, r)])
page.show_table(beliefs, digits=2)

# %% [markdown]
# The fourth review is new, and the reader is certain of its label. No weights changed. The reader only predicted the next word.
#
# Now multiply along the last row: $\frac12 \cdot \frac23 \cdot \frac12 \cdot 1 = \frac16$. That is exactly the prior of the true meaning. It is no accident. Over a whole prompt, the reader's surprise adds up to its surprise at the meaning, and then stops growing. <a data-page="02_bound.ipynb">The next chapter</a> proves this, and finds what else enters the sum in a less tidy world.

# %% [markdown]
# ## Reasoning, with steps left out
#
# In real text the way from the facts to a verdict is often a chain of steps, and writers skip the ones that they find obvious.
#
# <!-- assumption -->
# **Assumption (6.1, dropped steps).**
#
# In some documents, a paragraph is the steps of a proof, with some of them dropped at random.
#
# <!-- end -->
#
# This writer starts from a storm and an order for soup, applies rules at random until it concludes that the soup is cold, and drops each step half of the time. It may stray into side issues on the way.

# %%
writer = worlds.storm_writer(p_drop=0.5)
paragraphs = [
    ". ".join(["A storm and an order", *map(str, writer.written_steps("cold soup", rng))])
    + ". Verdict: cold soup."
    for _ in range(5)
]
page.show_text("\n\n".join(paragraphs))
page.say(f"The chance that no step is shown is {writer.direct_probability('cold soup'):.3f}.")

# %% [markdown]
# Now and then every step is dropped, and the paragraph is a bare input with its label, as in a prompt. The longer the proof, the rarer that is. This is how the paper links the difficulty of an example to the length of its proof. It also suggests why a chain of thought helps: a prompt with the steps left in looks more like the training text.

# %% [markdown]
# ## What we found
#
# We built a language that meets five of the assumptions, and a writer that meets the sixth. In that language, a model that only avoids contradictions does all 256 tasks. A model that also has the right odds learnt "foo" and "bar" from three examples. Two readings were needed. Consistency must hold of the whole paragraph, and "perfect" alone says nothing about odds.
#
# We haven't shown that real text meets the assumptions. It plainly doesn't always: people are ambiguous, and they contradict themselves. Nor have we trained anything. <a data-page="03_language.ipynb">Calcutec</a> is a larger language built on the same assumptions, and <a data-page="06_controls.ipynb">the controls</a> spoil the association of words with meanings, and the link between a paragraph and the rules, to see what a network then fails to learn.

# %% [markdown]
# ## Exercises
#
# **1.** Write entailment yourself: does `first` force `second`, for someone with this knowledge? All three are formulas, and `.stories()` lists the stories that make one true. Put your code in place of the dots, and `check` will mark it.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def entails(knowledge, first, second): ...


check(entails)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def entails(knowledge, first, second):
    return set((knowledge & first).stories()) <= set(second.stories())


check(entails)

# %% [markdown]
# **2.** Write the reader's update. `belief` lists each meaning's probability, and `fits` says which meanings allow the example that was just read. Return the new belief. Why can the order of the examples make no difference to the last one?


# %% tags=["remove-output"]
def strike_out(belief, fits): ...


check(strike_out)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def strike_out(belief, fits):
    left = [p * fit for p, fit in zip(belief, fits, strict=True)]
    return [p / sum(left) for p in left]  # products don't depend on their order


check(strike_out)
