import re

import pytest

from pelican_lib import thinking
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.markup import figures, stages
from pelican_lib.experiments.markup.settings import Settings

DRAFT = "Let me see.\n\nExample 6:\nOutput: 1\n" + "Hmm. " * 100


@pytest.mark.parametrize(
    ("text", "thought", "answer", "unfinished"),
    [
        (" 95\n", "", " 95\n", False),
        ("<think>\n94\n</think>\n\n95", "94", "95", False),
        ("<think>\n\n</think>\n\n95", "", "95", False),
        ("94?\n</think>\n95", "94?", "95", False),
        ("[THINK]94[/THINK]95", "94", "95", False),
        ("<Thinking>a</Thinking>9<think>b</think>5", "a\nb", "95", False),
        ("<think>a <think> b</think>95", "a  b", "95", False),
        ("<|channel|>analysis<|message|>94<|channel|>final<|message|>95", "94", "95", False),
        ("analysisSay 94.assistantfinal95", "Say 94.", "95", False),
        ("Say 94.assistantfinal95", "Say 94.", "95", False),
        ("analysisSay 94", "Say 94", "", True),
        ("analysis: 95", "", "analysis: 95", False),
        ("AnalysisOf 95", "", "AnalysisOf 95", False),
        ("\n<think>Output: 95", "Output: 95", "", True),
    ],
)
def test_thinking_is_split_off_and_every_place_is_kept(text, thought, answer, unfinished):
    found = thinking.split(text)
    assert (found.thinking, found.answer, found.unfinished) == (thought, answer, unfinished)
    assert len(found.blanked) == len(text)
    assert "".join(found.blanked.split()) == "".join(answer.split())


def adder(field):
    """A server that thinks and then adds. As vLLM does, it stops and counts inside the thinking."""

    def answer(path, body):
        prompt = body["messages"][-1]["content"] if "messages" in body else body["prompt"]
        question = prompt.rpartition("Instruction:")[2].partition("\n")[0]
        total = sum(int(re.sub(r"\D", "", number)) for number in question.split("and"))
        whole = f"<think>\n{DRAFT}</think>\n\nOutput: {total}"
        text = whole[: 2 * body["max_tokens"]]
        for stop in body.get("stop", ()):
            text = text.partition(stop)[0]
        reason = "length" if len(text) == 2 * body["max_tokens"] else "stop"
        message = {"content": text}
        if field:
            thought, _, content = text.removeprefix("<think>").partition("</think>")
            message = {"content": content or None, field: thought}
        return {"choices": [{"message": message, "finish_reason": reason}]}

    return answer


@pytest.mark.parametrize("field", ["", "reasoning_content", "reasoning"])
@pytest.mark.parametrize("endpoint", ["chat", "completions"])
def test_a_server_that_thinks_and_adds_scores_100_with_a_warning(mock, field, endpoint, capsys):
    mock.answer = adder(field)
    settings = Settings(
        profile="smoke", server=mock.address, endpoint=endpoint, variants="both,neither", probes=0
    )
    record = stages.run(settings)
    outcomes = record["outcomes"]
    assert outcomes["correct"].all() and (outcomes["thinking"] == DRAFT.strip()).all()
    assert figures.reasoning_warning(record) in capsys.readouterr().err
    assert "no control" in figures.reasoning_warning(record)


def test_a_run_that_exceeds_the_cap_pays_for_nothing(mock):
    settings = Settings(profile="smoke", server=mock.address, variants="both,neither")
    with pytest.raises(PelicanError, match="6 requests"):
        stages.run(settings.replace(max_requests=5))
    assert not mock.seen


def test_a_prompt_ends_as_its_examples_do(mock):
    stages.run(Settings(profile="smoke", server=mock.address, variants="both", probes=0))
    assert {request.body["prompt"][-14:] for request in mock.seen} == {"\nExplanation:\n"}
