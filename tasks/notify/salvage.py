"""Finding the channels in settings that cannot be loaded, so that the mistake itself can be told."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import SecretStr

from schemas.home import Home
from schemas.redaction import remember_keys
from schemas.settings import NotifySettings, Settings, load_keys, load_settings

_COMMENT = re.compile(r"(?:^|\s)#.*")
_ANOTHER_USE = re.compile(r"base_url|heartbeat|_proxy|prefect_", re.IGNORECASE)
_ADDRESS = re.compile(r"""\b[a-z][a-z0-9]*://[^\s"'\]]*[^\s"'\],]""")
_OFFLINE = re.compile(r"""^\s*(?:export )?(?:sihwang_)?offline\s*=\s*["']?(\w+)""", re.IGNORECASE | re.MULTILINE)


def _lines(path: Path) -> list[str]:
    """An address is ASCII, in UTF-16 or CP949 too."""
    with suppress(OSError):
        text = path.read_bytes().replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")
        return [_COMMENT.sub("", line) for line in text.splitlines()]
    return []


def salvaged_settings(home: Home) -> Settings:
    """The settings, or else only their channels and `offline`, from the first place that has each."""
    with suppress(Exception):
        load_keys(home)
    with suppress(Exception):
        return load_settings(home)
    variables = [
        [f"{name}={value}" for name, value in os.environ.items()],
        *map(_lines, (Path(".env"), home.root / ".env")),
    ]
    places = [[line for line in lines if "SIHWANG_" in line.upper()] for lines in variables]
    texts = [
        "\n".join(line for line in lines if not _ANOTHER_USE.search(line))
        for lines in (*places, _lines(home.settings_file))
    ]
    urls: list[str] = next(filter(None, map(_ADDRESS.findall, texts)), [])
    remember_keys(urls)
    offline = next((found[1].lower() for text in texts if (found := _OFFLINE.search(text))), "")
    notify = NotifySettings(urls=tuple(map(SecretStr, urls)))
    return Settings.model_construct(offline=offline in ("1", "true", "yes", "on"), notify=notify)
