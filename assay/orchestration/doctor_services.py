"""The doctor's checks of the Prefect server, the outside sources and the keys. No key is ever part of a line."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import get_args
from urllib.parse import urlsplit

import httpx

from assay.orchestration.doctor_checks import Check, Outcome, attempt, reason_for
from assay.orchestration.session import prefect_session, running_server
from assay.runs.prices import model_for, model_setting, price_of
from assay.schemas.costs import Role
from assay.schemas.requests import EngineName
from assay.schemas.sources import SourceName
from assay.settings import Settings
from assay.store import Store
from assay.tasks.keys import anthropic_key, with_source_keys
from assay.tasks.workspace import Workspace

# For each setting that holds a key: its source, and the service that takes it.
_KEYS = {"tavily_api_key": ("web", "Tavily"), "openalex_api_key": ("scholar", "OpenAlex")}


def checks(settings: Settings, engine: EngineName, store: Store | None) -> Iterator[Check]:
    outside = [name for name in settings.sources if name != "library"]
    with ExitStack() as stack:
        needs_keys = engine == "claude" or bool({"web", "scholar"}.intersection(outside))
        yield attempt("Prefect server", partial(_prefect, settings, stack if needs_keys else None))
        for name in outside:
            yield from _source(settings, name) if store else [_skipped(name, "It needs a sound database.")]
        for setting, (source, service) in _KEYS.items():
            if getattr(settings, setting) and source not in outside:
                yield _skipped(service, f"Its key is set, and was not sent. `--sources {source}` tries it.")
        if engine == "claude":
            yield from _claude(settings)
        elif os.environ.get("ANTHROPIC_API_KEY"):
            yield _skipped("Claude", "ANTHROPIC_API_KEY is set, and was not sent. `--engine claude` tries it.")


def _skipped(name: str, detail: str) -> Check:
    return Check(name=name, status="skipped", detail=detail)


def _prefect(settings: Settings, session: ExitStack | None) -> Outcome:
    """Given a stack, it stays connected, so that keys are also looked for in the server's Secret blocks."""
    if (api := running_server(settings)) is None:
        return "ok", "None is running, so each command starts its own. `assay up` starts one that stays."
    address = urlsplit(api)
    shown = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    key = os.environ.get("PREFECT_API_KEY", "").strip()
    user, _, password = os.environ.get("PREFECT_API_AUTH_STRING", "").partition(":")
    try:
        # Unlike /health, this needs the server's database and its password.
        reply = httpx.post(
            f"{api.rstrip('/')}/deployments/count",
            json={},
            headers={"Authorization": f"Bearer {key}"} if key and key.isprintable() else None,
            auth=(user, password) if user else None,
            timeout=settings.http_timeout,
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return "problem", f"{shown} does not answer ({reason_for(error)}). Start it, or unset PREFECT_API_URL."
    if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        return "problem", f"{shown} refuses access. Set PREFECT_API_AUTH_STRING or PREFECT_API_KEY."
    if not (reply.is_success and reply.text.strip().isdecimal()):
        return "problem", f"{shown} does not answer as Prefect's API (HTTP {reply.status_code}). Check PREFECT_API_URL."
    if session:
        session.enter_context(prefect_session(settings))
    return "ok", f"{shown} answers. Deployments: {reply.text.strip()}."


def _source(settings: Settings, name: SourceName) -> Iterator[Check]:
    services: list[Check] = []

    def probe() -> Outcome:
        keyed = settings if name == "arxiv" else with_source_keys(settings)
        source = Workspace(keyed).source(name)
        down = source.probe_services()
        has_key = {service for setting, (_, service) in _KEYS.items() if getattr(keyed, setting)}
        for service in source.services:
            answer = "It accepts the key." if service in has_key else "It answers."
            services.append(
                Check(name=service, status="problem" if service in down else "ok", detail=down.get(service, answer))
            )
        return "problem", "Each of its services is set to off. Leave it out of ASSAY_SOURCES."

    # The source has a line of its own only when none of its services could be asked.
    unasked = attempt(name, probe)
    yield from services or [unasked]


def _claude(settings: Settings) -> Iterator[Check]:
    key = attempt("Claude key", _has_key)
    yield key
    if key.status == "ok":
        for model, role in {model_for(settings, role): role for role in get_args(Role)}.items():
            yield attempt(model, partial(_claude_model, settings, role))


def _has_key() -> Outcome:
    key = anthropic_key()
    if not (key.isascii() and key.isprintable()):
        return "problem", "It holds characters that no key has. Copy it again."
    return "ok", "It is set."


def _claude_model(settings: Settings, role: Role) -> Outcome:
    import anthropic

    from assay.engines.claude.failures import Diagnosis
    from assay.engines.claude.line import DEFAULT_URL

    key, model = anthropic_key(), model_for(settings, role)
    diagnosis = Diagnosis(key, model, model_setting(settings, role))
    address = os.environ.get("ANTHROPIC_BASE_URL") or DEFAULT_URL
    with anthropic.Anthropic(
        api_key=key, base_url=address, timeout=settings.http_timeout, max_retries=0, open_telemetry=False
    ) as client:
        try:
            found: object = client.models.retrieve(model)
        except anthropic.APIError as error:
            raise diagnosis.of_error(error).for_user() from None
    if not getattr(found, "id", None):
        raise diagnosis.of_junk(str(found)).for_user()
    notes = [f"It retires on {str(end)[:10]}."] if (end := getattr(found, "retires_at", None)) else []
    notes += [] if price_of(settings, model) else ["It has no price, so only token caps hold. Add it to prices.toml."]
    return "ok", " ".join(["Claude accepts the key, and has this model.", *notes])
