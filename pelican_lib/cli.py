"""The ``pelican`` command. Each subcommand imports what it calls, so that the rest start fast."""

import contextlib
import io
import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pelican_lib.errors import PelicanError, exit_on_error
from pelican_lib.files.storage import plain
from pelican_lib.settings import parse_assignments

app = typer.Typer(
    help="Run the experiments and tools of Pelican Soup: the executable book.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
calcutec_app = typer.Typer(help="Work with the Calcutec language.", no_args_is_help=True)
app.add_typer(calcutec_app, name="calcutec")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]
Encoding = Annotated[
    str | None, typer.Option(help="The encoding of a file that is not Unicode, such as cp1251.")
]
ProfileName = Annotated[str, typer.Option(help="smoke, quick, full or paper.")]
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="Runs at a time: by default one to a GPU, or else one to a core."),
]
Slurm = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Run on Slurm, with this option of sbatch."),
]


def _print_json(value: Any) -> None:
    typer.echo(json.dumps(value, indent=2, default=plain, allow_nan=False))


@app.command()
def run(
    experiment: Annotated[str | None, typer.Argument()] = None,
    profile: ProfileName = "quick",
    assignments: Assignments = None,
    out: Annotated[Path | None, typer.Option(help="The record's folder.")] = None,
    prompt_file: Annotated[
        str | None, typer.Option(help="Short for --set prompt_file=FILE.")
    ] = None,
    list_names: Annotated[bool, typer.Option("--list", help="Name the experiments.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let --out replace another run's record.")
    ] = False,
) -> None:
    """Run an experiment, or resume it, and record the result."""
    from pelican_lib.experiments import catalogue

    if list_names:
        for name, each in catalogue.every().items():
            typer.echo(f"{name:20} {each.about}")
        return
    if experiment is None:
        raise PelicanError("Name an experiment. `pelican run --list` shows them.")
    values = {"profile": profile} | parse_assignments(assignments or ())
    values |= {"prompt_file": prompt_file} if prompt_file else {}
    record = catalogue.run(catalogue.settings_for(experiment, values), out, replace=replace)
    if not catalogue.rank():
        typer.echo(catalogue.summary(record).to_string())
        typer.echo(f"Recorded in {record.folder}")


@app.command()
def sweep(
    experiment: str,
    vary: Annotated[
        list[str], typer.Option(metavar="KEY=A,B", help="A setting, and the values to try.")
    ],
    out: Annotated[Path, typer.Option(help="The folder of the records and of summary.csv.")],
    profile: ProfileName = "quick",
    assignments: Assignments = None,
    workers: Workers = None,
    slurm: Slurm = None,
) -> None:
    """Run every combination of some values, skip what is finished, and compare the runs."""
    from pelican_lib.experiments import catalogue, sweeps
    from pelican_lib.testbed import comparison

    values = {"profile": profile} | parse_assignments(assignments or ())
    grid = sweeps.parse_grid(vary)
    swept = sweeps.run(experiment, values, grid, out, workers, parse_assignments(slurm or ()))
    if not catalogue.find(experiment).comparable:
        typer.echo(swept.table.to_string())
        return
    result = comparison.compare(*swept.folders)
    result.save(out / "comparison.csv")
    typer.echo(result)


@app.command()
def study(
    experiment: str,
    variants: Annotated[list[str] | None, typer.Argument(help="By default all.")] = None,
    run_missing: Annotated[bool, typer.Option("--run", help="Make the missing runs.")] = False,
    out: Annotated[Path | None, typer.Option(help="The folder of their records.")] = None,
    workers: Workers = None,
    slurm: Slurm = None,
) -> None:
    """List each variant's recorded and planned seeds, with the commands of the missing runs."""
    from pelican_lib.experiments import missing

    if run_missing and out:
        missing.run(experiment, variants or (), out, workers, parse_assignments(slurm or ()))
    elif run_missing:
        raise PelicanError("--run needs --out, the folder of the new records.")
    elif out or workers or slurm:
        raise PelicanError("--out, --workers and --slurm need --run.")
    typer.echo(missing.describe(experiment, variants or ()))


@app.command()
def compare(
    records: Annotated[list[str], typer.Argument(help="Runs' folders, or shipped records.")],
    out: Annotated[Path | None, typer.Option(help="Also write a .csv or .tex file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Also draw a .png, .svg or .pdf file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Pool the seeds of each variant, and give its lead over the first."""
    from pelican_lib.testbed import comparison

    result = comparison.compare(*records)
    if plot:
        result.plot(plot)
    if out:
        result.save(out)
    _print_json(result.rows()) if as_json else typer.echo(result)


@app.command()
def models(as_json: AsJson = False) -> None:
    """List the trained models that come with the book."""
    from pelican_lib.testbed import registry

    rows = registry.listing()
    width = max((len(row["name"]) for row in rows), default=0)
    lines = (f"{row['name']:{width}}  {row['description']}" for row in rows)
    _print_json(rows) if as_json else typer.echo("\n".join(lines))


@app.command()
def ask(
    name: Annotated[str, typer.Argument(help="A model's name, or a run's folder.")],
    text: Annotated[str | None, typer.Argument(help="A sum, a command or a prompt.")] = None,
    file: Annotated[Path | None, typer.Option(help="A file with one input a line.")] = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Put a question to a trained model."""
    if (text is None) == (file is None):
        raise PelicanError("Give either a text in quotes or --file.")
    from pelican_lib.testbed import registry

    registry.locate(name)  # a wrong name needn't wait for torch to load
    from pelican_lib.testbed.model import ask_file, load

    model = load(name)
    replies, notes = ask_file(model, file, encoding) if file else ([model.ask(str(text))], [])
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    lines = (f"{r.input}\n  wrote:  {r.completion}\n  answer: {r.answer or '–'}" for r in replies)
    _print_json([r._asdict() for r in replies]) if as_json else typer.echo("\n".join(lines))


@app.command()
def export(
    record: Annotated[str, typer.Argument(help="A run's folder, or a shipped record's name.")],
    out: Annotated[Path, typer.Option(help="A .csv or .tex file.")],
    table: Annotated[
        str | None, typer.Option(help="A table of the record; by default its summary.")
    ] = None,
) -> None:
    """Write a record's results as CSV or LaTeX."""
    from pelican_lib.experiments import catalogue
    from pelican_lib.records import open_record
    from pelican_lib.reporting.export import write_table

    found = open_record(record)
    write_table(found[table] if table else catalogue.summary(found), out)


@app.command()
def claims(
    ids: Annotated[list[str] | None, typer.Argument(help="Rows to show; by default all.")] = None,
    paper: Annotated[str | None, typer.Option(help="pelican-soup or rationales.")] = None,
    verdict: Annotated[str | None, typer.Option(help="Such as inconclusive.")] = None,
    whose: Annotated[str | None, typer.Option(help="paper or ours.")] = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, typer.Option(help="Also write a .csv or .tex file.")] = None,
) -> None:
    """Show every result of both papers beside ours, with its verdict."""
    from pelican_lib.experiments import ledger
    from pelican_lib.reporting.export import write_table
    from pelican_lib.studies import tables

    rows = ledger.select(ids or (), paper, verdict, whose)
    for line in ledger.own_records():
        typer.echo(line, err=True)
    if out:
        write_table(tables.as_table(rows), out)
    _print_json([*map(tables.as_json, rows)]) if as_json else typer.echo(tables.describe(rows))


@app.command()
def bench(
    name: Annotated[str | None, typer.Argument(help="One benchmark; by default all.")] = None,
    out: Annotated[Path | None, typer.Option(help="Where to put the records' folders.")] = None,
    as_json: AsJson = False,
    rounds: Annotated[int, typer.Option(help="Repeat it, and keep the median round.")] = 1,
) -> None:
    """Time our engines beside the usual tools. A ratio above 1 means that we lead."""
    from pelican_lib.bench import suite

    with contextlib.redirect_stdout(sys.stderr):  # the peers print
        rows = suite.run(name, out, rounds)
    _print_json(rows) if as_json else typer.echo(suite.describe(rows))


@app.command()
def check(as_json: AsJson = False) -> None:
    """Train briefly on the best device, compare with the CPU, and estimate each profile's time."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads crawl on a busy machine
    from pelican_lib.experiments import checkup

    rows = checkup.check()
    _print_json(rows) if as_json else typer.echo(checkup.describe(rows))
    if failed := [row["experiment"] for row in rows if not row["ok"]]:
        raise PelicanError(f"On {rows[0]['device']}, the check failed for {', '.join(failed)}.")


@app.command()
def bound(file: Path, as_json: AsJson = False, encoding: Encoding = None) -> None:
    """Split a prompt's log-likelihood into the terms of the bound."""
    from pelican_lib.theory import report

    result = report.bound_file(file, encoding)
    _print_json(result) if as_json else typer.echo(report.describe(result))


@app.command()
def score(task: str, file: Path, as_json: AsJson = False, encoding: Encoding = None) -> None:
    """Score completions of `scan` or `addition`, and find each one's first wrong step."""
    from pelican_lib.markup import report

    result = report.score_file(task, file, encoding)
    _print_json(result) if as_json else typer.echo(report.describe(result))


@app.command()
def classify(
    train: Annotated[Path, typer.Option(help="Labelled rows to draw demonstrations from.")],
    test: Annotated[Path, typer.Option(help="Labelled rows to classify.")],
    model: Annotated[str | None, typer.Option(help="A causal language model.")] = None,
    shots: Annotated[int | None, typer.Option(help="Demonstrations in a prompt.")] = None,
    limit: Annotated[int | None, typer.Option(help="Test rows, drawn at random.")] = None,
    text_column: str | None = None,
    label_column: str | None = None,
    verbalizers: Annotated[str | None, typer.Option(help="A word per class, with commas.")] = None,
    assignments: Assignments = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Compare verbalizer schemes on your own labelled files."""
    from pelican_lib.experiments.verbalizers import report, stages
    from pelican_lib.experiments.verbalizers.settings import Settings

    options = {
        "train": str(train),
        "test": str(test),
        "model": model,
        "shots": shots,
        "limit": limit,
        "text_column": text_column,
        "label_column": label_column,
        "verbalizers": verbalizers,
        "encoding": encoding,
    }
    settings = Settings(**options | parse_assignments(assignments or ()))
    result = report.summarise(stages.run(settings))
    _print_json(result) if as_json else typer.echo(report.describe(result))


@calcutec_app.command()
def generate(
    out: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
    assignments: Assignments = None,
) -> None:
    """Write a corpus: by default the paper's 60,000 documents."""
    from pelican_lib.calcutec import export

    typer.echo(export.generate_file(out, parse_assignments(assignments or ())))


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a file would get cp1252
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with exit_on_error():
        app(prog_name="pelican")
