"""Options and look-ups that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from assay.errors import InputError

if TYPE_CHECKING:
    from assay.store import Store

DEFAULT = "default"

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Collection = Annotated[str, typer.Option(metavar="NAME", help="The part of the library to use.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="ID...", help="Use only these sources of the library (last on the line).")
]
Purge = Annotated[bool, typer.Option("--purge", help="Also delete the stored text that earlier runs cite.")]
RunId = Annotated[str, typer.Argument(metavar="TRACE_ID", help="A run's id, or the start of one.")]
Depth = Annotated[Literal["shallow", "balanced", "deep"], typer.Option(help="A preset for the limits.")]
Engine = Annotated[Literal["local", "claude"], typer.Option(help="`claude` spends money, and sends text to Anthropic.")]
Sources = Annotated[str | None, typer.Option(metavar="LIST", help="A comma list of library, arxiv, web and scholar.")]
QueryBudget = Annotated[int | None, typer.Option(help="Searches against each claim, 1 to 10.")]
ClaimBudget = Annotated[int | None, typer.Option(help="How many claims to test. The rest stay pending.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="The most that Claude may cost, for the whole run.")]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="Leave out sources from before 2021, or 2021-06-30.")]
IncludeDomain = Annotated[list[str] | None, typer.Option(metavar="SITE", help="Take outside sources only from here.")]
ExcludeDomain = Annotated[list[str] | None, typer.Option(metavar="SITE", help="Take no outside source from here.")]

# With these, a command takes the further ids of `--only A B C` as extra arguments.
TAKES_MORE_IDS = {"allow_extra_args": True}


def chosen_ids(only: list[str] | None, context: typer.Context) -> list[str]:
    if context.args and not only:
        raise InputError(f"Unexpected argument {context.args[0]!r}. Put quotes around text of several words.")
    return [source_id for part in (*(only or []), *context.args) for source_id in part.split(",") if source_id]


def open_store() -> "Store":
    from assay.settings import load_settings
    from assay.store import Store

    return Store(load_settings())
