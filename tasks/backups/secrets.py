"""A settings file without whatever may be secret. Comments go too, since an old address often lingers in one."""

import re
from pathlib import Path
from typing import Any

import tomlkit

from schemas.errors import BadFileError
from schemas.redaction import without_keys
from schemas.strict import read_toml

_SECRET_NAME = re.compile(r"key|token(?!_limit_field)|secret|passw|auth|credential|header", re.IGNORECASE)
_SUSPECT = re.compile(rf"{_SECRET_NAME.pattern}|://|(?=[\w-]*\d)[\w-]{{16}}", re.IGNORECASE)
"""A fund's file explains itself in comments, which stay unless one looks like this."""
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|[?#].*")


def _public(value: Any, name: str, left_out: list[str]) -> Any:
    """None if nothing of it may be kept."""
    if isinstance(value, dict):
        kept = {key: _public(each, f"{name}.{key}".lstrip("."), left_out) for key, each in value.items()}
        return {key: each for key, each in kept.items() if each is not None}
    if isinstance(value, list):
        items = [_public(each, name, left_out) for each in value]
        return None if None in items else items
    if not isinstance(value, str):
        return value
    if "base_url" in name:
        # Without its address, a model's calls and key would go to OpenAI.
        public: str | None = without_keys(_CREDENTIALS.sub("", value))
    else:
        is_secret = "://" in value or name.startswith("notify.") or _SECRET_NAME.search(name)
        public = None if is_secret or without_keys(value) != value else value
    if public != value:
        left_out.append(name if public is None else f"the credentials in {name}")
    return public


def without_secrets(path: Path) -> tuple[bytes | None, list[str]]:
    """Its text, unless it cannot be parsed, and what was left out."""
    left_out: list[str] = []
    try:
        text = tomlkit.dumps(_public(read_toml(path), "", left_out))
    except BadFileError:
        return None, [f"all of {path.name}, which is not valid TOML"]
    written = path.read_bytes()
    comments = "".join(re.findall(r"#.*\n?", written.decode("utf-8-sig")))
    if path.parent.name == "funds" and not left_out and not _SUSPECT.search(without_keys(comments)):
        return written, []
    heading = "# From a backup, which keeps no comments, keys or channel addresses.\n"
    return f"{heading}{text}".encode(), [f"{each} of {path.name}" for each in dict.fromkeys(left_out)]
