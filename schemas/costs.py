"""What paid calls use and cost."""

from typing import Literal

from assay.schemas.base import Record

Role = Literal["gather", "synthesize", "falsify", "publish"]
# A call that is `reserved` or `unknown` is charged at its reservation; one that `failed` cost nothing.
CallState = Literal["reserved", "settled", "failed", "unknown"]
Grouping = Literal["day", "model", "run", "step"]


class Usage(Record):
    """The four kinds of token, which do not overlap."""

    input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_write_tokens + self.cache_read_tokens


class Spending(Usage):
    """A sum over calls. `cost_usd` is None if any was unpriced; `priced_cost_usd` leaves those out."""

    tokens: int = 0
    calls: int = 0
    failed_calls: int = 0
    unsettled_calls: int = 0
    unpriced_calls: int = 0
    cost_usd: float | None = 0.0
    priced_cost_usd: float = 0.0
