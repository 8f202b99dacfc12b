"""One Chat Completions request, and what each kind of failure means. Importing this loads `openai`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

from schemas.redaction import without_keys
from schemas.settings import Keys, LlmSettings
from tasks.llm import ollama
from tasks.llm.dialect import Dialect
from tasks.llm.prompting import Message, transcript
from tasks.llm.reply import CallError, PassingError, PermanentError, RefusedError, Reply

_OPENAI_URL = "https://api.openai.com/v1"
_MAX_BODY_BYTES = 2_000_000
_CONNECT_SECONDS = 5
_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|spend_limit_exceeded|insufficient.(balance|credits)|credits are depleted", re.I
)
_ABOUT_THIS_PROMPT = re.compile(
    r"context.(length|size|window)|too.long|maximum model length|input token count"
    r"|content.(filter|policy|exists.risk)|invalid_prompt",
    re.I,
)
# Gemini gives the quota that ran out, and how long to wait, in the body.
_DAILY_QUOTA = re.compile(r"quotaId\W+[\w-]*(PerDay|Daily)")
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|Please retry in )([0-9]+(?:\.[0-9]+)?)s")
# The finish reasons by which DeepSeek and vLLM say that the server, not the model, ended the answer.
_INTERRUPTED = ("insufficient_system_resource", "aborted", "abort", "error")
_BAD_KEY = re.compile(r"API key not valid|pass a valid API key", re.I)
_MODERATED = re.compile(r"moderation|flagged", re.I)
_LIKE_A_KEY = re.compile(r"\b(sk-|Bearer )[\w*.-]{6,}")
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: Any = None


_MOST_TOKENS = 10**8
"""No model takes so many in one call, so a reply that claims more is broken."""


class _Usage(BaseModel):
    prompt_tokens: int | None = Field(None, le=_MOST_TOKENS)
    completion_tokens: int | None = Field(None, le=_MOST_TOKENS)
    total_tokens: int | None = Field(None, le=_MOST_TOKENS)

    def in_and_out(self) -> tuple[int, int]:
        """Gemini bills thinking as output, but counts it only in the total."""
        sent = max(self.prompt_tokens or 0, 0)
        return sent, max(self.completion_tokens or 0, (self.total_tokens or 0) - sent, 0)


class _Completion(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    system_fingerprint: Any = None
    error: Any = None


def _defect(choice: _Choice) -> str | None:
    if choice.message.refusal or (choice.finish_reason or "").startswith("content_filter"):
        return "refusal: the model declined to answer"
    if choice.finish_reason == "length":
        return "cut_off: the answer reached the output limit (llm.max_output_tokens); it must be shorter"
    return None if (choice.message.content or "").strip() else "empty: the answer has no content"


def _wait_seconds(headers: Mapping[str, str]) -> float:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if _SECONDS.fullmatch(headers.get(name, "")):
            return float(headers[name]) / per_second
    return 0


def _host(url: str) -> str:
    """The part of an address that is safe to print."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and url.isprintable():
            return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    raise PermanentError("The model's address is not an http(s) URL. Check llm.base_url and OPENAI_BASE_URL.")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _message(error: Any) -> str:
    match error:
        # Gemini wraps its error in a list. OpenRouter keeps the provider's own words apart from its own.
        case [inner] | {"error": inner} | {"metadata": {"raw": inner}} | {"message": inner}:
            return _message(inner)
    return str(error)


class Client:
    def __init__(self, settings: LlmSettings, keys: Keys) -> None:
        url = settings.base_url or keys.openai_base_url or _OPENAI_URL
        self.host = _host(url)
        self._settings = settings
        self._key = keys.openai_api_key.get_secret_value().strip() if keys.openai_api_key else ""
        if not self._key and self.host == _host(_OPENAI_URL):
            raise PermanentError(
                "llm.model is set and OPENAI_API_KEY is not. Set it, or llm.base_url for a local model."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise PermanentError("OPENAI_API_KEY holds characters that no key has. Paste it again.")
        # The library insists on a key, which a local server ignores. The caller bounds the whole call's time.
        self._openai = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        )
        self._create = self._openai.chat.completions.with_streaming_response.create
        self._is_ollama = False
        self._ollama_context: int | None = None

    async def close(self) -> None:
        await self._openai.close()

    async def complete(self, messages: Sequence[Message], schema: dict[str, Any], dialect: Dialect) -> Reply:
        """Raises CallError."""
        settings = self._settings
        if self._is_ollama:
            messages = ollama.as_one_turn(messages)
        request = {"model": settings.model, "messages": messages, **dialect.fields(schema, settings.max_output_tokens)}
        if settings.reasoning_effort:
            request["reasoning_effort"] = settings.reasoning_effort
        body = bytearray()
        try:
            async with self._create(**request, extra_body=settings.extra_body) as response:
                async for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        raise CallError(f"the reply is over {_MAX_BODY_BYTES:,} bytes")
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.body, _wait_seconds(error.response.headers)) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise PassingError(f"the connection to {self.host} failed") from None
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            raise PassingError(f"{self.host} sent something other than a chat completion") from None
        reply = self._reply(transcript(messages), completion)
        if completion.system_fingerprint == ollama.FINGERPRINT:
            if not self._is_ollama:
                self._ollama_context = await ollama.context_tokens(self._openai, settings.model or "")
                self._is_ollama = True
            ollama.require_whole(reply, self._ollama_context)
        return reply

    def _reply(self, prompt: str, completion: _Completion) -> Reply:
        choice = completion.choices[0] if completion.choices else _Choice(error="no choices")
        if error := completion.error or choice.error:
            code = error.get("code") if isinstance(error, dict) else None
            raise self._failure(code if isinstance(code, int) else 502, error)
        if choice.finish_reason in _INTERRUPTED:
            raise PassingError(f"{self.host} broke off its answer ({choice.finish_reason})")
        text = without_keys(choice.message.content or choice.message.refusal or "", self._key)
        return Reply(prompt, text, _defect(choice), *(completion.usage or _Usage()).in_and_out())

    def _failure(self, status: int, body: object, wait_seconds: float = 0) -> CallError:
        whole = str(body)
        if status == 402 or _NO_CREDIT.search(whole):
            return PermanentError(f"The account at {self.host} is out of credit. Add credit or raise its limit.")
        if status == 429 and _DAILY_QUOTA.search(whole):
            return PermanentError(f"The day's quota at {self.host} is spent. Raise it, or run again tomorrow.")
        if status == 403 and _MODERATED.search(whole):
            return CallError("HTTP 403: the provider's moderation refused this prompt")
        if status in (401, 403) or _BAD_KEY.search(whole):
            # The body is left out, since providers echo the key in it, whole or in part.
            return PermanentError(f"{self.host} refused the key (HTTP {status}). Check OPENAI_API_KEY.")
        message = without_keys(_message(body), self._key, *_texts(self._settings.extra_body))
        words = _LIKE_A_KEY.sub("[key]", message)[:200].split()
        cause = f"HTTP {status}: {' '.join(filter(str.isprintable, words))}"
        if status in (408, 409, 429) or status >= 500:
            wait_seconds = max([wait_seconds, *map(float, _RETRY_DELAY.findall(whole))])
            return PassingError(cause, wait_seconds, rate_limited=status == 429)
        return RefusedError(whole, self._lasting_failure(status, whole, cause))

    def _lasting_failure(self, status: int, whole: str, cause: str) -> CallError:
        if status in (404, 405):
            return PermanentError(f"{self.host} has no such model or path ({cause}). Check llm.model and llm.base_url.")
        if status == 413 or _ABOUT_THIS_PROMPT.search(whole):
            return CallError(cause)
        optional = (name for name in ("reasoning_effort", "extra_body", "temperature") if getattr(self._settings, name))
        suspects = ", ".join(f"llm.{name}" for name in (*optional, "model", "max_output_tokens", "output_mode"))
        return PermanentError(f"{self.host} refused the request ({cause}). Check {suspects}.")
