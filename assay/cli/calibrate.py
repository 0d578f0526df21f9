"""`calibrate run`, `worksheet`, `rate` and `report`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assay.cli.options import DEFAULT, Collection, Depth, Engine, Json, Sources, open_store
from assay.cli.output import PARTIAL, inert, plural, print_json, say, show
from assay.cli.running import build_request
from assay.errors import InputError

if TYPE_CHECKING:
    from assay.calibration.worksheet import Entry
    from assay.schemas.calibration import Report
    from assay.store import Store

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Measure Assay's confidence against outcomes.")
app.add_typer(group, name="calibrate")

WhichNight = Annotated[str | None, typer.Option("--night", metavar="NAME", help="By default, the latest.")]
AllNights = Annotated[bool, typer.Option("--all", help="The answers of every night.")]


def _report_file(path: Path | None) -> Path | None:
    """Refused before the night runs, and never at the cost of someone's ratings."""
    if path:
        from assay.calibration.worksheet import RATING_COLUMN
        from assay.reports.export import check_writable

        check_writable(path)
        if path.exists() and RATING_COLUMN.encode() in path.read_bytes().replace(b"\0", b""):
            raise InputError(f"{path} is a worksheet, and the report would overwrite it. Name another file.")
    return path


ReportFile = Annotated[
    Path | None, typer.Option("--output", callback=_report_file, help="Also write the report here, as Markdown.")
]


@group.command()
def run(
    question_set: Annotated[
        Literal["auto", "standard", "regression"],
        typer.Option("--set", help="`auto` is standard, or regression when there is nothing to search."),
    ] = "auto",
    questions: Annotated[Path | None, typer.Option(help="Your own questions: text, CSV or JSON Lines.")] = None,
    claims: Annotated[Path | None, typer.Option(help="Labelled claims: CSV or JSON Lines.")] = None,
    engine: Engine = "local",
    depth: Depth = "balanced",
    sources: Sources = None,
    collection: Collection = DEFAULT,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The most that Claude may cost, for the night. By default 20.")
    ] = None,
    night: Annotated[str | None, typer.Option(metavar="NAME", help="By default, today's date.")] = None,
    output: ReportFile = None,
    as_json: Json = False,
) -> None:
    """Run a night's questions and score them. Running it again does only what is missing."""
    from assay.calibration.sets import chosen_set
    from assay.orchestration.calibrating import run_calibration

    request = build_request(sources, engine=engine, depth=depth, collection=collection, max_cost=max_cost)
    chosen_set(question_set, questions, claims)  # Refuses a bad file before Prefect starts.
    try:
        found = run_calibration(request, question_set, questions, claims, night)
    except KeyboardInterrupt:
        say("Interrupted. What was done is kept, and running the night again does only what is missing.")
        raise
    _show_report(found, output, as_json=as_json)
    if found.status != "complete":
        say(found.summary)
        raise typer.Exit(PARTIAL if found.status == "partial" else 1)


@group.command()
def worksheet(
    output: Annotated[Path, typer.Option(help="A .csv or .md file. Ratings in it are kept.")] = Path("worksheet.csv"),
    night: WhichNight = None,
    all_nights: AllNights = False,
) -> None:
    """Write a night's answers to a file, for a person to rate."""
    from assay.calibration.ratings import rescue_ratings
    from assay.calibration.worksheet import SCALE, as_csv, as_markdown, is_markdown
    from assay.reports.escaping import markdown_text

    if not is_markdown(output) and output.suffix.lower() != ".csv":
        raise InputError(f"--output: {output} must end in .csv or .md.")
    store = open_store()
    if rescued := rescue_ratings(store, output):
        say(f"Saved {plural(rescued, 'rating')} that {output} already held.")
        _refit(store)
    rows = _answers(store, night, all_nights=all_nights)
    output.write_bytes((as_markdown(rows, markdown_text) if is_markdown(output) else as_csv(rows)).encode())
    unrated = sum(not row.actual_rating for row in rows)
    say(f"Wrote {plural(len(rows), 'answer')} to {output}, {unrated} of them unrated. {SCALE}")
    say(f"Fill in actual_rating, then run `assay calibrate rate {output}`.")


@group.command()
def rate(
    file: Annotated[Path | None, typer.Argument(help="A filled-in worksheet. Without one, rate here.")] = None,
    night: WhichNight = None,
    all_nights: AllNights = False,
) -> None:
    """Import a worksheet's ratings, or rate answers one by one with the confidence hidden."""
    from assay.calibration.ratings import read_ratings, save_changed

    store = open_store()
    if file:
        ratings = read_ratings(store, file)
        if not ratings:
            raise InputError(f"{file} holds no ratings. Fill in actual_rating, from 0 to 1, and save it.")
        saved = save_changed(store, ratings)
        print(f"Read {plural(len(ratings), 'rating')}, {saved} of them new or changed.")
    else:
        unrated = [row for row in _answers(store, night, all_nights=all_nights) if not row.actual_rating]
        saved = sum(1 for _ in _rate_one_by_one(store, unrated))
        print(f"Saved {plural(saved, 'rating')}. Left to rate: {len(unrated) - saved}.")
    if saved:
        _refit(store)


@group.command()
def report(night: WhichNight = None, output: ReportFile = None, as_json: Json = False) -> None:
    """Show a night's results, and how confidence has compared with outcomes up to then."""
    from assay.calibration.report import build_report, nights_named
    from assay.calibration.scoring import score_nights

    store = open_store()
    latest = nights_named(store, night)[-1]
    _show_report(build_report(store, score_nights(store), latest.id), output, as_json=as_json)


def _answers(store: "Store", night: str | None, *, all_nights: bool) -> list["Entry"]:
    from assay.calibration.report import nights_named
    from assay.calibration.worksheet import entries

    nights = nights_named(store, night)
    rows = list(entries(store, [each for each in nights if all_nights or each.name == nights[-1].name]))
    if not rows:
        raise InputError(f"The night {nights[-1].name} has no finished answers. Choose another --night, or --all.")
    return rows


def _rate_one_by_one(store: "Store", rows: list["Entry"]) -> Iterator["Entry"]:
    """Yields each answer once its rating is saved."""
    from assay.calibration.worksheet import SCALE
    from assay.schemas.calibration import Rating

    for number, row in enumerate(rows, 1):
        parts = (f"{number} of {len(rows)}: {row.question}", row.answer, row.citations, row.verdicts, SCALE)
        print("", *(inert(part) for part in parts if part), sep="\n\n")
        try:
            value = _ask_for_rating()
        except (EOFError, KeyboardInterrupt):
            print()
            return
        if value is not None:
            store.calibration.rate([Rating(trace_id=row.trace_id, value=value, origin="the terminal")])
            yield row


def _ask_for_rating() -> float | None:
    from assay.calibration.ratings import parse_rating

    while reply := input("Rating (Enter skips, q stops): ").strip():
        if reply.lower() == "q":
            raise EOFError
        try:
            return parse_rating(reply)
        except InputError as error:
            say(f"{error}.")
    return None


def _refit(store: "Store") -> None:
    from assay.calibration.scoring import refit_calibrators, score_nights

    for summary in refit_calibrators(store, score_nights(store)):
        print(inert(summary))


def _show_report(found: "Report", output: Path | None, *, as_json: bool) -> None:
    from rich import box, table, text

    from assay.calibration.layout import Diagram, Heading, Table, as_markdown, blocks
    from assay.reports.escaping import markdown_text
    from assay.runs.writing import write_atomically

    if as_json:
        print_json(found.model_dump(mode="json"))
    for block in [] if as_json else blocks(found):
        match block:
            case Heading(title, level):
                show(text.Text(inert(title), "bold underline" if level < 3 else "bold"), "")
            case Table(header, rows):
                columns = (table.Column(name, overflow="fold") for name in header)
                grid = table.Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
                for row in rows:
                    grid.add_row(*(text.Text(inert(cell)) for cell in row))
                show(grid, "")
            case Diagram(lines):
                show(*lines, "")
            case str():
                show(inert(block), "")
    if output:
        write_atomically(output, as_markdown(found, markdown_text))
        say(f"Wrote the report to {output}.")
