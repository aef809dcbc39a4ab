"""What is left of a message when its values, places and times are taken out."""

from supervisor.checks.patterns import pattern

MAX_SIGNATURE = 160

_QUOTED = pattern(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|‘[^’\n]*’)""")
_NOISE = pattern(
    r"(?<![\w.])(?:/[\w.@+~-]+){2,}/?"  # absolute paths
    r"|\b(?=[a-f-]{0,40}\d)[\da-f][\da-f-]{6,}\b"  # hashes and ids
    r"|-?(?<![A-Za-z_\d])\d[\w.:]*"  # numbers, with their units
)
_GROUP = pattern(r"\[[^\[\]]*\]|\{[^{}]*\}")
_RUN = pattern(r"_(?:[ ,]+_)+")
_NAME = pattern(r"[\w$@./:<>*&#-]{1,80}")


def without_numbers(message: str) -> str:
    """Quoted names stay: in a compiler's message they are the symbol."""
    return " ".join(_NOISE.sub("_", message[:400]).split())[:MAX_SIGNATURE]


def without_values(message: str) -> str:
    text = _QUOTED.sub("_", message[:400])
    for _ in range(3):
        text = _GROUP.sub("_", text)
    return _RUN.sub("_", without_numbers(text))


def symbol(message: str) -> str:
    """The first name in quotes, or else the message without its numbers."""
    found = _QUOTED.search(message[:400])
    return found[0][1:-1] if found and _NAME.fullmatch(found[0][1:-1]) else without_numbers(message)


def exception(line: str) -> str:
    """How a test failed, from `KeyError: 'id'` or `assert 1 == 2`."""
    name, _, message = line.strip().partition(":")
    name = name.partition(" [")[0].rpartition(".")[2] if " " not in name.partition(" [")[0] else name
    if line.lstrip().startswith("assert ") or name == "AssertionError":
        return "AssertionError"
    if not name.isidentifier():
        return without_values(line)
    # For these, the name that is missing is what went wrong.
    if name in ("NameError", "AttributeError", "ImportError", "ModuleNotFoundError", "ReferenceError"):
        return f"{name} {without_numbers(message.partition('. Did you mean')[0].partition(' (/')[0])}".rstrip()
    return f"{name} {without_values(message)}".rstrip() if name == "Error" else name
