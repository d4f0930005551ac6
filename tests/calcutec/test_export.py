import json

import numpy as np
import pytest

from pelican_lib.calcutec.corpus import generate
from pelican_lib.calcutec.export import generate_file, read_corpus
from pelican_lib.errors import PelicanError

SMALL = {"atoms": "40", "rules_per_atom": "3", "min_depth": "3", "seed": "7"}


def test_a_file_holds_the_corpus_and_reads_back(tmp_path, small, world):
    out = tmp_path / "new folder" / "corpus.jsonl"
    summary = generate_file(out, SMALL | {"documents": "300"})
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [row["split"] for row in rows] == ["train"] * 250 + ["validation"] * 50
    ours, read = generate(small.replace(documents=300)), read_corpus(out, world.vocabulary)
    assert np.array_equal(ours.tokens, read.tokens) and np.array_equal(ours.offsets, read.offsets)
    assert f"{sum(len(row['text'].split()) for row in rows):,} tokens" in summary


def test_annotations_describe_the_text(tmp_path):
    out = tmp_path / "corpus.jsonl"
    changes = {"documents": "20", "annotate": "true", "p_skip": "0"}
    summary, proofs = generate_file(out, SMALL | changes), set()
    rules = json.loads((tmp_path / "corpus.world.json").read_text())["rules"]
    for row in map(json.loads, out.read_text().splitlines()):
        name = {atom: pronoun for pronoun, atoms in row["pronouns"].items() for atom in atoms}
        for paragraph in row["paragraphs"]:
            words = row["text"].split()[slice(*paragraph["span"])]
            derived = [step.split()[-1] for step in paragraph["proof"]]
            written = [words[i + 1] for i, word in enumerate(words) if word == "->"]
            assert sorted(written) == sorted(name.get(atom, atom) for atom in derived)
            assert paragraph["topic"] in derived and paragraph["topic"] in name
            assert set(paragraph["proof"]) <= set(rules)
            proofs.add(frozenset(paragraph["proof"]))
    assert f" {len(proofs)} distinct proofs" in summary


def test_a_failed_export_leaves_the_old_file(tmp_path):
    out = tmp_path / "corpus.jsonl"
    out.write_text("old")
    with pytest.raises(PelicanError, match="min_depth"):
        generate_file(out, SMALL | {"min_depth": "30"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(PelicanError, match="is a folder"):
        generate_file(tmp_path, SMALL)


def test_reading_forgives_marks_blank_lines_and_tight_punctuation(tmp_path, world):
    path = tmp_path / "own.jsonl"
    path.write_bytes('\ufeff{"text": "x1 x2→r1; x3->x4."}\r\n\r\n'.encode())
    corpus = read_corpus(path, world.vocabulary)
    assert world.vocabulary.decode(corpus[0]) == "x1 x2 -> r1 ; x3 -> x4 ." and len(corpus) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no documents"),
        (b'{"text": "x1"}\nx1 x2', "line 2: this is not JSON"),
        (b'{"text": 3}', "line 1: a document is an object"),
        (b'{"text": "x1 x40"}', "'x40' is not a word"),
        (b"\xff\xfe", "not UTF-8"),
        (b"[" * 2**21, "must be shorter"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_corpus_is_refused(tmp_path, world, content, message):
    (tmp_path / "own.jsonl").write_bytes(content)
    with pytest.raises(PelicanError, match=message):
        read_corpus(tmp_path / "own.jsonl", world.vocabulary)
