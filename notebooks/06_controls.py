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
# **The question.** A model that is trained on Calcutec <a data-page="05_in_context.ipynb">learns in context</a>. The paper says that this is *because* paragraphs are consistent and pronouns keep their meaning. But it never trains on a corpus that lacks these. Perhaps any corpus would do?
#
# **The answer.** No. With the ordinary corpus, models score 74% from 16 demonstrations. Take the pronouns out, and they stay at chance. Keep them, but let their meanings change from one paragraph to the next, and they do no better. Nor do they if half the paragraphs break the rules. We trained three seeds on each corpus, and no spoilt one reaches even the overlap rule.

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
from pelican_lib.experiments.calcutec import figures, pictures, stages, study, summaries
from pelican_lib.experiments.calcutec.estimates import (
    accuracy,
    difference,
    each_seed,
    lead,
    seed_range,
    select,
)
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
# **Broken logic.** In half of the paragraphs, every atom but the topics is renamed at random. Such a paragraph has its usual form, and its pronoun is in the usual place. But its steps no longer follow from the rules. It contradicts nothing, since steps of this form can always be true together, so Assumption 3.2 still holds. What goes is derivability, and with it half of the sound proofs.

# %%
page.show_source(process.break_rules)
show_document(p_broken=0.5)

# %% [markdown]
# ## Does the ability go?
#
# We trained three models on each corpus, with fresh documents and fresh weights for each seed. All have the same size and count of steps, and all get the same prompts. A model that has never seen a pronoun can't be fairly tested with one. So we also test every model with two ordinary atoms as its verbalizers.

# %%
corpora = ("main", *study.CONTROLS)
outcomes, histories = study.tables(*corpora), study.tables(*corpora, name="history")
page.show_figure(
    figures.controls(outcomes),
    "With the ordinary corpus the model beats the overlap rule. With each spoilt corpus it is below that rule, and near chance.",
)
page.say("**With the pronouns `r1` and `r2` as verbalizers**")
page.show_table(summaries.comparison(outcomes, histories))

# %% tags=["hide-output"]
page.show_origin(*(record for variant in corpora for record in study.runs(variant)))

# %% [markdown]
# *Onset* is the point in training from which chains of thought stay at 65% or more on validation tasks.
#
# **Without pronouns, nothing is learnt in context.** It is no surprise that these models can't use `r1` and `r2`, which they have never read. But with atoms as verbalizers they are at chance too. Reading proofs is not enough.
#
# **With unstable pronouns, the ability goes as well.** This is the sharper control, since its corpus has the same proofs and as many pronouns. Two seeds are near chance, and the first is far *below* it. Has that one learnt the task backwards? We look at how sure it is, on some fresh prompts.

# %%
shipped = study.main_run()
world = make_world(Settings(**shipped.settings))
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
# It hasn't. It gives nearly even odds, as its corpus has taught it to. They tilt slightly the wrong way, and accuracy counts the slightest tilt as an answer. The other two seeds don't share the tilt, so it seems to be the luck of training.
#
# **With broken logic, it goes too.** The pronouns are stable here, but every seed falls below the overlap rule, in both formats. Each has also read only half as many sound proofs, so we can't say that a longer training wouldn't make up the loss.

# %%
page.show_figure(
    figures.training({study.VARIANTS[name].label: each for name, each in histories.items()}),
    "Every corpus lowers the loss. Their validation accuracies part ways.",
)

# %% [markdown]
# Every model learns to predict its own corpus, so none of them simply failed to train. The losses can't be compared, since the corpora differ. The models without pronouns are validated with atoms as verbalizers, and their chains seldom reach one.

# %% tags=["remove-cell"]
plain = {name: select(each, "plain", 16) for name, each in outcomes.items()}
assert round(accuracy(plain["main"]).value) == 74
assert all(len(each_seed(rows)) == 3 for rows in plain.values())
assert np.allclose(each_seed(plain["no-pronouns"], "atoms"), 50, atol=3)
tilted, *level = each_seed(plain["unstable"])
assert tilted < 40 and np.allclose(level, 50, atol=4)
for name in study.CONTROLS:
    assert abs(accuracy(plain[name]).value - 50) < 5
    for rows in (plain[name], select(outcomes[name], "chain", 4)):
        assert max(each_seed(rows)) < accuracy(rows, "overlap").value
low, median, high = sureness["unstable pronouns"]
assert 0.3 < low < median < 0.5 < high < 0.7
for each in histories.values():
    assert each.groupby("replicate")["validation_loss"].is_monotonic_decreasing.all()

# %% [markdown]
# ## The paper's ablations
#
# The paper varies four things: it skips no steps, leaves the first step as it was, shrinks the corpus, and changes the count of layers. We trained two seeds for each. Two seeds that disagree give a very wide interval, so read their own values too. In the figures of this section, a band runs from the lowest seed to the highest.

# %%
depths = ("layers-2", *study.DEPTHS, "layers-6")
ablations = ("no-skip", "no-rewrite", *(name for name in study.SIZES + depths if name != "main"))
ablated, curves = study.tables("main", *ablations), study.tables("main", *ablations, name="history")
page.show_table(summaries.comparison(ablated, curves))

# %% tags=["hide-output"]
page.show_origin(*(record for variant in ablations for record in study.runs(variant)))

# %% [markdown]
# ### No step is skipped
#
# A plain demonstration leaps from its premises to a pronoun. The corpus prepares a model for this by merging steps and dropping antecedents. The paper's Figure 6 turns both off.

# %%
shapes = ["balanced-4", "branching-4", "branching-3"]
page.show_figure(
    figures.by_kind(ablated["no-skip"], shapes, band=seed_range),
    "With nothing skipped, accuracy still rises above chance, but stays near the overlap rule or under it.",
)

# %% [markdown]
# Both seeds still learn something in context. With 16 plain demonstrations they score less than any model of the ordinary corpus: one beats the overlap rule by 9 points, and the other only matches it. So skipping seems to help, and we can't say that a model gets past overlap without it.
#
# ### The first step is left as it was
#
# The ordinary corpus lists all of a proof's premises in its first step, as a prompt does. The paper's Figure 7 leaves that out, and finds that it isn't needed.

# %%
page.show_figure(
    figures.by_kind(ablated["no-rewrite"], shapes, band=seed_range),
    "Without the rewritten first step, accuracy still rises with common verbalizers, but hardly with rare ones.",
)

# %% [markdown]
# On the easiest test, our two seeds point the same way. With 16 plain demonstrations of three premises, both seeds beat the overlap rule by 8 points or more, and their mean is within 2 points of the ordinary corpus's. They lie so far apart, though, that the ledger calls it inconclusive. Elsewhere the rewrite does matter. With rare verbalizers, or with four premises, these models lose more than 8 points and fall below the overlap rule.
#
# ### A smaller corpus
#
# The paper's Figure 8 keeps a half, a fifth and a tenth of the documents. We keep the count of steps, so the smallest corpus is read ten times.

# %%
page.show_figure(
    figures.by_variant(study.tables(*study.SIZES), shapes, "all of the documents"),
    "The curves of the four sizes of corpus lie close together.",
)

# %% [markdown]
# The size matters little. On branching inputs of three premises, every corpus scores within 5 points of the whole one, in both formats. But this world is small: a tenth of the corpus still holds every one of the whole corpus's 1,308 proofs. The paper's world, with its tens of thousands, may need more.
#
# ### Fewer layers, and more
#
# In the paper's Figure 9, deeper models learn better in context.

# %%
page.show_figure(
    figures.by_variant(study.tables(*study.DEPTHS), shapes, "4 layers"),
    "Three and four layers do about as well as each other. Five layers do worse.",
)

# %% [markdown]
# We don't see that. Both five-layer models score less than every shallower one with 16 plain demonstrations, and one of them is near chance with chains of thought. But our recipe makes this a weak test. Its layers alternate, so the fifth sees only the last 8 tokens and can look nothing up in the demonstrations. Every layer of the paper's GPT-2 can. A fairer test adds layers in pairs: with 2, 4 and 6 layers, our model has one, two and three that see the whole prompt.

# %%
page.show_figure(
    figures.by_variant(study.tables(*study.EVEN_DEPTHS), shapes, "4 layers"),
    "With two, four and six layers, the curves for branching inputs of three premises lie close together.",
)

# %% [markdown]
# On our main test, depth now makes little difference. With `r1`, `r2` and inputs of three premises, the three depths lie within 3 points of each other, in both formats. Only with four premises do six layers pull ahead of two, by 8 to 10 points. Did the deeper models fail to train? Here is the last validation loss, for the two corpora on which we trained every depth.

# %%
losses = pd.DataFrame(
    {
        f"{study.settings_for(name).layers} layers": curves[name]
        .groupby("replicate")["validation_loss"]
        .last()
        for name in depths
    }
).dropna()
page.show_table(losses.rename("seed {}".format).rename_axis(None), digits=3)

# %% [markdown]
# They trained well: each further layer predicts the corpus better. But a prompt is not a document of the corpus, and a lower loss doesn't promise a better answer to one.

# %% tags=["remove-cell"]
seeds = {name: each_seed(select(each, "plain", 16)) for name, each in ablated.items()}
chains = {name: each_seed(select(each, "chain", 4)) for name, each in ablated.items()}
rule = accuracy(plain["main"], "overlap").value
assert all(len(seeds[name]) == 2 for name in ablations)
assert max(seeds["no-skip"]) < min(seeds["main"])
assert np.allclose(sorted(seeds["no-skip"]), [rule, rule + 9], atol=1)
assert (
    min(seeds["no-rewrite"]) > rule + 8 and lead(select(ablated["no-rewrite"], "plain", 16)).low < 0
)
assert abs(np.mean(seeds["no-rewrite"]) - np.mean(seeds["main"])) < 2
for column, shape in (("r3r4", "branching-3"), ("r1r2", "branching-4"), ("r1r2", "balanced-4")):
    harder = select(ablated["no-rewrite"], "plain", 16, shape=shape)
    assert lead(harder, column).value < 0
    assert (
        accuracy(harder, column).value
        < accuracy(select(ablated["main"], "plain", 16, shape=shape), column).value - 8
    )
for scores in (seeds, chains):
    assert all(abs(np.mean(scores[name]) - np.mean(scores["main"])) < 5 for name in study.SIZES)
facts = study.runs("tenth")[0].facts
assert round(facts["trained_tokens"] / facts["corpus_tokens"]) == 10
assert facts["distinct_proofs"] == shipped.facts["distinct_proofs"] == 1308
assert max(seeds["layers-5"]) < min(min(seeds[name]) for name in depths[:3])
assert min(chains["layers-5"]) < 55
for scores in (seeds, chains):
    assert np.ptp([np.mean(scores[name]) for name in study.EVEN_DEPTHS]) < 3
for shape in ("branching-4", "balanced-4"):
    two, six = (accuracy(select(ablated[f"layers-{n}"], "plain", 16, shape=shape)) for n in (2, 6))
    assert 8 <= round(six.value - two.value) <= 10
assert len(losses) == 2 and (np.diff(losses) < 0).all()

# %% [markdown]
# ## Finding the mechanism
#
# We can also spoil the model. If it answers by finding demonstrations that mean the same as the query, then some attention head should look from the query to those demonstrations. Here is where each head of the book's model looks, from the last arrow of one prompt.

# %%
model = stages.load_model(shipped)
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
# Every control had a fixed length of training. It shows that the ability doesn't come as readily without a property, and not that it never could. In the ablations, the size of the corpus mattered little. Skipping steps and rewriting the first one both seemed to help, and more layers did not, except perhaps on longer inputs. Two seeds are too few to settle any of these. <a data-page="../book/ledger.md">The ledger</a> calls each inconclusive.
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
