"""Formatters asked only to check: ruff format, black, isort, prettier and rustfmt."""

from supervisor.checks.readers.reading import Reading
from supervisor.lazy_regex import pattern

_UNTIDY = pattern(
    r"^[Ww]ould reformat:? (\S+)$|^unformatted: .*\n *--> ([^\s:]+)|^\[warn\] (\S+\.\w+)$"
    r"|^Diff in ([^\s:]+)|^ERROR: (\S+) Imports are incorrectly"
)
_BAD = pattern(r"^\d+ files? would be reformatted|Code style issues found")
_GOOD = pattern(r"^\d+ files? (?:already formatted|would be left unchanged)|^All matched files use Prettier")


def formatters(text: str, reading: Reading) -> None:
    for files in _UNTIDY.findall(text):
        reading.diagnostic("".join(files), "format", "not formatted", subject="")
    if found := _BAD.search(text):
        reading.conclude(found[0], 1, counts=False)
    elif found := _GOOD.search(text):
        reading.conclude(found[0], 0)
