import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.experiments import ledger
from pelican_lib.experiments.markup import conditions, figures, stages
from pelican_lib.experiments.markup.settings import Settings
from pelican_lib.experiments.markup.study import STUDY
from pelican_lib.inference.interface import Completion, before_stop
from pelican_lib.markup import prompts
from pelican_lib.markup.addition import Addition
from pelican_lib.markup.task import Task
from pelican_lib.markup.variants import Variant


class Oracle:
    """Knows the right completions, and passes each through ``spoil``."""

    def __init__(self, planned, spoil=lambda text, variant: text):
        self.known = {
            prompt: spoil(prompts.solution(c.task, problem, c.variant), c.variant)
            for c in planned
            for prompt, problem in zip(c.prompts, c.problems, strict=True)
        }

    def continuation(self, asked):
        prompt = next(prompt for prompt in self.known if asked.startswith(prompt))
        return self.known[prompt][len(asked) - len(prompt) :] + "\n\nExample 99:"

    def generate(self, asked, *, max_new_tokens, stop=()):
        return [Completion(before_stop(self.continuation(p), stop), "stop", 1) for p in asked]


@pytest.fixture
def serve():
    """An OpenAI-compatible server that answers with ``reply(prompt)``."""
    seen, replies = [], []  # the last of `replies` is the model that is served

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            if messages := seen[-1].get("messages"):
                choice = {"message": {"content": replies[-1](messages[-1]["content"])}}
                usage = {"completion_tokens_details": {"reasoning_tokens": 7}}
            else:
                choice, usage = {"text": replies[-1](seen[-1]["prompt"])}, {}
            self.send_response(200)
            self.end_headers()
            reply = {"choices": [choice | {"finish_reason": "stop"}], "usage": usage}
            self.wfile.write(json.dumps(reply | {"model": f"model-{len(replies)}"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", replies.append, seen
        server.shutdown()


def test_a_perfect_server_scores_100_on_every_measure(serve, capsys):
    address, answer_with, seen = serve
    settings = Settings(profile="full", problems=2, probes=2, server=address, rename=True)
    answer_with(Oracle(conditions.plan(settings)).continuation)
    record = stages.run(settings)
    assert f"makes {len(seen)} requests" in capsys.readouterr().out
    assert len(record["outcomes"]) == 2 * 5 * 2 and len(record["probes"]) == 2 * 2 * 2 * 2
    assert record["outcomes"]["correct"].all() and record["probes"]["correct"].all()
    assert (record["outcomes"][["right_steps", "right_start"]] == 1).all(axis=None)
    assert figures.reasoning_warning(record) == ""
    assert len(figures.accuracy_by_length(record).axes[1].lines) == 5


def test_a_chat_model_is_scored_both_ways_and_never_probed(serve, capsys):
    address, answer_with, seen = serve
    settings = Settings(server=address, endpoint="chat", omit="temperature", problems=2)
    oracle = Oracle(conditions.plan(settings))
    answer_with(lambda prompt: oracle.known[prompt] + "\n\nI hope that helps!")
    record = stages.run(settings)
    assert seen[0]["messages"][0] == {"role": "system", "content": stages.SYSTEM_MESSAGE}
    assert "temperature" not in seen[0] and len(seen) == 4
    row = figures.summary(record).iloc[0]
    assert row["exact match"].startswith("0 ") and row["tolerant"] == "100"
    assert row["next step"] == "unavailable"
    assert "28 hidden reasoning tokens" in capsys.readouterr().err
    assert figures.steps_by_length(record).axes[2].texts[0].get_text() == "unavailable"


def test_another_model_behind_the_address_gets_its_own_replies_and_record(serve, capsys):
    address, answer_with, _ = serve
    settings = Settings(profile="smoke", server=address)
    answer_with(Oracle(conditions.plan(settings)).continuation)
    first, again = stages.run(settings), stages.run(settings)
    assert "'model-1': 0 replies are new, and 2 were reused" in capsys.readouterr().out
    assert again.folder == first.folder and again.facts["reused_replies"] == 2
    answer_with(lambda prompt: " 0")
    other = stages.run(settings)
    assert other.facts["served"] == {"replies_as": "model-2"} and not other.facts["reused_replies"]
    assert first["outcomes"]["correct"].all() and not other["outcomes"]["correct"].any()
    assert other.command == first.command != ""


def test_the_cap_on_requests_holds(serve):
    with pytest.raises(PelicanError, match="max_requests"):
        stages.run(Settings(server=serve[0], problems=5, max_requests=4))
    assert not serve[2]


def test_the_measures_of_the_steps_find_one_spoilt_step():
    settings = Settings(
        tasks="addition", variants="both", problems=3, shortest=6, longest=6, probes=9
    )
    planned = conditions.plan(settings)
    model = Oracle(planned, lambda text, _: text.replace("write C", "write D"))
    record = stages.evaluate(settings, model, planned)
    outcomes, probes = record["outcomes"], record["probes"]
    steps = [solution.count("\n") for solution in planned[0].solutions]
    assert set(outcomes["kind"]) == {"wrong_digit_written"}
    assert list(outcomes["first_wrong_step"]) == [4, 4, 4]
    assert list(outcomes["right_steps"]) == pytest.approx([(n - 1) / n for n in steps])
    assert list(probes[~probes["correct"]]["step"]) == [4, 4, 4] and len(probes) == sum(steps)


def test_empty_and_cut_off_completions_are_counted_apart():
    [condition] = conditions.plan(Settings(variants="neither", problems=3))
    written = [
        Completion("", "stop", 1),
        Completion("RUN", "length", 1),
        Completion("RUN", "stop", 1),
    ]
    assert list(condition.outcomes(written)["status"]) == ["empty", "truncated", "wrong"]


def test_a_prompt_file_sets_the_task_and_the_variant(tmp_path):
    examples = "Add up. {0} $(x)\n\n" + prompts.worked_examples(Addition(), Variant.MARKUP_ONLY)
    (tmp_path / "mine.txt").write_text(examples)
    [condition] = conditions.plan(Settings(prompt_file=str(tmp_path / "mine.txt")))
    assert (condition.task.name, condition.variant) == ("addition", Variant.MARKUP_ONLY)
    assert condition.prompts[0].startswith(f"{examples}\n\nExample 6:\n")


def test_the_authors_have_no_inverted_prompt():
    with pytest.raises(PelicanError, match="prompts only for"):
        conditions.plan(Settings(wording="authors", variants="inverted"))


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"longest": 101}, "longest"),
        ({"shortest": 15}, "shortest"),
        ({"variants": "both,markup"}, "variants"),
        ({"endpoint": "chat"}, "server"),
        ({"wording": "authors", "rename": True}, "rename"),
    ],
)
def test_impossible_settings_are_named(values, named):
    with pytest.raises(PelicanError, match=named):
        Settings(**values)


class Doubling(Task):
    name = "doubling"

    def demonstrations(self):
        return [1, 2]

    def problems(self, count, rng):
        return [rng.randint(3, 9) for _ in range(count)]

    def instruction(self, problem, markup):
        return f"write x twice {problem} times"

    def explanation(self, problem, markup):
        return [f"Twice {problem} is {2 * problem}.", "So we write that many."]

    def output(self, problem, markup):
        return " ".join(f"x {i + 1}" if markup else "x" for i in range(2 * problem))

    def strip(self, output):
        return [word for word in output.split() if not word.isdigit()]


def test_a_third_task_needs_only_the_six_methods():
    settings = Settings(profile="full", problems=3)
    planned = conditions.plan(settings, [Doubling()])
    model = Oracle(planned, lambda text, v: text if v.markup else text.replace("So", "Oh") + " x")
    table = stages.evaluate(settings, model, planned)["outcomes"].groupby("variant")["kind"].first()
    assert table.to_dict() == {
        "both": "",
        "inverted": "",
        "markup_only": "",
        "neither": "wrong_answer",
        "rationale_only": "wrong_step",
    }


@pytest.mark.parametrize(
    ("helped", "verdict"), [(True, "reproduced at smaller scale"), (False, "inconclusive")]
)
def test_a_new_record_settles_the_claims(mine, helped, verdict):
    def verdicts():
        return [row.verdict for row in ledger.rows("markup-open-scan", "markup-scan-inverted")]

    assert verdicts() == ["not run", "not run"]
    settings = STUDY.settings_for("360m")
    planned = conditions.plan(settings)
    model = Oracle(planned, lambda text, v: " RUN" if helped and v is not Variant.BOTH else text)
    model.name = settings.model
    stages.evaluate(settings, model, planned, mine / "oracle")
    assert verdicts() == [verdict, "not run"]


@pytest.mark.parametrize("variant", ["360m", "1.7b"])
def test_the_code_still_makes_the_prompts_of_each_shipped_record(variant):
    record = STUDY.run(variant)
    planned = conditions.plan(Settings(**record.settings))
    assert conditions.fingerprint(planned) == record.fingerprint
