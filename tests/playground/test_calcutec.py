"""Calcutec's playground, held to the labels with which its tasks were drawn."""

import itertools

import pytest
from playwright.sync_api import expect

import pelican_lib
from pelican_lib.calcutec import tasks
from pelican_lib.errors import PelicanError
from pelican_lib.playground import calcutec

expect.set_options(timeout=30_000)

SHOTS = (0, 2, 4, 6, 8, 12, 16)
LABELS = (["r1", "r2"], ["r2", "r1"], ["r3", "r4"], ["r4", "r3"])
# What the panels say if a model gives either verbalizer at once. No verdict depends on the model.
PANELS = """([spec, choices]) => choices.map((choice) => {
  const p = pelicanPlayground;
  choice.task = spec.tasks[choice.task];
  const text = p.builtInPrompt(choice), prompt = p.readPrompt(spec, text);
  const truth = p.groundTruth(spec, prompt, choice), words = p.calcutecQuestion(spec, text).prompt;
  const said = choice.labels.map((word) => {
    const odds = p.oddsPanel(spec, words, truth, { written: [word], odds: new Map([[word, 1]]) });
    const chains = p.chainPanels(spec, prompt.at(-1), truth, [word], false);
    return [odds.querySelector("[role=status]").textContent, chains.querySelector("li").className,
      [...chains.querySelectorAll(".proofs li:last-child")].map((li) => li.textContent)];
  });
  return [text, said];
})"""


@pytest.fixture(scope="module")
def model():
    return pelican_lib.load("calcutec")


@pytest.fixture(scope="module")
def box(model):
    return model.play(pelican_lib.load("calcutec-unstable"))


@pytest.fixture
def page(visit, box):
    return settled(visit(box.light()))


def settled(page):
    page.wait_for_selector(".result[aria-busy=false]")
    return page


def verdict(page):
    return settled(page).get_by_role("status").inner_text()


def press(page, name):
    page.get_by_role("button", name=name).click()


def prompt_in(page):
    return page.get_by_role("textbox").input_value()


def true_class(world, shown, query):
    """From the pools of inputs that the exam draws from, and not from any checker."""
    drawn = tasks.draw_tasks(world, "single", "branching-3", calcutec.TASKS, world.seed)
    (task,) = (each for each in drawn if [f"x{a}" for (a,) in each.classes] == shown["atoms"])
    number = task.inputs.premises.index(tuple(sorted(int(x[1:]) for x in query.split()[:-1])))
    (label,) = (label for label, pool in enumerate(task.pools) if number in pool)
    return label


def test_every_built_in_prompt_at_every_setting_gets_its_true_label(page, model, box):
    world, choices, classes = model.language.world, [], []
    for number, task in enumerate(box.spec["tasks"]):
        for place, query in enumerate(task["queries"]):
            label = true_class(world, task, query)
            for shots, is_plain, labels in itertools.product(SHOTS, (False, True), LABELS):
                choice = {"task": number, "query": place, "shots": shots, "labels": labels}
                choices.append(choice | {"isPlain": is_plain})
                classes.append((label, task["atoms"][label]))
    found = page.evaluate(PANELS, [box.spec, choices])
    assert len(found) > 1500

    for choice, (label, atom), (text, said) in zip(choices, classes, found, strict=True):
        right, wrong = choice["labels"][label], choice["labels"][1 - label]
        proofs = [f"{right} stands for {atom}"]
        assert said[label] == [f"It answers {right}, which is right.", "leap", proofs]
        assert said[1 - label] == [f"It answers {wrong}, which is wrong.", "wrong", proofs]

        # Python is told no task. It may leave the answer open, but never names the wrong one.
        if choice["shots"]:
            assert f"{atom} is {right}" in (proof := model.proof(text))
            assert proof.startswith("The prompt fits several") or proof.endswith(right)
            (step,) = model.language.check(text, [right])
            assert step.status in ("leap", "undecided") or f", if {right} stands" in step.reason
            (step,) = model.language.check(text, [wrong])
            assert step.status in ("wrong", "undecided")


@pytest.mark.parametrize("form", ["chains of thought", "plain"])
def test_the_chosen_task_decides_where_two_demonstrations_fit_several(page, model, box, form):
    task = next(each for each in box.spec["tasks"] if each["atoms"] == ["x11", "x14"])
    page.get_by_label("Task").select_option("r1 is x11, r2 is x14")
    page.get_by_label("Demonstrations").select_option("2")
    page.get_by_label("Written as").select_option(form)
    for query in task["queries"]:
        assert prompt_in(page).endswith(query)
        right = f"r{1 + true_class(model.language.world, task, query)}"
        is_right = model.ask(prompt_in(page)).answer == right
        assert verdict(page).endswith("right." if is_right else "wrong.")
        assert (
            is_right or "does follow" not in page.locator("ol").first.inner_text().split("\n")[-1]
        )
        press(page, "Another query")


def test_a_typed_prompt_that_fits_several_tasks_gets_no_verdict(page):
    page.get_by_role("textbox").fill("x6 x19 x7 -> r1 ;\nx27 x25 x19 -> r2 ;\nx4 x6 x31 ->")
    assert "which" not in verdict(page)
    expect(page.locator(".basis")).to_contain_text("fits several tasks, which disagree")
    expect(page.locator("li.undecided")).to_have_count(1)


def test_labels_that_contradict_each_other_leave_no_right_answer(page):
    page.get_by_role("textbox").fill(prompt_in(page).replace("r1", "r2", 1))
    assert "which" not in verdict(page)
    expect(page.locator(".basis")).to_contain_text("no answer is right")


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        (1, ";", ""),
        (4, ";", ""),
        (4, ";", ","),
        (2, "->", "-> ->"),
        (5, "->", "-> ->"),
        (3, "->", ""),
        (3, ",", ""),
        (2, ";", "; ;"),
        (5, "->", "-> r1"),
    ],
)
def test_a_typo_is_refused_with_its_line_in_the_page_and_in_python(page, model, line, old, new):
    lines = prompt_in(page).split("\n")
    lines[line - 1] = lines[line - 1].replace(old, new, 1)
    with pytest.raises(PelicanError, match=f"^Line {line}: ") as refusal:
        model.check("\n".join(lines))
    page.get_by_role("textbox").fill("\n".join(lines))
    shown = page.get_by_role("alert").inner_text()
    assert shown.replace("“", "`").replace("”", "`") == str(refusal.value)
    assert not page.locator(".wrong").count()


@pytest.mark.parametrize("typed", ["x7 x18 -> x0 , x0 x8 ->", "x7 x18 -> x0"])
def test_steps_that_the_reader_typed_are_not_marked_as_the_models(page, model, typed):
    text = prompt_in(page).rpartition("\n")[0] + typed
    page.get_by_role("textbox").fill(text)
    steps = settled(page).locator("ol").first.locator(".words").all_inner_texts()
    assert steps == [step.step for step in model.language.check(text, written(model, text))]
    assert "x7 x18 -> x0" not in steps


def written(model, text):
    return model.ask(text).completion.split()


def test_the_opening_is_solved_flipped_or_not_and_the_control_only_guesses(page):
    assert verdict(page) == "It answers r1, which is right."
    press(page, "Flip the labels")
    assert verdict(page) == "It answers r2, which is right."
    page.get_by_label("In plain words").check()
    expect(page.locator("li.rule").last).to_contain_text("follows r2, a word that here means fact")
    page.get_by_label("Model trained on").select_option("unstable pronouns")
    assert verdict(page) == "It is unsure, and guesses r1, which is wrong."
    press(page, "Flip the labels")
    assert verdict(page) == "It is unsure, and guesses r2, which is wrong."


def test_a_right_answer_at_near_even_odds_is_not_shown_as_a_success(page):
    page.get_by_label("Model trained on").select_option("unstable pronouns")
    press(page, "Another query")
    assert verdict(page).endswith("which happens to be right.")
    assert not page.locator("p.rule").count()


def test_the_fourth_query_is_the_first_with_a_wrong_step(page):
    for _ in range(3):
        assert not settled(page).locator("li.wrong").count()
        press(page, "Another query")
    assert verdict(page).endswith("wrong.") and page.locator("li.wrong").count()


def test_a_model_loads_when_it_is_chosen_and_the_others_answer_goes_at_once(page):
    assert page.evaluate("Object.keys(pelicanModels).length") == 1
    switch = """(menu) => {
      menu.selectedIndex = 1;
      menu.dispatchEvent(new Event("change"));
      return document.querySelector(".result").textContent;
    }"""
    assert page.get_by_label("Model trained on").evaluate(switch) == "Loading the model…"
    assert settled(page).evaluate("Object.keys(pelicanModels).length") == 2


def test_a_reload_keeps_the_menus_the_labels_and_the_query(page):
    def state():
        menus = [each.input_value() for each in settled(page).get_by_role("combobox").all()]
        return menus, prompt_in(page), page.locator(".playground").inner_text()

    for label in ("Task", "Demonstrations", "Written as", "Model trained on"):
        page.get_by_label(label).select_option(index=1)
    for name in ("Flip the labels", "Rare pronouns", "Another query"):
        press(page, name)
    before = state()
    assert before[0][0].startswith("r4 is")
    page.reload()
    assert state() == before


def test_no_control_throws_away_a_typed_prompt(page):
    typed = "x6 x19 x7 -> r1 ; x4 x6 x31 ->"
    page.get_by_role("textbox").fill(typed)
    for label in ("Task", "Demonstrations", "Written as"):
        page.get_by_label(label).select_option(index=1)
        page.reload()
        press(page, "Back to what I typed")
        assert prompt_in(page) == typed
    press(page, "Another query")
    press(page, "Back to what I typed")
    assert prompt_in(page) == typed


def test_shuffling_keeps_the_words_and_the_box_always_shows_the_query(page):
    for shots in ("4", "16"):
        page.get_by_label("Demonstrations").select_option(shots)
        before = prompt_in(page)
        press(page, "Shuffle")
        assert sorted(prompt_in(page).split()) == sorted(before.split())
        assert (
            settled(page).get_by_role("textbox").evaluate("t => t.scrollHeight <= t.clientHeight")
        )
