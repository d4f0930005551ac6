"""The JavaScript, held to PyTorch and to the library's checks in a real browser."""

from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch

import pelican_lib
from pelican_lib.calcutec import prompts, tasks, typed_prompts
from pelican_lib.markup.scan_grammar import length_split
from pelican_lib.markup.sums import draw_sum
from pelican_lib.playground import assets
from pelican_lib.testbed import registry
from pelican_lib.testbed.playgrounds import name_of

NAMES = [row["name"] for row in registry.listing()]
LOGITS = """async ([name, tokens]) => {
  const { Reader, openModel } = pelicanPlayground;
  const reader = new Reader((await openModel(name, "")).network);
  return tokens.map((token) => [...reader.read(token)]);
}"""
ANSWERS = """async ([spec, texts]) => {
  const p = pelicanPlayground, found = [], model = await p.openModel(spec.models[0].name, "");
  for (const text of texts) {
    if (spec.kind === "prompt") {
      const question = p.calcutecQuestion(spec, text), { written } = await p.reply(model, question);
      const shown = p.readPrompt(spec, text), query = shown.pop();
      const truth = p.truthOf(spec, query, p.meaningsOf(spec, shown));
      const solutions = truth.solutions.map((s) => [s.verbalizer, s.atom, s.steps.map(p.ruleText)]);
      const checked = p.checkChain(spec, query, truth, written);
      found.push([written.join(" "), checked, [truth.answer, solutions]]);
    } else {
      const { question, steps } = p.pose(spec, text, spec.models[0]);
      const { written } = await p.reply(model, question);
      const answer = p.answerOf(written, spec.kind === "sum");
      found.push([written.join(" "), p.checkSteps(steps, written), answer]);
    }
  }
  return found;
}"""


def inputs(model, count):
    rng, kind = Random(0), model.play().spec["kind"]
    if kind == "sum":
        sums = (draw_sum(rng.randint(1, 14), 1, rng) for _ in range(count))
        return [f"{each.first} + {each.second}" for each in sums]
    if kind == "command":
        return [str(rng.choice(length_split()[i % 2])) for i in range(count)]
    world, draws = model.language.world, np.random.default_rng(0)
    drawn = [
        t for k in ("single", "double") for t in tasks.draw_tasks(world, k, "branching-3", 9, 0)
    ]
    return [
        prompts.draw_prompts(rng.choice(drawn), rng.choice((0, 2, 4, 8)), 4, draws)[i % 4].text(
            rng.choice((prompts.COMMON, prompts.RARE)), chain=i % 3 > 0
        )
        for i in range(count)
    ]


@pytest.mark.parametrize("name", NAMES)
def test_the_logits_are_pytorchs(visit, name):
    model = pelican_lib.load(name)
    tokens = np.random.default_rng(0).integers(len(model.words), size=24).tolist()
    if model.record.experiment != "arithmetic":
        text = max(inputs(model, 10), key=len)
        tokens = model.encode(text) + model.encode(model.ask(text).completion, raw=True)
    with torch.no_grad():
        expected = model.network(torch.tensor([tokens])).logits[0].numpy()
    assert abs(visit("").evaluate(LOGITS, [name_of(model), tokens]) - expected).max() < 1e-3


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("calcutec", 100),
        ("adder", 100),
        pytest.param(Path(__file__).parents[1] / "stored" / "addition", 20, id="first-release"),
        ("scan", 100),
        ("adder-no-markup", 20),
        ("scan-no-markup", 20),
    ],
)
def test_completions_and_checks_are_the_librarys(visit, site, name, count):
    model = pelican_lib.load(name)
    if name not in NAMES:
        (site / f"{name_of(model)}.js").write_text(assets.weights(model, name_of(model)))
    texts, language, statuses = inputs(model, count), model.language, set()
    found = visit("").evaluate(ANSWERS, [model.play().spec, texts])
    for reply, (completion, steps, last) in zip(model.ask_all(texts), found, strict=True):
        assert completion == reply.completion
        assert steps == [s._asdict() for s in language.check(reply.input, completion.split())]
        statuses |= {step["status"] for step in steps}
        if name == "calcutec":
            world = language.world
            truth = typed_prompts.truth_of(world, typed_prompts.read(world, reply.input))
            solutions = [[word, f"x{a}", [*map(str, steps)]] for word, a, steps in truth.solutions]
            assert last == [truth.answer, solutions]
        else:
            assert last == reply.answer
    assert "wrong" in statuses or getattr(model, "arm", None) == "both"
