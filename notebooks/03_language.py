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
# # The Calcutec language
#
# **The question.** The <a data-page="01_framework.ipynb">framework</a> says that in-context learning needs little from a text: paragraphs that don't contradict themselves, and words like *she* that mean one thing in this document and another in the next. English has these and a thousand other properties. Can we build a language that has almost nothing else?
#
# **The answer.** Yes. Chiang and Yogatama call it Calcutec. Its sentences are steps of a proof, and its pronouns stand for atoms that the reader must work out. In this chapter we build it, one piece at a time. No model is trained yet. <!-- calcutec-figure-1: holds --> <!-- calcutec-figure-3: reproduced -->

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

# %%
from pelican_lib.experiments.calcutec.probes.corpus import Settings

settings = Settings.from_notebook(globals())

# %% tags=["hide-input"]
import numpy as np

from pelican_lib.calcutec import export, process, prompts, tasks
from pelican_lib.calcutec.corpus import generate, generate_with
from pelican_lib.calcutec.logic import Step, forward_chain, trace
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import pictures, summaries
from pelican_lib.experiments.calcutec.probes import corpus as surveys
from pelican_lib.reporting import page

rng = np.random.default_rng(settings.seed)

# %% [markdown]
# ## A world of three rules
#
# An *atom* is a fact that may be true, such as "the street is wet". We write atoms as `x1`, `x2` and so on. A *rule* says that two atoms together imply a third: `x1 x2 -> x4`. Here is a world with three rules.

# %%
rules = [Step((1, 2), 4), Step((4, 3), 5), Step((5, 1), 6)]
page.show_text("\n".join(map(str, rules)))

# %% [markdown]
# Suppose that we know `x1`, `x2` and `x3`. These are our *premises*. The first rule gives `x4`. Now the second rule gives `x5`, and then the third gives `x6`. Applying rules until nothing new follows is *forward chaining*, and the round in which an atom turns up is its *depth*.

# %%
depth, via = forward_chain(rules, premises=[1, 2, 3])
page.show_figure(
    pictures.proof_trees({"The proof of x6": trace(6, via)}),
    "A tree: x1 and x2 give x4, x4 and x3 give x5, and x5 and x1 give x6. Premises are grey.",
)

# %% [markdown]
# A paragraph of Calcutec is such a proof, read out: `x1 x2 -> x4 , x4 x3 -> x5 , x5 x1 -> x6`. Now let the word `r1` stand for `x5`, in this document only:
#
# > `x1 x2 -> x4 , x4 x3 -> r1 , r1 x1 -> x6`
#
# A reader who knows the rules can tell what `r1` means, since only `x5` fits. That reader can then predict `r1` when a later paragraph heads for `x5` again. This is the whole idea. To predict the next word of this language, a model has to learn what a word means from how it was used a moment ago.
#
# ## The paper's world
#
# The paper has 100 atoms, and five random rules that conclude each one.

# %%
world = make_world(settings)
topic = int(rng.choice(world.topics))
page.show_text("\n".join(map(str, world.rules_for(topic))))

# %% [markdown]
# Each paragraph is about a *topic* atom. To write one, we work back two rules from the topic, which gives three premises. We add a fourth premise that lets the reasoning run deeper, and choose a goal beyond the topic. Premises that entail more than half of all atoms are thrown away, because a world in which everything is true has nothing to classify. This is the inner loop of the paper's Algorithm 1.

# %%
page.show_source(process.guess_branch, process.guess_proof)

# %%
proof = process.guess_proof(world, topic, rng)
page.show_figure(
    pictures.proof_trees({f"A proof through the topic x{topic}": proof}, marked=topic),
    "A deep proof tree. The topic, in blue, is two steps from three premises.",
)

# %% [markdown]
# Premises are grey and the topic is blue. An atom that is used twice is proved only once.
#
# The topic lies two steps from its premises, as the paper's appendix F.3 says. Its Algorithm 1 would allow any depth, so ours is a setting, `topic_depths`. This small choice <a data-page="05_in_context.ipynb">turns out to matter</a>.
#
# ## From a proof to a paragraph
#
# People skip steps and leave things unsaid, so the paper roughens each proof in four ways. Two steps may be merged. The first step is made to list every premise. An antecedent may be dropped. The rest are shuffled. Merging and dropping each happen with probability `p_skip`.

# %%
page.show_source(process.merge, process.rewrite, process.drop, process.shuffle)

# %%
steps = process.flatten(proof, rng)
lines = [f"{'flatten':8} {', '.join(map(str, steps))}"]
for perturb in (process.merge, process.rewrite, process.drop, process.shuffle):
    steps = perturb(steps, proof, settings, rng)
    lines.append(f"{perturb.__name__:8} {', '.join(map(str, steps))}")
page.show_text("\n\n".join(lines))

# %% [markdown]
# Merging matters later. When the two steps that lead to the topic are merged, a paragraph jumps straight from its premises to the topic. That is the nearest thing in the corpus to an input followed by its label.
#
# ## From paragraphs to a document
#
# A document has two topics and 16 paragraphs. One pronoun replaces both topics, so it means "this atom or that one". A second pronoun replaces the two most frequent other atoms. There are four pronouns in all: `r1` and `r2` are common, and `r3` and `r4` are rare. Here is the paper's Algorithm 1 whole: draw the pronouns, draw the proofs, roughen each, and write them out with the pronouns in their atoms' places. The settings `p_broken` and `pronouns` are for <a data-page="06_controls.ipynb">the controls</a>.

# %%
page.show_source(process.Process.document, process.name_atoms)

# %%
corpus = generate(settings)
meanings = export.annotations(world, corpus, 0)["pronouns"]
page.say(" ".join(f"Here `{r}` means `{a}` or `{b}`." for r, (a, b) in meanings.items()))
page.show_html(pictures.coloured(world.vocabulary, corpus[0]))

# %% [markdown]
# In the next document the same words mean something else. Nothing marks the change, and no document ever says what its pronouns mean.
#
# ## Writing a corpus quickly
#
# `guess_proof` throws away nearly every guess. But there are only about half a million guesses to make in the paper's world, so the library makes each of them once, in compiled code, and notes the exact probability of every proof that passes. Drawing from that list is the same as guessing until one passes. It also means that a world with no deep proofs gets an error at once, where guessing would go on for ever.
#
# The rest of the process is compiled too. It makes the same random draws as the plain functions above, so we can check it token for token.

# %%
few = settings.replace(documents=20)
np.array_equal(generate(few).tokens, generate_with(process.Process(), few).tokens)

# %% [markdown]
# `pelican calcutec generate --out corpus.jsonl` writes the paper's 60,000 documents. <a data-page="11_speed.ipynb">The chapter on speed</a> times it. Here are the lengths in that whole corpus, as in the paper's Figure 3.

# %% tags=["hide-input"]
survey = surveys.STUDY.run("paper")
page.show_figure(
    surveys.histograms(survey["lengths"]),
    "Four histograms. Skipping shortens documents and paragraphs, and brings the topic forward.",
)
page.say(
    f"The recorded corpus has {survey.facts['tokens']:,} tokens, and "
    f"{survey.facts['distinct_proofs']:,} distinct proofs."
)
page.show_origin(survey)

# %% [markdown]
# Skipping shortens everything. Look at the last panel: with no skipping, a paragraph never reaches its topic in its first step. With skipping, some do. The live corpus has these means:

# %% tags=["hide-input"]
live = surveys.mean_lengths(surveys.lengths(settings, corpus))
page.show_table(live.add_suffix(" skipping"))
page.show_agreement((live["after"] < live["before"]).all(), "skipping lowers all four means")

# %% [markdown]
# ## The test
#
# A *task* has two classes, and each class is an atom. An input is a set of premises that entails one class and not the other. In harder tasks a class is "this atom or that one" (*double*), or any of three (*triple*). An input reaches its class by a proof of one of three shapes. *Branching-3* joins three premises one after another, *branching-4* four, and *balanced-4* joins two pairs.

# %% tags=["hide-input"]
shapes = {}
for shape in tasks.SHAPES:
    for task in tasks.draw_tasks(world, "single", shape, 1, settings.seed):
        shapes[shape] = task.proof(task.pools[0][0], 0)
page.show_figure(
    pictures.proof_trees(shapes, marked="goal"),
    "Three trees: a chain from three premises, a chain from four, and a fork from four.",
)

# %% [markdown]
# Premises are grey, and the class is blue. In training, a topic that lies two steps deep is always reached in the first way, and one that lies three deep in the second. The balanced shape never leads to a topic.
#
# A prompt names the classes with two pronouns, its *verbalizers*. It shows some inputs with their labels, the *demonstrations*, and ends with a *query*. A plain prompt shows no reasoning. A *chain of thought* shows the steps, and the model must write them for the query too. With the document above, these two are the paper's Figure 1.

# %%
task = tasks.draw_tasks(world, "single", "branching-3", 1, settings.seed)[0]
prompt = prompts.draw_prompts(task, shots=4, count=1, rng=rng)[0]
page.say(f"`r1` stands for `x{task.classes[0][0]}`, and `r2` for `x{task.classes[1][0]}`.")
for chain in (False, True):
    page.show_html(pictures.coloured(world.vocabulary, prompt.tokens(chain=chain)))

# %% [markdown]
# A prompt differs from the training text in several ways at once, which is the paper's point.
#
# | In training | In a test |
# |---|---|
# | most steps are written out | a plain prompt has none |
# | a pronoun means two atoms | it means one, two or three |
# | a tenth of all pairs are never a meaning | *unseen* doubles use only those pairs |
# | `r3` and `r4` are rare | they may be the verbalizers |
#
# ## What can be scored with no model?
#
# Before we give a model any credit, we should see what a trick can score. Inputs of one class tend to share atoms, since they come from the same few rules. So here is a trick: choose the class whose demonstrations share most atoms with the query. We call it the *overlap rule*. Its version for chains of thought applies the rules once, and then matches the last step.
#
# At the other end is the *Bayesian reader*. It knows the rules, and weighs every task that fits the demonstrations. No model can do better on average. Here are both in the paper's world, at 4 shots, on inputs of three premises.

# %%
page.show_table(surveys.summary(survey))
page.show_origin(survey)

# %% [markdown]
# The last column shows that the tasks are fair. Four demonstrations nearly always settle the answer, for a reader who can reason. We leave out its triples, for which it would weigh millions of tasks a prompt.
#
# How does the paper's own model compare with the trick? Its tables most likely use inputs of four premises, so here is the overlap rule on those, beside the paper's plain accuracies.

# %%
page.show_table(summaries.paper_beside_overlap())

# %% [markdown]
# On branching inputs, the paper's model scores about what the overlap rule does. We can't test the authors' model, so we can't say that it used the trick, only that those figures show nothing that the trick lacks. On balanced inputs it does better than the rule, and by most on single tasks.

# %% [markdown]
# ## What we found
#
# Calcutec has the two properties that the framework asks for, and we can write as much of it as we like. Its tests have a floor that lies above chance, so every accuracy in the next chapters stands beside the overlap rule.
#
# We can't say that our corpus is the authors' own. They published no code, and their description leaves some choices open. <a data-page="../book/departures.md">Our readings are listed</a>. Next we <a data-page="04_training.ipynb">train a model</a>.
#
# ## Exercises
#
# **1.** Write forward chaining. A rule is a pair such as `((1, 2), 4)`, and `premises` is a set of atoms. Return the set of all that follows, the premises included.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def entailed(rules, premises): ...


check(entailed)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def entailed(rules, premises):
    new = {then for given, then in rules if premises.issuperset(given)} - premises
    return entailed(rules, premises | new) if new else premises


check(entailed)

# %% [markdown]
# **2.** Skip a step. Turn `"x1 x2 -> x4"` and `"x4 x3 -> x5"` into `"x1 x2 x3 -> x5"`, with no atom twice.


# %% tags=["remove-output"]
def merged(first, second): ...


check(merged)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def merged(first, second):
    (*given, _, middle), (*more, _, end) = first.split(), second.split()
    return " ".join([*given, *(a for a in more if a not in (*given, middle)), "->", end])


check(merged)
