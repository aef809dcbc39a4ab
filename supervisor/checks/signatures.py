"""What is left of a message when its values, places and times are taken out."""

from functools import lru_cache

from supervisor.lazy_regex import pattern, words

MAX_SIGNATURE = 160

_QUOTED = pattern(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|‘[^’\n]*’)""")
_NOISE = pattern(
    r"(?<![\w.])(?:/[\w.@+~-]+){2,}/?"  # absolute paths
    r"|\b(?=[a-f-]{0,40}\d)[\da-f][\da-f-]{6,}\b"  # hashes and ids
    r"|-?(?<![A-Za-z_\d])\d[\w.:]*"  # numbers, with their units
)
_GROUP = pattern(r"\[[^\[\]]*\]|\{[^{}]*\}")
_RUN = pattern(r"_(?:[ ,]+_)+")
_NAME = pattern(r"[&*]?[A-Za-z_$@.#][\w$@./:#-]{0,79}")
_SPELLED_OUT = pattern(r"""(?<!\w)(?:"[^"\n]{25,}"|'[^'\n]{25,}')""")
_HINT = pattern(r"(?i)\b(?:did you mean|maybe \W)| \(/| imported from ")
_EXCEPTION = pattern(r"([A-Za-z_][\w.$]*)(?: \[\w+\])?(?::|$)")
_ACTUAL = pattern(r"(?i)(?: = |=(?!=)|\b(?:but )?(?:got|actual|received|but was)\b).*?(?=\bwant|\bexpected|$)")
_PROSE = pattern(r"\b[A-Za-z]{2,} [a-z]{2,}")
# For these, the name that is missing is what went wrong.
_MISSING_NAME = words("NameError AttributeError ImportError ModuleNotFoundError ReferenceError LoadError")
_NOT_FOUND = ("Cannot find ", "Failed to resolve")
_VAGUE = words("Error error Exception RuntimeError RuntimeException")


@lru_cache(maxsize=1024)  # a check that is run again gives much the same messages
def without_numbers(message: str) -> str:
    """Quoted names stay: in a compiler's message they are the symbol."""
    return " ".join(_NOISE.sub("_", message[:400]).split())[:MAX_SIGNATURE]


def without_values(message: str) -> str:
    text = _QUOTED.sub("_", message[:400])
    for _ in range(3):
        text = _GROUP.sub("_", text)
    return _RUN.sub("_", without_numbers(text))


def symbol(message: str) -> str:
    """The names in quotes. Types that are spelled out are values: they change with every edit."""
    message = _HINT.split(message[:400], 1)[0].rstrip(" .;")
    names = [quoted[1:-1] for quoted in _QUOTED.findall(message) if _NAME.fullmatch(quoted[1:-1])]
    return " ".join(dict.fromkeys(names[:3])) or without_numbers(_SPELLED_OUT.sub("_", message))


def exception(line: str) -> str:
    """How a test failed, from `KeyError: 'id'` or `assert 1 == 2`."""
    line = line.strip()
    if line.startswith(("assert ", "expect(", "Error: expect(", "error: expect(")):
        return "AssertionError"
    if line.startswith(_NOT_FOUND):
        line = f"Error: {line}"
    found = _EXCEPTION.match(line)
    if not found:
        return assertion(line)
    name, message = found[1].rpartition(".")[2], _HINT.split(line[found.end() :], 1)[0].strip(" .")
    if name in _MISSING_NAME or message.startswith(_NOT_FOUND):
        return f"{name} {without_numbers(message)}".rstrip()
    return f"{name} {assertion(message)}".rstrip() if name in _VAGUE else name


@lru_cache(maxsize=1024)
def assertion(message: str) -> str:
    """A formatted message without what the code under test gave. An error that it wraps stays: it is prose."""
    first, *rest = _ACTUAL.sub(" ", message[:400]).split(": ")
    parts = [without_values(first), *(part for part in map(without_values, rest) if _PROSE.search(part))]
    return ": ".join(part.strip(" ,;") for part in parts if part)[:MAX_SIGNATURE]
