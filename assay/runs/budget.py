"""A run's hard caps. Each paid call reserves the most that it can use, and settles for what it did use."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from assay.errors import BudgetExhaustedError
from assay.runs.prices import Price, enforceable_price, model_for
from assay.runs.run import Run
from assay.schemas.costs import CallState, Role, Spending, Usage
from assay.schemas.requests import PRESETS, Depth
from assay.settings import Settings
from assay.store.ledger import Account

__all__ = ["Budget", "Reservation", "Role"]

SYNTHESIS_TOKENS: dict[Depth, int] = {"shallow": 48_000, "balanced": 72_000, "deep": 140_000}
PUBLISH_TOKENS: dict[Depth, int] = {"shallow": 20_000, "balanced": 24_000, "deep": 32_000}
GATE_TOKENS_A_FINDING = 40_000
# Synthesis reads what gather found, and may have to read it again to repair its reply.
SYNTHESIS_READINGS = 2
DEFAULT_MAX_COST: dict[Depth, float] = {"shallow": 1.5, "balanced": 3.0, "deep": 6.0}
GATHER_COST_SHARE = 0.2

# The calls under way in this process, each with its thread. Any other open reservation may be a dead process's.
_under_way: dict[str, int] = {}
_call_ended = threading.Condition()


@dataclass(frozen=True)
class Reservation:
    """It stays charged in full unless it is settled or released."""

    id: str
    run_id: str
    price: Price | None
    usage: Usage
    cost_usd: float | None

    def settle(self, connection: Connection, usage: Usage) -> float | None:
        return self._close(connection, "settled", usage, self.price.cost(usage) if self.price else None)

    def release(self, connection: Connection) -> float | None:
        """For a call that is known to have cost nothing."""
        return self._close(connection, "failed", Usage(), 0.0)

    def forfeit(self, connection: Connection) -> float | None:
        """For a call whose outcome is unknown."""
        return self._close(connection, "unknown", self.usage, self.cost_usd)

    def _close(self, connection: Connection, state: CallState, usage: Usage, cost_usd: float | None) -> float | None:
        Account(connection, self.run_id).close(self.id, state, usage, cost_usd)
        return cost_usd


@dataclass(frozen=True)
class _Standing:
    """A role's caps, and what is spent against them."""

    role: Role
    price: Price | None
    token_cap: int
    cost_cap: float
    by_role: Spending
    by_run: Spending

    def obstacle(self, input_tokens: int, max_tokens: int) -> str | None:
        """Why a call of this size does not fit, or None."""
        prompt = _with_margin(input_tokens)
        if prompt + max_tokens > (left := self.token_cap - self.by_role.tokens):
            cap, remedy = ("budget", "--budget") if self.role == "gather" else ("allowance", "ASSAY_ALLOWANCE_FACTOR")
            return (
                f"The {self.role} {cap} of {self.token_cap:,} tokens has {max(left, 0):,} left, "
                f"and the next call may need {prompt + max_tokens:,}. Raise it with {remedy}."
            )
        if self.price is None:
            return None
        cost = self.price.worst_cost(prompt, max_tokens)
        caps = {f"The run's cost cap of {_dollars(self.cost_cap)}": self.cost_cap - self.by_run.priced_cost_usd}
        if self.role == "gather":
            share = self.cost_cap * GATHER_COST_SHARE
            caps[f"Gather's share of the cost cap, {_dollars(share)},"] = share - self.by_role.priced_cost_usd
        name, dollars_left = min(caps.items(), key=lambda cap: cap[1])
        if cost <= dollars_left:
            return None
        return (
            f"{name} has {_dollars(max(dollars_left, 0))} left, and the next call may cost {_dollars(cost)}. "
            "Raise it with --max-cost."
        )

    def largest(self, obstacle: Callable[[int], str | None]) -> int:
        """The largest size that meets no obstacle, or -1."""
        return bisect_left(range(self.token_cap + 1), True, key=lambda size: obstacle(size) is not None) - 1


class Budget:
    def __init__(self, settings: Settings, run: Run) -> None:
        self._settings = settings
        self._run = run
        self._ledger = run.store.ledger

    @property
    def cost_cap(self) -> float:
        return self._run.request.max_cost or DEFAULT_MAX_COST[self._run.request.depth]

    def token_cap(self, role: Role) -> int:
        request = self._run.request
        match role:
            case "gather":
                return request.limits.tokens
            case "synthesize":
                beyond_preset = max(request.limits.tokens - PRESETS[request.depth].tokens, 0)
                allowance = SYNTHESIS_TOKENS[request.depth] + SYNTHESIS_READINGS * beyond_preset
            case "falsify":
                allowance = GATE_TOKENS_A_FINDING * max(self._run.store.runs.find(self._run.id).findings, 1)
            case "publish":
                allowance = PUBLISH_TOKENS[request.depth]
        return int(allowance * self._settings.allowance_factor)

    def spent(self, role: Role | None = None) -> Spending:
        """Open reservations count in full."""
        with self._ledger.reading(self._run.id) as account:
            return account.spent(role)

    def most_input(self, role: Role, max_tokens: int) -> int:
        """The largest counted input that fits beside `max_tokens`, or -1."""
        standing = self._standing_now(role)
        return standing.largest(lambda size: standing.obstacle(size, max_tokens))

    def most_output(self, role: Role, input_tokens: int) -> int:
        """The largest `max_tokens` that fits beside this counted input, or -1."""
        standing = self._standing_now(role)
        return standing.largest(lambda size: standing.obstacle(input_tokens, size))

    @contextmanager
    def reserve(self, role: Role, input_tokens: int, max_tokens: int) -> Iterator[Reservation]:
        """Raises BudgetExhaustedError, but first waits for other threads' calls if their settling could make room."""
        with _call_ended:
            while (reservation := self._try_to_reserve(role, input_tokens, max_tokens)) is None:
                _call_ended.wait()
            _under_way[reservation.id] = threading.get_ident()
        try:
            yield reservation
        finally:
            with _call_ended:
                del _under_way[reservation.id]
                _call_ended.notify_all()

    def _try_to_reserve(self, role: Role, input_tokens: int, max_tokens: int) -> Reservation | None:
        with self._ledger.locked(self._run.id) as account:
            standing = self._standing(account, role)
            if standing.obstacle(input_tokens, max_tokens):
                if obstacle := self._standing(account, role, _siblings()).obstacle(input_tokens, max_tokens):
                    raise BudgetExhaustedError(obstacle)
                return None
            usage = Usage(input_tokens=_with_margin(input_tokens), output_tokens=max_tokens)
            cost = standing.price.worst_cost(usage.input_tokens, max_tokens) if standing.price else None
            call_id = account.reserve(role, model_for(self._settings, role), usage, cost)
        return Reservation(call_id, self._run.id, standing.price, usage, cost)

    def _standing_now(self, role: Role) -> _Standing:
        with self._ledger.reading(self._run.id) as account:
            return self._standing(account, role, _siblings())

    def _standing(self, account: Account, role: Role, without_open: Collection[str] = ()) -> _Standing:
        return _Standing(
            role=role,
            price=enforceable_price(self._settings, self._run.request, model_for(self._settings, role)),
            token_cap=self.token_cap(role),
            cost_cap=self.cost_cap,
            by_role=account.spent(role, without_open=without_open),
            by_run=account.spent(without_open=without_open),
        )


def _siblings() -> list[str]:
    with _call_ended:
        return [call_id for call_id, thread in _under_way.items() if thread != threading.get_ident()]


def _with_margin(counted: int) -> int:
    """A tenth more, rounded up, since the service's count is an estimate."""
    return counted + (counted + 9) // 10


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}"
