"""Inject one fault into a right rationale, and ask the verifier for its step and kind.

The rationales are written here, apart from the library: in its wording, and in that of the prompts
of Bueno et al. (MIT licence).
"""

from string import ascii_uppercase as ABC

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pelican_lib.markup.addition import Addition
from pelican_lib.markup.scan import Scan
from pelican_lib.markup.scan_grammar import ACTIONS, PHRASES, Command
from pelican_lib.markup.sums import Sum
from pelican_lib.markup.verifier import verify

numbers = st.integers(2, 20).flatmap(lambda n: st.integers(10 ** (n - 1), 10**n - 1))
layouts = st.sampled_from(["\n", " ", "\n\n", "\r\n"])
phrases = st.sampled_from(list(PHRASES.values()))

OUR_COLUMN = (
    "{opening} the digits are {tag}{a} and {tag}{b}. "
    "We add {terms} = {total}, write {tag}{digit} and carry {carry}."
)
THEIR_COLUMN = (
    "This carry {carry_in} is summed with digits in position {letter}, which are {tag}{a} and "
    "{tag}{b}. That is {terms}, which equals to {total}. Because {spaced} is {relation} 9, "
    "this results in carry {carry} and {tag}{digit}."
)
OUR_LENGTHS = "The first number reaches {} and the second reaches {}, so we stop after {}."
THEIR_LENGTHS = (
    "This first number goes until position {}, whereas the second goes until position {}."
)


def column(draw, wording, place, a, b, carry_in, **changes):
    """One step, in any of the ways to write it rightly, with ``changes`` to its values."""
    tag = "" if wording == "bare" else f"{ABC[place]} "
    total = a + b + carry_in
    terms = [a, b] + [carry_in] * (carry_in or draw(st.booleans()))
    terms[0] += changes.pop("first_term_plus", 0)
    a, b = draw(st.permutations([changes.pop("read", a), b]))
    values = {
        "opening": f"At {ABC[place]}" if tag else "Next",
        "terms": " + ".join(map(str, draw(st.permutations(terms)))),
        "spaced": " ".join(str(total)),
        "relation": "greater than" if total > 9 else "less than or equal to",
        "total": total,
        "digit": total % 10,
        "carry": total // 10,
    }
    template = THEIR_COLUMN if wording == "theirs" else OUR_COLUMN
    return template.format(
        **values | changes, letter=ABC[place], tag=tag, a=a, b=b, carry_in=carry_in
    )


def assemble(draw, lines, output, at):
    """The completion, and where line ``at`` of it starts and ends."""
    gap = draw(layouts)
    lines = [*lines, f"Output: {output}"]
    start = len("\n" + "".join(line + gap for line in lines[:at]))
    return "\n" + gap.join(lines), start, start + len(lines[at])


ADDITION_KINDS = [
    *(None, "wrong_length", "misread_digit", "wrong_addends", "wrong_sum", "wrong_carry"),
    *("wrong_digit_written", "skipped_position", "extra_position", "spurious_final_carry"),
    *("missing_final_carry", "output_disagrees"),
]


@settings(max_examples=250)
@given(numbers, numbers, st.sampled_from(ADDITION_KINDS), st.data())
def test_addition(first, second, kind, data):
    draw = data.draw
    # Without letters, a step that is left out or repeated reads as one with the wrong digits.
    unnamed = [] if kind in ("skipped_position", "extra_position") else ["bare"]
    wording = draw(st.sampled_from(["ours", "theirs", *unnamed]))
    size = len(str(max(first, second)))
    if kind == "missing_final_carry":
        first = 10**size - 1
    carried = first + second >= 10**size
    assume(not (kind == "spurious_final_carry" and carried))
    facts = [
        (p, first // 10**p % 10, second // 10**p % 10, (first % 10**p + second % 10**p) // 10**p)
        for p in range(size)
    ]
    tops = [ABC[len(str(first)) - 1], ABC[len(str(second)) - 1], ABC[size - 1]]
    lengths = THEIR_LENGTHS if wording == "theirs" else OUR_LENGTHS
    last = "This remaining carry results in" if wording == "theirs" else "The last carry gives"
    last += " 1." if wording == "bare" else f" {ABC[size]} 1."
    lines = [lengths.format(*tops), *(column(draw, wording, *fact) for fact in facts)]
    lines += [last] * carried
    answer = list(str(first + second))

    place, shift = draw(st.integers(0, size - 1)), draw(st.integers(1, 9))
    at, (_, a, b, carry_in) = place + 1, facts[place]
    total = a + b + carry_in
    changes = {
        "misread_digit": {"read": (a + shift) % 10},
        "wrong_addends": {"first_term_plus": shift},
        "wrong_sum": {"total": total + shift},
        "wrong_carry": {"carry": 1 - total // 10},
        "wrong_digit_written": {"digit": (total + shift) % 10},
    }
    if kind in changes:
        lines[at] = column(draw, wording, *facts[place], **changes[kind])
    elif kind == "wrong_length":
        tops[shift % 2] = ABC[(ABC.index(tops[shift % 2]) + shift) % 26]
        at, lines[0], place = 0, lengths.format(*tops), len(str((first, second)[shift % 2])) - 1
    elif kind == "skipped_position":
        del lines[at]
    elif kind == "extra_position":
        lines.insert(at := at + 1, lines[at - 1])
    elif kind == "spurious_final_carry":
        at, place, lines = size + 1, size, [*lines, last]
    elif kind == "missing_final_carry":
        at, place, lines = size + 1, size, lines[:-1]
    elif kind == "output_disagrees":
        at, answer[-1 - place] = len(lines), str((int(answer[-1 - place]) + shift) % 10)

    text, start, end = assemble(draw, lines, " ".join(answer), at)
    review = verify(Addition(), Sum(first, second), text)
    assert review.correct == (kind != "output_disagrees")
    if kind is None:
        assert review.fault is None and len(review.steps) == len(lines) + 1
        return
    assert (review.fault.kind, review.fault.position) == (kind, ABC[place])
    assert review.steps.index(review.first_wrong) == at
    if at < len(lines):
        assert (review.first_wrong.start, review.first_wrong.end) == (start, end)


def part_line(theirs, number, part, unit=None, count=None):
    unit, count = " ".join(unit or part.unit), count or part.count
    if theirs:
        return f'{number}) "{part}" results in {count} {unit} commands.'
    product = f"{part.factors[0]} x {part.factors[1]}"
    return f'Part {number} is "{part}". Its unit is {unit}, and its count is {product} = {count}.'


def split_line(theirs, joiner, first, second):
    if not theirs:
        return f'The word "{joiner}" keeps the order: first "{first}", then "{second}".'
    if joiner == "after":
        return f'The word "after" inverts the two sub-instructions 2) "{second}" and 1) "{first}".'
    return f'It is divided in two sub-instructions: 1) "{first}" and 2) "{second}"'


SCAN_KINDS = [None, "wrong_split", "wrong_order", "wrong_unit", "wrong_count", "output_disagrees"]


@settings(max_examples=150)
@given(phrases, phrases, phrases, st.sampled_from(SCAN_KINDS), st.booleans(), st.data())
def test_scan(one, two, other, kind, theirs, data):
    draw = data.draw
    assume(len({one, two, other}) == 3)
    command = Command((one, two), draw(st.sampled_from(["and", "after"])))
    parts = [one, two] if command.joiner == "and" else [two, one]
    stated = draw(st.booleans())
    lines = [split_line(theirs, command.joiner, *parts)] * stated
    lines += [part_line(theirs, number, part) for number, part in enumerate(parts, 1)]
    actions = [action for part in parts for action in part.unit * part.count]

    index = draw(st.integers(0, 1))
    at, part = index + stated, parts[index]
    if kind in ("wrong_split", "wrong_order"):
        wrong = [other, parts[1]] if kind == "wrong_split" else parts[::-1]
        at = 0
        lines[0] = (
            split_line(theirs, command.joiner, *wrong) if stated else part_line(theirs, 1, wrong[0])
        )
    elif kind == "wrong_unit":
        stray = draw(st.sampled_from([a for a in ACTIONS if a not in part.unit]))
        lines[at] = part_line(theirs, index + 1, part, unit=[*part.unit[1:], stray])
    elif kind == "wrong_count":
        lines[at] = part_line(theirs, index + 1, part, count=part.count + draw(st.integers(1, 9)))
    elif kind == "output_disagrees":
        at = len(lines)
        del actions[draw(st.integers(0, len(actions) - 1))]

    text, start, end = assemble(draw, lines, " ".join(actions), at)
    review = verify(Scan(), command, text)
    assert review.correct == (kind != "output_disagrees")
    if kind is None:
        assert review.fault is None and len(review.steps) == len(lines) + 1
        return
    assert review.fault.kind == kind
    assert review.steps.index(review.first_wrong) == at
    if at < len(lines):
        assert (review.first_wrong.start, review.first_wrong.end) == (start, end)
