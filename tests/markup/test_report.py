import json

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.markup import authors, report
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify

COUNTS = {
    ("scan", "rationale and markup"): (380, 400),
    ("scan", "markup only"): (58, 400),
    ("scan", "rationale only"): (5, 200),
    ("scan", "fine-tuned Ada"): (546, 3920),
    ("scan", "fine-tuned Curie"): (251, 3920),
    ("scan", "fine-tuned Davinci"): (33, 400),
    ("addition", "rationale and markup"): (152, 200),
    ("addition", "markup only"): (7, 200),
    ("addition", "rationale only"): (0, 200),
}


@pytest.mark.parametrize("log", authors.logs(), ids=lambda log: f"{log.task}, {log.method}")
def test_the_authors_files(log):
    result = report.score_file(log.task, log.file.fetch())
    assert (result["correct"], result["n"]) == COUNTS[log.task, log.method]
    assert result["empty"] == (108 if (log.task, log.method) == ("scan", "markup only") else 0)
    kinds = [item["error"]["kind"] for item in result["items"] if not item["correct"]]
    assert kinds.count("unreadable") <= 0.05 * len(kinds)
    items = enumerate(result["items"], 1)
    alarms = [row for row, item in items if item["correct"] and item["error"]]
    assert alarms == ([84, 129, 189] if (log.task, log.variant) == ("addition", "both") else [])


def test_the_verifier_finds_the_slip_in_the_authors_prompt():
    task, faults = Addition(), {}
    examples = (
        authors.prompt_file("addition", Variant.BOTH).fetch().read_text().strip().split("\n\n")
    )
    for number, example in enumerate(examples, 1):
        problem = task.parse(example.splitlines()[1].removeprefix("Instruction:"))
        if fault := verify(task, problem, example).fault:
            faults[number] = (fault.kind, fault.position)
    assert faults == {5: ("wrong_carry", "C")}


def test_the_prompt_is_cut_out_of_a_notebook_that_is_never_run():
    cells = [["!pip install openai"], ["raise SystemExit\n", "base_prompt = '''a\n", "b'''"]]
    notebook = json.dumps({"cells": [{"source": cell} for cell in cells]}).encode()
    assert authors.base_prompt(notebook) == b"a\nb"
    for bad in (b"<html>", b'{"cells": [{"source": "base_prompt = f(1)"}]}'):
        with pytest.raises(PelicanError, match="notebook"):
            authors.base_prompt(bad)


def test_json_lines_give_an_item_for_each_row_in_order(tmp_path):
    wrong = "At A the digits are A 7 and A 6.\x1b[2J We add 0 + 7 + 6 = 13, write A 3 and carry 1."
    rows = [
        ("17 + 5", "2 2"),
        ("17 + 5", f"{wrong}\nOutput: B 2 A 3"),
        ("1 + 1", ""),
        ("0 + 7", "07"),
    ]
    path = tmp_path / "mine.jsonl"
    path.write_text("\n".join(json.dumps({"instruction": i, "completion": c}) for i, c in rows))
    result = report.score_file("addition", path)
    assert (result["n"], result["correct"], result["empty"]) == (4, 1, 1)
    errors = [(i["error"]["kind"], i["error"]["position"]) for i in result["items"][1:]]
    assert errors == [("misread_digit", "A"), ("empty", None), ("wrong_answer", "A")]
    assert result["items"][0]["error"] is None and result["items"][1]["error"]["step"] == wrong
    words = report.describe(json.loads(json.dumps(result)))
    assert "1 of 4 right (25.0%)" in words and "\x1b" not in words


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("scna", "instruction,completion\njump,JUMP", "Did you mean 'scan'"),
        ("scan", "instruction,completion\njump,JUMP\nfly,FLY", "Line 3 .* not a SCAN command"),
        ("scan", "instruction,reply\njump,JUMP", "no completion column"),
        ("scan", "jump,WALK,JUMP", "no instruction column"),
        ("addition", "", "empty"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, task, content, message):
    (tmp_path / "rows.csv").write_text(content)
    with pytest.raises(PelicanError, match=message):
        report.score_file(task, tmp_path / "rows.csv")


def test_a_terminals_colour_codes_are_no_digits_of_the_answer(tmp_path):
    (tmp_path / "a.csv").write_text("instruction,completion\n12 + 3,\x1b[32mOutput: 15\x1b[0m\n")
    assert report.score_file("addition", tmp_path / "a.csv")["correct"] == 1
