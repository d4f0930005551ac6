from random import Random

import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.files.downloads import PublicFile
from pelican_lib.markup import scan_grammar
from pelican_lib.markup.prompts import solution, worked_examples
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import length_split, parse_command
from pelican_lib.markup.variants import Variant
from pelican_lib.markup.verifier import verify

OFFICIAL = {
    "train": "b034212dc7cf87ce62f3a067dd6ad49c4d5cd18d51d615d13825516bcb1ebbc2",
    "test": "0760752ed34a75116ae11dcc1ee17526b7500060da1366540730fa24894d7db3",
}


@pytest.mark.parametrize(("index", "split"), list(enumerate(OFFICIAL)))
def test_the_grammar_regenerates_the_official_file(index, split):
    name = f"tasks_{split}_length.txt"
    commit = "c4b756cbc010d75c912f16c42c8f15dc6b7e6c8f"
    file = PublicFile(
        f"scan/{name}", "brendenlake/SCAN", commit, f"length_split/{name}", OFFICIAL[split]
    )
    spelt = {a: f"I_TURN_{a}" if a in ("LEFT", "RIGHT") else f"I_{a}" for a in scan_grammar.ACTIONS}
    ours = {f"IN: {c} OUT: {' '.join(map(spelt.get, c.actions))}" for c in length_split()[index]}
    assert ours == set(file.fetch().read_text().splitlines())


def test_the_length_split_has_the_published_sizes():
    short, long = length_split()
    lengths = {len(command.actions) for command in long}
    assert (len(short), len(long), min(lengths), max(lengths)) == (16990, 3920, 24, 48)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("jump twice and walk twice", "JUMP 1 JUMP 2 || WALK 1 WALK 2"),
        ("turn opposite right after run left", "LEFT RUN 1 || RIGHT RIGHT 1"),
        ("look around left", "LEFT LOOK 1 LEFT LOOK 2 LEFT LOOK 3 LEFT LOOK 4"),
    ],
)
def test_markup_counts_the_repetitions(command, output):
    assert Scan().output(parse_command(command), markup=True) == output


def test_every_command_survives_its_markup_and_passes_the_verifier():
    task = Scan()
    short, long = length_split()
    for index, command in enumerate(short + long):
        assert task.parse(task.instruction(command, True)) == command
        assert task.strip(task.output(command, True)) == task.answer(command) == command.actions
        # The rationale is the same in each variant, so a sample serves for the others.
        for variant in [Variant.BOTH] if index % 101 else Variant:
            review = verify(task, command, solution(task, command, variant))
            assert review.answer == command.actions
            assert review.correct and review.fault is None


@pytest.mark.parametrize("text", ["", "turn", "jump around", "walk and", "run and run and run"])
def test_what_is_not_a_command_is_refused(text):
    with pytest.raises(PelicanError, match="not a SCAN command"):
        parse_command(text)


def test_stripping_follows_the_scoring_rule():
    strip = Scan().strip
    assert strip(" turn left run 1 || Jump2") == ["LEFT", "RUN", "JUMP"]
    assert strip("LEFT TURN 1 LEFT 2") == ["LEFT", "TURN", "LEFT"]


def test_demonstrations_are_short_and_show_every_word_twice():
    commands = Scan().demonstrations()
    words = " ".join(map(str, commands)).split()
    assert len(commands) == 9 and set(commands) <= set(length_split()[0])
    assert len(set(words)) == 13 and min(map(words.count, words)) >= 2


def test_a_larger_sample_extends_a_smaller_one():
    assert Scan().problems(50, Random(1))[:7] == Scan().problems(7, Random(1))
    with pytest.raises(PelicanError, match="3,920"):
        Scan().problems(3921, Random(1))


@pytest.mark.parametrize("variant", Variant)
def test_renamed_words_hide_the_language_but_not_the_task(variant):
    task = Scan(renaming=3)
    words = set(worked_examples(task, variant).lower().replace('"', " ").split())
    assert not words & {*scan_grammar.VERBS, "left", "right", "around", "twice", "after"}
    for command in task.problems(20, Random(0)):
        assert task.parse(task.instruction(command, True)) == command
        review = verify(task, command, solution(task, command, variant))
        assert review.correct and review.fault is None
        assert not verify(task, command, solution(Scan(), command, variant)).correct
