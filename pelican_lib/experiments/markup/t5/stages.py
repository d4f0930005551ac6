"""Fine-tune with transformers' own trainer, and test by free generation."""

import json
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import pandas as pd
import torch
import transformers
from transformers import PreTrainedModel as Model
from transformers import PreTrainedTokenizerBase as Tokenizer

from pelican_lib import hardware
from pelican_lib.errors import PelicanError, UnavailableError
from pelican_lib.experiments.markup.t5 import data
from pelican_lib.experiments.markup.t5.settings import Settings
from pelican_lib.files.storage import digest, runs_root
from pelican_lib.inference.loading import revision
from pelican_lib.markup.addition import Addition
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.training.checkpoints import is_whole

TASK = Addition()
TOKENS_A_SUM = 25
# What we assume of a device, in operations a second, for the estimate alone.
ASSUMED_SPEED = {"cuda": 2.5e12, "cpu": 4e10}


def load(settings: Settings) -> tuple[Model, Tokenizer]:
    """The pretrained model and its tokenizer."""
    options = {"use_safetensors": True, "trust_remote_code": False, "dtype": torch.float32}
    try:
        config = transformers.AutoConfig.from_pretrained(settings.model, trust_remote_code=False)
        if not settings.dropout:  # each architecture has its own names for the rates
            config.update({name: 0.0 for name in config.to_dict() if "dropout" in name})
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            settings.model, config=config, **options
        )
        return model, transformers.AutoTokenizer.from_pretrained(settings.model)
    except OSError as error:
        raise UnavailableError(f"Can't find or download the model {settings.model}.") from error
    except ValueError as error:
        raise PelicanError(f"{settings.model} is not an encoder-decoder model.") from error


def estimate(settings: Settings, model: Model) -> str:
    """How long training may take. Each token passes through half of the weights."""
    device = hardware.choose_device(settings.device).type
    work = 3 * model.num_parameters() * TOKENS_A_SUM * settings.examples * settings.epochs
    machine = "a T4" if device == "cuda" else "a CPU core"
    return f"By estimate, training takes {work / ASSUMED_SPEED[device] / 60:,.0f} min on {machine}."


def fine_tune(settings: Settings, model: Model, tokenizer: Tokenizer) -> None:
    """Train the model in place. An interrupted run resumes from its last checkpoint."""
    sums = data.training_sums(settings)
    encoded = tokenizer(
        [TASK.instruction(problem, markup=False) for problem in sums],
        text_target=[TASK.output(problem, markup=False) for problem in sums],
    )
    device = hardware.choose_device(settings.device)
    bf16 = hardware.choose_precision(device, settings.precision) == "bf16"  # fp16 overflows in T5
    choices = settings.model_dump(exclude={"profile", "device", "precision", "problems"})
    key = digest(choices, bf16, _revision(model), dict(encoded), Path(__file__).read_bytes())
    folder = runs_root() / "t5" / key
    arguments = transformers.Seq2SeqTrainingArguments(
        output_dir=str(folder),
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        bf16=bf16,
        use_cpu=device.type == "cpu",
        seed=settings.seed,
        logging_steps=50,
        save_total_limit=2,  # the last may not have reached a mounted drive
        report_to="none",
    )
    trainer = transformers.Seq2SeqTrainer(
        model,
        arguments,
        data_collator=transformers.DataCollatorForSeq2Seq(tokenizer, model),
        train_dataset=pd.DataFrame(dict(encoded)).to_dict("records"),
    )
    trainer.train(resume_from_checkpoint=last_whole_checkpoint(folder))


def last_whole_checkpoint(folder: Path) -> str | None:
    """The trainer's latest checkpoint that no interruption has cut short."""
    steps = {}
    for each in folder.glob("checkpoint-*"):
        weights = [*each.glob("*.safetensors")]
        states = (each / name for name in ("optimizer.pt", "scheduler.pt"))
        if weights and all(map(is_whole, weights)) and all(map(zipfile.is_zipfile, states)):
            with suppress(OSError, ValueError):
                steps[each] = json.loads((each / "trainer_state.json").read_bytes())["global_step"]
    return str(max(steps, key=steps.__getitem__)) if steps else None


def solve(settings: Settings, model: Model, tokenizer: Tokenizer) -> pd.DataFrame:
    """The model's greedy answer to each test sum."""
    sums, rows = data.held_out_sums(settings), []
    for start in range(0, len(sums), 64):
        batch = sums[start : start + 64]
        texts = [TASK.instruction(problem, markup=False) for problem in batch]
        inputs = tokenizer(texts, padding=True, return_tensors="pt").to(model.device)
        written = model.eval().generate(**inputs, max_new_tokens=40, do_sample=False)
        answers = tokenizer.batch_decode(written, skip_special_tokens=True)
        for problem, text, answer in zip(batch, texts, answers, strict=True):
            correct = TASK.strip(answer) == TASK.answer(problem)
            rows.append((max(problem.lengths), correct, text, answer))
    return pd.DataFrame(rows, columns=["length", "correct", "instruction", "completion"])


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    started = time.perf_counter(), time.process_time()
    model, tokenizer = load(settings)
    print(estimate(settings, model), flush=True)
    fine_tune(settings, model, tokenizer)
    tables = {"outcomes": solve(settings, model, tokenizer)}
    facts = {
        "model_revision": _revision(model),
        "seconds": time.perf_counter() - started[0],
        "cpu_seconds": time.process_time() - started[1],
    }
    return save_record(
        settings, tables, fingerprint=data.fingerprint(settings), facts=facts, out=out
    )


def _revision(model: Model) -> str:
    return revision(model.name_or_path)
