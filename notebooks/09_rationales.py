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
# **The answer.** Bueno et al. say that it takes two aids at once: a *rationale*, which works the problem step by step, and *markup*, which gives each repetition or digit a tag to hold on to. Their published completions bear this out when we score them again: 95% on long SCAN commands with both aids, and 15% at most with one. Their model is retired, and the small open models that we prompted fail with every prompt. But we can train a tiny model on sums of five digits. With both aids, and practice with all the letters, it gets all 200 of our test sums right at fourteen digits. With the rationale alone, it fails at six.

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
import pelican_lib
from pelican_lib.experiments.markup import conditions, figures, stages
from pelican_lib.experiments.markup_rescored import figures as rescored
from pelican_lib.experiments.markup_rescored import stages as rescoring
from pelican_lib.experiments.markup_rescored.settings import Settings as RescoringSettings
from pelican_lib.experiments.markup_trained import figures as trained
from pelican_lib.markup import display, prompts, scan_grammar, terse
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.records import open_record
from pelican_lib.reporting import intervals, page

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
# Now we prompt a model ourselves. By default it is a very small one, with a few problems, so that you can watch the method run. Set `model`, or `server` and `model`, with `profile = "full"`, and this section gives Table 1 and Figure 3 for a model of yours. <a data-page="../book/reference/markup.md">The reference</a> has examples.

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
# Here are two recorded runs, each with 50 problems of each task. SmolLM2-360M tries every variant. SmolLM2-1.7B, in four bits a weight under llama.cpp, tries both aids and neither.

# %%
for record in reversed(figures.records()):
    page.show_text(record.settings["model"])
    page.show_table(figures.summary(record))
    page.show_origin(record)

# %% [markdown]
# Neither model can do these tasks. Of their 700 completions, two are right, so the exact match can't tell one prompt from another. The steps show that size helps. With both aids, the larger model has 25% of its addition steps right where the smaller has 9%, and 36% against 26% on SCAN. A long answer needs nearly every step, so both are far from it.

# %%
smaller, larger = open_record("markup-360m"), open_record("markup-1.7b")
page.show_figure(
    figures.steps_by_length(smaller),
    "For SmolLM2-360M, the first wrong step is about the second at every length. Markup changes nothing on SCAN, and helps a little on addition.",
)

# %% [markdown]
# This is the smaller model, with a handful of problems at each length. Its first wrong step is usually the first or second, however long the problem is. So length is not what defeats it: it can't follow the method at all. Markup does give it 7 points more right steps on addition, with an interval from 4 to 10. On SCAN it gives none, as we should expect, since there the markup is only in the last step.

# %% tags=["remove-cell"]
small, large = smaller["outcomes"], larger["outcomes"]
steps = {key: rows.to_numpy() for key, rows in small.groupby(["task", "variant"])["right_steps"]}
on_sums, on_scan = (
    intervals.mean(steps[task, "both"] - steps[task, "rationale_only"]).percent()
    for task in ("addition", "scan")
)
assert f"{on_sums:.0f}" == "7 [4, 10]" and on_scan.low < 0 < on_scan.high
explained = small[small["variant"].isin(["both", "rationale_only"])]
assert (explained["first_wrong_step"] <= 2).mean() > 0.8
assert len(small) + len(large) == 700 and small["correct"].sum() + large["correct"].sum() == 2
shares = [
    t.query("variant == 'both'").groupby("task")["right_steps"].mean() for t in (small, large)
]
assert [(100 * share).round().tolist() for share in shares] == [[9, 26], [25, 36]]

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
runs = trained.records("addition", "jumps")
page.show_figure(
    trained.accuracy_by_length(*runs),
    "With both aids, accuracy stays at 100 up to 14 digits. Without markup it drops to 0 at 6 digits. With markup and no rationale before the output, it fades to 0.",
)
page.show_table(trained.summary(*runs), digits=0)
page.show_origin(*runs)

# %% [markdown]
# Four models master the training lengths, and they then part completely. Without markup, one more digit takes a model to 0, whether or not it has a rationale. With markup and a rationale that comes too late, it fades: about 40% at 6 digits, and nothing at 12. With both aids in the right order it makes no mistake up to 14 digits, where the paper's prompted model gets about 60%.
#
# The row for markup alone is not evidence about length. That model must start with the leftmost digit, and so foresee every carry. It had only begun to learn that when its budget ended. Each row is one training seed, so the ledger calls this inconclusive.
#
# ### Do the random letters matter?
#
# Here are the models with markup again, trained on *fixed* letters that always start at `A`, as in the paper's prompt. One more has letters that start at a random *offset* and never jump.

# %%
plainer = [*trained.records("addition", "fixed"), *trained.records("addition", "offset")]
page.show_table(trained.summary(*plainer), digits=0)
page.show_origin(*plainer)

# %% [markdown]
# They are essential. With fixed letters all three models master 5 digits, markup alone included, and none gets past them. They have never read a `G`, nor a digit after an `F` in a question. An offset shows every letter, and gains just one digit, presumably because that model has never had to tell apart two letters that lie far from each other. So markup is not enough by itself. It works for a model that already knows its alphabet, which a pretrained one does and ours has to be taught.

# %% tags=["remove-cell"]
scores = trained.summary(*runs, *plainer)
assert scores.loc["rationale and markup"].min() == 100 and scores.loc["markup only", 5] < 50
assert scores.loc[["rationale only", "inverted", "neither"], 5].min() > 90
assert scores.loc[["rationale only", "neither"], 6].max() == 0 == scores.loc["inverted", 12]
assert abs(scores.loc["inverted", 6] - 40) < 2
offset = scores.loc["rationale and markup, offset letters"]
fixed = scores.filter(like="fixed", axis=0)
assert len(fixed) == 3 and fixed[5].min() == 100 and fixed[6].max() == 0
assert offset[6] > 95 and offset[7] == 0

# %% [markdown]
# ### Try it
#
# The model with both aids and jumping letters ships with the book, and runs here in your browser. Beside it is one that had the rationale and no markup. Neither has read a number of more than 5 digits.

# %%
pelican_lib.load("adder").play(pelican_lib.load("adder-no-markup"))

# %% [markdown]
# Add one digit at a time, and see where the second model loses its place. Then try to make the first one fail: long carries, repeated digits and very unequal lengths were rare in its training. In a notebook, `ask` does the same.

# %%
first_number = 31415926535897  # @param {type: "integer"}
second_number = 27182818284590  # @param {type: "integer"}
print(pelican_lib.load("adder").ask(f"{first_number} + {second_number}").answer)

# %% [markdown]
# ## Training on short commands
#
# We do the same for SCAN, on its own length split. There are no letters here, so nothing is augmented. The test has 200 commands of each length, or all of them where SCAN has fewer.

# %%
on_commands = trained.records("scan")
page.show_figure(
    trained.accuracy_by_length(*on_commands),
    "All five models master the short commands. Those with markup get most commands of 24 and 25 actions right, and few longer ones.",
)
page.show_origin(*on_commands)

# %% [markdown]
# Every model masters the short commands. Beyond them the curves are jagged, which suggests that length is not the real trouble. On reading the failures, we found that nearly all contain a phrase such as `walk around left thrice`. That alone is 24 actions, so no short command has it. Here is the test again, split in that way.

# %%
page.show_table(trained.by_novelty(*on_commands))

# %% [markdown]
# Where the phrases are known and only the length is new, markup is enough: 100%, against 26% with a rationale alone and 6% with neither. A rationale adds nothing to it, so the paper's finding that *both* are needed doesn't hold for these models. They have learnt the grammar from thousands of examples, and need no plan.
#
# A new phrase defeats them all. The model with both aids plans it rightly, as `LEFT WALK 12`, and then seldom manages to count past 8. In training, a count went that far only for a bare turn. GPT-3 was not put to that test: the seventh example of the authors' SCAN prompts is `run around left thrice`, a command of the test split. All of their prompts share it, so their ablations are fair. Their fine-tuned baselines never saw such a phrase.
#
# Give the models a command. Try a long one, and then one with that phrase.

# %%
pelican_lib.load("scan").play(pelican_lib.load("scan-no-markup"))

# %% tags=["remove-cell"]
assert trained.summary(*on_commands)[22].min() > 99
novelty = trained.by_novelty(*on_commands).map(lambda cell: int(cell.split()[0]))
known, new = novelty.iloc[:, 1], novelty.iloc[:, 2]
assert (
    known[["markup only", "rationale only", "neither"]].tolist() == [100, 26, 6] and new.max() == 0
)
failed = on_commands[0]["outcomes"].query("variant == 'both' and not correct")["completion"]
assert failed.str.contains(r" 12 .*>").mean() > 0.9 and failed.str.contains(r" 9 ").mean() < 0.5

# %% [markdown]
# ## What we found
#
# The authors' own completions support their claim, and agree with all their numbers but one. A tiny trained adder shows the same thing independently: a rationale teaches the method, and markup carries it to new lengths, once the model knows all the letters. On SCAN, markup alone does that, but only for phrases that the model has met.
#
# We have not reproduced the prompting result with a model that anyone can run: up to 1.7 billion weights, ours can't follow the method. Nor have we run the paper's fine-tuned T5. <a data-page="10_verifying.ipynb">The next chapter</a> looks at how the completions go wrong.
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
    f"commands and {most['short']} in the short ones, so markup needs no new token at test time. "
    "But a short command gets that far only with `turn around left thrice`, or its mirror image."
)

# %% [markdown]
# **2.** Add a third task: reversing a word. Its markup numbers the letters. Write the methods of `Task`, and show a worked example. Then `stages.run(settings, tasks=[Reversal()])` gives your model's table for it.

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
