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
# # Speed
#
# **The question.** The papers' experiments took GPUs, and this book runs on two CPU cores. Smaller worlds explain most of that. How much comes from the code, and where does the time still go?
#
# **The answer.** Mostly from doing less. Training takes fewer steps, and inference never reads the same text twice. Against a tool that is set up to skip the same work, our lead is modest: the table has the ratio to the fastest peer that we found for each job.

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
# Parameters. They choose the reviews of the live run.
profile = "quick"  # @param ["smoke", "quick", "full", "paper"]
seed = 0  # @param {type: "integer"}

# %%
from pelican_lib.settings import ExperimentSettings

settings = ExperimentSettings.from_notebook(globals())

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
import torch

from pelican_lib.bench import figures, scoring, suite
from pelican_lib.bench.stopwatch import Stopwatch
from pelican_lib.inference.local import LocalModel
from pelican_lib.inference.tree import PrefixTree
from pelican_lib.records import open_record
from pelican_lib.reporting import page

runs = {name: open_record(f"bench-{name}") for name in suite.NAMES[::-1]}
page.show_table(figures.summary(runs.values()))
page.show_origin(*runs.values())

# %% [markdown]
# Each benchmark runs all sides on one machine, on the same input, in fp32 and on one thread. The unit is seconds of that thread's time, which for `step` are for a million tokens. The sides take turns for three rounds on an otherwise idle virtual machine, and we show the round with the median *ratio*. Its times are not medians, and can be the slowest of the three. `training` and `step` had faster machines than the rest. `pelican bench --rounds 3` measures your own.
#
# ## Training
#
# We train in the small Calcutec world until 4-shot chain of thought reaches 70%, and note the validation loss there. The peer must reach the same loss. It is a GPT-2 of the same width and depth under transformers' `Trainer`, with the same batch size and no dropout. It gets three learning rates, and is stopped at five times our time.

# %% tags=["hide-input"]
training = runs["training"]
page.show_figure(
    figures.race(training),
    "Our loss reaches the target early. At the end, the peer's best is still far above.",
)

# %% [markdown]
# The peer never arrives, so our ratio is a lower bound. Its two lower rates do about equally well, and end at a loss that we pass in under a third of our time.
#
# A step costs the peer only about a fifth more than us. Most of the gain is in what a step teaches, and comes from <a data-page="../book/reference/training.md#recipes">the recipe</a>: layers that look either nearby or by content, blocks that start as the identity, and the Muon optimizer. We have not measured these one by one.
#
# How much is left to gain in a step? Our matrices are small, so torch spends much of its time between the products. Long runs on a CPU therefore use <a data-page="../book/reference/training.md#devices">a C++ kernel of ours</a>, which the race above did not. Here the kernel, torch and JAX train the model for the paper's world, on the same documents, and find the same losses. They take five steps in turn, and we give the median and the range. JAX compiles a whole step, and tries two sizes of pass.

# %%
page.show_table(figures.steps(runs["step"]))
page.say(
    "The last column sets the arithmetic that the model's products need against the core's best "
    f"rate on two large matrices, {runs['step'].facts['peak_gflops']:.0f} billion operations a second."
)

# %% [markdown]
# The kernel is about twice as fast as JAX, and 1.6 times in its worst round. Rounding its products to 16 bits adds over half again, which takes it past the peak, since that is a rate in fp32. These ratios depend on the processor, here an AMD one with AVX-512. The documents are cut to one length, which flatters torch and JAX: on real batches they must pad, and the kernel need not.
#
# ## Scoring
#
# Few-shot prompts are nearly all the same text. Here are two queries with two labels each, where numbers stand for tokens. The first four tokens are the demonstrations.

# %%
sequences = [np.array([1, 2, 3, 4, query, label]) for query in (5, 6) for label in (8, 9)]
tree = PrefixTree(sequences)
page.show_table(pd.DataFrame({"token": tree.tokens, "position": tree.depths}).T.rename(columns=str))
page.say(f"{sum(map(len, sequences))} tokens become {len(tree)} nodes of a tree.")

# %% [markdown]
# The model reads the nodes as one sequence, and each attends only to its ancestors. That gives the same numbers as reading each prompt alone. We check it live, on GPT-2 and a few film reviews.


# %%
@torch.no_grad()
def plain_score(context, label):
    """The log-probability of a one-token label, by the model's own forward pass."""
    ids = torch.tensor(model.encode([context + label])[0])
    return model.model(ids[None, :-1]).logits[0, -1].log_softmax(0)[ids[-1]].item()


model = page.if_available(lambda: LocalModel.load(scoring.MODEL, "cpu", "fp32", cache=False))
pairs = model and page.if_available(scoring.work)
if pairs:
    rng = np.random.default_rng(settings.seed)
    chosen = rng.choice(len(pairs) // 2, 1 if settings.profile == "smoke" else 4, replace=False)
    few = [pair for query in chosen for pair in pairs[2 * query : 2 * query + 2]]
    model.score(few[:1])  # the first pass also reads the weights from disk
    with Stopwatch("together") as together:
        shared = model.score(few)
    with Stopwatch("alone") as alone:
        plain = [plain_score(*pair) for pair in few]
    page.say(
        f"{len(few)} scores took {alone.cpu_seconds:.1f} s one by one, and "
        f"{together.cpu_seconds:.1f} s as a tree whose trunk had been read."
    )
    page.show_agreement(np.allclose(shared, plain, atol=1e-3), "sharing changes no score")

# %% [markdown]
# The benchmark has 200 such queries. lm-evaluation-harness, the usual tool, reads each prompt whole; we time it on eight and scale that up. CTranslate2 can keep the demonstrations in a cache, as we do, and we use it in that way. The last two rows round their numbers to gain speed.

# %%
page.show_table(figures.methods(runs["scoring"]), digits=0)

# %% [markdown]
# Sharing is nearly all of the gain. We read a fourteenth of the harness's tokens, and apply the output layer, with its 50,257 words, only where a label comes next. CTranslate2 comes close to us, and closer in 8-bit integers, where it still gives every prediction that we do.
#
# ## Generation
#
# SmolLM2-135M-Instruct writes 128 tokens for each of 32 SCAN prompts, which share all but their last line. Every method reads that prefix once: the peers copy its cache to each prompt.

# %% tags=["hide-input"]
generation = runs["generation"]
page.show_table(figures.methods(generation), digits=0)
page.show_figure(
    figures.parts(generation),
    "Most of the time of transformers' generate goes into attention. Ours needs a fifth as much there.",
)

# %% [markdown]
# Most of our lead is in attention. For each new token the peers read 32 copies of the cache, where we keep one, and all rows attend to it in a single product.
#
# llama.cpp runs code built for this processor's instructions, and writes the same text as the others. It is made for quantised weights, with which it about matches `generate`, but then most of its completions differ somewhere.

# %% [markdown]
# ## Writing the corpus
#
# The row `corpus` has no outside peer, since nobody has published a Calcutec generator. It sets `pelican calcutec generate` against <a data-page="03_language.ipynb">the plain Python that we showed</a>. That is timed on its first documents, and scaled up.

# %% tags=["hide-input"]
facts = runs["corpus"].facts
page.say(
    f"The command writes {facts['documents']:,} documents in {facts['ours']:.0f} s and "
    f"{facts['peak_megabytes']:.0f} MB, compiling included. Ten times as many take "
    f"{facts['tenfold_seconds']:.0f} s and {facts['tenfold_peak_megabytes']:.0f} MB. "
    "The plain version took "
    f"{facts['peer_measured_seconds']:.0f} s for {facts['peer_documents']}."
)

# %% [markdown]
# ## In the browser
#
# The playgrounds run our models in plain JavaScript. These are median seconds from a keystroke to the finished answer, beside transformers' `generate` on one thread. A *stall* is the longest time for which the page couldn't respond, and the megabytes are one model's weights as a page loads them.

# %% tags=["hide-input"]
in_browser = open_record("bench-playground")
page.show_table(in_browser["cases"].rename(columns=lambda name: name.replace("_", " ")), digits=2)
page.show_origin(in_browser)

# %% [markdown]
# The browser wins on the sum, which is a long answer to a short question. On the prompts, which are mostly reading, torch wins.
#
# ## What we found
#
# The large gains came from doing less: fewer steps, fewer tokens, fewer copies. They suit this book's work, with its tiny models and long shared prompts, and would shrink for prompts that share nothing. None of this has been measured on a GPU. <a data-page="../book/reference/inference.md">The reference</a> lists each technique.
#
# ## Exercises
#
# **1.** Count the tokens that a prefix tree reads for some lists of tokens. If the demonstrations have $d$ tokens and each query adds $q$, what does the saving tend to as the queries grow many?

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def nodes(sequences): ...


check(nodes)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def nodes(sequences):
    return len({tuple(row[: i + 1]) for row in sequences for i in range(len(row))})


print("It tends to a factor of 1 + d / q.")
check(nodes)
