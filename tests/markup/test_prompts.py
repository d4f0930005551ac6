from random import Random

import pytest
import regex

from pelican_lib.errors import PelicanError
from pelican_lib.markup import authors, prompts
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import accepts

TASKS = [Scan(), Scan(renaming=1), Addition(), Addition(90, 100)]
each_task = pytest.mark.parametrize("task", TASKS, ids=["scan", "renamed", "addition", "long"])


def test_the_layout_of_a_prompt():
    examples = "Example 1:\nInstruction: x\nOutput: y\n\n"
    assert prompts.prompt(Addition(), Sum(12, 3), Variant.MARKUP_ONLY, examples) == (
        f"{examples}Example 2:\nInstruction: add the numbers B 1 A 2 and A 3\nOutput:"
    )


@each_task
@pytest.mark.parametrize("variant", Variant)
def test_worked_examples_show_their_variant(task, variant):
    examples = prompts.worked_examples(task, variant)
    assert prompts.variant_of(task, examples) is variant
    assert prompts.shows(task, examples)
    assert not prompts.shows(Addition() if task.name == "scan" else Scan(), examples)


@pytest.mark.parametrize("task", [Scan(), Addition()], ids=["scan", "addition"])
@pytest.mark.parametrize("variant", authors.PUBLISHED)
def test_the_authors_examples_show_their_variant(task, variant):
    examples = prompts.read_examples(authors.prompt_file(task.name, variant).fetch())
    assert prompts.variant_of(task, examples) is variant and prompts.shows(task, examples)


@each_task
@pytest.mark.parametrize("variant", [Variant.BOTH, Variant.RATIONALE_ONLY])
def test_the_form_admits_every_right_completion_and_wrong_ones_too(task, variant):
    form = regex.compile(r"\n{}Output:{}".format(*task.form(variant)))
    for problem in task.problems(10, Random(0)):
        text = prompts.solution(task, problem, variant)
        assert form.fullmatch(text) and form.fullmatch(text[:-9], partial=True)
        assert form.fullmatch(regex.sub(r"= \d+", "= 7", text))
        assert not form.fullmatch(text + " and so on", partial=True)
    if variant.markup:  # markup that skips a count or a position is ill formed
        assert not form.fullmatch(regex.sub(r"(Output:.*) (2|B) ", r"\1 3 ", text))


@pytest.mark.parametrize("task", [Scan(), Addition()], ids=["scan", "addition"])
def test_only_the_step_that_is_due_is_accepted(task):
    problem = task.problems(1, Random(0))[0]
    lines = prompts.solution(task, problem, Variant.BOTH).split("\n")[1:]
    for due in range(2, len(lines)):
        so_far = "\n" + "\n".join(lines[:due]) + "\n"
        accepted = [
            line for line in [*lines[1:], "", "Hm."] if accepts(task, problem, so_far, line)
        ]
        assert accepted == [lines[due]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_prompt_file_is_read_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "p.txt").write_bytes("é {x}\r\nOutput: 1".encode(encoding))
    assert prompts.read_examples(tmp_path / "p.txt") == "é {x}\nOutput: 1"


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Can't read"), (b" \n", "empty"), (b"\xe9\xff", "UTF-8"), (b"a" * 1_000_001, "over")],
    ids=["missing", "empty", "binary", "large"],
)
def test_a_bad_prompt_file_names_its_cause(tmp_path, content, message):
    if content is not None:
        (tmp_path / "p.txt").write_bytes(content)
    with pytest.raises(PelicanError, match=message):
        prompts.read_examples(tmp_path / "p.txt")
