"""The base of everything that a user types into a TOML file."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from schemas.errors import BadFileError

_DEEPEST = 32


class Strict(BaseModel):
    """A misspelt name is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


def dotted_fields(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from dotted_fields(field.annotation, f"{prefix}{name}.")


def _check_depth(value: object, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise RecursionError
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_depth(each, depth + 1)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_depth(written)
    except RecursionError:
        raise BadFileError(f"{path} nests its tables or lists over {_DEEPEST} deep.") from None
    except UnicodeDecodeError as error:
        raise BadFileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise BadFileError(f"{path} is not valid TOML: {error}") from error
    return written
