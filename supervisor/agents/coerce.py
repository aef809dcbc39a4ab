"""A log's values have whatever type the agent gave them. These functions turn them into what events hold."""

import json
import posixpath
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

import msgspec

JsonObject = dict[str, Any]

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder(order="deterministic").encode
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_MOST_JOINED = 8


def parse(data: bytes | str) -> Any:
    """The JSON value, or None."""
    try:
        return _decode(data)
    except (ValueError, RecursionError):
        found = salvage(data)
        return found[0] if len(found) == 1 else None


def salvage(data: bytes | str) -> list[Any]:
    """What the strict decoder refuses: half an emoji, NaN, bad UTF-8, or records that lack a newline between them."""
    text = (data if isinstance(data, str) else data.decode(errors="replace")).strip("\ufeff\0 \t\r\n")
    found: list[Any] = []
    try:
        while text and len(found) < _MOST_JOINED:
            value, end = _lenient.raw_decode(text)
            found.append(value)
            text = text[end:].lstrip()
        # Lone surrogates could be neither stored nor printed.
        return (
            []
            if text
            else list(_lenient.decode(json.dumps(found, ensure_ascii=False).encode(errors="replace").decode()))
        )
    except (ValueError, RecursionError):
        return []


def string(value: Any) -> str:
    return value if type(value) is str else ""


def table(value: Any) -> JsonObject:
    return value if type(value) is dict else {}


def tables(value: Any) -> list[JsonObject]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def integer(value: Any) -> int | None:
    if type(value) is str and len(value) < 16 and value.removeprefix("-").isdecimal():
        return int(value)
    return int(value) if type(value) in (int, float) and -(2**53) < value < 2**53 and value % 1 == 0 else None


def amount(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**53 else max(integer(value) or 0, 0)


def dollars(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e9 else None


def prose(content: Any) -> str:
    """The text of a message, which is a string or a list of parts."""
    if type(content) is str:
        return content
    texts = []
    for part in content if type(content) is list else ():
        if type(part) is dict and type(text := part.get("text")) is str and text:
            texts.append(text)
    return "\n".join(texts)


def seconds(value: Any) -> float:
    """From ISO 8601, or from seconds or milliseconds since the epoch; 0 for anything else."""
    if type(value) is str:
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return 0.0
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if type(value) in (int, float) and 0 < value < 1e14:
        return float(value / 1000 if value > 1e11 else value)
    return 0.0


def digest(value: Any) -> str:
    return blake2b(value if type(value) is bytes else _encode(value), digest_size=8).hexdigest()


def absolute(path: str, cwd: str) -> str:
    if path.startswith("file://"):
        from urllib.parse import unquote

        return unquote(path.removeprefix("file://"))
    if not path or not cwd or path[0] == "/" or path[1:3] in (":\\", ":/"):
        return path or cwd
    return posixpath.normpath(f"{cwd}/{path}")


def shell_text(command: Any) -> str:
    """The command as it would be typed, without the `bash -lc` around it."""
    if type(command) is not list:
        return string(command)
    words = [string(word) for word in command]
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc", "-ic"):
        return words[2]
    import shlex

    return shlex.join(words)


def between(text: str, start: str, end: str) -> str:
    inside, found, _ = text.partition(start)[2].partition(end)
    return inside if found else ""


def without_blocks(text: str, tags: tuple[str, ...]) -> str:
    """Without the `<tag>…</tag>` blocks that a harness puts before a person's words. `tags` are their beginnings."""
    text, start = text.strip(), 0
    while text.startswith(tags, start):
        name = text[start + 1 : start + 80].partition(">")[0].partition(" ")[0]
        end = text.find(f"</{name}>", start)
        if end < 0:
            return ""
        start = end + len(name) + 3
        while text[start : start + 1].isspace():
            start += 1
    return text[start:]
