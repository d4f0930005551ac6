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
# **The answer.** No. Keep the pronouns, but let their meanings change from one paragraph to the next, and models in the paper's world still write sound steps, but answer little better than chance. Take the pronouns out, and they do no better than chance. Break the rules in half the paragraphs, and it goes in two seeds of three. On the tests below, only one spoilt model of nine beats even the overlap rule. Inside the ordinary model, the head that resolves pronouns is also the one that reads labels.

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
import pandas as pd

from pelican_lib import records
from pelican_lib.calcutec import process
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import (
    figures,
    member_records,
    pictures,
    stages,
    study,
    summaries,
)
from pelican_lib.experiments.calcutec.ablations import FOUR_PREMISES, plain_shots
from pelican_lib.experiments.calcutec.estimates import difference, select
from pelican_lib.experiments.calcutec_circuit import figures as circuit_figures
from pelican_lib.experiments.calcutec_circuit import results as circuits
from pelican_lib.experiments.calcutec_heads import figures as head_figures
from pelican_lib.experiments.calcutec_heads import stages as heads
from pelican_lib.experiments.calcutec_heads.settings import Settings as HeadSettings
from pelican_lib.reporting import page


def show_document(**changes):
    corpus = stages.make_corpus(settings.replace(documents=1, paragraphs=6, **changes))
    page.show_html(pictures.coloured(make_world(settings).vocabulary, corpus[0]))


# %% [markdown]
# ## Three ways to spoil a corpus
#
# With a language of our own we can remove one property and leave the rest alone. Here is a short document from the ordinary corpus.

# %%
show_document()

# %% [markdown]
# Two of the controls are two lines each, in the function that gives a paragraph its words.

# %%
page.show_source(process.name_atoms)

# %% [markdown]
# **No pronouns.** The same proofs, with every atom under its own name. The document still has two topics, so there is still something to pick up from the context. But no word ever changes its meaning.

# %%
show_document(pronouns="none")

# %% [markdown]
# **Unstable pronouns.** In each paragraph a coin decides whether the two pronouns change places. They are as common as before, and they stand for the same four atoms. Only the paper's Assumption 3.3 is gone: that a word keeps its meaning through a document.

# %%
show_document(pronouns="unstable")

# %% [markdown]
# **Broken logic.** In half of the paragraphs, every atom but the topics is renamed at random. Such a paragraph has its usual form, and its pronoun is in the usual place. But its steps no longer follow from the rules. It contradicts nothing, since steps of this form can always be true together, so Assumption 3.2 still holds. What goes is derivability, and with it half of the sound proofs.

# %%
page.show_source(process.break_rules)

# %%
show_document(p_broken=0.5)

# %% [markdown]
# ## Does the ability go?
#
# We trained three models on each spoilt corpus, in the paper's world. Each has the size, the count of steps, the knowledge base and the prompts of an ordinary model. A model that has never seen a pronoun can't be fairly tested with one, so the figure also has two ordinary atoms as verbalizers.

# %% tags=["hide-input"]
corpora = ("study", "study-unstable", "study-no-pronouns", "study-broken")
page.show_figure(
    figures.controls(study.tables(*corpora)),
    "With the ordinary corpus the model beats the overlap rule. With each spoilt corpus the "
    "mean is below that rule.",
)

# %% tags=["hide-cell"]
page.show_origin(*(record for variant in corpora for record in study.runs(variant)))

# %% [markdown]
# **With unstable pronouns, most of the ability goes.** This is the sharpest control, since its corpus has the same proofs and as many pronouns. And these models did learn to reason. Their chains of thought are as long as the ordinary model's, and nine in ten of the wrong ones are sound until the last step, which takes the wrong pronoun. A little is left: with 2 or 4 plain demonstrations they are level with the overlap rule, and so with the paper's plain 4-shot figure. But they gain no more, while the rule and the ordinary models do. `pelican ask` knows one of them as `calcutec-paper-world-unstable`.
#
# **Without pronouns, nothing is learnt in context,** even with atoms as verbalizers. This says less, since atoms serve the ordinary model poorly too.
#
# **With broken logic, two seeds stay near chance.** The third begins to learn in the second half of training, and its chains of thought end a little above the overlap rule. These models have read only half as many sound proofs, so broken paragraphs may delay the ability and not prevent it.
#
# None of them simply failed to train: each one's validation loss fell at every evaluation.
#
# ## The paper's ablations
#
# The paper varies four other things. Its Figure 6 skips no step, Figure 7 leaves the first step as it was, Figure 8 shrinks the corpus, and Figure 9 changes the count of layers. We run them in the paper's world, each seed on the knowledge base of an ordinary model. *Onset* is the point in training from which chains of thought stay at 65% or more on validation tasks.

# %% tags=["hide-input"]
large = ("study", "study-no-skip", "study-no-rewrite", "study-tenth")
curves, shots = study.tables(*large, name="history"), plain_shots("study")
page.show_table(summaries.comparison(study.tables(*large), curves, shots=shots))

# %% [markdown]
# **With nothing skipped, the ability comes in two seeds of three.** Their chains of thought are about as good as the ordinary models', and their plain answers are worse. The other seed is at chance on these prompts, though its validation loss falls as theirs does. Punctuation is at fault: a prompt puts a semicolon after a label, and a document nearly always has a comma there. With <a data-page="05_in_context.ipynb">the demonstrations joined in pairs</a>, half of the labels get their comma, and this seed too learns more the more it is shown. So the paper's Figure 6 can happen, but on its own prompts three seeds don't show that it usually does.
#
# **Without the rewritten first step, three seeds of five match the ordinary models,** as in the paper's Figure 7. One learns from plain demonstrations alone, and one is below chance, for a reason that we haven't found. The good scores with chains of thought flatter, since these models don't reason aloud: nearly every chain is one leap to the answer. The paper says that without the rewriting a model makes up atoms, and balanced proofs bear that out. There half of the chains go astray before their answer, against 2% for the ordinary models, and no seed gets more than 35% right. We had fixed the ledger's test on branching proofs, where the seeds differ too much for a verdict.
#
# **With a tenth of the documents, every seed does worse** than the ordinary model of its knowledge base. Plain answers are about level with the overlap rule, and chains of thought a little above it. These models read their corpus 32 times, and their validation loss rises through the second half of training. The paper stops when that loss settles. At its lowest, ours were about 3 points better on validation chains and 6 on plain prompts, so an earlier stop would win back only part of the gap. On the ledger's test, with plain prompts, the gap varies too much for three seeds to decide.
#
# **Four layers do better than two, and six no better than four.** The paper plots depth on inputs of four premises, and so does this table. Our layers come in pairs, so we set 2 and 6 beside the ordinary 4.

# %% tags=["hide-input"]
depths = ("study-layers-2", "study", "study-layers-6")
curves = study.tables(*depths, name="history")
by_depth = summaries.comparison(study.tables(*depths), curves, shots=shots, shapes=FOUR_PREMISES)
page.show_table(by_depth.rename({"the ordinary corpus": "4 layers"}))

# %% tags=["hide-cell"]
shown = (*large, *depths, *(f"study-gpt2-{layers}" for layers in range(3, 7)))
page.show_origin(*(run for name in shown if name != "study" for run in study.runs(name)))
page.show_origin(*member_records.runs("calcutec-paragraphs", "study-no-skip"))

# %% [markdown]
# On every knowledge base, each further pair of layers lowers the validation loss, and 2 layers write the worst chains. But the ledger's test is with plain prompts. There 6 layers beat 2 in only two seeds of three, so Figure 9 stays open. The deepest models also have the latest onset, so an equal count of steps may hold them back.
#
# **The ability can come without our local layers, but less readily.** The paper's models are plain GPT-2s under AdamW. We trained one each with 3, 4, 5 and 6 layers, at our width and for our count of steps. Only that of 4 layers rises above chance, and it trails ours. Their losses were still falling, so they may only need longer. The ledger's row is for 6 layers, as in the paper's main model. One seed can't settle it, and we can't say how much of the gap is the layout's and how much the optimizer's.
#
# ## Finding the mechanism
#
# We can also spoil the model. If it answers by finding demonstrations that mean the same as the query, then some attention head should look from the query to those demonstrations. To rank the heads of the book's model, we measure how much more attention each pays to demonstrations of the query's class than to the others. Then we remove heads, and test on fresh prompts.

# %%
page.show_source(heads.without)

# %% tags=["hide-input"]
search = records.open_record("calcutec-heads")
page.show_table(head_figures.summary(search))
page.show_origin(search)
repeat = heads.run(HeadSettings(profile=settings.profile, seed=settings.seed))
whole, cut = (select(repeat["outcomes"], "chain", 4, removed=r) for r in ("none", "matching"))
page.show_agreement(difference(whole, cut).low > 0, "the model needs its matching heads")

# %% [markdown]
# The two heads of the last layer favour the query's own class. The model can lose either one and still beat chance. Without both, plain learning is gone. So they do the matching, and each can partly stand in for the other.
#
# The other rows are the control, and they counsel care. Head 0.1 has no preference between the classes, yet its loss is nearly as bad. Removing a head shows that the model needs it, and doesn't show what for.
#
# ## One skill or two?
#
# The paper's thesis is that learning from demonstrations *is* resolving a pronoun. *Activation patching* can test that. We make a twin of a text by swapping its two pronouns, which should swap the model's next word too. Then we run the original, but give one head the output that it had in the twin. The further the answer moves, the more that head carries. We do this in our models of the paper's world, for prompts, and for ordinary documents that stop just before a pronoun.

# %% tags=["hide-input"]
patched, unstable = circuits.runs("study"), circuits.runs("study-unstable")
page.show_figure(
    circuit_figures.circuit(patched, unstable),
    "Left: in each seed one head carries all of a pronoun and most of a label. Right: its effect "
    "on both grows through training, and is larger on documents. With unstable pronouns it stays "
    "small.",
)

# %% tags=["hide-cell"]
page.show_origin(*patched, *unstable)

# %% [markdown]
# **Here it is one skill.** In each of the five ordinary models, one head of the sixteen carries all of a pronoun's meaning, and the same head carries most of a label. In one seed a second head helps with labels alone. In most, another pulls against the label, so the main head's share can pass 100%. On the right we follow the four heads that matter most for prompts back through training. Both effects set in during its first third, and that on pronouns is the larger throughout. The models that read unstable pronouns have no such head. Swapping a document's pronouns moves their log-odds by under 0.2 nats, against over 5, and no head's patch moves them by 0.4 on either kind of text. All these models are small, and a larger one might divide the work.
#
# ## What we found
#
# At this size, learning more from a prompt than its shared words needed what the paper says it needs: words that take a new meaning in each document, and keep it throughout. Paragraphs that break the rules held it back. Every control had a fixed length of training. It shows that the ability doesn't come as readily without a property, and not that it never could. And the heads that read a prompt's labels are those that resolve pronouns. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = [
    "cause-no-pronouns",
    "cause-unstable",
    "cause-broken",
    *(f"figure-{n}" for n in range(6, 10)),
    "plain-layout",
]
rows = [ledger.brief("calcutec", *names), ledger.brief("calcutec-circuit", "calcutec-circuit")]
page.show_table(pd.concat(rows, ignore_index=True))

# %% [markdown]
# ## Exercises
#
# **1.** Make the sharper control yourself. Given a document as text and a coin for each paragraph, swap `r1` and `r2` in the paragraphs whose coin is true. With fair coins, what does one paragraph tell a model about the next one's pronoun? <a data-page="12_own_idea.ipynb">Test your own idea</a> shows how to train on such a change.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def unsettled(document, coins): ...


check(unsettled)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def unsettled(document, coins):
    swap, parts = str.maketrans("12", "21"), zip(document.split(" ; "), coins, strict=True)
    return " ; ".join(
        " ".join(w.translate(swap) if coin and w[0] == "r" else w for w in part.split())
        for part, coin in parts
    )


check(unsettled)
