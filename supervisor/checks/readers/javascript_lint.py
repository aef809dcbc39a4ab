"""tsc, eslint and biome."""

from supervisor.checks.readers.reading import Reading, blocks
from supervisor.checks.readers.stacks import SCRIPT
from supervisor.lazy_regex import pattern

_TSC = pattern(r"^(?:(\S[^\n:]*?)(?:\((\d+,\d+)\): |:(\d+:\d+) - ))?error (TS\d+): (.*)")
_TSC_END = pattern(r"^Found (\d+) errors?(?: in (?:\d+ files|the same file|\S+:\d+).*|\. Watching.*)")
_TSC_TABLE = pattern(r"^ {1,5}\d+  \S+\.tsx?:\d+\n {1,5}\d+  \S+\.tsx?:\d+$")
_NEXT = pattern(rf"^(\S+{SCRIPT}):(\d+:\d+)\nType error: (.*)")
_NO_PROJECT = ("TS5057", "TS5058", "TS6053", "TS5023", "TS5081")

_ESLINT_FILE = pattern(r"^((?:/|\./|[A-Z]:\\).*\.\w+)$")
_ESLINT = pattern(r"^ *(\d+:\d+) +(error|warning|Error:|Warning:) +(\S.*)")
_ESLINT_END = pattern(r"^✖ \d+ problems? \((\d+) errors?, \d+ warnings?\)")

_BIOME = pattern(r"^(\S+?)(?::(\d+:\d+))? ((?:lint|assist|suppressions)/\S+|format|parse|organizeImports) .*━$")
_BIOME_SAYS = pattern(r"^ +([×✖!⚠iℹ]) (.*)")
_COUNT = pattern(r"\b\d+\b")
_BIOME_END = pattern(r"^Checked (\d+) files? in .*(?:\nFound (\d+) errors?\.)?")


def tsc(text: str, reading: Reading) -> None:
    for file, place, pretty_place, code, message in _TSC.findall(text) if "error TS" in text else ():
        if code in _NO_PROJECT and not file:
            reading.nothing_ran(message)
        else:
            reading.diagnostic(file, code, message, place.replace(",", ":") or pretty_place)
    for file, place, message in _NEXT.findall(text):
        reading.diagnostic(file, "", message, place)
    for end in _TSC_END.finditer(text):
        if "(checked " not in end[0] and "(errors prevented" not in end[0]:
            reading.conclude(end[0], int(end[1]))
    # `tail` can leave nothing but the table of errors by file.
    if reading.outcome == "unknown" and _TSC_TABLE.search(text[-600:]):
        reading.conclude("", 1, counts=False)


def eslint(text: str, reading: Reading) -> None:
    for file, body in blocks(_ESLINT_FILE, text):
        for place, severity, said in _ESLINT.findall(body):
            message, _, rule = said.rstrip().rpartition("  ")
            message, rule = (message.strip(), rule) if message else (rule, "")
            if severity.lower().startswith("error"):
                reading.diagnostic(file[1], rule, message, place)
            else:
                reading.warnings.append((file[1], rule, message))
    for end in _ESLINT_END.finditer(text):
        if "too many warnings" in text and end[1] == "0":
            reading.promote_warnings()
            reading.conclude(end[0], 1, counts=False)
        else:
            reading.conclude(end[0], int(end[1]))


def biome(text: str, reading: Reading) -> None:
    for found, body in blocks(_BIOME, text):
        said = _BIOME_SAYS.search(body)
        message = said[2] if said else ""
        if not said or said[1] in "×✖":
            # biome does not quote names, so its whole message says what a finding is about.
            subject = message if found[3].startswith(("lint/", "parse")) else ""
            reading.diagnostic(found[1], found[3], message, found[2] or "", _COUNT.sub("_", subject))
        elif said[1] in "!⚠":
            reading.warnings.append((found[1], found[3], message))
    for end in _BIOME_END.finditer(text):
        if end[1] == "0":
            reading.nothing_ran("no files were checked")
        else:
            reading.conclude(f"{end[2] or 0} errors", int(end[2] or 0))
    if "Some errors were emitted" in text and reading.verdict != "fail":
        reading.conclude("errors were emitted", 1, counts=False)
    elif "Some warnings were emitted" in text:
        reading.promote_warnings()
    reading.partial |= "Diagnostics not shown" in text
