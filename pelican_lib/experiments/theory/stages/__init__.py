"""The stages of the theory chapters. Only ``bridge`` needs torch, so it is imported when used."""

import time
from pathlib import Path

from pelican_lib.experiments.theory.settings import Settings
from pelican_lib.experiments.theory.stages import finite
from pelican_lib.files.storage import digest
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.theory import restaurant


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages."""
    started, cpu_started = time.perf_counter(), time.process_time()
    world, key = finite.make_world(settings), fingerprint(settings)
    tables = {
        "terms": finite.term_curves(settings, world),
        "instructions": finite.follow_instructions(),
        "proofs": finite.check_proofs(settings),
        "input_term": finite.input_term_three_ways(settings),
        "priors": finite.prior_curves(settings),
        "caveats": finite.check_caveats(),
    }
    facts: dict[str, object] = {}
    if settings.calcutec_tasks:
        from pelican_lib.experiments.theory.stages import bridge

        source = bridge.find_source(settings)
        prompts = bridge.draw_prompts(settings, source)
        network = bridge.network_losses(prompts, source)
        tables["calcutec"] = bridge.reader_losses(prompts).join(network)
        facts["model"] = {
            "command": source.command,
            "atoms": source.settings["atoms"],
            "parameters": source.facts["parameters"],
            "trained_tokens": source.facts["trained_tokens"],
        }
    facts["seconds"] = time.perf_counter() - started
    facts["cpu_seconds"] = time.process_time() - cpu_started
    return save_record(settings, tables, fingerprint=key, facts=facts, out=out)


def fingerprint(settings: Settings) -> str:
    """A hash of the sampled prompts, and of the Calcutec model that reads some of them."""
    world = finite.make_world(settings)
    parts: list[object] = [finite.draw_prompts(settings, world).astype("<i4"), restaurant.REVIEWS]
    if settings.calcutec_tasks:
        from pelican_lib.experiments.theory.stages import bridge

        source = bridge.find_source(settings)
        parts += [prompt.tokens() for prompt in bridge.draw_prompts(settings, source)]
        parts += [file.read_bytes() for file in sorted(source.folder.glob("model/*.safetensors"))]
    return digest(*parts)
