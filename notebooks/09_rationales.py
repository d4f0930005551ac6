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
# # Rationales and markup
#
# **The question.** A model that has seen only short problems usually fails on long ones. Can the way that the examples are *written* carry it further, with no change to the model?
#
# **The answer.** Bueno et al. say that it takes two aids at once: a *rationale*, which works the problem step by step, and *markup*, which gives each repetition or digit a tag to hold on to. Their published completions bear this out when we score them again: 95% on long SCAN commands with both aids, and 15% at most with one. Their model is retired, so we can't prompt it. But we can train a tiny model on sums of five digits. With both aids it gets 80% right at fourteen digits. With the rationale alone, it fails at six.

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
# Any causal model on the Hugging Face hub, or the name of a server's model.
model = None  # @param {type: "raw"}
# An OpenAI-compatible address, such as "https://HOST/v1".
server = None  # @param {type: "raw"}
endpoint = "completions"  # @param ["completions", "chat"]
tasks = None  # @param {type: "raw"}
variants = None  # @param {type: "raw"}
problems = None  # @param {type: "raw"}
wording = "ours"  # @param ["ours", "authors"]

# %%
from pelican_lib.experiments.markup.settings import Settings

settings = Settings.from_notebook(globals())

# %% tags=["hide-input"]
from pelican_lib.experiments.markup import conditions, figures, stages
from pelican_lib.experiments.markup_rescored import figures as rescored
from pelican_lib.experiments.markup_rescored import stages as rescoring
from pelican_lib.experiments.markup_rescored.settings import Settings as RescoringSettings
from pelican_lib.experiments.markup_trained import figures as trained
from pelican_lib.experiments.markup_trained.stages import add
from pelican_lib.markup import display, prompts, scan_grammar, terse
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.records import open_record
from pelican_lib.reporting import page

scan, addition = Scan(), Addition()

# %% [markdown]
# ## Two tasks that grow
#
# SCAN (Lake and Baroni, 2018) is a toy language of commands. `walk thrice` means `WALK WALK WALK`, and `jump around left` means `LEFT JUMP` four times. Each phrase is a *unit* of actions and a *count*, and that is nearly the whole interpreter.

# %%
page.show_source(scan_grammar.Phrase)

# %%
command = scan_grammar.parse_command("jump around left twice after walk thrice")
short, long = scan_grammar.length_split()
page.show_text(f"{command}\n\n{' '.join(command.actions)}")
page.say(
    f"The language has {len(short) + len(long):,} commands. The *length split* shows a model only "
    f"those of at most 22 actions, and tests it on the other {len(long):,}."
)

# %% [markdown]
# Try to copy that answer without moving a finger along it. The hard part isn't the grammar. It is knowing how many times you have already written `LEFT JUMP`. The second task, addition, has the same trouble in another form: which digit is next? There the examples have at most 5 digits, and the test has up to 14.
#
# ## The two aids
#
# A rationale says what has to be done before it is done. Markup, in yellow below, keeps the place. In SCAN it counts the repetitions. In a sum it names each position with a letter.


# %%
def show_example(task, problem, variant):
    text = prompts.query(task, problem, variant, 1) + prompts.solution(task, problem, variant)
    page.show_html(display.text_html(task, text.partition("\n")[2]))


show_example(scan, command, Variant.BOTH)
show_example(addition, Sum(1853, 279), Variant.BOTH)

# %% [markdown]
# With markup, the model never has to count. It writes `8`, sees that the rationale asked for 8, and stops. It never has to find the third digit from the right either, only the digit after `C`. The markup is stripped from the answer, and what is left must match exactly.
#
# To learn which aid does the work, the paper takes each away in turn. It also *inverts* the two parts, so that the rationale comes too late to help. We add a variant with neither aid.

# %%
for variant in list(Variant)[1:]:
    page.say(f"**{variant.label.capitalize()}**")
    show_example(scan, scan.parse("walk twice and look"), variant)

# %% [markdown]
# We have three kinds of evidence, and we keep them apart: the authors' own completions, open models that we prompt, and small models that we train.
#
# ## The authors' completions, scored again
#
# The paper prompted `text-davinci-002`, and the authors published what it wrote. We download those files, work out each right answer with our own interpreter, and score them now. This is the paper's Table 1, with its additions below.

# %%
shipped = open_record("markup-rescored")
again = page.if_available(lambda: rescoring.run(RescoringSettings()))
page.show_table(rescored.summary(again or shipped))
if again:
    page.show_agreement(
        all(rescored.lead(again, "scan", v).low > 0 for v in ("markup only", "rationale only")),
        "on SCAN the two aids together beat either alone",
    )

# %% [markdown]
# Brackets are 95% intervals. Where there is a log, the paper's number lies inside our interval, with one exception. For markup alone the paper has 22.5, and we find 14.5. Over a quarter of that file's completions are empty, so it may not be the run that the paper reports. Either number is far below 95. The inverted prompt has no log.
#
# The paper's Figure 3 follows accuracy as the answer grows.

# %%
page.show_figure(
    rescored.accuracy_by_length(shipped),
    "Both aids together are ahead of either alone at every length, mostly far ahead.",
)

# %% tags=["remove-cell"]
table = rescored.summary(shipped)
assert table.loc[("scan", "rationale and markup"), "right"] == "380 of 400"
assert table.loc[("scan", "markup only"), "rescored"].startswith("14.5")
assert int(table.loc[("scan", "markup only"), "empty"]) > 100
sums = rescored.rows_of(shipped, "addition", "rationale and markup")
assert sums[sums["length"] == 14]["correct"].agg(["sum", "size"]).tolist() == [16, 23]

# %% [markdown]
# With both aids, 16 of the 23 sums with 14 digits are right, which fits the paper's 60%. There are few problems of each length, so the bands are wide. The addition file with both aids shares no sum with the other two, so that comparison is not paired.
#
# ## Prompting an open model
#
# Now we prompt a model ourselves. By default it is a very small one, with a few problems, so that you can watch the method run. Set `model`, or `server` and `model`, with `profile = "full"`, and this section gives Table 1 and Figure 3 for a model of yours. [The reference](../book/reference/markup.md) has examples.

# %%
planned = page.if_available(lambda: conditions.plan(settings))


def prompt_the_model():
    page.say(conditions.estimate(settings, planned))
    with stages.open_model(settings) as language_model:
        return stages.evaluate(settings, language_model, planned)


live = planned and page.if_available(prompt_the_model)

# %%
if live:
    first = live["outcomes"].iloc[0]
    page.show_text(f"{settings.model}, on: {first['instruction']}")
    page.show_html(display.text_html(planned[0].task, first["completion"].strip()))
    page.show_table(figures.summary(live))
    if warning := figures.reasoning_warning(live):
        page.say(warning)
    if settings.problems >= 20:
        page.show_figure(figures.accuracy_by_length(live), "Exact match against length, live.")
        page.show_figure(figures.steps_by_length(live), "The measures of the steps, live.")
    page.show_agreement(
        live["outcomes"]["correct"].mean() < 0.5,
        "a small open model seldom gets a long answer right",
    )

# %% [markdown]
# An exact match near zero says little, so the table also grades the steps. *Right steps* is the share of them that are right. *Next step* asks for one step after we have written all the earlier ones. *Right start* is how much of the answer comes before its first mistake.
#
# The book ships no larger run of a prompted model, so its ledger makes no claim about one. Any that you [record](../book/rerun.md#the-book-from-your-own-records) will appear here.

# %%
for record in figures.records():
    page.show_table(figures.summary(record))
    page.show_origin(record)

# %% [markdown]
# ## Training on short sums
#
# A prompt can only work if the model is able to follow it. So we ask a cleaner question: if a model *has* mastered a format on short problems, which format carries over to long ones? We train a tiny transformer from nothing on each variant, with sums of at most 5 digits. It knows no English, so we keep only the content of each step. Here `c1` is a carry of one, and `>` starts the output.

# %%
for variant in Variant:
    example = terse.write_sum(Sum(47, 85), variant)
    page.show_text(f"{variant.label + ':':22}{' '.join(example.prompt + example.completion)}")

# %% [markdown]
# Sums of 5 digits would never show a letter past `F`. So in training the letters start at random, and sometimes jump. That departs from the paper, whose model knew its alphabet already. Every variant gets the same model, steps and count of tokens. Then each writes its answers freely, for 200 new sums of each length.

# %%
runs = trained.records("addition")
page.show_figure(
    trained.accuracy_by_length(*runs),
    "With both aids, accuracy falls slowly from 100 to 80 at 14 digits. With the rationale alone it drops from 100 to 0 at 6 digits. The others are at 0 throughout.",
)
page.show_table(trained.summary(*runs), digits=0)
page.show_origin(*runs)

# %% [markdown]
# Two models master the training lengths, and they then part completely. With the rationale alone, one more digit takes the model from 100% to 0. With markup too, it still gets 80% at 14 digits, where the paper's prompted model gets about 60%.
#
# The other three rows are not evidence about length. In this budget those models never learn to add even 4 digits, since they must start with the leftmost digit and so foresee every carry. They show that a rationale makes addition far quicker to learn. They can't show how a well-trained model without one would extrapolate. Each row is one training seed.

# %% tags=["remove-cell"]
scores = trained.summary(*runs)
both, bare = scores.loc["rationale and markup"], scores.loc["rationale only"]
assert both[5] == bare[5] == 100 and bare[6] == 0 and abs(both[14] - 80) < 1
assert scores.loc[["markup only", "inverted", "neither"]].max(axis=None) == 0

# %% [markdown]
# The model with both aids ships with the book. Give it a sum of your own, of up to 14 digits.

# %%
first_number = 31415926535897  # @param {type: "integer"}
second_number = 27182818284590  # @param {type: "integer"}

answer = add(open_record("markup-trained-addition"), [Sum(first_number, second_number)]).iloc[0]
page.show_text(f"{answer['prompt']}\n\n{answer['completion']}")
page.say(f"That is {'right' if answer['correct'] else 'wrong'}: {first_number + second_number:,}.")

# %% [markdown]
# ## What we found
#
# The authors' own completions support their claim, and agree with all their numbers but one. A tiny trained model shows the same thing independently: a rationale teaches the method, and markup is what carries it to new lengths.
#
# We have not reproduced the prompting result with a model that anyone can run, nor the paper's fine-tuned T5. [The next chapter](10_verifying.ipynb) looks at how the completions go wrong.
#
# ## Exercises
#
# **1.** What is the longest SCAN command, and what is the largest count that its markup needs? Does any short command need that count too?

# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
longest = max(long, key=lambda each: len(each.actions))
most = {
    name: max(p.count for c in s for p in c.parts) for name, s in (("short", short), ("long", long))
}
page.say(
    f"`{longest}` has {len(longest.actions)} actions. Counts go up to {most['long']} in the long "
    f"commands and {most['short']} in the short ones, so markup needs no new token at test time."
)

# %% [markdown]
# **2.** Add a third task: reversing a word. Its markup numbers the letters. Write the six methods of `Task`, and show a worked example. Then `stages.run(settings, tasks=[Reversal()])` gives your model's table for it.

# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
from pelican_lib.markup.task import Task


class Reversal(Task):
    name, markup_pattern = "reversal", r"\b\d+\b"

    def demonstrations(self):
        return ["cat", "soup", "plate"]

    def problems(self, count, rng):
        return ["".join(rng.choices("abcdefghij", k=rng.randint(8, 14))) for _ in range(count)]

    def tagged(self, word, markup):
        return [f"{i} {letter}" if markup else letter for i, letter in enumerate(word, 1)]

    def instruction(self, word, markup):
        return "reverse " + " ".join(self.tagged(word, markup))

    def explanation(self, word, markup):
        return [f"Next from the end is {each}." for each in self.tagged(word, markup)[::-1]]

    def output(self, word, markup):
        return " ".join(self.tagged(word, markup)[::-1])

    def strip(self, output):
        return [word for word in output.split() if not word.isdigit()]


assert Reversal().strip(Reversal().output("pelican", markup=True)) == list("nacilep")
show_example(Reversal(), "soup", Variant.BOTH)
