"""Keys come from the environment, or else from Secret blocks on the Prefect server. They are never parameters."""

import os
import sys

from pydantic import SecretStr

from assay.errors import InputError
from assay.settings import Settings

ANTHROPIC_BLOCK = "assay-anthropic-api-key"
SOURCE_BLOCKS = {"tavily_api_key": "assay-tavily-api-key", "openalex_api_key": "assay-openalex-api-key"}


def anthropic_key() -> str:
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip() or _secret(ANTHROPIC_BLOCK)
    if not key:
        raise InputError(
            f"The claude engine needs a key. Set ANTHROPIC_API_KEY, or give workers the Secret block {ANTHROPIC_BLOCK}."
        )
    return key


def with_source_keys(settings: Settings) -> Settings:
    stored = {name: _secret(block) for name, block in SOURCE_BLOCKS.items() if not getattr(settings, name)}
    return settings.model_copy(update={name: SecretStr(key) for name, key in stored.items() if key})


def _secret(block: str) -> str | None:
    if "prefect" not in sys.modules:
        return None
    import httpx
    from prefect import get_client
    from prefect.exceptions import ObjectNotFound
    from prefect.settings import PREFECT_API_URL

    if not PREFECT_API_URL.value():  # Prefect would start a server just to find no block in it.
        return None
    try:
        with get_client(sync_client=True) as client:
            return str(client.read_block_document_by_name(block, "secret").data["value"]).strip()
    except (ObjectNotFound, httpx.ConnectError):  # A flow reports a server that is down. Other commands need none.
        return None
