import json

import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from pelican_lib.inference.local import LocalModel

TEXT = "the pelican flew over the soup and the fish swam under it, 12 times.\nThen it ate."


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A random model built like SmolLM2, with a tokenizer of its own. It needs no network."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([TEXT], trainer)
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        max_position_embeddings=512,
        initializer_range=0.2,
        bos_token_id=0,
        eos_token_id=0,
    )
    model = LlamaForCausalLM(config)
    model.lm_head.weight.data[:257] = 0  # so that it writes pieces of words, never stray bytes
    folder = tmp_path_factory.mktemp("model")
    model.save_pretrained(folder)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|endoftext|>").save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def local(model_folder):
    return LocalModel.load(str(model_folder), "cpu", "fp32")


@pytest.fixture
def mock(mock, monkeypatch):
    """The mock server, with a list of `models`, and a client that hardly waits between tries."""

    class Listing(mock.RequestHandlerClass):
        def do_GET(self):
            self.send_response(200 if mock.models and self.path == "/v1/models" else 404)
            self.end_headers()
            self.wfile.write(json.dumps({"data": mock.models}).encode())

    mock.RequestHandlerClass, mock.models, mock.retry_after = Listing, [{"id": "m"}], "0.001"
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    return mock


@pytest.fixture(scope="session")
def needs_llama_server():
    from pelican_lib.inference import llama_cpp  # it needs gguf, which a GPU server may lack

    llama_cpp.find_program()
