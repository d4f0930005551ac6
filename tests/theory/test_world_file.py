import json
import math
import re
import subprocess
import sys

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.theory import report, world_file

NAMES = (
    "log_likelihood",
    "prior_term",
    "label_term",
    "input_term",
    "posterior_gap",
    "delimiter_gap",
)
A, B = ["a", "foo"], ["b", "bar"]


def latent(prior, a, b, usual, other, delimiter):
    return {
        "prior": prior,
        "inputs": {"a": a, "b": b},
        "labels": {"a": {"foo": usual, "bar": other}, "b": {"foo": other, "bar": usual}},
        "delimiter": delimiter,
    }


def document(task, rival, examples):
    latents = {"rival": latent(*rival.split()), "task": latent(*task.split())}
    return {"target": "task", "latents": latents, "examples": examples}


def noisy(examples=(A, A, B)):
    return document("1/4 3/4 1/4 9/10 1/10 4/5", "3/4 1/3 2/3 1/5 4/5 1/2", list(examples))


@pytest.fixture
def bound(tmp_path):
    def run(content):
        text = json.dumps(content) if isinstance(content, dict) else content
        path = tmp_path / "world.json"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return report.bound_file(path)

    return run


@pytest.mark.parametrize(
    ("world", "expected"),
    [
        (
            noisy(),
            [-0.988112737, -1.386294361, -0.985512201, 0.611141513, 0.004224835, 0.768327477],
        ),
        (
            noisy([B] * 3),
            [-2.88524352, -1.386294361, -0.985512201, -1.836734253, 0.141860426, 1.181436868],
        ),
        (
            document("1/2 9/10 1/10 1 0 1", "1/2 1/10 9/10 1/2 1/2 1", [B] * 20),
            [-13.736815229, -0.693147181, 0, -43.125215984, 30.081547936, 0],
        ),
        (
            document("1/10 1/2 1/2 1 0 1", "9/10 1/2 1/2 0 1 1", [A, B, A]),
            [-2.302585093, -2.302585093, 0, 0, 0, 0],
        ),
    ],
)
def test_known_worlds(bound, world, expected):
    assert bound(world) == pytest.approx(dict(zip(NAMES, expected, strict=True)), abs=1e-8)


@pytest.mark.parametrize("quarter", [0.25, "0.25", " 1 / 4 ", "25%", "2.5e-1", ".25", "0.5/2"])
def test_ways_to_write_a_probability(bound, quarter):
    world = noisy()
    world["latents"]["task"]["prior"] = quarter
    assert bound(world) == pytest.approx(bound(noisy()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_files_as_windows_saves_them(bound, encoding):
    text = json.dumps(noisy() | {"expected": "ignored"}, indent=1).replace("foo", "süß")
    assert bound(text.replace("\n", "\r\n").encode(encoding)) == bound(noisy())


@pytest.mark.parametrize("name", ["1", "true"])
def test_bare_labels_match_their_keys(bound, name):
    text = json.dumps(noisy()).replace('"foo":', f'"{name}":').replace('"foo"', name)
    assert bound(text) == bound(noisy())


def test_a_prior_too_small_for_a_float(bound):
    text = json.dumps(document("TINY 1/2 1/2 1 0 1", "1 1/2 1/2 0 1 1", [A]))
    result = bound(text.replace('"TINY"', "1e-400"))
    assert result["log_likelihood"] == pytest.approx(-400 * math.log(10))


def test_zeros_may_be_left_out_and_thirds_rounded(bound):
    world = document("0.333333 1 0 1 0 1", "0.666666 1/2 1/2 0 1 1", [A])
    world["latents"]["task"] |= {"inputs": {"a": 1}, "labels": {"a": {"foo": 1}}}
    assert bound(world)["log_likelihood"] == pytest.approx(math.log(1 / 2))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"prior": "1/4"', '"prior": "1/5"', "latents: the priors add up to 0.95, not 1"),
        ('"a": "1/3"', '"a": "1/2"', "latents.rival.inputs: the probabilities add up to 1.1666667"),
        ('"a": "1/3"', '"a": 0.33', 'A fraction such as "1/3"'),
        ('"foo": "9/10"', '"foo": 0.8', "latents.task.labels.a: the probabilities add up to 0.9,"),
        ('"target": "task"', '"target": "tsk"', "no latent 'tsk'. Did you mean 'task'?"),
        ('["b", "bar"]', '["c", "bar"]', "Example 3: the world has no input 'c'"),
        ('["b", "bar"]', '["b", "baz"]', "Example 3: the world has no label 'baz'"),
        ('["b", "bar"]', '["b"]', "Example 3: write it as [input, label]"),
        ('["b", "bar"]', '["b", null]', "Example 3: a name is text or a number, not null"),
        ('"delimiter": "4/5"', '"delimiter": 0', "Example 1: the target 'task' rules it out"),
        ('"a": "3/4", "b": "1/4"', '"a": 1', "probability 0 to the input 'b'"),
        ('"foo": "1/10", "bar": "9/10"', '"foo": 1', "probability 0 to the label 'bar' after 'b'"),
        ('"delimiter": "4/5"', '"delimeter": 1', "latents.task: 'delimiter' is missing"),
        ('"delimiter": "4/5"', '"delimiter": 80', 'task.delimiter: "80" is not between 0 and 1'),
        ('"delimiter": "4/5"', '"delimiter": -0.1', "is not between 0 and 1"),
        ('"delimiter": "4/5"', '"delimiter": NaN', "is not a probability"),
        ('"delimiter": "4/5"', '"delimiter": true', "is not a probability"),
        ('"delimiter": "4/5"', '"delimiter": "0,8"', "is not a probability. Write it like 0.25"),
        ('"delimiter": "4/5"', '"delimiter": "1/0"', "divides by 0"),
        ('"delimiter": "4/5"', '"delimiter": 1e-99999', "is under the limit"),
        ('"delimiter": "4/5"', '"delimiter": 1e-999999999', "is not a probability"),
        ('"a": "1/3"', '"a": "1/3", "a": "1/3"', "rival.inputs: 'a' is given more than once"),
        ('"b": {"foo": "4/5"', '"B": {"foo": "4/5"', "rival.labels: the world has no input 'B'"),
        (', "b": {"foo": "4/5", "bar": "1/5"}', "", "rival.labels: the input 'b' has no labels"),
        ('{"a": "1/3", "b": "2/3"}', "[0.5, 0.5]", "latents.rival.inputs: write it as"),
        ('"bar"]]', '"bar"],]', "line 1, column"),
    ],
)
def test_a_fault_is_named_with_its_place(bound, old, new, message):
    text = json.dumps(noisy())
    assert text.count(old) == 1
    with pytest.raises(PelicanError, match=re.escape(message)):
        bound(text.replace(old, new))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"[]", "The top level"),
        (b'{"caf\x81\x00": 1}', "ave it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (document("0 1 0 1 0 1", "1 1 0 1 0 1", [A]), "latents.task.prior: it is 0"),
    ],
    ids=["empty", "list", "binary", "deep", "impossible target"],
)
def test_files_that_hold_no_world(bound, content, message):
    with pytest.raises(PelicanError, match=message):
        bound(content)


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "absent.json", tmp_path):
        with pytest.raises(PelicanError, match="Can't read"):
            report.bound_file(path)


def test_oversized_files_are_refused(bound, monkeypatch):
    world = noisy([])
    world["latents"]["task"] |= {
        "inputs": {f"x{i}": "1/4000" for i in range(4000)},
        "labels": {f"x{i}": {f"r{i}": 1} for i in range(4000)},
    }
    with pytest.raises(PelicanError, match="2 latents × 4,002 inputs × 4,002 labels is over"):
        bound(world)
    monkeypatch.setattr(world_file, "MOST_BYTES", 100)
    with pytest.raises(PelicanError, match="is over the limit"):
        bound(noisy())


def test_the_description_gives_the_bound(bound):
    assert "log_likelihood >= -1.760665, with 0.772552 to spare" in report.describe(bound(noisy()))


def test_the_command_prints_the_six_terms_without_heavy_imports(tmp_path):
    (tmp_path / "world.json").write_text(json.dumps(noisy()))
    command = [sys.executable, "-X", "importtime", "-m", "pelican_lib", "bound", "--json"]
    done = subprocess.run([*command, tmp_path / "world.json"], capture_output=True, text=True)
    assert tuple(json.loads(done.stdout)) == NAMES
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"numpy", "torch", "pandas", "scipy"} == {"numpy"}
