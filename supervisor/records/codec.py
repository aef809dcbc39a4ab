"""JSON for what we store. msgspec is quick, but only the standard library keeps half an emoji or a raw file name."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value, str_keys=True)).encode()


def decode(data: bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Raises ValueError."""
    try:
        return decoder.decode(data)
    except msgspec.DecodeError:
        value: T = msgspec.convert(json.loads(data), decoder.type, str_keys=True)
        return value
