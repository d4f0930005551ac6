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
# # Verifying rationales
#
# **The question.** When a model with <a data-page="09_rationales.ipynb">a rationale and markup</a> gets a long problem wrong, where does it go wrong? Bueno et al. inspect a few failures, and suggest that a program might check each step. What would such a program find?
#
# **The answer.** Mostly small slips. In their additions, the commonest is a digit that is misread, and hardly any column is added up wrongly. In SCAN without markup, the failures are of another kind: the plan is right, and the model loses its place while it carries the plan out. A verifier can also steer a model as it writes. With a small model that mends some steps, and almost no answers. <!-- markup-loops: rescored --> <!-- markup-few-slips: rescored -->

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
# Parameters of the guided decoding. None takes the profile's value.
profile = "quick"  # @param ["smoke", "quick", "full", "paper"]
seed = 0  # @param {type: "integer"}
model = None  # @param {type: "raw"}
tasks = None  # @param {type: "raw"}
problems = None  # @param {type: "raw"}
retries = None  # @param {type: "raw"}

# %%
from pelican_lib.experiments.markup.guided.settings import Settings

settings = Settings.from_notebook(globals())

# %% [markdown]
# ## One slip, by hand
#
# `verify` reviews a completion step by step. This helper shows the completion, with its first wrong step marked.

# %%
from pelican_lib.experiments.markup.guided.stages import guides
from pelican_lib.markup import addition_checks, authors, display, prompts, report
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import accepts, verify
from pelican_lib.reporting import page

scan, addition = Scan(), Addition()


def show_review(task, problem, completion):
    review = verify(task, problem, completion)
    page.show_html(display.review_html(task, task.instruction(problem, True), completion, review))


# %% [markdown]
# We take a right rationale and spoil it, so that it misreads one digit and then goes on faultlessly. Find the slip before you read the verdict under it.

# %%
problem = Sum(1853, 279)
right = prompts.solution(addition, problem, Variant.BOTH)
spoilt = right.replace(
    "B 5 and B 7. We add 1 + 5 + 7 = 13, write B 3", "B 8 and B 7. We add 1 + 8 + 7 = 16, write B 6"
)
show_review(addition, problem, spoilt.replace("B 3 A 2", "B 6 A 2"))

# %% [markdown]
# Every equation there is true. To catch the slip, the verifier has to do the sum itself, column by column, and compare each statement with its own. It reads the statements in the order in which they depend on each other: the digits, the terms, the total, the digit written and the carry. The first one that differs names the *kind* of fault. Later steps inherit that fault, so only the first is reported. Here is its core. `said` holds what a step's text claims, and `column` the truth.

# %%
page.show_source(addition_checks.false_statements)

# %% [markdown]
# For SCAN the statements are the split into phrases, their order, and each one's unit and count.

# %%
command = scan.parse("run opposite left twice after walk around right")
right = prompts.solution(scan, command, Variant.BOTH)
show_review(scan, command, right.replace("LEFT LEFT RUN", "LEFT RUN"))

# %% [markdown]
# Should we trust it? The tests inject faults of each kind into right rationales, and require the verifier to name the step and the kind. They also give it right rationales, on which it must stay silent, and arbitrary text, on which it must not crash.
#
# ## Why the authors' completions fail
#
# The verifier reads the authors' wording as well as ours. Here is the first wrong step of every wrong completion that has a rationale. First, the additions.

# %% tags=["hide-input"]
from pelican_lib.experiments.markup.guided.experiment import STUDY as GUIDED
from pelican_lib.experiments.markup.rescored import figures as rescored
from pelican_lib.experiments.markup.rescored.study import STUDY as RESCORED

record = RESCORED.run("logs")
sums, commands = (rescored.why_they_fail(record, task) for task in ("addition", "scan"))
page.show_table(sums)

# %% [markdown]
# There is no row for a wrong sum: no failure starts with the model adding its terms wrongly. It fails at clerical work. Without markup, nearly every completion first goes wrong by picking up the wrong digit. With markup that is still the commonest slip, but it is rare. Here is the first, as `text-davinci-002` wrote it.

# %%
rows = page.if_available(lambda: report.review_file(addition, authors.log("addition").file.fetch()))
if rows:
    slip = next(r for r in rows if r.review.fault and r.review.fault.kind == "misread_digit")
    show_review(addition, slip.problem, slip.completion)

# %% [markdown]
# Now SCAN.

# %% tags=["hide-input"]
page.show_table(commands)
page.show_origin(record)

# %% [markdown]
# Without markup, most wrong answers come after a rationale with nothing wrong in it. The model knows that it should write a unit eight times, and then writes it some other number of times, or loops until its tokens run out. With markup that hardly ever happens. This is the clearest evidence in the book for *why* markup helps.
#
# ### A right answer can have a wrong step
#
# Three additions with both aids end well and still raise an alarm. Rows 84 and 129 of the file say something false about the numbers' lengths, and then ignore it. Row 189 leaves a position out of its rationale, and has the right digit in its output. So a rationale is not always a faithful account of the answer.

# %% tags=["hide-output"]
if rows:
    for number in (84, 129, 189):
        show_review(addition, rows[number - 1].problem, rows[number - 1].completion)

# %% [markdown]
# To review completions of your own, put them in a table with the columns `instruction` and `completion`, and run `pelican score addition FILE`.
#
# ## Steering a model while it writes
#
# We can help a model in two strengths. The weaker guide knows only the *form* of a solution. At each token it takes the model's likeliest choice that keeps the text well formed. It never sees the problem, so whatever it gains is fair.
#
# The stronger guide checks each finished step. If the verifier rejects one, the model draws it again at random, up to `retries` times. This guide knows the answer. With enough retries it would lead a model that types at random to the right output, so we report its count of *interventions* beside its score. The library calls the guide for each token, and the guide may take a whole step back.

# %%
page.show_source(guides.VerifierGuide.__call__, accepts)

# %% tags=["hide-input"]
from pelican_lib.experiments.markup.conditions import own_conditions
from pelican_lib.experiments.markup.guided import figures, stages

language_model = page.if_available(lambda: stages.load_model(settings))
if language_model:
    live = stages.evaluate(settings, language_model, own_conditions(settings))
    page.show_table(figures.summary(live))
    page.say(figures.reading(live))

# %% [markdown]
# The recorded run has SmolLM2-360M, and 50 problems of each task. Its sums have only 4 to 6 digits, which gives the guides their best chance. The gains are paired with the unaided completion of the same problem.

# %% tags=["hide-input"]
for run in GUIDED.runs("short"):
    page.show_table(figures.summary(run))
    page.show_origin(run)

# %% [markdown]
# **Form alone gains nothing.** It ends the runaway SCAN outputs, so that none is cut off. But the model's first wrong step was well formed all along, and it stays wrong.
#
# **The verifier mends steps, and hardly any answers.** Most of its interventions are spent on the step at which it gives up. Drawing again helps when the right step is among the model's likely ones. For this model it seldom is. The authors' model failed by rare slips, which is the kind of fault that a second draw could mend, but we can no longer try it.

# %% [markdown]
# ## What we found
#
# In the authors' completions, the model's weakness is keeping its place, and markup removes most of that weakness. What is left with both aids is a scatter of slips, each of which a short program can find. Finding a fault is not mending it, though: no guide made a small model good at either task.
#
# That program is a solver in disguise. It works because we can do these two tasks without a model, and it says nothing about how to check a rationale where we can't. These are <a data-page="../book/ledger.md">the ledger's</a> rows.

# %% tags=["hide-input"]
from pelican_lib.experiments import ledger

page.show_rows(ledger.rows("markup-loops", "markup-few-slips"))

# %% [markdown]
# ## Exercises
#
# **1.** Write a verifier. `steps` has a model's digit and carry for each column of `first + second`, from the units up. Return the index of the first wrong step, or −1.

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def first_slip(first, second, steps): ...


check(first_slip)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def first_slip(first, second, steps):
    carry = 0
    for place, step in enumerate(steps):
        carry, digit = divmod(carry + first // 10**place % 10 + second // 10**place % 10, 10)
        if step != (digit, carry):
            return place
    return -1


check(first_slip)

# %% [markdown]
# **2.** Suppose that each column goes wrong independently, at one rate. Find that rate from the accuracy on sums of a given length. The paper has about 0.6 at 14 digits: what would it get at 100?


# %% tags=["remove-output"]
def slip_rate(accuracy, digits): ...


check(slip_rate)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def slip_rate(accuracy, digits):
    return 1 - accuracy ** (1 / digits)


print(f"{(1 - slip_rate(0.6, 14)) ** 100:.0%}. Small slips alone put a limit on length.")
check(slip_rate)
