import re
from html.parser import HTMLParser
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pelican_lib.markup.addition import Addition
from pelican_lib.markup.display import review_html
from pelican_lib.markup.prompts import solution
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import parse_command
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify

SUM, COMMAND = Sum(4792, 37599), parse_command("run right thrice after look around left thrice")
CASES = [(Addition(), SUM), (Scan(), COMMAND)]
each_task = pytest.mark.parametrize(("task", "problem"), CASES, ids=["addition", "scan"])


def their_addition(tops, rows, ending):
    """A completion in the wording of the paper's appendix, where all the steps share a line."""
    text = "This first number goes until position {}, whereas the second goes until position {}."
    text = text.format(*tops)
    for letter, (carry, a, b) in zip("ABCDEFGH", rows, strict=False):
        total = carry + a + b
        text += (
            f" This carry {carry} is summed with digits in position {letter}, which are {letter} "
            f"{a} and {letter} {b}. That is {carry} + {a} + {b}, which equals to {total}. Because "
            f"{' '.join(str(total))} is {'greater than' if total > 9 else 'less than or equal to'} "
            f"9, this results in carry {total // 10} and {letter} {total % 10}."
        )
    return text + ending


def test_the_appendix_spurious_final_carry():
    rows = [(0, 2, 9), (1, 9, 9), (1, 7, 5), (1, 4, 7), (1, 0, 3)]
    ending = " This remaining carry results in F 1. Output:F 1 E 4 D 2 C 3 B 9 A 1"
    text = their_addition("DE", rows, ending)
    step = verify(Addition(), SUM, text).first_wrong
    assert (step.fault.kind, step.fault.position) == ("spurious_final_carry", "F")
    assert text[step.start : step.end] == "This remaining carry results in F 1."


def test_the_appendix_misread_digit():
    rows = [(0, 0, 7), (0, 3, 0), (0, 4, 1), (0, 4, 2), (0, 7, 0), (0, 9, 0), (0, 7, 0), (0, 9, 0)]
    text = their_addition("HE", rows, " Output:H 9 G 7 F 9 E 7D 6 C 5 B 3 A 7")
    fault = verify(Addition(), Sum(97974430, 62107), text).fault
    assert (fault.kind, fault.position) == ("misread_digit", "E")
    assert (fault.expected, fault.found) == ("E 7 and E 6", "E 7 and E 0")


def test_the_appendix_missing_right():
    text = (
        "The word ”after” results in the inversion of the two sub-instructions:\n\n"
        "2) ”run right thrice” and 1) ”look around left thrice”.\n\n"
        "1) ”look around left thrice”. The word ”around” results in 4 repetitions, therefore, "
        "”look around left” results in 4 LEFT LOOK commands.\n\nBecause of the word ”thrice”, "
        "”look around left thrice” results in 3 x 4 = 12 LEFT LOOK commands.\n\n"
        "2) ”run right thrice”. The word ”thrice” results in 3 repetitions, therefore, "
        "”run right thrice” results in 3 RUN commands .\n\n"
        f"Output: {'LEFT LOOK ' * 12}|| RUN 1 RUN 2 RUN 3"
    )
    fault = verify(Scan(), COMMAND, text).fault
    assert (fault.kind, fault.expected, fault.found) == ("wrong_unit", "RIGHT RUN", "RUN")


def test_other_right_ways_to_reason_raise_no_alarm():
    text = '1) "turn opposite left" results in 2 LEFT commands.\nOutput: LEFT 1 LEFT 2'
    assert verify(Scan(), parse_command("turn opposite left"), text).fault is None
    text = their_addition("AA", [(0, 9, 9), (1, 0, 0)], "\nOutput: B 1 A 8")
    assert verify(Addition(), Sum(9, 9), text).fault is None


@each_task
@pytest.mark.parametrize("text", ["", " \n\n"])
def test_nothing_is_empty(task, problem, text):
    review = verify(task, problem, text)
    assert (review.status, review.fault.kind) == ("empty", "empty")


@each_task
@pytest.mark.parametrize("variant", [Variant.BOTH, Variant.RATIONALE_ONLY, Variant.MARKUP_ONLY])
def test_a_right_completion_cut_anywhere_is_truncated(task, problem, variant):
    text = solution(task, problem, variant)
    for end in range(len(text) + 1):
        review = verify(task, problem, text[:end], variant, cut_off=True)
        assert (review.status, review.fault.kind) == ("truncated", "truncated"), text[:end]


@each_task
def test_an_output_that_came_first_survives_the_end_of_the_budget(task, problem):
    text = solution(task, problem, Variant.INVERTED)[:-9]
    assert verify(task, problem, text, Variant.INVERTED, cut_off=True).correct


@each_task
def test_a_step_or_an_output_that_goes_round_is_a_loop(task, problem):
    lines = task.explanation(problem, True)
    going_round = "\n".join(lines[:2] + lines[1:2] * 9)[:-7]
    review = verify(task, problem, going_round, cut_off=True)
    assert (review.fault.kind, review.steps.index(review.first_wrong)) == ("loop", 2)
    endless = solution(task, problem, Variant.RATIONALE_ONLY) + f" {task.answer(problem)[-1]}" * 60
    assert verify(task, problem, endless).fault.kind == "loop"


@each_task
def test_prose_is_unreadable_and_a_bare_answer_is_only_wrong(task, problem):
    assert verify(task, problem, "I thought about it.\nOutput: 7 RUN").fault.kind == "unreadable"
    assert verify(task, problem, " 7 RUN").fault.kind == "wrong_answer"


@each_task
@pytest.mark.parametrize("variant", Variant)
def test_the_next_example_and_an_echo_of_the_query_are_ignored(task, problem, variant):
    text = solution(task, problem, variant)
    label = "Explanation:" if variant.explains_first else "Output:"
    more = f"{text}\n\nExample 11:\nInstruction: jump 5\nOutput: JUMP 5"
    for completion in (more, f"Example 10:\nInstruction: add 1 and 2\n{label}{text}"):
        review = verify(task, problem, completion)
        assert review.correct and review.fault is None


@each_task
@pytest.mark.parametrize(
    "layout",
    [
        "**Explanation:**\n{steps}\n\n**Output**: `{output}`",
        "### Explanation:\n{steps}\nOutput:\n```text\n{output}\n```\n\nThat took 3 steps.",
        "{steps}\nFinal answer: $\\boxed{{{output}}}$.",
    ],
)
def test_markdown_fails_only_the_strict_score(task, problem, layout):
    steps = "\n".join(f"- {line}" for line in task.explanation(problem, True))
    review = verify(task, problem, layout.format(steps=steps, output=task.output(problem, True)))
    assert review.tolerant and not review.correct
    assert not any(step.fault for step in review.steps[:-1])
    assert not verify(task, problem, layout.format(steps=steps, output="RUN 1")).tolerant


WORDS = sorted(
    {word for case in CASES for word in solution(*case, Variant.BOTH).split()}
    | {"\n", "Explanation:", "Instruction:", "1)", "9)", '""', "ZZ", "9" * 5000, "٣", "results in"}
)
texts = st.text() | st.lists(st.sampled_from(WORDS), max_size=80).map(" ".join)


@st.composite
def damaged(draw):
    task, problem = draw(st.sampled_from(CASES))
    text = solution(task, problem, draw(st.sampled_from(Variant)))
    for _ in range(draw(st.integers(0, 4))):
        start, end = (draw(st.integers(0, len(text))) for _ in range(2))
        text = text[:start] + draw(texts) + text[end:]
    return text


@settings(max_examples=120)
@given(texts | damaged(), st.sampled_from([None, *Variant]), st.booleans())
def test_any_text_gets_a_verdict(text, variant, cut_off):
    for task, problem in CASES:
        review = verify(task, problem, text, variant, cut_off=cut_off)
        assert review.correct or review.fault
        assert all(0 <= step.start <= step.end <= len(text) for step in review.steps)


@each_task
@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "1 + ",
        '"',
        "A ",
        '1) "walk" ',
        "Next the digits are 1 and 1. We add 1 + 1 = 2, write 2 and carry 0. ",
        "At ZZ write 1 ",
    ],
)
def test_a_very_long_text_gets_a_verdict(task, problem, piece):
    assert not verify(task, problem, "x" + piece * (100_000 // len(piece))).correct


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_completion_stays_text_on_the_page():
    task, stray = Scan(), '<img src=x> **bold** </pre> &amp; $x$ <a href="y">'
    text = solution(task, COMMAND, Variant.BOTH).replace('1 is "look', '1 is "<i>look') + stray
    markup = review_html(task, "<u>go</u>", text, verify(task, COMMAND, text))
    assert Page(markup).tags == {"pre", "b", "mark", "span", "p"}
    assert text.strip() in Page(markup).text
    assert re.search(r'class="wrong-step"[^>]*>Part 1 is &quot;&lt;i&gt;look', markup)
    assert re.findall(r"<mark[^>]*>([^<]*)", markup)[-4:] == ["||", "1", "2", "3"]


def test_renamed_scan_faults_are_told_in_its_own_words():
    task = Scan(renaming=0)
    command = task.problems(1, Random(0))[0]
    text = solution(task, command, Variant.BOTH).replace("unit is ", "unit is RUN ", 1)
    fault = verify(task, command, text).fault
    assert (fault.kind, fault.expected) == (
        "wrong_unit",
        task.rename(" ".join(command.parts[0].unit)),
    )
