"""Python's values as the command would get them."""

import json
import operator
import os
from collections.abc import Mapping

from ._errors import UsageError

StrPath = str | os.PathLike[str]


def assignments(overrides: Mapping[str, object] | None) -> list[str]:
    """What `--set` would get. JSON is YAML too, but for `${`, which would start an environment variable."""
    values = {key: json.dumps(value, ensure_ascii=False, default=_plain) for key, value in (overrides or {}).items()}
    return [f"{key}=" + value.replace("${", r"\x24{") for key, value in values.items()]


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # NumPy's numbers and arrays have it.
    if hasattr(value, "tolist"):
        return value.tolist()
    raise UsageError(f"a setting cannot be a {type(value).__name__}")


def count(name: str, value: int, most: int) -> int:
    if not 1 <= operator.index(value) <= most:
        raise UsageError(f"`{name}` must be from 1 to {most}")
    return operator.index(value)


def thread_count(threads: int | None) -> int | None:
    return None if threads is None else count("threads", threads, 1024)
