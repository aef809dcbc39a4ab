"""gcc, clang and their linkers."""

from supervisor.checks.readers.reading import Reading
from supervisor.checks.signatures import symbol
from supervisor.lazy_regex import pattern

_ERROR = pattern(r"^([^\s:]+\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|cu|swift|zig|S)):(\d+(?::\d+)?): (?:fatal )?error: (.*)")
_FLAG = pattern(r" \[(-W[^\]\n]+)\]$")
_LINK = pattern(
    r"(?:undefined reference to|multiple definition of) [`'‘]([^'’\n]+)|error: (?:undefined|duplicate) symbol: (.+)"
    r"|^  \"_?([^\"\n]+)\", referenced from:"
)


def cc(text: str, reading: Reading) -> None:
    for file, place, message in _ERROR.findall(text):
        reading.diagnostic(file, "", message, place, symbol(_FLAG.sub("", message)))
    for found in _LINK.finditer(text):
        # The object file is often a temporary one, with a new name each time.
        reading.diagnostic("", "link", found[0], subject=found[1] or found[2] or found[3])
