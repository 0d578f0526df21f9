"""Which model plays each role, and what its tokens cost."""

import re
import tomllib
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Annotated, get_args

from pydantic import Field, ValidationError

from assay.errors import InputError
from assay.progress import log
from assay.schemas.base import Record
from assay.schemas.costs import Role, Usage
from assay.schemas.requests import Request
from assay.settings import Settings

BUILT_IN = Path(__file__).with_suffix(".toml")
CACHE_WRITE_FACTOR = 1.25
MILLION = 1_000_000

Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Rates(Record, extra="forbid"):
    """US dollars for a million tokens."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    def charge(self, usage: Usage) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input * CACHE_WRITE_FACTOR if self.cache_write is None else self.cache_write
        cached = usage.cache_read_tokens * read + usage.cache_write_tokens * write
        return (usage.input_tokens * self.input + cached + usage.output_tokens * self.output) / MILLION


class LongPromptRates(Rates):
    """They hold for the whole of a request whose prompt has more than `over` tokens."""

    over: int = Field(gt=0)


class Price(Rates):
    long_prompt: LongPromptRates | None = None

    def cost(self, usage: Usage) -> float:
        return self._tiers(usage.prompt_tokens)[-1].charge(usage)

    def worst_cost(self, prompt_tokens: int, output_tokens: int) -> float:
        """The most that a call of up to this size can cost, whatever the cache does."""
        kinds = ("input_tokens", "cache_write_tokens", "cache_read_tokens")
        cases = [Usage(**{kind: prompt_tokens}, output_tokens=output_tokens) for kind in kinds]
        return max(rates.charge(usage) for rates in self._tiers(prompt_tokens) for usage in cases)

    def _tiers(self, prompt_tokens: int) -> list[Rates]:
        return [self, self.long_prompt] if self.long_prompt and prompt_tokens > self.long_prompt.over else [self]


class PriceTable(Record, extra="forbid"):
    as_of: date | None = None
    models: dict[str, Price] = {}


def model_for(settings: Settings, role: Role) -> str:
    return getattr(settings, f"{role}_model") or settings.claude_model


def model_setting(settings: Settings, role: Role) -> str:
    """The variable that chose the role's model."""
    return f"ASSAY_{role.upper()}_MODEL" if getattr(settings, f"{role}_model") else "ASSAY_CLAUDE_MODEL"


def price_of(settings: Settings, model: str) -> Price | None:
    """The user's price, or else the built-in one. A dated id with no price of its own takes its alias's."""
    tables = (_read(_own_table(settings)), _read(BUILT_IN))
    names = (model, re.sub(r"-\d{8}$", "", model))
    return next((table.models[name] for table in tables for name in names if name in table.models), None)


def check_prices(settings: Settings, request: Request) -> None:
    """Warns of each model that the run would call with no price, or refuses if the user set a cost cap."""
    if request.engine != "claude":
        return
    roles: tuple[Role, ...] = get_args(Role) if request.question else ("falsify",)
    for model in dict.fromkeys(model_for(settings, role) for role in roles):
        if enforceable_price(settings, request, model) is None:
            log.warning(
                "%s has no price in the table of %s, so cost is unknown and only token caps hold. Add it to %s.",
                model,
                _read(BUILT_IN).as_of,
                _own_table(settings),
            )


def enforceable_price(settings: Settings, request: Request, model: str) -> Price | None:
    price = price_of(settings, model)
    if price is None and request.max_cost is not None:
        raise InputError(f"--max-cost cannot be kept, as {model} has no price. Add it to {_own_table(settings)}.")
    return price


def _own_table(settings: Settings) -> Path:
    return settings.home / BUILT_IN.name


def _read(path: Path) -> PriceTable:
    try:
        return _parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return PriceTable()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Correct or remove it.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}. "
            "Give each model as [models.NAME] with `input` and `output`, in US dollars for a million tokens."
        ) from error


@lru_cache(maxsize=4)
def _parse(text: str) -> PriceTable:
    return PriceTable.model_validate(tomllib.loads(text))
