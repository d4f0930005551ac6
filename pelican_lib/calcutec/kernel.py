"""The corpus process, compiled. Each function mirrors its namesake in ``process``.

A paragraph is a table with a row for each step: the consequent, the count of antecedents, then
the antecedents.
"""

from typing import Any, NamedTuple

import numpy as np

from pelican_lib.calcutec.process import TRIES
from pelican_lib.calcutec.vocabulary import ARROW, COMMA, FIRST_PRONOUN, FULL_STOP, SEMICOLON
from pelican_lib.native.jit import compiled

CONSEQUENT, COUNT, ANTECEDENTS = 0, 1, 2


class Options(NamedTuple):
    """The settings that the kernel reads, as types that Numba knows."""

    pronoun_weights: np.ndarray
    p_skip: float
    rewrite_first_step: bool
    has_pronouns: bool
    unstable: bool
    p_broken: float


@compiled
def _shuffle(items: Any, rng: Any) -> None:
    for i in range(len(items) - 1, 0, -1):
        j = int(rng.random() * (i + 1))
        items[i], items[j] = items[j], items[i]


@compiled
def _draw(cumulative: Any, rng: Any) -> int:
    low, high, point = 0, len(cumulative) - 1, rng.random() * cumulative[-1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= point else (low, middle)
    return low


@compiled
def _has(items: Any, atom: int) -> bool:
    found = False
    for item in items:
        found |= item == atom
    return found


@compiled
def _proofs(rules: Any, index: Any, pairs: Any, entries: Any, rng: Any) -> int:
    """Fill ``entries``, and return the number of the pair of topics, or -1 if none will do."""
    for _ in range(TRIES):
        pair, count = int(rng.random() * len(pairs)), 0
        for _ in range(TRIES + 4 * len(entries)):
            side = int(rng.random() * 2)
            first, last = index.first[pairs[pair, side]], index.first[pairs[pair, side] + 1]
            entries[count] = entry = first + _draw(index.cumulative[first:last], rng)
            count += 1
            for i in range(index.starts[entry], index.starts[entry + 1]):
                if rules[index.rules[i], 2] == pairs[pair, 1 - side] and not index.branching[i]:
                    count -= 1
            if count == len(entries):
                return pair
    return -1


@compiled
def _flatten(rules: Any, proof: Any, table: Any, pending: Any, ready: Any, rng: Any) -> None:
    for rule in proof:
        pending[rules[rule, 2]] = True
    for row in range(len(proof)):
        count = 0
        for rule in proof:
            if pending[rules[rule, 2]] and not (pending[rules[rule, 0]] or pending[rules[rule, 1]]):
                ready[count] = rule
                count += 1
        rule = ready[int(rng.random() * count)]
        pending[rules[rule, 2]] = False
        table[row, CONSEQUENT], table[row, COUNT] = rules[rule, 2], 2
        table[row, ANTECEDENTS], table[row, ANTECEDENTS + 1] = rules[rule, 0], rules[rule, 1]


@compiled
def _merge(table: Any, steps: int, p_skip: float, rng: Any) -> int:
    kept = 1
    for row in range(1, steps):
        last, pair = table[kept - 1], table[row, ANTECEDENTS : ANTECEDENTS + 2]
        if _has(pair, last[CONSEQUENT]) and rng.random() < p_skip:
            new = pair[0] + pair[1] - last[CONSEQUENT]
            if not _has(last[ANTECEDENTS : ANTECEDENTS + last[COUNT]], new):
                last[ANTECEDENTS + last[COUNT]] = new
                last[COUNT] += 1
            last[CONSEQUENT] = table[row, CONSEQUENT]
        else:
            for column in range(ANTECEDENTS + 2):
                table[kept, column] = table[row, column]
            kept += 1
    return kept


@compiled
def _rewrite(rules: Any, proof: Any, first_step: Any, is_premise: Any) -> None:
    for rule in proof:
        is_premise[rules[rule, 0]] = is_premise[rules[rule, 1]] = True
    for rule in proof:
        is_premise[rules[rule, 2]] = False
    first_step[COUNT] = 0
    for atom in range(len(is_premise)):
        if is_premise[atom]:
            first_step[ANTECEDENTS + first_step[COUNT]] = atom
            first_step[COUNT] += 1
            is_premise[atom] = False


@compiled
def _drop(step: Any, p_skip: float, rng: Any) -> None:
    kept = 0
    for i in range(step[COUNT]):
        if rng.random() >= p_skip:
            step[ANTECEDENTS + kept] = step[ANTECEDENTS + i]
            kept += 1
    if not kept:
        step[ANTECEDENTS] = step[ANTECEDENTS + int(rng.random() * step[COUNT])]
    step[COUNT] = max(kept, 1)


@compiled
def _break_rules(tokens: Any, topics: Any, atoms: int, first_atom: int, rng: Any) -> None:
    names = np.array([atom for atom in range(atoms) if not _has(topics, atom)])
    _shuffle(names, rng)
    for i in range(len(tokens)):
        atom = tokens[i] - first_atom
        if atom >= 0 and not _has(topics, atom):
            tokens[i] = first_atom + names[atom - (atom > topics[0]) - (atom > topics[1])]


@compiled
def _most_frequent_pair(tokens: Any, topics: Any, held_out: Any, first_atom: int) -> Any:
    counts = np.zeros(len(held_out), np.int64)
    for token in tokens:
        if token >= first_atom:
            counts[token - first_atom] += 1
    counts[topics[0]] = counts[topics[1]] = -1
    while True:  # at most half of the pairs are held out, so one is left
        best, partner = np.argmax(counts), -1
        counts[best] = -1
        for atom in range(len(counts)):
            rival = -1 if partner < 0 else counts[partner]
            if counts[atom] > rival and not held_out[best, atom]:
                partner = atom
        if partner >= 0:
            return best, partner


@compiled
def _name(tokens: Any, pronouns: Any, meanings: Any, first_atom: int, opts: Any, rng: Any) -> None:
    swapped, opens = 0, True
    for i in range(len(tokens)):
        if opens:
            swapped = int(rng.random() < 0.5 and opts.unstable)
        opens, atom = tokens[i] == SEMICOLON, tokens[i] - first_atom
        for which in range(2):
            if opts.has_pronouns and atom in (meanings[which, 0], meanings[which, 1]):
                tokens[i] = FIRST_PRONOUN + pronouns[which ^ swapped]


@compiled
def write_documents(
    rules: Any, index: Any, pairs: Any, held_out: Any, opts: Any, out: Any, rng: Any
) -> bool:
    """Fill the arrays of ``out``. Return false if no pair of topics can fill a document."""
    tokens, offsets, pronouns, meanings, entries = out
    atoms, first_atom = len(held_out), FIRST_PRONOUN + len(opts.pronoun_weights)
    table, ready = np.empty((atoms, ANTECEDENTS + atoms), np.int64), np.empty(atoms, np.int64)
    flags, end = np.zeros(atoms, np.bool_), 0

    for document in range(len(entries)):
        mass = opts.pronoun_weights.copy()
        for which in range(2):
            pronouns[document, which] = _draw(np.cumsum(mass), rng)
            mass[pronouns[document, which]] = 0
        pair = _proofs(rules, index, pairs, entries[document], rng)
        if pair < 0:
            return False

        for entry in entries[document]:
            proof, start = index.rules[index.starts[entry] : index.starts[entry + 1]], end
            _flatten(rules, proof, table, flags, ready, rng)
            steps = _merge(table, len(proof), opts.p_skip, rng)
            if opts.rewrite_first_step:
                _rewrite(rules, proof, table[0], flags)
            for row in range(1, steps):
                _drop(table[row], opts.p_skip, rng)
            for row in range(steps):
                antecedents = table[row, ANTECEDENTS : ANTECEDENTS + table[row, COUNT]]
                _shuffle(antecedents, rng)
                for atom in antecedents:
                    tokens[end] = first_atom + atom
                    end += 1
                tokens[end], tokens[end + 1] = ARROW, first_atom + table[row, CONSEQUENT]
                tokens[end + 2] = COMMA
                end += 3
            tokens[end - 1] = SEMICOLON
            if rng.random() < opts.p_broken:
                _break_rules(tokens[start:end], pairs[pair], atoms, first_atom, rng)

        tokens[end - 1], offsets[document + 1] = FULL_STOP, end
        text, meaning = tokens[offsets[document] : end], meanings[document]
        meaning[0, 0], meaning[0, 1] = pairs[pair, 0], pairs[pair, 1]
        meaning[1, 0], meaning[1, 1] = _most_frequent_pair(text, pairs[pair], held_out, first_atom)
        _name(text, pronouns[document], meaning, first_atom, opts, rng)
    return True
