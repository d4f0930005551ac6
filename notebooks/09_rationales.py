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
# **The answer.** Bueno et al. say that it takes two aids at once: a *rationale*, which works the problem step by step, and *markup*, which gives each repetition or digit a tag to hold on to. Their published completions bear this out. Their model is retired, and the two small open models that we tried, on our own wording of the prompts, fail with every one. But the idea works in a tiny model that is trained on it, once we add tags that start anywhere. One such model solves SCAN's length split, and three seeds of another learnt from sums of 5 digits to add 100. <!-- markup-scan-needs-both: rescored --> <!-- markup-addition-needs-both: rescored --> <!-- markup-trained-scan-solved: holds --> <!-- markup-trained-100-digits: inconclusive -->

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

# %% cellView="form" tags=["remove-cell"]
# @title On Colab: keep runs on Google Drive, so that they survive a disconnect
on_drive = False  # @param {type: "boolean"}
if on_drive:
    from pelican_lib import colab

    colab.keep_runs_on_drive()

# %% tags=["hide-input"]
import pelican_lib
from pelican_lib.experiments import ledger
from pelican_lib.experiments.markup import conditions, figures, stages
from pelican_lib.experiments.markup.rescored import figures as rescored
from pelican_lib.experiments.markup.rescored import stages as rescoring
from pelican_lib.experiments.markup.rescored.settings import Settings as RescoringSettings
from pelican_lib.experiments.markup.rescored.study import STUDY as RESCORED
from pelican_lib.experiments.markup.study import STUDY as PROMPTED
from pelican_lib.experiments.markup.t5.study import STUDY as T5
from pelican_lib.experiments.markup.trained import figures as trained
from pelican_lib.experiments.markup.trained import stages as training
from pelican_lib.experiments.markup.trained import trials
from pelican_lib.experiments.markup.trained.settings import Settings as TrainingSettings
from pelican_lib.experiments.markup.trained.study import STUDY as TRAINED
from pelican_lib.markup import display, prompts, scan_grammar, tagged
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.reporting import page
from pelican_lib.studies.estimates import accuracy
from pelican_lib.training import attention

scan, addition = Scan(), Addition()


def show_example(task, problem, variant):
    text = prompts.query(task, problem, variant, 1) + prompts.solution(task, problem, variant)
    page.show_html(display.text_html(task, text.partition("\n")[2]))


# %% [markdown]
# ## Two tasks that grow
#
# SCAN (Lake and Baroni, 2018) is a toy language of commands. `walk thrice` means `WALK WALK WALK`, and `jump around left` means `LEFT JUMP` four times. Each phrase is a *unit* of actions and a *count*, and that is nearly the whole interpreter.

# %%
page.show_source(scan_grammar.Phrase)

# %% tags=["hide-input"]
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
show_example(scan, command, Variant.BOTH)
show_example(addition, Sum(1853, 279), Variant.BOTH)

# %% [markdown]
# With markup, the model never has to count. It writes `8`, sees that the rationale asked for 8, and stops. It never has to find the third digit from the right either, only the digit after `C`. The markup is stripped from the answer, and what is left must match exactly.
#
# To learn which aid does the work, the paper takes each away in turn. It also *inverts* the two parts, so that the rationale comes too late to help. We add a variant with neither aid.
#
# ## The authors' completions, scored again
#
# The paper prompted `text-davinci-002`, and the authors published what it wrote. We download those files, work out each right answer with our own interpreter, and score them now. This is the paper's Table 1, with its additions below.

# %% tags=["hide-input"]
shipped = RESCORED.run("logs")
again = page.if_available(lambda: rescoring.run(RescoringSettings()))
page.show_table(rescored.summary(again or shipped))
if again:
    leads = [rescored.lead(again, "scan", rival) for rival in ("markup only", "rationale only")]
    page.show_leads("on SCAN the two aids together beat either alone", *leads)

# %% [markdown]
# Brackets are 95% intervals. Where there is a log, the paper's number lies inside our interval, with one exception. For markup alone the log scores less. Over a quarter of its completions are empty, so it may not be the run that the paper reports.
#
# One comparison in that table is not quite fair. No short command has a phrase such as `walk around left thrice`, which is 24 actions by itself, and most long ones do. The seventh example of the authors' SCAN prompts is `run around left thrice`, a command of the test split. All their prompts share it, so their ablations stand. But their fine-tuned models never saw such a phrase. Here are the two kinds of command apart.

# %%
page.show_table(rescored.by_phrase(shipped))

# %% [markdown]
# The fine-tuned models get no command with a new phrase right. On the known phrases, where nothing has leaked, the prompt with both aids still leads them, but by far less.
#
# ## Prompting an open model
#
# Now we prompt a model ourselves. By default it is a very small one, with a few problems, so that you can watch the method run. Set `model`, or `server` and `model`, with `profile = "full"`, and this section gives Table 1 and Figure 3 for a model of yours. <a data-page="../book/reference/markup.md">The reference</a> has examples.

# %% tags=["hide-input"]
planned = page.if_available(lambda: conditions.plan(settings))


def prompt_the_model():
    page.say(conditions.estimate(settings, planned))
    with stages.open_model(settings) as language_model:
        return stages.evaluate(settings, language_model, planned)


live = planned and page.if_available(prompt_the_model)

# %% tags=["hide-input"]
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

# %% [markdown]
# An exact match near zero says little, so the table also grades the steps. *Right steps* is the share of them that are right. *Next step* asks for one step after we have written all the earlier ones. *Right start* is how much of the answer comes before its first mistake.
#
# We recorded SmolLM2-360M on every variant, and SmolLM2-1.7B, in four bits a weight, on both aids and neither. Both read our wording of the prompts, and not the authors' own. Neither can do these tasks with it. The larger gets more steps right, but the smaller's first wrong step is usually its first or second, however long the problem is. So length is not what defeats it: it can't follow these prompts at all. A larger open model may well. Their tables are folded away here.

# %% tags=["hide-cell"]
for record in (PROMPTED.run("360m"), PROMPTED.run("1.7b")):
    page.show_text(record.settings["model"])
    page.show_table(figures.summary(record))
    page.show_origin(record)

# %% [markdown]
# ## Training on short commands
#
# A prompt can only work if the model is able to follow it. So we ask a cleaner question: if a model *has* mastered a format on short problems, which format carries over to long ones? We train <a data-page="04_training.ipynb">our tiny transformer</a> from nothing. It knows no English, so a rationale is only its content: each part's factors, count and unit. The output is the paper's, but the second part's counters have a prime, so that each part stops at its own count.

# %%
page.show_source(tagged.write_command, tagged.draw_shifts)

# %% [markdown]
# The *shift* is ours. In short commands only a bare turn is ever counted past 8, so in training the counters often start further on. A symbol that is `Given` is left out of the loss, since nothing could foretell it. The test has no shifts.

# %%
for shifts in ([0, 0], [9, 0]):
    example = tagged.write_command(scan.parse("jump left thrice and walk"), Variant.BOTH, shifts)
    print(*example.prompt, *example.completion)

# %% [markdown]
# Now we train one, which takes about two minutes of a CPU core, and let it write its answers freely.

# %%
run = training.run(TrainingSettings(task="scan", profile=settings.profile, seed=settings.seed))

# %% tags=["hide-input"]
score = accuracy(trials.read(run).query("arm == 'both' and long"))
page.say(f"With both aids it gets {score} per cent of {score.n:,} long commands right.")
page.show_leads("a tiny model gets over 90% of the long commands right", score.minus(90))

# %% [markdown]
# The records have every variant, on all the long commands. Each variant reads as many tokens, and masters the short commands.

# %% tags=["hide-input"]
scan_runs = [*TRAINED.runs("scan"), *TRAINED.runs("scan-fixed")]
page.show_table(trained.by_novelty(*scan_runs))

# %% tags=["hide-cell"]
page.show_origin(*scan_runs)

# %% [markdown]
# The paper's idea and ours each do a part. Markup carries a model to longer answers: on the known phrases every model with counters is right, and those without them lose their place. Our shifts carry it to the new phrase, on which both aids alone nearly always fail. The rationale matters less than it did for GPT-3. With it first, every seed solves the split. With none, or with it last, some seeds nearly do and others don't, and three seeds can't tell how often.
#
# Here is the model with both aids, beside one with no markup.

# %% tags=["remove-input"]
pelican_lib.load("scan").play(pelican_lib.load("scan-no-markup"))

# %% [markdown]
# ## Training on short sums
#
# For addition we keep the paper's limit of 5 digits, and its letters. The rationale fetches each digit by writing its letter first, with small letters for the second number. `c1` is a carry of one, `_` a digit that isn't there, and `>` starts the output.

# %%
example = tagged.write_sum(Sum(47, 85), Variant.BOTH)
print(*example.prompt, *example.completion)

# %% [markdown]
# GPT-3 knew its alphabet, but sums of 5 digits would never show our model a letter past `F`. So in training the letters start anywhere and jump about, and the question's digits are often shuffled.

# %%
page.show_source(tagged.write_sum, tagged.draw_places)

# %% [markdown]
# Each variant reads as many tokens, enough to master 5 digits, and is tested on the paper's lengths. Here are both tasks, with a faint line for each seed. Beside them stand the authors' GPT-3, and the paper's baseline, T5-base, which we fine-tuned on plain sums.

# %% tags=["hide-input"]
page.show_figure(
    trained.beside_gpt3(shipped),
    "With both aids, the trained models stay at the top at every length, above GPT-3. Without markup they fail soon after the training lengths, as T5 does.",
)
compared = [*TRAINED.runs("addition"), *TRAINED.runs("addition-fixed")]
page.show_table(trained.by_digits(*compared))
page.say(f"Each seed met {compared[0].settings['problems']} sums of each length.")

# %% tags=["hide-cell"]
page.show_origin(*compared, *T5.runs("one-pass"))

# %% [markdown]
# Without markup, a tiny model that has mastered 5 digits gets no sum of 6 or more right. Pretraining hardly helps: as the paper says, T5 learns the short sums and fails past 6 digits. Both aids fail too if the letters always start at `A`, since the model then sees too few of them. So the paper's tags make long sums possible, and our letters let a model learn them from short ones.
#
# With those letters and the rationale first, every seed is right at every length. With none, or with it last, a seed may get some way, and none gets all the way. Part of that gap may be ours, since only a rationale that comes first lets us shuffle the digits.
#
# ## From 5 digits to 100
#
# One trouble is left. A look-up that picks one digit out of ten may be drowned among two hundred. So for the longest sums we add noise to the attention of the global layers in training. The finished model is an ordinary one, and has never read more than 5 digits.

# %%
page.show_source(attention.noisy)

# %% tags=["hide-input"]
adders = TRAINED.runs("adder")
page.show_table(trained.long_sums(*adders), digits=0)
page.say(
    f"These are per cent right, of {adders[0].settings['problems']} sums of each length, and of "
    f"{adders[0]['hard']['kind'].value_counts().min()} of each hard kind at the greatest length."
)

# %% tags=["hide-cell"]
page.show_origin(*adders)

# %% [markdown]
# Here is the model, beside one that had a rationale and no markup. Try to make the first one fail.

# %% tags=["remove-input"]
pelican_lib.load("adder").play(pelican_lib.load("adder-no-markup"))

# %%
first_number = 31415926535897  # @param {type: "integer"}
second_number = 27182818284590  # @param {type: "integer"}
print(pelican_lib.load("adder").ask(f"{first_number} + {second_number}").answer)

# %% [markdown]
# ## What we found
#
# Markup carries a model past the lengths that it was shown, in the authors' completions and in models trained from nothing. The trained ones also need our tags that start anywhere: without those, they get 22% of the long commands right, and none of the long sums. With them, a tiny model goes much further than GPT-3 did. That is no fair race, since ours learn one task from many thousands of examples, and GPT-3 saw a handful. The rationale seems to make that reliable. But without it the seeds differ so much that three can't settle how large its share is. <!-- markup-trained-scan-solved: holds; 22 -->
#
# We have not reproduced the prompting result with a model that anyone can run. Our T5 agrees with the paper's, but one seed gives no verdict. Nor do three seeds of the tiny models, since the ledger asks five of a model that is so cheap to train. These are <a data-page="../book/ledger.md">the ledger's</a> rows, and <a data-page="10_verifying.ipynb">the next chapter</a> looks at how completions go wrong. <!-- markup-t5: inconclusive --> <!-- markup-trained-addition: inconclusive --> <!-- markup-trained-scan: inconclusive -->

# %% tags=["hide-input"]
names = ["scan-solved", "scan", "scan-augmentation", "100-digits", "addition"]
names = ["scan-needs-both", "addition-needs-both", "t5", *(f"trained-{name}" for name in names)]
page.show_rows(ledger.rows(*(f"markup-{name}" for name in names)))

# %% [markdown]
# ## Exercises
#
# **1.** Write SCAN's markup. `counted("LEFT JUMP", 2)` should be `"LEFT JUMP 1 LEFT JUMP 2"`. What must a model remember in order to stop, with the counters and without them?

# %% tags=["remove-output"]
from pelican_lib.exercises import check


def counted(unit, count): ...


check(counted)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 1
def counted(unit, count):
    return " ".join(f"{unit} {done}" for done in range(1, count + 1))


check(counted)

# %% [markdown]
# **2.** Write the markup of a number: 1853 is `"D 1 C 8 B 5 A 3"`. Why do the letters start at the right?


# %% tags=["remove-output"]
def lettered(number): ...


check(lettered)


# %% cellView="form" tags=["hide-cell"]
# @title Solution 2
def lettered(number):
    tagged_digits = zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", str(number)[::-1], strict=False)
    return " ".join(f"{letter} {digit}" for letter, digit in list(tagged_digits)[::-1])


check(lettered)
