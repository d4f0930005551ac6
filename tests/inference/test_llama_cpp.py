"""The server backend against a real llama-server, which runs a model that we also run."""

import json
import shutil

import psutil
import pytest

from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.inference import gguf_export, llama_cpp
from pelican_lib.inference.server import ServerModel
from pelican_lib.inference.server_settings import ServerSettings

PROMPTS = ["the pelican flew", "the pelican ate the soup", "12 times"]


def test_llama_server_writes_what_we_write(needs_llama_server, local):
    expected = local.generate(PROMPTS, max_new_tokens=8)
    stop = [expected[0].text[7:11]]
    with llama_cpp.serve(local.name, "f32", slots=2, window=256) as running:
        settings = ServerSettings(server=running.address, retries=0)
        served = ServerModel("tiny", settings, revision=running.revision)
        assert served.generate(PROMPTS, max_new_tokens=8) == expected
        [stopped] = served.generate(PROMPTS[:1], max_new_tokens=8, stop=stop)
        assert [stopped] == local.generate(PROMPTS[:1], max_new_tokens=8, stop=stop)
        assert stopped.finish == "stop"

        chat = ServerModel("tiny", settings.replace(endpoint="chat"), system="it")
        layout = "<|im_start|>system\nit<|im_end|>\n<|im_start|>user\nsoup<|im_end|>\n"
        assert chat.generate(["soup"], max_new_tokens=5) == local.generate(
            [layout + "<|im_start|>assistant\n"], max_new_tokens=5
        )
        assert running.features
        with pytest.raises(PelicanError, match="context size"):
            served.generate([" it" * 300], max_new_tokens=1)
    assert not psutil.pid_exists(running.process_id)


def test_a_quantised_model_is_served(needs_llama_server, local):
    with llama_cpp.serve(local.name, "q8_0", window=256) as running:
        served = ServerModel("tiny", ServerSettings(server=running.address))
        assert served.generate(PROMPTS, max_new_tokens=1) == local.generate(
            PROMPTS, max_new_tokens=1
        )
        again = ServerModel("tiny", ServerSettings(server=running.address))
        again.generate(PROMPTS, max_new_tokens=1)
        assert again.reused == len(PROMPTS) and again.served["id"].endswith("q8_0.gguf")


def test_a_server_that_cannot_start_says_why(needs_llama_server, local):
    starting = llama_cpp.serve(local.name, options=["--no-such-option"])
    with pytest.raises(PelicanError, match="no-such-option"), starting:
        pass


def test_a_missing_program_is_unavailable(monkeypatch, tmp_path):
    monkeypatch.setenv("PELICAN_LLAMA_SERVER", str(tmp_path / "absent"))
    with pytest.raises(UnavailableError, match="conda-forge"):
        llama_cpp.find_program()


def test_other_architectures_are_not_converted(model_folder, tmp_path):
    config = shutil.copytree(model_folder, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"model_type": "qwen2"}))
    with pytest.raises(PelicanError, match="own converter"):
        gguf_export.export(config.parent, tmp_path / "model.gguf", "f32")
