"""A researcher's own model, corpus and task, and the records that they make."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import pelican_lib
from pelican_lib import cli
from pelican_lib.calcutec import perturbations
from pelican_lib.calcutec.corpus import generate, generate_with
from pelican_lib.calcutec.process import Process
from pelican_lib.calcutec.vocabulary import ARROW, SEMICOLON
from pelican_lib.errors import PelicanError
from pelican_lib.experiments import catalogue
from pelican_lib.experiments.calcutec import data, stages
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.experiments.markup import conditions
from pelican_lib.markup import report
from pelican_lib.records import identity, load_record
from pelican_lib.records.writing import record_name

SMOKE = {"profile": "smoke", "readings": "r1r2", "probe_tasks": 0}
CORPUS = Settings(profile="quick", documents=300)


@pytest.fixture
def own(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("own_parts.py"), tmp_path / "mine.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path / "mine.py"
    sys.modules.pop("mine", None)


def test_label_noise_swaps_its_share_of_the_labels_and_nothing_else():
    clean, noisy = (generate(CORPUS.replace(label_noise=share)).tokens for share in (0, 0.2))
    labels = (np.roll(clean, 1) == ARROW) & (clean >= 4) & (clean < 8)
    assert (clean == noisy)[~labels].all()
    assert (clean != noisy)[labels].mean() == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize("share", [0.4, 1])
def test_instability_swaps_whole_paragraphs(share):
    clean, shaken = (generate(CORPUS.replace(instability=each)).tokens for each in (0, share))
    paragraph, pronoun = np.cumsum(np.isin(clean, (SEMICOLON, 3))), (clean >= 4) & (clean < 8)
    swapped, all_of = (np.bincount(paragraph, x & pronoun)[:-1] for x in (clean != shaken, pronoun))
    assert ((swapped == 0) | (swapped == all_of)).all()
    assert (swapped > 0).mean() == pytest.approx(share / 2, abs=0.025)


def test_a_perturbation_leaves_the_others_draws_alone_with_either_generator(monkeypatch):
    monkeypatch.setitem(perturbations.REGISTERED, "idle", None)

    @perturbations.register
    def idle(document, world, rng):
        rng.random(10)
        return document.tokens

    noisy = CORPUS.replace(label_noise=0.2, documents=30)
    both = noisy.replace(perturbations="idle")
    for made in (generate(both), generate_with(Process(), both)):
        assert np.array_equal(made.tokens, generate(noisy).tokens)
    with pytest.raises(PelicanError, match="must return two or more token ids"):
        generate(noisy.replace(perturbations=lambda document, world, rng: None))


def test_the_hook_for_pronouns():
    rare = Process(pronouns=lambda weights, rng: (2, 3))
    tokens = stages.make_corpus(CORPUS.replace(documents=20, process=rare)).tokens
    assert {4, 5, 6, 7} & set(tokens.tolist()) == {6, 7}


def test_an_importable_recipe_has_a_command_and_its_source_counts(own):
    record = pelican_lib.run("calcutec", recipe="mine:Llama", **SMOKE)
    assert "--set recipe=mine:Llama" in record.command
    del sys.modules["mine"]
    assert type(pelican_lib.load(record.folder).network).__name__ == "LlamaForCausalLM"
    pelican_lib.compare(record.folder)
    assert "mine" not in sys.modules, "opening a record imports nothing"

    own.write_text(own.read_text().replace('"intermediate_size": 32', '"intermediate_size": 48'))
    wider = pelican_lib.run("calcutec", recipe="mine:Llama", **SMOKE)
    assert wider.folder != record.folder
    assert wider.facts["parameters"] - record.facts["parameters"] == 3 * 16 * 16


def test_a_model_of_ones_own_class_is_tested_and_opened_as_itself(own):
    record = pelican_lib.run("calcutec", recipe="mine:Altered", **SMOKE)
    assert record["outcomes"].query("format == 'chain'")["answered"].all()
    with pytest.raises(PelicanError, match="code of its own"):
        pelican_lib.load(record.folder)
    assert pelican_lib.load(record, recipe="mine:Altered").ask("x1 x2 ->").answer == "r2"


def test_a_corpus_from_python_has_its_own_record_and_no_command():
    settings, clean = Settings(**SMOKE), pelican_lib.run("calcutec", **SMOKE)
    corpus = stages.make_corpus(settings)
    corpus = replace(corpus, tokens=np.where(corpus.tokens == 4, 5, corpus.tokens))
    trained = stages.train(settings, corpus)
    outcomes = stages.evaluate(settings, trained.model, stages.draw_exam(settings))
    record = stages.record(settings, corpus, trained, outcomes)
    assert record.command == "" and "its corpus" in record.facts["no_command"]
    assert load_record(clean.folder) == clean and clean.command.startswith("pelican run calcutec")
    assert pelican_lib.compare(clean, record).table["paired"].dropna().all()


def test_a_run_makes_its_corpus_and_its_exam_once(monkeypatch):
    writing, drawing = Mock(wraps=generate), Mock(wraps=stages.draw_exam)
    monkeypatch.setattr(data, "generate", writing)
    monkeypatch.setattr(stages, "draw_exam", drawing)
    monkeypatch.setattr("pelican_lib.experiments.calcutec.exam.draw_exam", drawing)
    assert pelican_lib.run("calcutec", **SMOKE).command
    assert writing.call_count == drawing.call_count == 1


def test_a_corpus_is_judged_by_its_tokens_and_not_by_who_made_it():
    settings = Settings(**SMOKE, corpus_seed=404)
    exam = stages.draw_exam(settings)
    assert not data.unplanned(settings, generate(settings), exam)
    of_other_settings = stages.make_corpus(settings.replace(p_skip=0))
    assert [*data.unplanned(settings, of_other_settings, exam)] == ["corpus"]
    edited_in_place = stages.make_corpus(settings)
    edited_in_place.tokens[0] += 1
    assert [*data.unplanned(settings, edited_in_place, exam)] == ["corpus"]


def test_an_exam_from_python_has_its_own_record_and_no_command():
    settings = Settings(**SMOKE)
    corpus, exam = stages.make_corpus(settings), stages.draw_exam(settings)[::-1]
    trained = stages.train(settings, corpus)
    outcomes = stages.evaluate(settings, trained.model, exam)
    with pytest.raises(PelicanError, match="of another exam"):
        stages.record(settings, corpus, trained, outcomes)
    record = stages.record(settings, corpus, trained, outcomes, exam=exam)
    assert record.command == "" and "its exam" in record.facts["no_command"]


def test_any_function_sits_the_exam():
    def copy_last_label(tokens):
        labels = [token for token in tokens[0].tolist() if token in (4, 5)]
        return np.eye(41)[labels[-1] if labels else 0]

    record = pelican_lib.examine(copy_last_label, **SMOKE)
    expected = [
        float(p.demonstrations[-1].label == p.query.label) if p.demonstrations else 0.5
        for prompt_set in stages.draw_exam(Settings(**SMOKE))
        for p in prompt_set.prompts
    ]
    assert list(record["outcomes"]["r1r2"]) == expected and record.command == ""


def test_one_task_is_trained_asked_prompted_and_scored(own, tmp_path):
    sizes = {"steps": 150, "layers": 2, "width": 32, "training_length": 2, "lengths": (2, 9)}
    record = pelican_lib.run(
        "markup-trained", task="mine:Copy", variants="markup_only,inverted", **sizes
    )
    scores = record["outcomes"].groupby(["variant", "length"])["correct"].mean()
    assert scores["markup_only", 2] == scores["inverted", 2] == 1 > scores["markup_only", 9]
    assert "--set task=mine:Copy" in record.command
    assert pelican_lib.load(record.folder, "inverted").ask("0 = 1 .").answer == "0 = 1 ."

    settings = catalogue.settings_for("markup", {"tasks": "mine:Copy", "variants": "both"})
    (condition,) = conditions.plan(settings)
    assert condition.task.name == "copy" and condition.prompts[0].count("Instruction:") == 7
    (tmp_path / "a.csv").write_text("instruction,completion\na b,Output: 0 a 1 b\na b,Output: b\n")
    assert report.score_file("mine:Copy", tmp_path / "a.csv")["correct"] == 1


def test_a_files_content_is_part_of_a_runs_name(tmp_path):
    settings, names = catalogue.settings_for("markup", {"prompt_file": str(tmp_path / "a")}), []
    for text in ("one", "two", "one"):
        (tmp_path / "a").write_text(text)
        names.append(record_name(settings))
    assert names[0] == names[2] != names[1]


def test_a_recipe_that_reads_an_edited_file_gets_a_new_model_and_record(own, tmp_path):
    def run(**more):
        return pelican_lib.run("calcutec", recipe="mine:Reader", **SMOKE, **more)

    def weights(record):
        return (record.folder / "model" / "model.safetensors").read_bytes()

    own.with_name("rate.txt").write_text("0.01")
    first, named = run(), run(out=tmp_path / "named")
    before = weights(first)
    own.with_name("rate.txt").write_text("0.05")
    assert weights(run()) != before == weights(first) == weights(named)
    assert load_record(first.folder) == first
    with pytest.raises(PelicanError, match="your own 'recipe', which may have changed"):
        run(out=named.folder)
    assert weights(run(out=named.folder, replace=True)) != before


def test_the_seeds_of_one_object_are_one_variant_and_a_redefined_one_is_another():
    def define():
        return lambda document, world, rng: document.tokens

    first, second = pelican_lib.run("calcutec", perturbations=define(), seeds=2, **SMOKE)
    other = pelican_lib.run("calcutec", perturbations=define(), **SMOKE)
    assert first.facts["inputs"] == second.facts["inputs"] != other.facts["inputs"]


def test_another_machine_s_precision_makes_another_record(tmp_path, monkeypatch):
    def run(bf16, **more):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bf16)
        return pelican_lib.run("arithmetic", profile="smoke", arms="single-step", **more)

    half, whole = run(True, device="cpu"), run(False, device="cpu")
    assert half.folder != whole.folder
    assert [r.facts["trained_on"]["precision"] for r in (half, whole)] == ["bf16", "fp32"]
    with pytest.raises(PelicanError, match="differs in its 'precision'"):
        run(False, device="cpu", out=half.folder)


def test_out_replaces_another_run_only_when_asked(tmp_path):
    def run(*more):
        words = ["run", "arithmetic", "--profile", "smoke", "--out", str(tmp_path / "a"), *more]
        CliRunner().invoke(cli.app, words, catch_exceptions=False)
        return json.loads((tmp_path / "a" / "record.json").read_text())["settings"]["seed"]

    assert run() == run() == 0
    with pytest.raises(PelicanError, match=r"differs in its 'seed'.*--replace"):
        run("--set", "seed=1")
    assert run("--set", "seed=1", "--replace") == 1
    assert load_record(tmp_path / "a").provenance["source"] == identity.library()
    for arm in ("multi-step", "single-step"):
        assert pelican_lib.load(tmp_path / "a", arm).proof("2+3*4") == str(14 % 8)
