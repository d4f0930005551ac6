from dataclasses import replace

import numpy as np
import pytest
import torch

from pelican_lib.calcutec import swaps
from pelican_lib.calcutec.vocabulary import Vocabulary
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import patching
from pelican_lib.experiments.calcutec.exam import HEADLINE, draw_prompt_set
from pelican_lib.experiments.calcutec.probes import circuit
from pelican_lib.experiments.calcutec.probes.circuit import Settings
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.records import shipped
from pelican_lib.training import models
from pelican_lib.training.recipes import blocks

RECORDS = {r.folder.name: r for r in shipped() if r.experiment == Settings.EXPERIMENT}
WORDS = Vocabulary(12)
SWAPS = [
    swaps.of_document(WORDS.encode(text), WORDS)
    for text in ("x1 -> r1 ; x2 -> r2 ; x1 -> r1 .", "x3 x4 -> r3 , r3 -> r2 ; x5 x6 x7 -> r2 .")
]


def test_a_document_is_cut_where_only_earlier_paragraphs_tell_the_pronoun():
    text = "x1 -> r1 ; x2 -> r3 ; x4 -> x5 , x5 -> r3 , r3 -> r1 ; r1 x2 -> r3 ."
    swap = swaps.of_document(WORDS.encode(text), WORDS)
    assert WORDS.decode(swap.tokens) == "x1 -> r1 ; x2 -> r3 ; x4 -> x5 , x5 ->"
    assert WORDS.decode(swap.swapped) == "x1 -> r3 ; x2 -> r1 ; x4 -> x5 , x5 ->"
    assert WORDS.decode([swap.right, swap.wrong]) == "r3 r1"
    assert swaps.of_document(WORDS.encode("x1 -> r1 ; x1 -> r1 ; x2 -> r2 ."), WORDS) is None


def test_a_flipped_prompt_is_the_prompt_with_the_other_assignment():
    world = make_world(ModelSettings(profile="smoke"))
    for prompt in draw_prompt_set(world, *HEADLINE, 4, False, 1, 4, 0).prompts:
        swap = swaps.of_prompt(prompt)
        assert swap.swapped == replace(prompt, flipped=not prompt.flipped).tokens()
        assert swap.right == WORDS.ids["r2" if prompt.query.label != prompt.flipped else "r1"]


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_patching_every_head_gives_the_twin_and_one_head_what_its_weights_give(recipe):
    model = models.untrained(ModelSettings(profile="smoke", recipe=recipe, layers=2), 20, 32, 0)
    for weight in model.parameters():  # GPT-2's own start is too flat to tell the texts apart
        torch.nn.init.normal_(weight, std=0.5, generator=torch.Generator().manual_seed(0))
    found = patching.log_odds(model, SWAPS, {"all": patching.heads_of(model), "one": [(1, 1)]})
    np.testing.assert_allclose(found["all"], found["swapped"], atol=1e-4)
    assert (found["clean"] - found["swapped"]).abs().min() > 1e-3

    block = blocks(model)[1]
    mixer = block.attn.c_proj if recipe == "paper" else block.self_attn.o_proj
    for swap, row in zip(SWAPS, found.itertuples(), strict=True):

        def odds(tokens, swap=swap):
            logits = model(torch.tensor([tokens])).logits[0, -1].detach()
            return float(logits[swap.right] - logits[swap.wrong])

        seen = []
        with mixer.register_forward_pre_hook(lambda _, given, seen=seen: seen.append(given[0])):
            assert odds(swap.swapped) == pytest.approx(row.swapped, abs=1e-4)
        with mixer.register_forward_pre_hook(
            lambda _, given, seen=seen: torch.cat([given[0][..., :8], seen[0][..., 8:]], -1)
        ):
            assert odds(swap.tokens) == pytest.approx(row.one, abs=1e-4)
        assert odds(swap.tokens) == pytest.approx(row.clean, abs=1e-4)


def test_a_run_follows_the_chosen_heads_to_the_last_checkpoint():
    record = circuit.run(Settings(profile="smoke", eval_every=2))
    moments, (chosen,) = record["checkpoints"], record.facts["chosen"]
    assert moments["step"].unique().tolist() == [2, 4, 6]
    assert moments.query("step == 6")["chosen"].tolist() == record["heads"][chosen].tolist()
    moved = circuit.effects(record["heads"]).drop(columns="swapped")
    assert moved.loc["prompts"].idxmax() == chosen


def test_an_unknown_model_is_refused():
    with pytest.raises(PelicanError, match="unstable"):
        Settings(variant="unstabel")


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_the_recorded_texts(record):
    texts = circuit.draw_texts(Settings(**record.settings))
    assert circuit.fingerprint(texts) == record.fingerprint
