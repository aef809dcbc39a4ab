"""Takes a model's id apart. Clouds and routers wrap the maker's own name in prefixes and suffixes."""

import re
from typing import NamedTuple

_BEDROCK = re.compile(
    r"(?:[a-z-]{2,8}\.)?(?:anthropic|amazon|meta|mistral|cohere|openai|qwen|deepseek|google|moonshot(?:ai)?|minimax|zai)"
    r"\.(.+?)(?:-v?\d+:\d+(?::\w+)?|-v\d)?"
)
_DATE = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{4,8})(?![\w.])")
_VERSION = re.compile(r"(?<![\d.])(\d{1,2})(?:[.-](\d{1,2}))?(?![\db])")
_NO_MEANING = frozenset(("latest", "preview", "exp", "v"))


class ModelName(NamedTuple):
    route: tuple[str, ...]  # what comes before the slashes, such as openrouter and anthropic
    bedrock: str  # its id there, if it has that form
    bare: str  # as its maker writes it
    free: bool


def parsed(model: str) -> ModelName:
    *route, last = re.sub(r"\[\w*\]$", "", model.strip().lower()).split("/")
    bedrock = _BEDROCK.fullmatch(last)
    bare = bedrock[1] if bedrock else last.partition(":")[0]
    local = bool(route) and route[0].startswith(("ollama", "lmstudio", "lm_studio")) and not last.endswith("cloud")
    return ModelName(tuple(route), last if bedrock else "", bare.partition("@")[0], local or last.endswith(":free"))


def version(bare: str) -> tuple[int, int] | None:
    found = _VERSION.search(_DATE.sub("", bare))
    return (int(found[1]), int(found[2] or 0)) if found else None


def family(bare: str) -> list[str]:
    """Its words: claude and opus, for claude-opus-4-5."""
    return [word for word in re.findall("[a-z]+", bare) if word not in _NO_MEANING]
