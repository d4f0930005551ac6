"""What ``pelican classify`` prints."""

from typing import Any

from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.records import Record
from pelican_lib.studies.intervals import Estimate
from pelican_lib.verbalizers.schemes import ARBITRARY_WORDS, FOO_BAR, PRONOUN


def summarise(record: Record) -> dict[str, Any]:
    """The result of a run on one data set, as JSON values. Accuracies run from 0 to 1."""
    results = Results.of(record)
    (dataset,) = results.datasets
    data = record.facts["datasets"][dataset]
    names = results.schemes
    majority = results.majority(dataset)
    return {
        "model": record.facts["model"],
        "revision": record.facts["revision"],
        "n_train": data["n_train"],
        "n_test": majority.n,
        "n_test_available": data["n_test"],
        "labels": data["labels"],
        "verbalizers": dict(zip(data["labels"], data["words"], strict=True)),
        "shots": record.settings["shots"],
        "draws": record.settings["draws"],
        "chance": results.chance / 100,
        "majority": _entry("accuracy", majority),
        "schemes": {
            name: _entry("accuracy", results.accuracy(name))
            | {
                "by_draw": _by_draw(results, name),
                "calibrated": _entry("accuracy", results.accuracy(name, rule="calibrated")),
            }
            for name in names
        },
        "differences": [
            {"first": first, "second": second}
            | _entry("difference", results.difference(first, second))
            for place, first in enumerate(names)
            for second in names[:place]
        ],
        "shortened": float((results.answers["dropped"] > 0).mean()),
        "notes": notes(results),
    }


def notes(results: Results) -> list[str]:
    """What a reader should know before trusting the numbers."""
    record = results.record
    found = [note for data in record.facts["datasets"].values() for note in data["notes"]]
    dropped = results.answers["dropped"]
    if dropped.any():
        found.append(
            f"{int((dropped > 0).sum()):,} of {len(dropped):,} queries lost demonstrations from "
            f"the front (at most {dropped.max()}) to fit in {record.facts['window']} tokens."
        )
    if PRONOUN.name not in results.schemes:
        found.append(
            f"The {FOO_BAR.name} and {PRONOUN.name} schemes did not run: they have words for "
            f"{len(ARBITRARY_WORDS[PRONOUN.words])} classes."
        )
    prompts = record["prompts"].query("shots > 0").drop_duplicates(["dataset", "draw"])
    shown = [len(set(str(labels).split())) for labels in prompts["labels"]]
    if lacking := sum(count < round(100 / results.chance) for count in shown):
        found.append(f"{lacking} of the {len(shown)} draws of demonstrations miss out a class.")
    if len(record.settings["draws"]) == 1:
        found.append("With one draw, the intervals cover only the choice of test sentences.")
    return found


def describe(result: dict[str, Any]) -> str:
    """``summarise``'s result for a person to read."""
    rows = [("", "accuracy, %", "calibrated, %")]
    for name, scheme in result["schemes"].items():
        rows.append((name, _shown(scheme, "accuracy"), _shown(scheme["calibrated"], "accuracy")))
    rows += [("majority class", _shown(result["majority"], "accuracy"), "")]
    rows += [("chance", f"{100 * result['chance']:5.1f}", ""), ("", "", "")]
    rows += [("", "paired difference, points", "")]
    for pair in result["differences"]:
        rows.append((f"{pair['first']} - {pair['second']}", _shown(pair, "difference"), ""))
    width = max(len(row[0]) for row in rows)
    classes = (f"{label!r} as {word!r}" for label, word in result["verbalizers"].items())
    return "\n".join(
        [
            f"{result['model']}, {result['shots']} shots, {len(result['draws'])} draws from "
            f"{result['n_train']} training rows, on {result['n_test']} of "
            f"{result['n_test_available']} test rows.",
            f"The direct scheme writes {', '.join(classes)}. Brackets hold 95% intervals.",
            "",
            *(f"{name:{width}}  {first:22}{second}".rstrip() for name, first, second in rows),
            *(f"\nNote: {note}" for note in result["notes"]),
        ]
    )


def _entry(name: str, estimate: Estimate) -> dict[str, Any]:
    """JSON has no infinity, so one sentence and one draw get all the values that are possible."""
    lowest = -1 if name == "difference" else 0
    interval = [max(estimate.low / 100, lowest), min(estimate.high / 100, 1)]
    return {name: estimate.value / 100, "interval": interval}


def _by_draw(results: Results, scheme: str) -> dict[str, float]:
    means = results.trials(scheme).groupby("draw")["credit"].mean()
    return {str(draw): mean for draw, mean in means.items()}


def _shown(entry: dict[str, Any], name: str) -> str:
    low, high = entry["interval"]
    return f"{100 * entry[name]:5.1f} [{100 * low:.1f}, {100 * high:.1f}]"


def conclusion(results: Results) -> str:
    """What a run says of the paper's main finding, for the model and the data that it had."""
    lead = results.difference("pronoun", "foo/bar")
    found = "do better" if lead.low > 0 else "do worse" if lead.high < 0 else "can't be told apart"
    word = "from" if lead.low <= 0 <= lead.high else "than"
    return f"**With this model and these data,** pronouns {found} {word} *foo* and *bar*."
