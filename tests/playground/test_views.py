"""The playgrounds as a reader uses them."""

import json
import math

import pytest
from playwright.sync_api import expect

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.playground import bound
from pelican_lib.playground.box import Playground
from pelican_lib.publishing.ledger_page import ledger_page
from pelican_lib.reporting.verdicts import Claim, Verdict
from pelican_lib.theory import expectation, worlds

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def boxes():
    pairs = {"sum": "adder adder-no-markup", "command": "scan scan-no-markup"}
    pairs["prompt"] = "calcutec calcutec-unstable"
    loaded = {kind: [*map(pelican_lib.load, names.split())] for kind, names in pairs.items()}
    return {kind: first.play(second).light() for kind, (first, second) in loaded.items()}


def status(page):
    return page.get_by_role("status").first


def test_a_typed_sum_is_worked_and_its_address_can_be_shared(visit, boxes):
    page = visit(boxes["sum"])
    expect(status(page)).to_have_text("Right: 58598744")
    expect(page.locator("li.wrong")).to_have_count(1)  # the model without markup
    page.keyboard.press("Tab")
    page.keyboard.type("123456+654321")
    expect(status(page)).to_have_text("Right: 777777")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    expect(status(visit(boxes["sum"], "?" + page.url.partition("?")[2]))).to_contain_text("777777")


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("sum", " ", "The input is empty"),
        ("sum", "1" * 101 + "+1", "100 digits at most, not 101"),
        ("sum", "<img src=x onerror=alert(1)>", "“<img src=x onerror=alert(1)>” is not a sum"),
        ("command", "jump <b>high</b>", "“<b>high</b>” is not a word"),
        ("command", "turn twice", "not a SCAN command"),
        ("prompt", "x1 x40 ->", "“x40” is not a word"),
        ("prompt", "x1 " * 600, "601 tokens, and the limit is 512"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_input_gets_a_plain_message(visit, boxes, kind, text, message):
    page = visit(boxes[kind])
    page.get_by_role("textbox").fill(text)
    expect(page.get_by_role("alert")).to_contain_text(message)
    assert not page.locator("img, .refusal *").count()


def test_flipping_the_labels_flips_the_answer_and_models_load_when_needed(visit, boxes):
    page = visit(boxes["prompt"])
    expect(status(page)).to_have_text("It answers r1, which is right.")
    expect(page.locator("li.rule")).not_to_have_count(0)
    page.get_by_role("button", name="Flip the labels").press("Enter")
    expect(status(page)).to_have_text("It answers r2, which is right.")
    page.get_by_label("In plain words").check()
    expect(page.locator("li.rule").last).to_contain_text("follows r2, a word that here means fact")
    before = page.get_by_role("textbox").input_value()
    page.get_by_role("button", name="Shuffle").click()
    assert sorted(page.get_by_role("textbox").input_value().split()) == sorted(before.split())

    assert page.evaluate("Object.keys(pelicanModels).length") == 1
    page.get_by_label("Model trained on").select_option("unstable pronouns")
    page.wait_for_function("Object.keys(pelicanModels).length === 2")


def test_without_javascript_the_example_shows_and_far_down_a_page_nothing_loads(visit, boxes):
    still = visit(boxes["sum"], java_script_enabled=False)
    assert "H 5 G 8 F 5 E 9 D 8 C 7 B 4 A 4 ." in still.locator("table").inner_text()
    page = visit(f'<div style="height: 5000px"></div>{boxes["sum"]}')
    page.wait_for_timeout(300)
    assert page.evaluate("globalThis.pelicanModels") is None
    page.locator(".playground").scroll_into_view_if_needed()
    expect(status(page)).to_contain_text("Right")


def test_a_notebooks_playground_holds_the_model_that_was_just_trained(browser):
    model = pelican_lib.load(
        pelican_lib.run("markup-trained", profile="smoke", variants="inverted")
    )
    with browser.new_page() as page:
        page.set_content(model.play()._repr_mimebundle_()["text/html"])
        page.get_by_role("textbox").fill("12 + 34")
        expect(status(page)).to_have_text(f"Wrong: {model.ask('12 + 34').answer or 'no answer'}")
    other = pelican_lib.run("markup-trained", profile="smoke", variants="both", recipe="paper")
    with pytest.raises(PelicanError, match="only a model of the recipe `fast`"):
        pelican_lib.load(other).play()


def test_the_bounds_sliders_show_the_librarys_terms(visit):
    exact = expectation.expected_terms(worlds.telling_inputs(), 8)
    assert bound.terms(0.5, 0.1)[3, 4] == pytest.approx(-exact["log_likelihood"], abs=0.02)
    page = visit(bound.playground().light(), "?prior=0.01")
    expect(page.locator(".bar b").first).to_have_text(f"{math.log(100):.2f}")
    page.get_by_label("Share").press("End")
    expect(status(page)).to_contain_text("has passed the prior's cost")
    assert "share=0.9" in page.url


def test_the_ledger_filters_and_opens_the_row_of_its_address(visit):
    rows = [
        Claim(
            name, paper, "<i>", 1, "", "", verdict=verdict, measure="a", formerly=(f"old-{name}",)
        )
        for name, paper, verdict in (("a", "One", Verdict.RESCORED), ("b", "Two", Verdict.NOT_RUN))
    ]
    page = visit(ledger_page({"Part": rows}), "#old-b")
    expect(page.locator("#b")).to_have_attribute("open", "")
    page.get_by_label("Verdict").select_option("rescored")
    expect(page.locator("#b")).to_be_hidden()
    expect(status(page)).to_have_text("1 of 2 rows")


def test_a_spec_stays_text(visit):
    spec = {"kind": "none", "models": [], "text": '"></div><script>x()</script>'}
    page = visit(Playground(spec).light(), java_script_enabled=False)
    assert json.loads(page.locator(".playground").get_attribute("data-spec")) == spec
