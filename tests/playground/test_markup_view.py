"""The playgrounds of addition and SCAN as a reader uses them, on a phone."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pelican_lib

expect.set_options(timeout=30_000)
TYPED_SUMS = json.loads((Path(__file__).parents[1] / "cases" / "typed_sums.json").read_text())


@pytest.fixture(scope="module")
def sums():
    return pelican_lib.load("adder").play(pelican_lib.load("adder-no-markup")).light()


@pytest.fixture(scope="module")
def commands():
    return pelican_lib.load("scan").play(pelican_lib.load("scan-no-markup")).light()


def test_the_page_reads_a_typed_sum_as_python_does(visit):
    read = """(texts) => texts.map((text) => {
      try { return pelicanPlayground.parseSum(text).map(Number); }
      catch (error) { return error.message.includes("two whole numbers") ? null : error.message; }
    })"""
    found = visit("").evaluate(read, [case["typed"] for case in TYPED_SUMS])
    assert found == [case["numbers"] for case in TYPED_SUMS]


def test_a_shared_long_sum_shows_itself_and_its_progress_while_it_runs(visit, sums):
    assert "H 5 G 8 F 5" in sums  # the result of the first example, until the view starts
    page = visit(sums, f"?sum={'7' * 100}%2B{'8' * 100}")
    page.wait_for_function("document.querySelector('progress')?.value > 0")
    shown = page.locator(".playground").inner_text()
    assert "Working" in shown and "H 5 G 8 F 5" not in shown and "Right" not in shown
    expect(page.get_by_role("textbox")).to_have_value(f"{'7' * 100}+{'8' * 100}")


def test_both_verdicts_and_the_right_sum_are_on_the_first_screen(visit, sums):
    first, second = 31415926535897, 27182818284590
    page = visit(sums, f"?sum={first}%2B{second}")
    expect(page.get_by_role("status").last).to_contain_text("Wrong")
    correction = page.get_by_text("The right answer is")
    expect(correction).to_have_text(f"The right answer is {first + second}.")
    expect(correction).to_be_in_viewport()
    expect(page.locator("progress")).to_have_count(0)


def test_the_key_explains_the_first_step_of_the_sum_that_is_shown(visit, sums):
    page = visit(sums)
    expect(page.locator("li.rule").first).to_contain_text("A 6 a 8 c1 A 4")
    key = page.locator(".key").first
    expect(key).to_contain_text("“A 6 a 8 c1 A 4” says that 6 + 8 = 14: carry 1 (c1) and write 4")
    page.get_by_role("textbox").fill("12 + 3")
    expect(key).to_contain_text("“A 2 a 3 c0 A 5” says that 2 + 3 = 5")


def test_a_model_that_stops_early_is_said_to(visit, commands):
    page = visit(commands, "?command=walk+around+left+thrice")
    expect(page.locator("li.wrong")).to_contain_text("It stopped after 6 of 12")


@pytest.mark.parametrize(
    ("index", "found", "reason"),
    [
        (0, "RUN 3", "It should be “RUN 2”."),
        (0, ".", "It stopped too soon: this should be “RUN 2”."),
        (2, ".", "It stopped after 1 of 2: next is “RUN”."),
        (3, "JUMP JUMP", "It should stop after 1."),
    ],
)
def test_a_wrong_step_is_explained(visit, index, found, reason):
    steps = [["RUN", "2"], [">", "RUN"], ["RUN"], ["JUMP", "."]]
    given = [steps, index, found.split(), [2, 1]]
    assert visit("").evaluate("(given) => pelicanPlayground.whyWrong(...given)", given) == reason


def test_a_half_typed_sum_raises_no_alert(visit, sums):
    page = visit(sums)
    seen = """(texts) => Promise.all(texts.map((text, i) => new Promise((done) => setTimeout(() => {
      const alerts = document.querySelectorAll("[role=alert]").length;
      const input = document.querySelector("input");
      input.value = text;
      input.dispatchEvent(new Event("input"));
      done(alerts);
    }, 100 * i))))"""
    expect(page.get_by_role("status").first).to_contain_text("Right")
    assert not any(page.evaluate(seen, ["1", "12", "12 ", "12 +", "12 + ", "12 + 3"]))
    expect(page.get_by_role("status").first).to_have_text("Right: 15")
