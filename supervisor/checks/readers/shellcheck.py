"""shellcheck, in its default and gcc formats. It fails on a finding of any severity."""

from supervisor.checks.readers.reading import Reading, blocks
from supervisor.checks.signatures import without_numbers
from supervisor.lazy_regex import pattern

_PLACE = pattern(r"^In (.+) line (\d+):$")
_FINDING = pattern(r"^([ \t]*)\^[-^]* (SC\d+)(?: \(\w+\))?: (.*)")
_ONE_LINE = pattern(r"^([^\s:]+):(\d+:\d+): (?:error|warning|note): (.*) \[(SC\d+)\]$")


def shellcheck(text: str, reading: Reading) -> None:
    found = _ONE_LINE.findall(text)
    for place, body in blocks(_PLACE, text):
        found += [(place[1], f"{place[2]}:{len(at)}", said, code) for at, code, said in _FINDING.findall(body)]
    for file, where, message, code in found:
        reading.diagnostic(file, code, message, where, without_numbers(message.partition(". ")[0].rstrip(".")))
