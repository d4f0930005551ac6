"""Put a trained model in a record's folder, with the tokenizer and the card that it lacks."""

import json
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from pelican_lib.inference.layers import own_classes
from pelican_lib.records.writing import ModelWriter
from pelican_lib.training.cache import TrainedModel

_CARD = """\
---
license: mit
library_name: transformers
pipeline_tag: text-generation
---

# A model of *Pelican Soup: the executable book*

{about} It has {parameters:,} weights, was trained from nothing, and knows no English.
Each of its {words} words is one token. The record in the folder above has its settings and tests.

{made}

```python
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForCausalLM.from_pretrained(folder)
prompt = tokenizer({example}, return_tensors="pt")
print(tokenizer.decode(model.generate(**prompt, max_new_tokens={room})[0]))
```
"""


def facts(run: TrainedModel) -> dict[str, Any]:
    """What a record says of its model. With ``own_classes``, only its recipe can rebuild it."""
    return {
        "parameters": run.model.num_parameters(),
        "own_classes": own_classes(run.model),
        "trained_on": run.provenance,
    }


def writer(
    run: TrainedModel,
    words: Sequence[str],
    about: str,
    example: str,
    *,
    ends: Sequence[str] = (),
    pattern: str = r"\S+",
) -> ModelWriter:
    """For ``save_record``. A word matches ``pattern``, and ``ends`` stop generation."""
    ids = {word: index for index, word in enumerate(words)}

    def write(folder: Path, record: Mapping[str, Any]) -> None:
        shutil.copytree(run.folder / "model", folder)
        tokenizer = Tokenizer(models.WordLevel(ids))
        tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "removed", invert=True)
        PreTrainedTokenizerFast(
            tokenizer_object=tokenizer,
            model_input_names=["input_ids", "attention_mask"],
            clean_up_tokenization_spaces=False,
        ).save_pretrained(folder)
        if ends:
            stops = {"eos_token_id": [ids[word] for word in ends], "pad_token_id": ids[ends[0]]}
            (folder / "generation_config.json").write_text(json.dumps(stops) + "\n")
        made = f"Made by:\n\n{textwrap.indent(record['command'], '    ')}"
        card = _CARD.format(
            about=about,
            parameters=run.model.num_parameters(),
            words=len(words),
            made=made if record["command"] else record["facts"]["no_command"],
            example=json.dumps(example),
            room=200 if ends else 1,
        )
        (folder / "README.md").write_text(card, encoding="utf-8")

    return write
