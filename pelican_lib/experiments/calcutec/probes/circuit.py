"""Do the same heads carry a label and a pronoun? Patch each, and follow the best in training."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from pydantic import Field

from pelican_lib.calcutec import swaps
from pelican_lib.calcutec.world import make_world
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.calcutec import member, trials
from pelican_lib.experiments.calcutec.ablations import DEEP, DEPTH_2
from pelican_lib.experiments.calcutec.data import make_corpus
from pelican_lib.experiments.calcutec.exam import HEADLINE, draw_prompt_set
from pelican_lib.experiments.calcutec.settings import Settings as ModelSettings
from pelican_lib.experiments.experiment import Experiment
from pelican_lib.files.storage import digest
from pelican_lib.progress import progress
from pelican_lib.records import Record
from pelican_lib.records.writing import save_record
from pelican_lib.reporting import style
from pelican_lib.studies import intervals
from pelican_lib.studies.claims import Claim
from pelican_lib.studies.evidence import Check, Found
from pelican_lib.studies.rules import Reaches, decide

Texts = dict[str, list[swaps.Swap]]
UNREAD_CORPUS = 987_654  # the seed of documents that no model of the study is trained on
COLOURS = {"prompts": style.BLUE, "documents": style.ORANGE}


class Settings(member.MemberSettings):
    """Which model of the study, and how many texts. ``seed`` is the model's number there."""

    EXPERIMENT: ClassVar[str] = "calcutec-circuit"
    PROFILES: ClassVar[dict[str, dict[str, Any]]] = {"smoke": {"tasks": 2, "documents": 8}}

    eval_every: int | None = Field(
        None, ge=1, description="Steps between checkpoints. By default the variant's own."
    )
    points: int = Field(12, ge=2, description="The most checkpoints to patch; more of them early.")
    tasks: int = Field(48, ge=2, le=1000, description="Single tasks, with 4 prompts each.")
    documents: int = Field(192, ge=4, le=10_000, description="Documents that it never read.")

    def of_model(self) -> ModelSettings:
        """The settings of the run to patch: the variant's own, if that keeps the checkpoints."""
        model = super().of_model()
        every = self.eval_every or model.eval_every
        if model.keep_checkpoints and every == model.eval_every:
            return model
        return model.replace(keep_checkpoints=True, probe_tasks=0, eval_every=every)


def run(settings: Settings, out: Path | None = None) -> Record:
    """Chain the stages. A run of the study that kept its checkpoints is not trained again."""
    from pelican_lib.experiments.calcutec import patching, stages
    from pelican_lib.training import models

    texts, source = draw_texts(settings), settings.of_model()
    trained = stages.train(source, make_corpus(source))
    started = time.process_time()
    every = {f"{layer}.{head}": [(layer, head)] for layer, head in patching.heads_of(trained.model)}
    heads = patch(trained.model, texts, every)
    chosen = choose(heads, list(every))
    together = {"chosen": [head for name in chosen for head in every[name]]}

    history = trained.run.history
    places = np.unique(np.geomspace(1, len(history), settings.points).round().astype(int)) - 1
    moments = []
    for step, tokens in progress(history.iloc[places][["step", "tokens"]].to_numpy(), "Patching"):
        model = models.load(trained.run.folder / f"step-{step}").to(trained.model.device)
        moments.append(patch(model, texts, together).assign(step=step, tokens=tokens))

    seconds = history["cpu_seconds"].iloc[-1] + time.process_time() - started
    facts = {"chosen": chosen, **settings.model_facts(trained.model), "cpu_seconds": seconds}
    tables = {"heads": heads, "checkpoints": pd.concat(moments, ignore_index=True)}
    return save_record(settings, tables, fingerprint=fingerprint(texts), facts=facts, out=out)


def draw_texts(settings: Settings) -> Texts:
    """Prompts of 16 plain shots, and documents. Their pronouns are stable, whatever the variant."""
    source = settings.of_model()
    world = make_world(source)
    prompt_set = draw_prompt_set(world, *HEADLINE, 16, False, settings.tasks, 4, world.seed)
    unread = {"pronouns": "stable", "corpus_seed": UNREAD_CORPUS, "documents": settings.documents}
    corpus = make_corpus(source.replace(**unread))
    starts = (corpus[i][: source.context] for i in range(len(corpus)))
    documents = [swap for start in starts if (swap := swaps.of_document(start, world.vocabulary))]
    if not documents:
        raise PelicanError("No document has a pronoun to foretell. Raise 'documents'.")
    return {"prompts": [*map(swaps.of_prompt, prompt_set.prompts)], "documents": documents}


def patch(
    model: Any, texts: Texts, patches: Mapping[str, Sequence[tuple[int, int]]]
) -> pd.DataFrame:
    """``log_odds`` on both kinds of text, which the column ``texts`` names."""
    from pelican_lib.experiments.calcutec.patching import log_odds

    tables = [log_odds(model, each, patches).assign(texts=kind) for kind, each in texts.items()]
    return pd.concat(tables, ignore_index=True).round(3)


def choose(heads: pd.DataFrame, names: list[str]) -> list[str]:
    """The quarter of the heads that carry most of a label. Documents have no say."""
    left = heads.loc[heads["texts"] == "prompts", names].mean()
    return sorted(left.nsmallest(max(len(names) // 4, 1)).index)


def fingerprint(texts: Texts) -> str:
    """A hash of the texts and their answers."""
    return digest([[*swap] for each in texts.values() for swap in each])


def effects(table: pd.DataFrame, *by: str) -> pd.DataFrame:
    """For each kind of text: by how many nats the swap, and each patch, lowers the log-odds."""
    means = table.groupby(["texts", *by], sort=False).mean()
    moved = means.drop(columns=["clean", "step", "tokens"], errors="ignore")
    return moved.rsub(means["clean"], axis=0)


def shares(record: Record) -> pd.DataFrame:
    """The per cent of the swap's effect that each head carries, and the chosen ones together."""
    heads, moments = effects(record["heads"]), record["checkpoints"]
    together = effects(moments[moments["step"] == moments["step"].max()])["chosen"]
    return 100 * heads.assign(chosen=together).drop(columns="swapped").div(heads["swapped"], axis=0)


def summary(record: Record) -> pd.DataFrame:
    """The nats by which the swap, and each head's patch, moves the answer."""
    moved = effects(record["heads"]).T
    return moved.rename(lambda name: "the whole swap" if name == "swapped" else f"head {name}")


def picture(stable: Sequence[Record], unstable: Sequence[Record]) -> Figure:
    """Each head's share on both kinds of text, and the chosen heads' effect through training."""
    figure, (heads, training) = style.new_figure(1, 2, height=3.6)
    heads.axline((0, 0), slope=1, color=style.GREY, linestyle=":", linewidth=1)
    for record in stable:
        share = shares(record).drop(columns="chosen").T
        heads.plot(share["prompts"], share["documents"], "o", color="black", alpha=0.6)
    heads.set(title="Each head of each stable model", xlabel="its share of a label (%)")
    heads.set(ylabel="its share of a pronoun (%)")

    for records, corpus, line in (stable, "stable", "-"), (unstable, "unstable", "--"):
        for record in records:
            moved = effects(record["checkpoints"], "tokens")["chosen"]
            for kind, colour in COLOURS.items():
                label = f"{kind}, {corpus} model" if record is records[0] else None
                training.plot(moved[kind].index / 1e6, moved[kind], line, color=colour, label=label)
    training.set(title="The chosen heads, in training", xscale="log")
    training.set(xlabel="training tokens (millions)", ylabel="effect of the patch (nats)")
    training.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    training.xaxis.set_major_formatter("{x:g}")
    training.xaxis.set_minor_formatter("")
    figure.legend(loc="outside lower right", ncols=2)
    return figure


_RULE = Reaches(75, margin=0)


def _shared_heads(records: Sequence[Record]) -> Found:
    together = pd.DataFrame([shares(record)["chosen"] for record in records])
    pronouns = intervals.mean(together["documents"])
    labels = {"the same heads' share of a label": intervals.mean(together["prompts"])}
    decision = decide(_RULE, pronouns)
    return Found(pronouns, decision, trials.describe(records), labels)


def _claim(name: str, variant: str, where: str) -> Claim:
    return Claim(
        name,
        "The heads that carry a demonstration's label also carry a pronoun's meaning in "
        f"documents, where topics lie {where}.",
        "per cent of the effect of swapping a document's pronouns that passes through the quarter "
        "of the heads that carry most of a label",
        Check(STUDY, variant, _RULE, _shared_heads, scale="smaller"),
        "06_controls",
        whose="ours",
    )


STUDY = member.study_of(Settings, DEEP, "study-deep-unstable", DEPTH_2, "study-unstable")

EXPERIMENT = Experiment(
    about="Patch a Calcutec model's heads, to see whether the same ones carry labels and pronouns.",
    study=STUDY,
    stages_module=__name__,
    summary=summary,
    claims=[
        _claim("calcutec-circuit", DEPTH_2, "two steps deep"),
        _claim("calcutec-circuit-deep", DEEP, "two or three steps deep"),
    ],
)
