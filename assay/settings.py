"""Settings, from `ASSAY_*` variables and then `config.toml` in Assay's home."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from assay.errors import InputError
from assay.schemas.sources import SourceName

DEFAULT_HOME = Path("~/.assay")
Runtime = Literal["auto", "onnx", "torch"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ASSAY_", env_ignore_empty=True, frozen=True, validate_default=True)

    home: Path = Field(DEFAULT_HOME, description="Holds all state but the model cache")
    sources: Annotated[tuple[SourceName, ...], NoDecode] = Field(
        ("library", "arxiv", "web", "scholar"), min_length=1, description="Where to search, as a comma list"
    )
    database_url: str | None = Field(None, description="A SQLAlchemy address; SQLite in the home by default")
    chroma_url: str | None = Field(None, description="A Chroma server; embedded in the home by default")

    embedding_model: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="Embeds passages and queries")
    query_prefix: str | None = Field(None, description="Put before queries; the model's own by default")
    passage_prefix: str | None = Field(None, description="Put before passages; the model's own by default")
    reranker_model: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", description="Ranks passages and sentences")
    reader_model: str = Field("deepset/tinyroberta-squad2", description="Finds a question's answer in a passage")
    entailment_model: str = Field(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", description="Judges a sentence against a claim"
    )
    second_opinion_model: str = Field(
        "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", description="Reads suspected contradictions again"
    )
    model_cache: Path = Field(Path("~/.cache/assay"), description="Holds the models as converted for ONNX Runtime")
    runtime: Runtime = Field("auto", description="`auto` is PyTorch on a GPU, else ONNX Runtime")

    arxiv_url: str = Field("https://export.arxiv.org", description="Serves /api/query and /pdf/<id>")
    arxiv_interval: float = Field(3.0, ge=0, description="Seconds between requests to arXiv, over all processes")
    wikipedia_url: str = Field("https://en.wikipedia.org", description="Serves /w/api.php; `off` leaves it out")
    tavily_url: str = Field("https://api.tavily.com", description="Serves /search")
    tavily_api_key: SecretStr | None = Field(None, description="Adds Tavily to the `web` source")
    searxng_url: str | None = Field(None, description="Adds a SearXNG server to the `web` source")
    europe_pmc_url: str = Field(
        "https://www.ebi.ac.uk/europepmc/webservices/rest", description="Serves /search; `off` leaves it out"
    )
    openalex_url: str = Field("https://api.openalex.org", description="Serves /works; `off` leaves it out")
    openalex_api_key: SecretStr | None = Field(None, description="Raises OpenAlex's daily allowance")
    crossref_url: str = Field("https://api.crossref.org", description="Serves /works/<doi>")
    contact_email: str | None = Field(None, description="Sent to sources that give known callers higher limits")
    private_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="Hosts of your own that search results may point to, though they are not public"
    )
    http_timeout: float = Field(20.0, gt=0, description="Seconds to wait for an outside source")
    http_retries: int = Field(3, ge=0, description="Further attempts when a source is busy")
    http_backoff: float = Field(3.0, ge=0, description="Seconds before the first retry; it doubles each time")
    search_cache_hours: float = Field(24.0, ge=0, description="How long an outside search's result is reused")

    claude_model: str = Field("claude-sonnet-5-6", description="The model for every role that has none of its own")
    gather_model: str | None = Field(None, description="Plans searches and chooses what to read")
    synthesize_model: str | None = Field(None, description="Writes findings")
    falsify_model: str | None = Field(None, description="Splits claims, writes counter-queries and labels passages")
    publish_model: str | None = Field(None, description="Writes the answer's prose")
    claude_timeout: float = Field(180.0, gt=0, description="Seconds to wait for one reply from Claude")
    claude_max_wait: float = Field(60.0, ge=0, description="Seconds to wait in all, for one call, while Claude is busy")
    allowance_factor: float = Field(1.0, gt=0, description="Multiplies the token allowances of the steps after gather")

    parse_timeout: float = Field(120.0, gt=0, description="Seconds allowed for reading one file")
    gate_workers: int = Field(4, ge=1, description="Findings that the local engine tests at the same time")
    claude_workers: int = Field(8, ge=1, description="The same for Claude, which mostly waits for replies")
    lease_seconds: float = Field(20.0, gt=0, description="How long a silent worker keeps its finding")
    recheck_paper_days: float = Field(730, ge=0, description="The age at which a verdict on papers is rechecked")
    recheck_web_days: float = Field(90, ge=0, description="The same, for a verdict that cites a web page")
    credible_domains: Annotated[tuple[str, ...], NoDecode] = Field((), description="More sites to count as credible")

    @field_validator("home", "model_cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("sources", "credible_domains", "private_hosts", mode="before")
    @classmethod
    def _split_commas(cls, value: object) -> object:
        return comma_list(value) if isinstance(value, str) else value

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, _config_file())


def comma_list(text: str) -> list[str]:
    return list(dict.fromkeys(part.strip().lower() for part in text.split(",") if part.strip()))


def load_settings() -> Settings:
    try:
        return Settings()
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{_config_file()} is not valid UTF-8 TOML: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        raise InputError(
            f"Setting {name}: {problem['msg']}. Correct ASSAY_{name.upper()} or {_config_file()}."
        ) from error


def _config_file() -> Path:
    return Path(os.environ.get("ASSAY_HOME") or DEFAULT_HOME).expanduser() / "config.toml"
