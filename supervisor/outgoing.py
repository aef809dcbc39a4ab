"""The one gate for text that leaves us: for the agent, the clipboard, `.kiro/` and the error memory."""

from typing import Any, TypeVar

import msgspec

from supervisor.masking import mask
from supervisor.text import plain

S = TypeVar("S", bound=msgspec.Struct)


def shareable(text: str) -> str:
    """With no control character and no secret. The functions in `text.py` never cut a secret out of recognition."""
    return mask(plain(text))


def shareable_json(value: Any) -> Any:
    if isinstance(value, str):
        return shareable(value)
    if isinstance(value, dict):
        return {shareable_json(key): shareable_json(inner) for key, inner in value.items()}
    return [shareable_json(inner) for inner in value] if isinstance(value, list | tuple) else value


def masked(value: S) -> S:
    """With every text in it made shareable."""
    return msgspec.convert(shareable_json(msgspec.to_builtins(value)), type(value))
