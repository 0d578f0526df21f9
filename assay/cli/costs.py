"""`costs`."""

from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

from assay.cli.options import Json, open_store
from assay.cli.output import plural, print_json, say, show_table

if TYPE_CHECKING:
    from assay.schemas.costs import Spending

app = typer.Typer()
By = Literal["day", "model", "run", "step"]
COLUMNS = ("CALLS", "FAILED", "UNSETTLED", "INPUT", "CACHE READS", "OUTPUT", "COST")


@app.command()
def costs(
    by: Annotated[By | None, typer.Option(help="Sum in this way only. Days are UTC's.")] = None, as_json: Json = False
) -> None:
    """Sum the paid calls by day, model, run and step."""
    ledger = open_store().ledger
    total = ledger.total()
    sums = {grouping: ledger.by(grouping) for grouping in ([by] if by else get_args(By))}
    if as_json:
        tables = {
            f"by_{grouping}": [{grouping: name} | spending.model_dump() for name, spending in groups.items()]
            for grouping, groups in sums.items()
        }
        print_json({"total": total.model_dump()} | tables)
    elif not total.calls:
        say("No paid calls yet. Only `--engine claude` makes them.")
    else:
        for grouping, groups in sums.items():
            show_table((grouping.upper(), *COLUMNS), (_row(name, spending) for name, spending in groups.items()))
            print()
        print(f"Total: {_cost(total)} for {plural(total.calls, 'call')} and {plural(total.tokens, 'token')}.")
        if total.unsettled_calls:
            print("An unsettled call is under way or lost its reply. It counts at the most that it could have cost.")
        if total.unpriced_calls:
            print("An unpriced call's model had no price when it was made. Add models to prices.toml in ASSAY_HOME.")


def _row(name: str, spending: "Spending") -> list[str]:
    calls = (spending.calls, spending.failed_calls, spending.unsettled_calls)
    tokens = (spending.prompt_tokens, spending.cache_read_tokens, spending.output_tokens)
    return [name, *(f"{count:,}" for count in (*calls, *tokens)), _cost(spending)]


def _cost(spending: "Spending") -> str:
    dollars = "under $0.0001" if 0 < spending.priced_cost_usd < 0.0001 else f"${spending.priced_cost_usd:,.4f}"
    if not spending.unpriced_calls:
        return dollars
    return f"{dollars} + {plural(spending.unpriced_calls, 'unpriced call')}" if spending.priced_cost_usd else "unpriced"
