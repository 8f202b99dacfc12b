"""Settings, from `sihwang.toml`, `.env` and the environment; the later wins."""

import json
import os
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from schemas.calendar import Calendar
from schemas.errors import BadFileError, UsageError, first_problem
from schemas.home import Home, read_env_file
from schemas.redaction import remember_keys
from schemas.strict import Strict, dotted_fields, read_toml

OutputMode = Literal["json_schema", "json_object", "prompt"]
TokenLimitField = Literal["max_completion_tokens", "max_tokens"]

_SETTING_BY_REQUEST_FIELD = {
    "model": "model",
    "response_format": "output_mode",
    "max_tokens": "max_output_tokens",
    "max_completion_tokens": "max_output_tokens",
    "temperature": "temperature",
    "reasoning_effort": "reasoning_effort",
}
# Each would change the question, who answers it, or the shape of the reply.
_RESERVED_REQUEST_FIELDS = ("messages", "models", "stream", "n", "stop", "tools", "tool_choice", "functions")


class LlmSettings(Strict):
    model: str | None = None
    """The model's name at an OpenAI-compatible endpoint. While unset, the rule analyst answers."""
    base_url: str | None = None
    """The endpoint. By default OPENAI_BASE_URL, or else OpenAI's own."""
    concurrency: int = Field(32, ge=1, le=512)
    """Calls at once."""
    output_mode: OutputMode = "json_schema"
    """How JSON is requested at first. If it is refused, the next is tried: json_schema, json_object, prompt."""
    token_limit_field: TokenLimitField | None = None
    """The output limit's name at first. By default max_completion_tokens at OpenAI, and max_tokens elsewhere."""
    max_output_tokens: int = Field(8_000, ge=16)
    """Per call, reasoning included."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Left out unless set, since reasoning models refuse it."""
    reasoning_effort: str | None = Field(None, pattern=r"^[a-z]{1,20}$")
    """How hard a reasoning model thinks, in its provider's word, such as low or high. Left out unless set."""
    extra_body: dict[str, JsonValue] = Field({}, repr=False)
    """Further fields for each request, such as {thinking = {type = "disabled"}}."""
    timeout_seconds: float = Field(90, gt=0)
    """Per call."""
    time_budget_seconds: float = Field(600, gt=0)
    """Per run. After it the rule analyst stands in, and the run is PARTIAL."""
    token_budget: int = Field(1_500_000, ge=1)
    """Per run, input and output together."""
    usd_per_million_input: float | None = Field(None, ge=0)
    """Your price for input tokens, to report cost."""
    usd_per_million_output: float | None = Field(None, ge=0)
    """Your price for output tokens, to report cost."""

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_whole(cls, extra: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in extra:
            if setting := _SETTING_BY_REQUEST_FIELD.get(name):
                raise ValueError(f"{name} cannot be an extra field. Set llm.{setting} instead.")
            if name in _RESERVED_REQUEST_FIELDS:
                raise ValueError(f"{name} cannot be an extra field, since it would change the question or the reply.")
        json.dumps(extra, allow_nan=False)
        return extra


class CalendarSettings(Strict):
    closed: tuple[date, ...] = ()
    """Weekdays on which KRX is closed and the built-in calendar says open."""
    opened: tuple[date, ...] = ()
    """Days on which KRX trades and the built-in calendar says closed."""
    delayed: tuple[date, ...] = ()
    """Further days that run 10:00 to 16:30, as the college exam day does."""

    def build(self) -> Calendar:
        return Calendar.with_overrides(self.closed, self.opened, self.delayed)


class NotifySettings(Strict):
    urls: tuple[SecretStr, ...] = ()
    """Apprise addresses, such as tgram://TOKEN/CHAT_ID. They hold keys, so they are never printed."""
    heartbeat_url: SecretStr | None = None
    """A monitor's http(s) address, fetched after each slot that publishes its report. It is never printed."""
    alerts: bool = True
    """Whether `sihwang schedule` watches your holdings and open GOs while the market is open."""
    timeout_seconds: float = Field(15, gt=0)
    """How long a channel may take to answer."""
    retry_seconds: float = Field(2, ge=0)
    """The wait before a failed message is sent again. It doubles for the run's third and last try."""

    @field_validator("heartbeat_url")
    @classmethod
    def _is_a_web_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("it must start with https:// or http://")
        return url


class SourceSettings(Strict):
    deadline_seconds: float = Field(900, gt=0)
    """How long a run waits for its sources."""
    timeout_seconds: float = Field(20, gt=0)
    """How long one request may take. A file of history gets ten times this."""
    retry_seconds: float = Field(1, ge=0)
    """The wait before a failed request is sent again. It doubles for the third and last try."""
    disabled: tuple[str, ...] = ()
    """Sources never to contact, by the names that `sihwang doctor` prints."""
    requests_per_second: dict[str, float] = {}
    """Another rate limit for a source, such as {naver = 2}."""
    base_urls: dict[str, str] = {}
    """Another address for a host, or under "*" for every host: {"stock.naver.com" = "http://127.0.0.1:8000"}."""


class RetentionSettings(Strict):
    model_cache_days: int = Field(90, ge=0, le=36_500)
    """How long a model's cached answer is kept after its last use. 0 keeps it for ever."""
    call_log_days: int = Field(365, ge=0, le=36_500)
    """How long `llm_calls` keeps a call's prompt and answer. Its tokens and cost stay. 0 keeps them for ever."""
    daily_copies: int = Field(5, ge=0, le=1000)
    """How many daily copies `sihwang schedule` keeps in the home's backups folder. With 0 it takes none."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SIHWANG_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        dotenv_filtering="only_existing",
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    offline: bool = False
    """Contact no data source and send no notification."""
    rules: str = "default"
    """The rule set: default, strict, or the name of a file in the home's rules folder."""
    capital_krw: int = Field(100_000_000, gt=0)
    """The capital from which positions are sized."""
    llm: LlmSettings = LlmSettings()
    sources: SourceSettings = SourceSettings()
    notify: NotifySettings = NotifySettings()
    calendar: CalendarSettings = CalendarSettings()
    retention: RetentionSettings = RetentionSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The settings file arrives as keyword arguments, and ranks lowest.
        return env_settings, dotenv_settings, init_settings


class Keys(BaseSettings):
    """Secrets, under the names that their services use. They come from the environment or `.env` alone."""

    model_config = SettingsConfigDict(
        env_ignore_empty=True, env_file_encoding="utf-8-sig", extra="ignore", frozen=True, use_attribute_docstrings=True
    )

    openai_api_key: SecretStr | None = None
    """The model endpoint's key. Alone it spends nothing: set llm.model too."""
    openai_base_url: str | None = None
    """The model endpoint."""
    dart_api_key: SecretStr | None = None
    """OpenDART: filings, statements and insider reports."""
    krx_api_key: SecretStr | None = None
    """KRX Open API: price history."""
    kis_app_key: SecretStr | None = None
    """Korea Investment & Securities: same-day prices and flows."""
    kis_app_secret: SecretStr | None = None
    """The secret that goes with KIS_APP_KEY."""
    fred_api_key: SecretStr | None = None
    """FRED: yields, spreads and oil as first published."""


def _env_files(home: Home) -> tuple[Path, ...]:
    return home.root / ".env", Path(".env")


def _refuse_misspelt_variables(home: Home) -> None:
    """Other SIHWANG_ variables exist, so only a name that is close to a setting's counts as a mistake."""
    known = {name.upper().replace(".", "__") for name in dotted_fields(Settings)}
    spellings = {name.rpartition("__")[2]: name for name in sorted(known)} | {name: name for name in known}
    for variable in (*os.environ, *(name for path in _env_files(home) for name in read_env_file(path))):
        name = variable.upper().removeprefix("SIHWANG_")
        if name == variable.upper() or name.partition("__")[0] in known:
            continue
        if meant := get_close_matches(name, spellings, n=1, cutoff=0.8):
            raise UsageError(f"Unknown setting {variable}. Did you mean SIHWANG_{spellings[meant[0]]}?")


def load_settings(home: Home) -> Settings:
    _refuse_misspelt_variables(home)
    try:
        written = read_toml(home.settings_file) if home.settings_file.exists() else {}
    except BadFileError as error:
        if home.daily_copies():
            raise BadFileError(f"{error}. If it was cut short, `sihwang repair` puts it back.") from None
        raise
    if reserved := [name for name in written if name.startswith("_")]:
        raise UsageError(f"Bad setting in {home.settings_file}: unknown name {reserved[0]!r}.")
    try:
        settings = Settings(_env_file=_env_files(home), **written)
    except ValidationError as error:
        problem = first_problem(error, dotted_fields(Settings))
        raise UsageError(f"Bad setting in {home.settings_file}, .env or the environment: {problem}") from None
    except RecursionError:
        raise UsageError("A setting in .env or the environment is nested too deeply.") from None
    except SettingsError as error:
        raise UsageError(f"Bad setting in .env or the environment: {error}. Write a list as JSON.") from None
    closed = tuple(sorted({*settings.calendar.closed, *home.recognised_closures()}))
    return settings.model_copy(update={"calendar": settings.calendar.model_copy(update={"closed": closed})})


def load_keys(home: Home) -> Keys:
    keys = Keys(_env_file=_env_files(home))
    remember_keys(each.get_secret_value() for _, each in keys if isinstance(each, SecretStr))
    return keys
