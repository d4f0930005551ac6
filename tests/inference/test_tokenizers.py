"""Tokenizers of SentencePiece's kind, which fall back on bytes and wrap each text in tokens."""

import json

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from pelican_lib.inference.local import LocalModel

SPECIAL = ["<unk>", "<s>", "</s>", "<g>", "<p>"]
END = SPECIAL.index("</s>")


def tiny_model(template):
    core = Tokenizer(models.BPE(byte_fallback=True, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    core.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    pieces = SPECIAL + [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = trainers.BpeTrainer(vocab_size=330, special_tokens=pieces, show_progress=False)
    core.train_from_iterator(["A dull film. It was terrible or great ."], trainer)
    saved = json.loads(core.to_str())
    saved["added_tokens"] = saved["added_tokens"][: len(SPECIAL)]  # bytes are ordinary tokens
    core = Tokenizer.from_str(json.dumps(saved))
    core.post_processor = processors.TemplateProcessing(
        single=template, special_tokens=[(token, id_) for id_, token in enumerate(SPECIAL)]
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=2, initializer_range=0.3, **sizes
    )
    return LocalModel(LlamaForCausalLM(config).eval(), tokenizer)


@pytest.mark.parametrize("template", ["$A", "<s> $A", "<s> $A </s>", "<g> <p> $A", "</s> $A"])
@pytest.mark.parametrize("label", [" terrible", " хорошо"])
def test_a_text_starts_with_all_that_its_tokenizer_puts_there(template, label):
    local, context = tiny_model(template), "A dull film. It was"
    before, whole = (local.tokenizer(text).input_ids for text in (context, context + label))
    if template.endswith("</s>"):
        before, whole = before[:-1], whole[:-1]
    with torch.no_grad():
        scores = local.model(torch.tensor([whole])).logits[0].log_softmax(-1)
    expected = sum(scores[i - 1, whole[i]].item() for i in range(len(before), len(whole)))
    assert local.score([(context, label)])[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("prompt", ["It was", "It was 优秀", "It was 🦆🦆", "It was хорошо"])
@pytest.mark.parametrize("reply", ["龍 great", " great", "\n🦆"])
def test_a_reply_is_whole_wherever_the_prompt_s_last_tokens_start(prompt, reply):
    local = tiny_model("<s> $A")
    asked, whole = local.encode([prompt, prompt + reply])
    script = [*whole[len(asked) :], END]
    [found] = local.generate(
        [prompt], max_new_tokens=30, choose=lambda row, done, logits: script[len(done)]
    )
    assert found.text == reply
