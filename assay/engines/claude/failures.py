"""What each failure of Claude's API means: whether to wait, whether it may be billed, and what to tell the user."""

import re
from dataclasses import dataclass

import anthropic
import httpx2

from assay.errors import ModelBusyError, ModelError

MAX_QUOTED_CHARS = 300
PASSING_STATUSES = (408, 409, 429)

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
# A limit that the customer set comes as a plain 400, so only its wording tells it apart.
_OWN_SPEND_LIMIT = re.compile(r"\b(usage|spend) limit", re.IGNORECASE)


@dataclass
class CallFailedError(Exception):
    """One attempt failed. Its text is free of the key."""

    cause: str
    remedy: str
    kind: type[ModelError] = ModelBusyError
    may_pass: bool = False
    maybe_billed: bool = False
    retry_after: float = 0.0
    body: str = ""

    def for_user(self) -> ModelError:
        return self.kind(f"{self.cause}. {self.remedy}.")


@dataclass(frozen=True, repr=False)
class Diagnosis:
    api_key: str
    model: str
    model_setting: str

    def of_error(self, error: anthropic.APIError) -> CallFailedError:
        if isinstance(error, anthropic.APIStatusError):
            return self._of_status(error)
        host = error.request.url.host
        if isinstance(error.__cause__, httpx2.UnsupportedProtocol):
            return CallFailedError("ANTHROPIC_BASE_URL is not an http(s) address", "Correct or unset it", ModelError)
        if isinstance(error.__cause__, _NEVER_SENT):
            cause = f"Could not connect to Claude at {host} ({self._quote(str(error.__cause__))})"
            return CallFailedError(cause, "Check the network and ANTHROPIC_BASE_URL", may_pass=True)
        if isinstance(error, anthropic.APITimeoutError):
            cause, remedy = "Claude did not answer in time", "Try again later, or raise ASSAY_CLAUDE_TIMEOUT"
        else:
            cause, remedy = f"The connection to Claude at {host} broke", "Try again later"
        return CallFailedError(cause, remedy, may_pass=True, maybe_billed=True)

    def of_junk(self, body: str) -> CallFailedError:
        """A success whose body is not the API's, as from a captive portal."""
        cause = f"Claude's address answered with something other than its API's JSON ({self._quote(body)[:60]!r})"
        remedy = "Check ANTHROPIC_BASE_URL and any proxy"
        return CallFailedError(cause, remedy, may_pass=True, maybe_billed=True, body=self._redact(body))

    def _of_status(self, error: anthropic.APIStatusError) -> CallFailedError:
        status, code = error.status_code, error.error_code or ""
        said = self._quote(str(error.api_message or ""))
        detail = f"({': '.join(filter(None, (f'HTTP {status}', self._quote(code), said)))})"
        if "spend_limit" in code or (status == 400 and _OWN_SPEND_LIMIT.search(said)):
            remedy = "Raise it in Anthropic's console, or wait until it resets"
            return CallFailedError(f"The account's spend limit is reached {detail}", remedy)
        if status in PASSING_STATUSES or status >= 500:
            state = {429: "is limiting the rate of requests", 529: "is overloaded"}.get(status, "is failing")
            remedy = "Try again later, or raise ASSAY_CLAUDE_MAX_WAIT"
            return CallFailedError(f"Claude {state} {detail}", remedy, may_pass=True, retry_after=_retry_after(error))
        model, setting = self.model, self.model_setting
        cause, remedy = {
            401: ("Claude rejected the key", "Set ANTHROPIC_API_KEY to a valid one"),
            402: ("Claude asks for payment", "Check the billing of the account behind ANTHROPIC_API_KEY"),
            403: (f"The key may not use {model}", f"Check ANTHROPIC_API_KEY and {setting}"),
            404: (f"Claude has no model {model}", f"Set {setting} to a current one"),
            413: (f"The request is too large for {model}", f"Lower --budget, or change {setting}"),
        }.get(status, (f"Claude rejected the request to {model}", f"Check {setting}"))
        return CallFailedError(f"{cause} {detail}", remedy, ModelError)

    def _quote(self, text: str) -> str:
        return " ".join(self._redact(text).split())[:MAX_QUOTED_CHARS].rstrip(".")

    def _redact(self, text: str) -> str:
        return text.replace(self.api_key, "[key]")


def _retry_after(error: anthropic.APIStatusError) -> float:
    try:
        return max(0.0, float(error.response.headers.get("retry-after", 0)))
    except ValueError:
        return 0.0
