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
# # Controls and ablations
#
# **The question.** A model that is trained on Calcutec [learns in context](05_in_context.ipynb). The paper says that this is *because* paragraphs are consistent and pronouns keep their meaning. But it never trains on a corpus that lacks these. Perhaps any corpus would do?
#
# **The answer.** No. Take the pronouns out of the corpus, and the model stays at chance. Keep them, but let their meanings change from one paragraph to the next, and it does no better. Break the logic of half the paragraphs, and its accuracy falls from 75% to 54%. Each of these is one training seed.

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

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from pelican_lib import records
from pelican_lib.calcutec import process, prompts, tasks
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments.calcutec import figures, pictures, stages, study, tables
from pelican_lib.experiments.calcutec.estimates import accuracy, difference, lead, select
from pelican_lib.experiments.calcutec_heads import figures as head_figures
from pelican_lib.experiments.calcutec_heads import stages as heads
from pelican_lib.experiments.calcutec_heads.settings import Settings as HeadSettings
from pelican_lib.reporting import page

# %% [markdown]
# ## Three ways to spoil a corpus
#
# With a language of our own we can remove one property and leave the rest alone. Here is a short document from the ordinary corpus.

# %%
vocabulary = make_world(settings).vocabulary


def show_document(**changes):
    corpus = stages.make_corpus(settings.replace(documents=1, paragraphs=6, **changes))
    page.show_html(pictures.coloured(vocabulary, corpus[0]))


show_document()

# %% [markdown]
# **No pronouns.** The same proofs, with every atom under its own name. The document still has two topics, so there is still something to pick up from the context. But no word ever changes its meaning.

# %%
show_document(pronouns="none")

# %% [markdown]
# **Unstable pronouns.** The same document again, but in each paragraph a coin decides whether the two pronouns change places. They are as common as before, and they stand for the same four atoms. Only the paper's Assumption 3.3 is gone: that a word keeps its meaning through a document.

# %%
show_document(pronouns="unstable")

# %% [markdown]
# **Broken logic.** In half of the paragraphs, every atom but the topics is renamed at random. Such a paragraph has its usual form, and its pronoun is in the usual place. But its steps no longer follow from the rules. This weakens Assumption 3.2, that a paragraph is consistent with what is known.

# %%
page.show_source(process.break_rules)
show_document(p_broken=0.5)

# %% [markdown]
# ## Does the ability go?
#
# We trained the same model on each corpus, for the same count of steps, and gave them all the same prompts. A model that has never seen a pronoun can't be fairly tested with one. So we also test every model with two ordinary atoms as its verbalizers.

# %%
corpora = ("main", *study.CONTROLS)
outcomes, histories = study.tables(*corpora), study.tables(*corpora, name="history")
page.show_figure(
    figures.controls(outcomes),
    "With the ordinary corpus the model beats the overlap rule. With each spoilt corpus it is below that rule, and near chance or under it.",
)
page.say("**With the pronouns `r1` and `r2` as verbalizers**")
page.show_table(tables.comparison(outcomes, histories))
page.show_origin(*(record for variant in corpora for record in study.runs(variant)))

# %% [markdown]
# *Onset* is the point in training from which chains of thought stay at 65% or more on validation tasks.
#
# **Without pronouns, nothing is learnt in context.** It is no surprise that this model can't use `r1` and `r2`, which it has never read. But with atoms as verbalizers it is at chance too. Reading proofs is not enough.
#
# **With unstable pronouns, the ability goes as well.** This is the sharper control, since its corpus has the same proofs and as many pronouns. The model even falls *below* chance. To see why, we look at how sure it is, on some fresh prompts.

# %%
book = study.main_run()
world = make_world(Settings(**book.settings))
singles = tasks.draw_tasks(world, "single", "branching-3", count=48, seed=1)
rng = np.random.default_rng(1)
fresh = [one for each in singles for one in prompts.draw_prompts(each, 16, 2, rng)]
sureness = {}
for variant in ("main", "unstable"):
    trained = stages.load_model(study.runs(variant)[0])
    odds = [
        stages.pronoun_odds(trained, world.vocabulary, one.text())[["r1", "r2"]] for one in fresh
    ]
    right = [o.iloc[p.query.label ^ p.flipped] / o.sum() for o, p in zip(odds, fresh, strict=True)]
    sureness[study.VARIANTS[variant].label] = np.quantile(right, [0.1, 0.5, 0.9])
page.say("**The right verbalizer's share of the two**")
page.show_table(pd.DataFrame(sureness, ["lowest tenth", "median", "highest tenth"]).T, digits=2)

# %% [markdown]
# It gives nearly even odds, as its corpus has taught it to. They tilt slightly the wrong way, and accuracy counts the slightest tilt as an answer. We haven't found the source of that tilt, and another seed might not share it.
#
# **With broken logic, most of the ability goes.** The pronouns are stable here, and the model is a little above chance. But it falls below the overlap rule in both formats. It has also read only half as many sound proofs, so we can't say that a longer training wouldn't make up the loss.

# %%
page.show_figure(
    figures.training({study.VARIANTS[name].label: each for name, each in histories.items()}),
    "Every corpus lowers the loss. Their validation accuracies part ways.",
)

# %% [markdown]
# Every model learns to predict its own corpus, so none of them simply failed to train. The losses can't be compared, since the corpora differ. The model without pronouns is validated with atoms as verbalizers, and its chains seldom reach one.

# %% tags=["remove-cell"]
plain = {name: select(each, "plain", 16) for name, each in outcomes.items()}
assert (
    accuracy(plain["no-pronouns"], "atoms").low < 50 < accuracy(plain["no-pronouns"], "atoms").high
)
assert accuracy(plain["unstable"]).high < 50 < accuracy(plain["main"]).low
assert [round(accuracy(plain[name]).value) for name in ("main", "broken")] == [75, 54]
assert accuracy(plain["broken"]).low > 50 and lead(plain["broken"]).high < 0
assert lead(select(outcomes["broken"], "chain", 4)).high < 0
low, median, high = sureness["unstable pronouns"]
assert 0.3 < low < median < 0.5 < high < 0.7
assert all(each["validation_loss"].is_monotonic_decreasing for each in histories.values())

# %% [markdown]
# ## The paper's ablations
#
# The paper varies four things: it skips no steps (its Figure 6), leaves the first step as it was (Figure 7), shrinks the corpus (Figure 8), and changes the count of layers (Figure 9). Each needs a newly trained model. This section draws whichever of them have been recorded.

# %%
ablations = ("no-skip", "no-rewrite", *study.SIZES[1:], "layers-3", "layers-5")
page.show_table(study.status(*ablations))
ablated = study.tables("main", *ablations)
if len(ablated) > 1:
    page.show_table(tables.comparison(ablated, study.tables(*ablated, name="history")))

# %% tags=["hide-input"]
shapes = ["balanced-4", "branching-4", "branching-3"]
for number, variant in ((6, "no-skip"), (7, "no-rewrite")):
    if variant in ablated:
        title = f"The paper's Figure {number}: {study.VARIANTS[variant].label}."
        page.say(f"**{title}**")
        page.show_figure(figures.by_kind(ablated[variant], shapes), title)
for number, family, subject in ((8, study.SIZES, "size of corpus"), (9, study.DEPTHS, "depth")):
    if len(found := study.tables(*family)) > 1:
        title = f"The paper's Figure {number}: single tasks, by {subject}."
        page.say(f"**{title}**")
        page.show_figure(figures.by_variant(found, shapes), title)

# %% [markdown]
# Only the smallest corpus has been recorded. With a tenth of the documents, each read ten times, plain learning loses 2 points, which is within its interval, and chains of thought lose 4. That is little, but this world is small: a tenth of the corpus still holds every one of the whole corpus's 1,308 proofs. The paper's world may need more.
#
# The book takes no position on Figures 6, 7 and 9. Each run takes about twenty minutes on one CPU core. To add a missing run to this page and to [the ledger](../book/ledger.md), run its command and build the book again.

# %% tags=["remove-cell"]
plain_loss, chain_loss = (
    difference(*(select(ablated[name], *test) for name in ("main", "tenth")))
    for test in (("plain", 16), ("chain", 4))
)
assert round(plain_loss.value) == 2 and plain_loss.low < 0 and round(chain_loss.value) == 4
facts = study.runs("tenth")[0].facts
assert round(facts["trained_tokens"] / facts["corpus_tokens"]) == 10
assert facts["distinct_proofs"] == book.facts["distinct_proofs"] == 1308

# %% tags=["hide-output"]
page.show_text("\n".join(line for name in (*corpora, *ablations) for line in study.missing(name)))

# %% [markdown]
# ## Finding the mechanism
#
# We can also spoil the model. If it answers by finding demonstrations that mean the same as the query, then some attention head should look from the query to those demonstrations. Here is where each head of the book's model looks, from the last arrow of one prompt.

# %%
model = stages.load_model(book)
task = tasks.draw_tasks(world, "single", "branching-3", count=1, seed=0)[0]
prompt = prompts.draw_prompts(task, shots=6, count=1, rng=np.random.default_rng(0))[0]
page.show_figure(
    head_figures.attention_map(heads.attention(model, prompt.tokens()), prompt.text().split()),
    "Attention of each head over a prompt. Some look at the query, and some at the labels.",
)

# %% [markdown]
# The query's class is `r1`. Layers 0 and 2 can see only the last few tokens, by design. To rank the heads, we measure how much more attention each pays to demonstrations of the query's class than to the others. Then we remove heads, and test on fresh prompts.

# %%
page.show_source(heads.without)

# %%
search = records.find_record("calcutec-heads")
page.show_table(head_figures.summary(search))
page.show_origin(search)

# %% [markdown]
# The two heads of the last layer look at the query's own class two to three times as much as at the other. The model can lose either one and still beat chance. Without both, plain learning falls to 50%. So they do the matching, and each can partly stand in for the other.
#
# The other rows are the control, and they counsel care. Head 0.1 has no preference between the classes, yet its loss is nearly as bad. It sees only nearby tokens, so it presumably prepares what the later heads match on. Removing a head shows that the model needs it, and doesn't show what for.

# %% tags=["remove-cell"]
looks = search["heads"].set_index(["layer", "head"])
assert (looks.loc[3, "own"] / looks.loc[3, "other"]).between(1.9, 3).all()
assert abs(looks.loc[(0, 1), "preference"]) < 0.01
left = {r: accuracy(select(search["outcomes"], "plain", 16, removed=r)) for r in ("3.0", "3.1")}
assert all(each.low > 50 for each in left.values())
assert round(accuracy(select(search["outcomes"], "plain", 16, removed="matching")).value) == 50
assert accuracy(select(search["outcomes"], "plain", 16, removed="0.1")).value < 55

# %% [markdown]
# The search is quick, so we repeat it live on the book's model, with fewer prompts.

# %%
repeat = heads.run(HeadSettings(profile=settings.profile, seed=settings.seed))
page.show_table(head_figures.summary(repeat).iloc[:2, :3])
whole, cut = (select(repeat["outcomes"], "chain", 4, removed=r) for r in ("none", "matching"))
page.show_agreement(difference(whole, cut).low > 0, "the model needs its matching heads")

# %% [markdown]
# ## What we found
#
# At this size, in-context learning needed what the paper says it needs: words that take a new meaning in each document, keep it throughout, and stand in paragraphs that follow the rules. Two attention heads do the final matching.
#
# Each control is a single training run of fixed length. It shows that the ability doesn't come as readily without a property, and not that it never could. Of the paper's four ablations we have run only the smaller corpus.
#
# ## Exercises
#
# **1.** Replace one step of the corpus process, and retrain. Write a `drop` that keeps every antecedent, so that steps may be merged but are never incomplete. The solution trains only briefly, to show how. Use `settings` in place of `brief` for a real answer.

# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
from pelican_lib.calcutec.corpus import generate_with
from pelican_lib.calcutec.process import Process


def keep_everything(steps, proof, settings, rng):
    return steps


brief = settings.replace(documents=min(settings.documents, 500), steps=min(settings.steps, 60))
own_corpus = generate_with(Process(drop=keep_everything), brief)
retrained = stages.train(brief, own_corpus)
retrained.history[["step", "validation_loss", "plain", "chain"]].round(2)

# %% [markdown]
# **2.** In the unstable corpus, does an earlier paragraph tell you anything about which pronoun comes next? For paragraphs that follow each other, count how often the first step to end in a pronoun ends in the same one. Compare the ordinary corpus.

# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
import re
from itertools import pairwise

for kind in ("stable", "unstable"):
    sample, same = stages.make_corpus(settings.replace(documents=300, pronouns=kind)), []
    for i in range(len(sample)):
        found = [re.search(r"-> (r\d+)", p) for p in vocabulary.decode(sample[i]).split(";")]
        same += [a[1] == b[1] for a, b in pairwise(found) if a and b]
    page.say(f"With {kind} pronouns it is the same in {np.mean(same):.0%} of cases.")
