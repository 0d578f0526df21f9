"""What one of the doctor's checks says."""

from collections.abc import Callable
from typing import Literal

from assay.errors import AssayError
from assay.schemas.base import Record

Status = Literal["ok", "repaired", "skipped", "problem"]
Outcome = tuple[Status, str]


class Check(Record):
    name: str
    status: Status
    detail: str


def attempt(name: str, look: Callable[[], Outcome], advice: str = "") -> Check:
    """A check that raises has found a problem, and the next one still runs. Assay's errors bring their own advice."""
    try:
        status, detail = look()
    except AssayError as error:
        status, detail = "problem", str(error)
    except Exception as error:  # noqa: BLE001 - what is damaged can fail in any way, and it is reported
        status, detail = "problem", f"{reason_for(error)}. {advice}".strip()
    return Check(name=name, status=status, detail=detail)


def reason_for(error: BaseException) -> str:
    """SQLAlchemy's own text would add the statement and its parameters."""
    text = str(getattr(error, "orig", None) or error)
    return text.strip().partition("\n")[0].rstrip(".") or type(error).__name__
