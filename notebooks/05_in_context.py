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
# # In-context learning and chain of thought
#
# **The question.** <a data-page="04_training.ipynb">Our model</a> answers few-shot prompts above chance. But so does a rule that only counts shared atoms. Is the model doing more than that? And does it cope when a test looks unlike anything that it was trained on?
#
# **The answer.** It does more. With 16 plain demonstrations it scores 74%, where the rule scores 60%. Chains of thought raise it to 82%. It copes with rare verbalizers, and with classes that no pronoun has ever meant. But its lead vanishes on inputs unlike any that it has read. In the paper's own, larger world, a chain of thought scores 91%, as in the paper, and keeps a lead on new inputs. Plain prompts there do little better than the rule.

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
steps = None  # @param {type: "raw"}
device = "auto"  # @param ["auto", "cpu", "cuda"]

# %%
from pelican_lib.experiments.calcutec.settings import Settings

settings = Settings.from_notebook(globals())

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %% tags=["hide-input"]
import numpy as np

from pelican_lib.calcutec import baselines, prompts, tasks
from pelican_lib.calcutec.bayes import BayesianReader
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import figures, pictures, stages, study, summaries
from pelican_lib.experiments.calcutec.estimates import accuracy, difference, each_seed, lead, select
from pelican_lib.experiments.calcutec.exam import HEADLINE, VALIDATION_STREAM
from pelican_lib.reporting import page

# %% [markdown]
# ## One prompt, by hand
#
# We start with the model that ships with the book, so this section needs no training. Here is a task in its world, and a prompt with four demonstrations.

# %%
shipped = study.main_run()
model, world = stages.load_model(shipped), make_world(Settings(**shipped.settings))
task = tasks.draw_tasks(world, "single", "branching-3", count=1, seed=0)[0]
prompt = prompts.draw_prompts(task, shots=4, count=1, rng=np.random.default_rng(0))[0]

page.say(f"`r1` stands for `x{task.classes[0][0]}`, and `r2` for `x{task.classes[1][0]}`.")
page.show_html(pictures.coloured(world.vocabulary, prompt.tokens()))

# %% [markdown]
# Nothing in the prompt names the classes. To answer, you would chain forward from each input, and see which demonstrations arrive at the same atom as the query.

# %%
examples = (*prompt.demonstrations, prompt.query)
lines = [", ".join(map(str, example.steps)) for example in examples]
page.show_text("\n".join([*lines[:-1], f"{lines[-1]}    (the query)"]))

# %% [markdown]
# The query belongs to `r1`. With a plain prompt, the model's answer is whichever verbalizer it finds likelier as the next word. With chains of thought, it writes on until it reaches one.

# %%
odds = stages.pronoun_odds(model, world.vocabulary, prompt.text())
page.say(f"Plain: `r1` has {odds['r1']:.0%} of the pronouns' probability, `r2` {odds['r2']:.0%}.")
page.show_html(pictures.coloured(world.vocabulary, prompt.tokens(chain=True)))
page.show_text(
    f"The model goes on: {stages.complete(model, world.vocabulary, prompt.text(chain=True))}"
)

# %% [markdown]
# Try your own. Change the text below and run the cell again. Swap the labels, remove a demonstration, or use `r3` and `r4`.

# %%
my_prompt = "x6 x19 x7 -> r1 ; x27 x25 x19 -> r2 ; x4 x6 x31 ->"  # @param {type: "string"}

page.show_table(
    stages.pronoun_odds(model, world.vocabulary, my_prompt).to_frame("share").T, digits=2
)

# %% [markdown]
# ## The floor and the ceiling
#
# One prompt proves nothing, and nor does an accuracy on its own. So each one stands beside controls that see the very same prompts. An untrained model and shuffled labels should both give chance. If they don't, our scoring leaks. Then come the two overlap rules, which copy from the demonstrations without working out what the classes are.

# %%
page.show_source(baselines.overlap, baselines.last_step_overlap)

# %% [markdown]
# The second rule is a hard one to beat, since we hand it the world's rules for one step. The ceiling is the Bayesian reader, which weighs every task that could have produced the prompt.

# %%
reader = BayesianReader(world, "single", "branching-3")
page.say(
    f"Of {reader.task_count()} possible tasks, those that fit our prompt give `r1` a probability "
    f"of {reader.posterior(prompt):.2f}."
)

# %% [markdown]
# ## The live model
#
# Now we test the model of <a data-page="04_training.ipynb">the last chapter</a>. If that chapter ran here with the same parameters, its model is reused. If not, it is trained now.

# %%
corpus = stages.make_corpus(settings)
trained = stages.train(settings, corpus)

# %%
exam = stages.draw_exam(settings)
live = stages.evaluate(settings, trained.model, exam)
record = stages.record(settings, corpus, trained, live)
page.show_table(summaries.headline(live))

# %% [markdown]
# These are percentages on single tasks with three premises. The brackets are 95% intervals over the tasks, which differ from each other far more than prompts do.

# %%
tests = [select(live, "plain", 16), select(live, "chain", 4)]
page.show_agreement(
    all(len(rows) and accuracy(rows).low > 50 and lead(rows).low > 0 for rows in tests),
    "the model beats chance and the overlap rule by more than its interval, both with 16 plain "
    "demonstrations and with 4 chains of thought",
)

# %% [markdown]
# ## The recorded results
#
# From here on, the numbers are from the book's records. They are means over three models, each with its own corpus and its own first weights. Their intervals cover both the draw of the tasks and the luck of training.

# %%
outcomes = study.table("main")
page.show_figure(
    figures.against_baselines(outcomes),
    "Accuracy against demonstrations. The model lies between the overlap rule and the ceiling.",
)
page.show_table(summaries.headline(outcomes))
page.show_origin(*study.runs("main"))

# %% [markdown]
# The controls behave. Shuffled labels come within three points of chance, and so does an untrained model on plain prompts. In a chain of thought it falls below chance, since random weights often never reach a verbalizer. The trained model beats the overlap rule by more than its interval with 16 plain demonstrations, and with 4 chains of thought. With only 4 plain ones, the seeds range from 60% to 70%, and the lead is within its interval. The model always stays well under the ceiling.
#
# With two ordinary atoms as its verbalizers it can hardly do the task. In its corpus only pronouns ever take a new meaning, and it has learnt just that.
#
# ### How much of it is overlap?
#
# We can ask this directly. Split the plain prompts by what the overlap rule makes of them. A model that only counted shared atoms would be at chance where the rule ties, and below chance where it is wrong.

# %%
plain = select(outcomes, "plain", 16)
verdicts = {1: "the rule is right", 0.5: "the rule ties", 0: "the rule is wrong"}
page.show_table(summaries.by_subset(plain, "overlap", verdicts))

# %% [markdown]
# With 16 demonstrations, nearly every query shares some atom with one of them. With 4, many share none.

# %%
sharing = {True: "shares an atom", False: "shares none"}
page.show_table(summaries.by_subset(select(outcomes, "plain", 4), "shares_atoms", sharing))

# %% [markdown]
# So the model does two things. It follows overlap: it is right nearly nine times in ten where the rule is right, and only half the time where the rule misleads. It also sees past overlap: where the rule ties, it is right three times in four. On queries that share no atom it scores 61%, though that interval just reaches chance. Of its 24 points above chance at 16 shots, the rule alone would earn 10.
#
# ### Has it only memorised proofs?
#
# A small world has few proofs, and the model has read most of them many times. So we note, for each query, whether its atoms ever opened a training paragraph.

# %%
openings = {
    "same": "opened a paragraph",
    "within": "lay within an opening",
    "new": "never in an opening",
}
for test in (("plain", 16), ("chain", 4)):
    page.say(f"**{summaries.heading(*test).capitalize()}**, on single tasks of all three shapes:")
    page.show_table(summaries.by_subset(select(outcomes, *test, shape=None), "opening", openings))

# %% [markdown]
# Here is the model's limit. Its lead is large on inputs that lay within a longer opening, which it has never read in this form. So it doesn't just recall whole paragraphs. But on premises that never stood together in an opening, it is above chance and no better than the overlap rule. With chains of thought it is worse than that rule, which is given the true rules for one step. Our corpus holds only about 1,300 distinct proofs, and the model has learnt to reason mostly within them.
#
# ## When the test is unlike the training
#
# This is the paper's Figure 2. It changes the verbalizers to the rare pronouns, and the classes to pairs and triples of atoms. The dotted line is for pairs that no pronoun has ever meant.

# %%
page.show_figure(
    figures.by_kind(outcomes),
    "Accuracy against demonstrations for four kinds of task, with common and with rare verbalizers.",
)

# %% [markdown]
# The rare verbalizers cost little, although the model has met them a ninth as often. Pairs that no pronoun has meant are learnt as well as those that have been. Both agree with the paper. Larger classes are harder, but at 16 shots the model beats the overlap rule on all four kinds.
#
# The paper's Figure 5 changes the shape of the inputs' proofs too.

# %%
page.show_figure(
    figures.by_kind(outcomes, ["branching-4", "balanced-4"]),
    "The same curves for inputs of four premises, with branching and with balanced proofs.",
)

# %% [markdown]
# The model does as well with four premises as with three, and best with balanced proofs, which never led to a topic in training. That looks like a striking generalisation. But look at the third column: the overlap rule gains even more, since longer inputs share more atoms. On balanced inputs the model's lead is within its interval, and on branching inputs of four premises it has none.
#
# ## Chain of thought
#
# Here is the paper's Table 1, at 4 shots. The column *paper* has its own results, with `r1 r2` and with `r3 r4`. They come from a larger world, which we turn to below. For now, compare the pattern and not the digits.

# %%
page.show_table(summaries.four_shots(outcomes, "branching-3"))

# %% [markdown]
# Its Table 5 adds the balanced inputs.

# %%
page.show_table(summaries.four_shots(outcomes, "balanced-4"))

# %% [markdown]
# On branching inputs, a chain of thought helps with every kind of task, as in the paper, though on triples the gain is within its interval. On balanced inputs it doesn't help our model, where the paper's gains up to 21 points. Our model nearly always reaches an answer, but for these inputs it writes fewer than two steps on average, and a balanced proof needs three.

# %%
page.show_table(summaries.chain_quality(outcomes))

# %% [markdown]
# The paper's Table 6 varies the count of chains.

# %%
for shape in ("branching-3", "balanced-4"):
    page.say(f"**{shape} inputs**")
    page.show_table(summaries.chain_shots(outcomes, shape))

# %% [markdown]
# The paper's model is at chance with two chains, and leaps at four. Ours has no such leap: two chains already work, and on single tasks each further pair adds three or four points. The overlap rule gains faster, and by six chains it has caught up.

# %% tags=["remove-cell"]
chain, few = select(outcomes, "chain", 4), select(outcomes, "plain", 4)
assert [round(accuracy(plain, column).value) for column in ("r1r2", "overlap")] == [74, 60]
assert round(accuracy(chain).value) == 82 and len(each_seed(chain)) == 3
assert all(abs(accuracy(rows, "shuffled").value - 50) < 3 for rows in (few, plain, chain))
assert all(abs(accuracy(rows, "untrained").value - 50) < 3 for rows in (few, plain))
assert max(each_seed(chain, "untrained")) < 50
assert lead(plain).low > 0 and lead(chain).low > 0 > lead(few).low
assert [round(pick(each_seed(few))) for pick in (min, max)] == [60, 70]
assert accuracy(plain, "atoms").high < 60 and accuracy(chain, "atoms").high < 50
by_rule = [accuracy(plain[plain["overlap"] == credit]).value for credit in verdicts]
assert np.allclose(by_rule, [88, 75, 50], atol=2.5)
apart = accuracy(select(outcomes, "plain", 4, shares_atoms=False))
assert round(apart.value) == 61 and 49 < apart.low < 50
within, new = (select(outcomes, "plain", 16, shape=None, opening=o) for o in ("within", "new"))
assert lead(within).low > 10 and lead(new).low < 0 < lead(new).high and accuracy(new).low > 50
assert lead(select(outcomes, "chain", 4, shape=None, opening="new")).high < 0
assert round(shipped.facts["distinct_proofs"], -2) == 1300
assert lead(select(outcomes, "plain", 16, kind=None), "r3r4", "r1r2").low > -5
assert all(lead(select(outcomes, "plain", 16, kind=kind)).low > 0 for kind in figures.KIND_LINES)
assert lead(select(outcomes, "plain", 16, shape="branching-4")).value < 0
assert lead(select(outcomes, "plain", 16, shape="balanced-4")).low < 0
for kind in ("single", "double", "triple"):
    branching, balanced = (
        difference(*(select(outcomes, f, 4, kind=kind, shape=shape) for f in ("chain", "plain")))
        for shape in ("branching-3", "balanced-4")
    )
    assert branching.value > 5 and (branching.low > 0) == (kind != "triple") and balanced.low < 0
assert summaries.chain_quality(outcomes).loc["balanced-4", "steps in a chain"] < 2
by_shots = [accuracy(select(outcomes, "chain", shots)) for shots in (2, 4, 6)]
assert abs(lead(select(outcomes, "chain", 6)).value) < 2
assert by_shots[0].low > 70 and set(np.diff([each.value for each in by_shots]).round()) <= {3, 4}

# %% [markdown]
# ## A better recipe, a richer world, a wider model
#
# The Bayesian reader scores 100%, so there is room to do better. Perhaps we only trained badly. To find out, we searched for a better recipe on validation tasks, with a corpus and first weights that no recorded model has. The one with the best chains of thought had one attention head in place of two, twice the learning rate, and a weight decay of 0.1. We then trained it with the three seeds of the main models.

# %%
tuned = study.table("tuned")
page.show_table(summaries.headline(tuned))

# %% tags=["hide-output"]
page.show_origin(*study.runs("tuned"))

# %% [markdown]
# With 16 plain demonstrations it scores 77%, and its lead over the overlap rule is 17 points. With only 4, the lead now clears its interval too. But the gain over the main models is small: 3 points with 16 plain demonstrations and 1 with chains of thought, both within their intervals. And on premises that never stood together in an opening, it is still no better than the rule. Here are its chains of thought, on single tasks of all three shapes.

# %%
page.show_table(summaries.by_subset(select(tuned, "chain", 4, shape=None), "opening", openings))

# %% tags=["remove-cell"]
sixteen, chains = select(tuned, "plain", 16), select(tuned, "chain", 4)
assert [round(each.value) for each in (accuracy(sixteen), lead(sixteen))] == [77, 17]
assert len(each_seed(sixteen)) == 3 and lead(select(tuned, "plain", 4)).low > 0
gains = [difference(sixteen, plain), difference(chains, chain)]
assert [round(gain.value) for gain in gains] == [3, 1] and all(gain.low < 0 for gain in gains)
assert all(
    lead(select(tuned, *test, shape=None, opening="new")).low < 0 for test in summaries.HEADLINES
)
searched = {
    each.classes for each in tasks.draw_tasks(world, *HEADLINE, 96, world.seed + VALIDATION_STREAM)
}
tested = tasks.draw_tasks(world, *HEADLINE, 48, world.seed)
shared = [number for number, each in enumerate(tested) if each.classes in searched]
assert len(shared) == 9 and round(lead(sixteen[~sixteen["task"].isin(shared)]).value) == 17

# %% [markdown]
# Perhaps the world is too poor, then. We kept the tuned recipe, and gave it 64 atoms with 4 rules each. That corpus holds about 20,000 distinct proofs, fifteen times as many. We also trained for longer: 9,000 steps in place of 5,500.

# %%
richer = study.table("64-atoms")
page.show_table(summaries.headline(richer))
page.say("**Chain of thought, 4 shots**, on single tasks of all three shapes:")
page.show_table(summaries.by_subset(select(richer, "chain", 4, shape=None), "opening", openings))

# %% tags=["hide-output"]
page.show_origin(*study.runs("64-atoms"))

# %% [markdown]
# Chains of thought score about the same, 84% against 83%. But the overlap rule finds this world harder, so their lead doubles, from 6 points to 13. On new premises they now draw level with the rule, where they trailed it by 13. About half of that change is the model's gain, and the rest is the rule's loss. That fits the idea that a model needs many different proofs before it reasons beyond them. It doesn't prove it, since the tasks and the length of training changed too.

# %% tags=["remove-cell"]
pair = (chains, select(richer, "chain", 4))
assert [round(accuracy(rows).value) for rows in pair] == [83, 84]
assert [round(lead(rows).value) for rows in pair] == [6, 13]
unmet = [select(o, "chain", 4, shape=None, opening="new") for o in (tuned, richer)]
behind, level = map(lead, unmet)
assert 0.4 < difference(unmet[1], unmet[0]).value / (level.value - behind.value) < 0.6
assert round(behind.value) == -13 and abs(level.value) < 1
proofs = study.runs("64-atoms")[0].facts["distinct_proofs"]
assert round(proofs, -3) == 20_000 and round(proofs / shipped.facts["distinct_proofs"]) == 15

# %% [markdown]
# Or perhaps 0.2 million weights are too few for so many proofs. So we doubled the width to 128, with a second head to keep each head's size. The documents, the steps and the prompts stay the same.

# %%
wider = study.table("64-atoms-wide")
page.show_table(summaries.headline(wider))
page.say("**Chain of thought, 4 shots**, on single tasks of all three shapes:")
page.show_table(summaries.by_subset(select(wider, "chain", 4, shape=None), "opening", openings))

# %% tags=["hide-output"]
page.show_origin(*study.runs("64-atoms-wide"))

# %% [markdown]
# Chains of thought now score 90%, and the worst seed scores 87%. That is a gain of 5 points over the narrow models, which just clears its interval. Plain prompts gain less than a point, and lead the overlap rule by 16 at 16 shots. So here the extra weights help with chains of thought, and we see no sign that they help with plain prompts. On new premises the chains lead the rule by 4 points, which is within its interval.

# %% tags=["remove-cell"]
wide, bare = select(wider, "chain", 4), select(wider, "plain", 16)
assert [round(accuracy(wide).value), round(min(each_seed(wide)))] == [90, 87]
assert len(each_seed(wide)) == 3
gain = difference(wide, pair[1])
assert round(gain.value) == 5 and 0 < gain.low < 1 and round(lead(bare).value) == 16
for shots in (4, 16):
    gain = difference(*(select(o, "plain", shots) for o in (wider, richer)))
    assert gain.low < 0 < gain.value < 1
ahead = lead(select(wider, "chain", 4, shape=None, opening="new"))
assert round(ahead.value) == 4 and ahead.low < 0
assert round(study.runs("64-atoms")[0].facts["parameters"], -5) == 200_000

# %% [markdown]
# ## In the paper's world
#
# So far the worlds have been ours. Now we test <a data-page="04_training.ipynb">the model that we trained in the paper's</a>, with its 100 atoms and its deep proofs. This is one training seed, so the intervals cover only the draw of the tasks.

# %%
large = study.table("paper-world")
page.show_table(summaries.headline(large))
page.show_origin(*study.runs("paper-world"))

# %% [markdown]
# Here is the paper's Table 1 again. This time the digits can be compared.

# %%
page.show_table(summaries.four_shots(large, "branching-3"))

# %% [markdown]
# With `r1` and `r2`, our chains of thought score 91, 78 and 68, and the paper's score 91.7, 76.3 and 73.0. Each of the paper's figures lies inside our interval, although our model has only 0.7 million weights. The rare verbalizers cost our chains up to 8 points, where they cost the paper's nothing.
#
# Now read the plain rows beside the overlap rule. The paper's figures for `r1` and `r2` are all within two points of what it scores in our draw of that world, and our model leads it by 4 points at most. Even 16 demonstrations give no clear lead. **In this world, most of plain in-context learning is what overlap alone would earn.** Chains of thought are another matter: they beat their rule by 14 to 24 points.
#
# The corpus holds about 41,000 distinct proofs, twice as many as in the world of 64 atoms. Does the lead now reach premises that never stood together in an opening?

# %%
page.show_table(summaries.by_subset(select(large, "chain", 4, shape=None), "opening", openings))

# %% [markdown]
# It does. Such inputs are harder, but the model beats the rule on them by 14 points, where the small world's models fell behind it. Last come the balanced inputs of the paper's Table 5.

# %%
page.show_table(summaries.four_shots(large, "balanced-4"))

# %% [markdown]
# Here we fall short. A chain of thought helps on single tasks, but it stays 10 to 14 points under the paper's on every kind. Our model carries less of its skill over to a shape of proof that it wasn't trained on.

# %% tags=["remove-cell"]
kinds = ("single", "double", "triple")
ours = {
    cell: select(large, "chain", 4, shape=cell[0], kind=cell[1]) for cell in summaries.PAPER_TABLE_5
}
matched, short = ([ours[shape, kind] for kind in kinds] for shape in ("branching-3", "balanced-4"))
assert [round(accuracy(rows).value) for rows in matched] == [91, 78, 68]
assert [round(lead(rows).value) for rows in matched] == [24, 21, 14]
assert round(max(lead(rows, "r1r2", "r3r4").value for rows in matched)) == 8
for kind, rows, balanced in zip(kinds, matched, short, strict=True):
    paper_plain, paper_chain = summaries.PAPER_TABLE_5["branching-3", kind][:2]
    assert accuracy(rows).low < paper_chain < accuracy(rows).high
    bare = select(large, "plain", 4, kind=kind)
    assert abs(paper_plain - accuracy(bare, "overlap").value) < 2 and lead(bare).value < 4
    assert 10 < summaries.PAPER_TABLE_5["balanced-4", kind][1] - accuracy(balanced).value < 14
assert lead(select(large, "plain", 16)).low < 0
assert difference(short[0], select(large, "plain", 4, shape="balanced-4")).low > 0
novel = lead(select(large, "chain", 4, shape=None, opening="new"))
assert round(novel.value) == 14 and novel.low > 0
facts = study.runs("paper-world")[0].facts
assert (round(facts["distinct_proofs"], -3), round(facts["parameters"], -5)) == (41_000, 700_000)

# %% [markdown]
# ## What we found
#
# A model that only predicts Calcutec learns tasks in context. In the small world it gets past overlap with plain prompts, with rare verbalizers and with new classes. In the paper's world its chains of thought match the paper's Table 1, and carry over to new premises.
#
# Our controls add a caution. In the paper's world, plain prompts do little better than counting shared atoms, for our model and in the paper's Table 1 alike. And we did not match its chains of thought on balanced proofs. That model of ours is about 60 times smaller than the paper's GPT-2 at its default width, so this may be a limit of scale. Next we ask <a data-page="06_controls.ipynb">what in the corpus causes the ability</a>.
#
# ## Exercises
#
# **1.** If the model reads the labels from the prompt, then swapping them should swap its answer. How often does it, with 16 demonstrations?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
from dataclasses import replace

rng, swaps = np.random.default_rng(1), []
for each in tasks.draw_tasks(world, "single", "branching-3", count=40, seed=1):
    (one,) = prompts.draw_prompts(each, shots=16, count=1, rng=rng)
    before, after = (
        stages.pronoun_odds(model, world.vocabulary, p.text())[["r1", "r2"]].idxmax()
        for p in (one, replace(one, flipped=True))
    )
    swaps.append(before != after)
page.say(f"The answer changes in {sum(swaps)} of {len(swaps)} prompts.")

# %% [markdown]
# **2.** No training document has more than 16 paragraphs. What happens with 32 or 64 demonstrations?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
longer = Settings(**shipped.settings).replace(
    kinds="single", shapes="branching-3", shots="16,32,64", headline_queries=4, readings="r1r2"
)
results = stages.evaluate(longer, model, stages.draw_exam(longer))
for shots in longer.shots:
    page.say(f"{shots} demonstrations: {accuracy(select(results, 'plain', shots))}")
