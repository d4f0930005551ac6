import pytest
import torch

from pelican_lib.experiments.calcutec.probes import heads
from pelican_lib.experiments.calcutec.settings import Settings
from pelican_lib.records import open_record
from pelican_lib.training import hooks, models
from pelican_lib.training.recipes import blocks


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_a_removed_head_writes_nothing(recipe):
    model = models.untrained(Settings(profile="smoke", recipe=recipe), 20, 32, 0)
    tokens, block = torch.arange(12)[None], blocks(model)[0]
    ablated, whole = hooks.without(model, [(0, 1)])(tokens).logits, model(tokens).logits
    projection = block.attn.c_proj if recipe == "paper" else block.self_attn.o_proj
    projection.register_forward_pre_hook(lambda _, inputs: inputs[0] * (torch.arange(16) < 8))
    torch.testing.assert_close(ablated, model(tokens).logits)
    assert not torch.allclose(ablated, whole)


def test_the_code_still_makes_the_search_for_heads():
    record = open_record("calcutec-heads")
    made = heads.fingerprint(heads.Settings(**record.settings), open_record("calcutec"))
    assert made == record.fingerprint
