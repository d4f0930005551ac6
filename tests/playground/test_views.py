"""The playgrounds as a reader uses them."""

import itertools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import pelican_lib
from pelican_lib.errors import PelicanError
from pelican_lib.markup import display
from pelican_lib.markup.addition import Addition
from pelican_lib.playground import bound
from pelican_lib.playground.box import Playground
from pelican_lib.publishing.ledger_page import ledger_page
from pelican_lib.studies.claims import Row, Verdict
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


def test_no_alert_shows_while_the_reader_types(visit, boxes):
    page = visit(boxes["prompt"])
    expect(status(page)).to_contain_text("It answers")
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.get_by_role("textbox").fill("x")
    page.clock.run_for(400)
    assert page.locator(".stale").count() and not page.get_by_role("alert").count()
    page.clock.run_for(400)
    expect(page.get_by_role("alert")).to_contain_text("“x” is not a word")


def test_only_a_followed_link_jumps_to_the_playground(visit, boxes):
    page = visit(f'<div style="height: 5000px"></div>{boxes["prompt"]}', "?prompt=x4+x6")
    page.wait_for_function("scrollY > 4000")
    page.evaluate("scrollTo(0, 0)")
    page.reload()
    page.wait_for_selector(".result[aria-busy=false]")
    assert page.evaluate("scrollY") == 0
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector(".result[aria-busy=false]")
    assert page.evaluate("scrollY") == 0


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


def test_the_corollary_is_credited_only_where_the_inputs_match(visit):
    playground = bound.playground()
    cost, _, _, total, loss = np.moveaxis(playground.spec["table"], -1, 0)
    assert (loss <= total).all() and (loss <= cost)[..., 0].all()
    page = visit(playground.light(), "?examples=8")
    share = page.get_by_label("Share")
    for notch, value in enumerate(bound.SHARES):
        share.fill(str(notch))
        assert ("corollary promises" in status(page).inner_text()) == (value == 0.1)


def test_a_prior_a_hundred_times_smaller_is_a_notch_and_its_bar_grows(visit):
    page = visit(bound.playground().light())

    def cost_and_width():
        bar = page.locator(".bar").first
        width = bar.locator(".meter span").bounding_box()["width"]
        return np.array([float(bar.locator("b").inner_text()), width])

    before = cost_and_width()
    for _ in range(2):
        page.get_by_label("prior").press("ArrowLeft")
    assert cost_and_width()[0] - before[0] == pytest.approx(math.log(100), abs=0.01)
    assert cost_and_width() / before == pytest.approx([5 / 3] * 2, abs=0.01)


def test_no_slider_moves_while_one_is_dragged(visit):
    page = visit(bound.playground().light())
    sliders = page.get_by_role("slider").all()
    for width in (340, 390, 560, 800):
        page.set_viewport_size({"width": width, "height": 800})
        places = [each.bounding_box() for each in sliders]
        for slider, key in itertools.product(sliders, ("Home", "End")):
            slider.press(key)
            assert [each.bounding_box() for each in sliders] == places


def ledger():
    usual = {"claim": "<i>", "measure": "a", "paper_value": 1, "whose": "paper", "chapter": ""}
    rows = [
        Row(name, paper, **usual, rule="", command="one '<b>' && two", verdict=verdict)
        for name, paper, verdict in (("a", "One", Verdict.RESCORED), ("b", "Two", Verdict.NOT_RUN))
    ]
    return ledger_page(rows)


def test_the_ledger_filters_and_opens_the_row_of_its_address(visit):
    page = visit(ledger(), "#b")
    expect(page.locator("#b")).to_have_attribute("open", "")
    page.get_by_label("Verdict").select_option("rescored")
    expect(page.locator("#b")).to_be_hidden()
    expect(status(page)).to_have_text("1 of 2 rows")


def test_no_filter_hides_the_row_that_the_address_names(visit):
    page = visit(ledger(), "?verdict=rescored#b")
    expect(page.locator("#b dl")).to_be_visible()
    expect(status(page)).to_have_text("1 of 2 rows, and the one that the address names")
    page = visit(ledger(), "?verdict=rescored")
    expect(page.locator("#b")).to_be_hidden()
    page.evaluate("location.hash = 'b'")
    expect(page.locator("#b dl")).to_be_visible()


def test_a_rows_commands_can_be_copied(visit):
    page = visit(ledger(), "#b", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "one '<b>' &&\ntwo"


def test_markup_tags_can_be_read_on_a_dark_page(visit):
    styles = (Path(__file__).parents[2] / "book/_static/book.css").read_text()
    marked = display.text_html(Addition(), "A 4 B 7")
    page = visit(f'<style>{styles}</style><div class="cell_output">{marked}</div>')
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    highlight = page.locator("mark").first.evaluate("m => getComputedStyle(m).backgroundColor")
    *colour, alpha = map(float, re.findall(r"[\d.]+", highlight))
    text, panel = np.array([206, 214, 221]), np.array([41, 49, 61])  # the theme's, in the dark

    def luminance(rgb):
        return ((rgb / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]

    behind = alpha * np.array(colour) + (1 - alpha) * panel
    assert (luminance(text) + 0.05) / (luminance(behind) + 0.05) > 4.5


def test_a_spec_stays_text(visit):
    spec = {"kind": "none", "models": [], "text": '"></div><script>x()</script>'}
    page = visit(Playground(spec).light(), java_script_enabled=False)
    assert json.loads(page.locator(".playground").get_attribute("data-spec")) == spec
