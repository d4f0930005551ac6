"""The experiment end to end on a tiny model, and the shipped records against the public data."""

import gzip
import json
import shlex

import pandas as pd
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast
from typer.testing import CliRunner

from pelican_lib import cli, records
from pelican_lib.errors import PelicanError
from pelican_lib.experiments.verbalizers import figures, plan, report, stages
from pelican_lib.experiments.verbalizers.results import Results
from pelican_lib.experiments.verbalizers.settings import PAPER_MODEL, Settings
from pelican_lib.settings import parse_assignments
from pelican_lib.verbalizers.datasets import load_public

WINDOW = 160
TRAIN = pd.DataFrame(
    {
        "text": ["Café, très bien", 'a "mess"; {sadly}', "100% fun", "zzz", "superb", "so dull"],
        "label": ["good", "poor"] * 3,
    }
)
TEST = pd.DataFrame(
    {"text": ["lovely %s", "dreary", "splendid"], "label": ["good", "poor", "good"]}
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random model with a token for each byte."""
    folder = tmp_path_factory.mktemp("model")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"vocab_size": 256, "n_positions": WINDOW, "n_embd": 16, "n_layer": 1, "n_head": 2}
    config = GPT2Config(**sizes, initializer_range=0.5, bos_token_id=None, eos_token_id=None)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def own(tmp_path, tiny):
    def own(train=TRAIN, test=TEST, **values):
        train.to_csv(tmp_path / "train.csv", index=False)
        test.to_csv(tmp_path / "test.csv", index=False)
        files = {name: str(tmp_path / f"{name}.csv") for name in ("train", "test")}
        hardware = {"device": "cpu", "precision": "fp32"}
        return Settings(**{"profile": "smoke", "model": tiny} | files | hardware | values)

    return own


def test_margins_are_those_of_a_plain_forward_pass(own):
    long = pd.DataFrame({"text": ["long " * 20], "label": ["poor"]})
    settings = own(test=pd.concat([TEST, long]), shots=4)
    model = stages.load_model(settings)
    trials = plan.make_trials(settings, plan.load_data(settings))
    outcomes = stages.classify(trials, model)

    def plain(context, word):
        ids = torch.tensor([model.tokenizer(f"{context} {word}")["input_ids"]])
        with torch.no_grad():
            steps = model.model(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])
        return steps[len(context.encode()) - 1 :].sum().item()

    assert len(outcomes) == 2 * 5 * 4
    assert outcomes["dropped"].nunique() > 1
    for row in outcomes.itertuples():
        trial = trials[row.prompt]
        context = trial.prompt.without_first(row.dropped).context(trial.queries["text"][row.line])
        scores = [plain(context, word) for word in trial.prompt.words]
        assert row.label == trial.queries["label"][row.line]
        assert row.margin == pytest.approx(scores[row.label] - scores[1 - row.label], abs=2e-3)
        assert row.predicted == scores.index(max(scores))


def test_the_command_gives_one_result_for_every_form_of_the_files(tmp_path, tiny):
    def shouting(table):
        return table.assign(label=" " + table["label"].str.upper()).rename(columns=str.title)

    forms = {
        "a.csv": lambda table, path: table.to_csv(path, index=False),
        "b.csv": lambda table, path: shouting(table).to_csv(path, sep=";", encoding="cp1252"),
        "c.tsv": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16"),
        "d.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
        "e.xlsx": lambda table, path: shouting(table).to_excel(path, startrow=2),
    }
    found = []
    for name, save in forms.items():
        words = ["classify", "--model", tiny, "--shots", "2", "--set", "draws=1,2", "--json"]
        for part, table in {"train": TRAIN, "test": TEST}.items():
            save(table, tmp_path / f"{part}-{name}")
            words += [f"--{part}", str(tmp_path / f"{part}-{name}")]
        found.append(json.loads(CliRunner().invoke(cli.app, words, catch_exceptions=False).stdout))
    assumed = [[note for note in result.pop("notes") if "windows-1252" in note] for result in found]
    assert [*map(bool, assumed)] == [False, True, False, False, False]
    assert all(result == found[0] for result in found)
    assert [found[0][key] for key in ("n_train", "n_test", "labels")] == [6, 3, ["good", "poor"]]
    assert list(found[0]["schemes"]) == ["direct", "foo/bar", "pronoun"]
    for scheme in found[0]["schemes"].values():
        assert 0 <= scheme["interval"][0] <= scheme["accuracy"] <= scheme["interval"][1] <= 1


def test_every_control_runs_and_no_sentence_is_recorded(own):
    controls = "crossed,words,shuffled,shots,newlines,endings"
    record = stages.run(own(controls=controls, shot_counts="0,1"))
    results = Results.of(record)
    assert len(figures.summary(record)) == 8 + 3 * 5 + 1
    assert figures.effects(results).shape == (2, 3)
    assert figures.changes(results, "shuffled").shape == (3, 3)
    assert len(figures.curve(results).axes) == 2
    # With nothing to learn from, one assignment is right exactly where the other is wrong.
    unshown = results.accuracy("pronoun", shots=0)
    assert unshown.low < unshown.value == 50 < unshown.high
    stored = (record.folder / "record.json").read_text() + "".join(
        gzip.decompress(path.read_bytes()).decode() for path in record.folder.glob("*.gz")
    )
    assert not [text for text in [*TRAIN["text"], *TEST["text"]] if text in stored]


def test_controls_change_one_thing_and_keep_the_rest(own):
    settings = own(controls="crossed,shuffled", shots=6, draws="1,2,3,4")
    prompts = pd.DataFrame([t.about for t in plan.make_trials(settings, plan.load_data(settings))])
    assert prompts.groupby("draw")["lines"].nunique().eq(1).all()
    assert prompts.query("scheme == 'direct'")["template"].nunique() == 4
    assert prompts["labels"].str.count("1").eq(3).all()
    assert prompts.groupby("draw")["labels"].nunique().max() == 2


def test_long_sentences_and_shortened_prompts_are_reported(own):
    more = pd.DataFrame({"text": ["word " * 25, "word " * 40], "label": ["good", "poor"]})
    result = report.summarise(stages.run(own(test=pd.concat([TEST, more]))))
    assert result["n_test"] == 4
    assert result["shortened"] == 0.25
    text = report.describe(result)
    assert "Left out 1 test row (line 6): too long" in text
    assert "10 of 40 queries lost demonstrations" in text


@pytest.mark.parametrize(("classes", "schemes"), [(3, 4), (8, 2)])
def test_more_classes_run_with_the_schemes_that_have_enough_words(own, classes, schemes):
    table = pd.DataFrame({"text": list("abcdefgh"[:classes]), "label": range(classes)})
    settings = own(table, table, verbalizers=list("stuvwxyz"[:classes]), draws=1)
    result = report.summarise(stages.run(settings))
    assert len(result["schemes"]) == schemes
    assert result["chance"] == pytest.approx(1 / classes)
    assert any("did not run" in note for note in result["notes"]) == (classes > 7)


def test_a_single_test_row_still_gives_valid_json(own):
    result = report.summarise(stages.run(own(limit=1, draws=1)))
    schemes = json.loads(json.dumps(result, allow_nan=False))["schemes"]
    assert schemes["pronoun"]["interval"] == [0, 1]  # two answers to one sentence give no interval
    low, high = schemes["direct"]["interval"]
    assert high - low == pytest.approx(0.7935, abs=1e-4)  # Wilson's, for a single trial


def test_too_few_rows_are_refused_before_a_model_is_loaded(own):
    with pytest.raises(PelicanError, match="6 usable rows, which is fewer than the 16 shots"):
        stages.run(own(shots=16, model="/no/such/model"))


def test_naming_the_papers_model_gives_the_papers_setting():
    settings = Settings(profile="quick", model=PAPER_MODEL)
    assert settings == Settings(profile="paper")
    assert (settings.shots, settings.templates, len(settings.datasets)) == (16, 4, 4)
    assert settings.limit >= 2000


def test_the_paper_profile_says_first_how_long_it_will_take(own, capsys):
    stages.run(own(profile="paper", shots=1, draws=1))
    assert "14 prompts will take about" in capsys.readouterr().err


@pytest.mark.parametrize("limit", [None, 7, Settings().limit])
def test_own_files_are_classified_whole_unless_limited(limit):
    settings = Settings(train="a.csv", test="b.csv", limit=limit)
    assert settings.limit == (limit or 200_000)
    assert Settings(**parse_assignments(shlex.split(settings.command())[6::2])) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"train": "a.csv"}, "both 'train' and 'test'"),
        ({"verbalizers": "a,b"}, "is for your own"),
        ({"draws": "1,1"}, "same value twice"),
        ({"datasets": "imdb"}, "'datasets' can't be 'imdb'"),
        ({"limit": 0}, "'limit' can't be 0"),
    ],
)
def test_bad_settings_are_named(values, message):
    with pytest.raises(PelicanError, match=message):
        Settings(**values)


def test_the_public_files_are_read_right():
    data = {name: load_public(name) for name in ("sst2", "cr", "mr", "subj")}
    sizes = [(len(dataset.train), len(dataset.test)) for dataset in data.values()]
    assert sizes == [(6920, 872), (1772, 1999), (8662, 2000), (8000, 2000)]
    assert data["cr"].train["label"].mean() == pytest.approx(0.79, abs=0.005)
    assert not any(d.train["text"].str.contains('""').any() for d in data.values())
    subj = data["subj"].train
    reviews = subj[subj["text"].str.contains("movie")]  # plot summaries seldom say so
    assert data["subj"].words[reviews["label"].mode()[0]] == "subjective"


RECORDS = {r.folder.name: r for r in records.shipped() if r.experiment == Settings.EXPERIMENT}


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_the_code_still_makes_each_records_prompts(record):
    settings = Settings(**record.settings)
    trials = plan.make_trials(settings, plan.load_data(settings))
    assert plan.fingerprint(trials) == record.fingerprint
