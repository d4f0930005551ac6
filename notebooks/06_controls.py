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
# **The answer.** No. Keep the pronouns, but let their meanings change from one paragraph to the next, and a model answers little better than chance. Take the pronouns out, and it does no better. <!-- calcutec-cause-no-pronouns: holds --> Inside the ordinary model, the attention head that resolves pronouns is also the one that reads a prompt's labels. <!-- calcutec-cause-unstable: holds --> <!-- calcutec-circuit: holds -->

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
from pelican_lib.calcutec import process
from pelican_lib.calcutec.world import make_world
from pelican_lib.experiments import ledger
from pelican_lib.experiments.calcutec import figures, pictures, stages, summaries
from pelican_lib.experiments.calcutec.paper import FOUR_PREMISES
from pelican_lib.experiments.calcutec.probes import circuit, heads
from pelican_lib.experiments.calcutec.study import STUDY
from pelican_lib.experiments.calcutec.trials import select
from pelican_lib.reporting import page
from pelican_lib.studies.estimates import lead
from pelican_lib.training import hooks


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
# **Broken logic.** In half of the paragraphs, every atom but the topics is renamed at random. Such a paragraph has its usual form, and its pronoun is in the usual place. But its steps no longer follow from the rules. It contradicts nothing, since steps of this form can always be true together, so the paper's assumption of consistency (3.2) still holds. What goes is half of the sound proofs.

# %%
page.show_source(process.break_rules)

# %%
show_document(p_broken=0.5)

# %% [markdown]
# ## Does the ability go?
#
# We trained three models on each spoilt corpus, in the paper's world, with topics two steps deep. Each has the size, the count of steps, the knowledge base and the prompts of an ordinary model. A model that has never seen a pronoun can't be fairly tested with one, so the figure also has two ordinary atoms as verbalizers.

# %% tags=["hide-input"]
corpora = ("study", "study-unstable", "study-no-pronouns", "study-broken")
page.show_figure(
    figures.controls(corpora),
    "With the ordinary corpus the model beats the overlap rule. With each spoilt corpus the "
    "mean is below that rule.",
)

# %% tags=["hide-cell"]
page.show_origin(*(record for variant in corpora for record in STUDY.runs(variant)))

# %% [markdown]
# **With unstable pronouns, most of the ability goes.** With 8 plain demonstrations, accuracy falls from 76% to 57%, which is below the overlap rule. This is the sharpest control, since its corpus has the same proofs and as many pronouns. `pelican ask` knows one of these models as `calcutec-paper-world-unstable`. <!-- calcutec-cause-unstable: holds; 76, 57 -->
#
# **Without pronouns, nothing is learnt in context,** even with atoms as verbalizers. This says less, since atoms serve the ordinary model poorly too. <!-- calcutec-cause-no-pronouns: holds -->
#
# **Broken logic may only delay the ability.** None of our three models beats the overlap rule with plain prompts, though one begins to learn late in training. Three seeds are too few to tell that from luck, and these models have also read only half as many sound proofs. <!-- calcutec-cause-broken: inconclusive -->
#
# ## The paper's ablations
#
# The paper varies four other things in its appendix. Here are the first three, on single tasks with inputs of three premises. A cell has the mean accuracy, and in brackets that of each seed.

# %% tags=["hide-input"]
ablations = {
    "the ordinary corpus": "study",
    "no step is skipped": "study-no-skip",
    "the first step is not rewritten": "study-no-rewrite",
    "a tenth of the documents": "study-tenth",
}
page.show_table(summaries.comparison(ablations, ["branching-3"]))

# %% [markdown]
# - **If no step is skipped, the ability can still come,** as the paper's Figure 6 shows. Two of our three seeds beat chance, though their plain answers are little better than the overlap rule. <!-- calcutec-figure-6: reproduced at smaller scale -->
# - **Without the rewritten first step, the seeds differ widely.** The paper finds plain prompts unharmed and chains of thought harmed (its Figure 7). Some of our seeds score well, but without reasoning: they jump straight to the answer. On balanced inputs, no seed gets more than 35% of its chains right. We chose to count those inputs after seeing this, so a verdict waits for fresh seeds. <!-- calcutec-figure-7: inconclusive --> <!-- calcutec-rewrite-for-chains: inconclusive -->
# - **With a tenth of the documents, accuracy was lower:** 60% against 76%. These models read their corpus 32 times, and overfit it. The gap varies too much between three seeds for a verdict. The paper plots this in its Figure 8, and draws no conclusion. <!-- calcutec-figure-8: inconclusive; 60, 76 -->
#
# The fourth is the depth of the model (its Figure 9), on inputs of four premises. Our layers come in pairs, so we set 2 and 6 beside the ordinary 4.

# %% tags=["hide-input"]
depths = {"2 layers": "study-layers-2", "4 layers": "study", "6 layers": "study-layers-6"}
page.show_table(summaries.comparison(depths, FOUR_PREMISES))

# %% tags=["hide-cell"]
shown = [*ablations.values(), *depths.values(), *(f"study-gpt2-{n}" for n in range(3, 7))]
page.show_origin(*(run for name in shown if name != "study" for run in STUDY.runs(name)))

# %% [markdown]
# Three seeds can't tell whether 6 layers beat 2. And all of these models have our layout, with its local layers. The paper's are plain GPT-2s. We trained one each with 3, 4, 5 and 6 layers, at our width and for our count of steps, and only that of 4 layers rose above chance. Their losses were still falling, so they may only need longer. <!-- calcutec-figure-9: inconclusive --> <!-- calcutec-plain-layout: inconclusive -->
#
# ## Finding the mechanism
#
# We can also spoil the model. If it answers by finding demonstrations that mean the same as the query, then some attention head should look from the query to those demonstrations. To rank the heads of the small world's model, we measure how much more attention each pays to demonstrations of the query's class than to the others. Then we remove heads, and test on fresh prompts.

# %%
page.show_source(hooks.without)

# %% tags=["hide-input"]
search = heads.STUDY.run("main")
page.show_table(heads.summary(search))
page.show_origin(search)
repeat = heads.run(heads.Settings(profile=settings.profile, seed=settings.seed))
whole, cut = (select(repeat["outcomes"], "chain", 4, removed=r) for r in ("none", "matching"))
page.show_leads("the model needs its matching heads", lead(whole, cut))

# %% [markdown]
# The two heads of the last layer favour the query's own class. The model can lose either one and still beat chance. Without both, plain learning is gone. So they do the matching, and each can partly stand in for the other.
#
# The other rows are the control, and they counsel care. Head 0.1 has no preference between the classes, yet its loss is nearly as bad. Removing a head shows that the model needs it, and doesn't show what for.
#
# ## One skill or two?
#
# The paper's thesis is that learning from demonstrations *is* resolving a pronoun. *Activation patching* can test that. We make a twin of a text by swapping its two pronouns, which should swap the model's next word too. Then we run the original, but give one head the output that it had in the twin. The further the answer moves, the more that head carries. We do this in our models of the paper's world, for prompts, and for ordinary documents that stop just before a pronoun.

# %% tags=["hide-input"]
patched, unstable = circuit.STUDY.runs("study"), circuit.STUDY.runs("study-unstable")
page.show_figure(
    circuit.picture(patched, unstable),
    "Left: in each seed one head carries all of a pronoun and most of a label. Right: its effect "
    "on both grows through training, and is larger on documents. With unstable pronouns it stays "
    "small.",
)

# %% tags=["hide-cell"]
page.show_origin(*patched, *unstable)

# %% [markdown]
# **Here it is one skill.** In each of the five ordinary models, one head of the sixteen carries a pronoun's meaning, and the same head carries most of a label. Its share can pass 100%, where another head pulls the other way. The ledger's test takes the four heads that matter most for prompts, and on the right we follow those back through training: both effects set in during its first third. The models that read unstable pronouns have no such head. The same heads do both jobs in the models with deeper topics too. All these models are small, and a larger one might divide the work. <!-- calcutec-circuit: holds --> <!-- calcutec-circuit-deep: holds -->
#
# ## What we found
#
# At this size, learning more from a prompt than its shared words needed what the paper says it needs: words that take a new meaning in each document, and keep it throughout. And the heads that read a prompt's labels are those that resolve pronouns. Every control had a fixed length of training. So it shows that the ability doesn't come as readily without a property, and not that it never could. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
names = ["cause-unstable", "cause-no-pronouns", "cause-broken", "circuit"]
names += ["figure-6", "figure-7", "figure-8", "figure-9"]
page.show_rows(ledger.rows(*(f"calcutec-{name}" for name in names)))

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
