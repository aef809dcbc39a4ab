"""`debug-statements`: breakpoints and throwaway prints added to the project's own code."""

import re
from bisect import bisect_right

from supervisor.analysis.change import ChangedFile, finding
from supervisor.analysis.suite_spans import without_rust_tests
from supervisor.events import Finding
from supervisor.lazy_regex import lazy
from supervisor.paths import is_product, language

DEBUGGERS = {
    "python": r"(?:breakpoint|ic|(?:i?pdb|pudb)\.set_trace)\(|import (?:i?pdb|pudb)\b",
    "javascript": r"debugger\b(?![.:,])",
    "go": r"(?:spew\.Dump|runtime\.Breakpoint|debug\.PrintStack)\(",
    "rust": r"dbg!\(",
    "java": r"Thread\.dumpStack\(",
    "ruby": r"(?:binding\.(?:pry|irb|break)|byebug|debugger)\b",
}
PRINTS = {
    "python": r"(?:print|pprint|pprint\.pprint)\(",
    "javascript": r"console\.(?:log|debug|dir|trace|table)\(",
    "go": r"(?:fmt\.Print(?:f|ln)?|println)\(",
    "rust": r"print(?:ln)?!\(",
    "java": r"System\.out\.print(?:f|ln)?\(",
    "ruby": r"(?:puts|pp|p)(?:\(| (?=[\w\"@:]))",
}
LOGS = (
    r"(?:(?:self|this)\.)?_?(?:log|logger|logging|slog|console|LOG|LOGGER|Rails\.logger)\."
    r"(?i:debug|info|warn|warning|error|exception|trace|log|print|printf|println)\w*+\("
    r"|t\.Logf?\(|fmt\.Fprint\w*+\((?=os\.Stderr)|(?:eprintln|(?:(?:log|tracing)::)?(?:debug|trace|info|warn))!\("
    r"|System\.err\.print\w*+\(|(?:sys|process)\.stderr\.write\(|traceback\.print_\w++\("
)
# What people write in a message that they mean to take out again.
THROWAWAY = lazy(
    r"""["'`](?:\\n)?[ \[#=*-]{0,8}(?:DEBUG|DBG|HERE|XXX|(?i:debug[:\]]|(?:got )?here\d?!*["'`]))|\{[\w.]++=\}"""
)

_PROGRAM_PATH = lazy(
    r"(?:^|[/_.-])(?:cli|cmd|bin|scripts?|tools?|examples?|demos?|bench(?:marks?|es)?|commands?|main|console|logger"
    r"|logging|reporters?|setup|manage|build|tasks|rake|docs?)(?:[/_.-]|$)",
    re.IGNORECASE,
)
_PROGRAM_CODE = lazy(
    r"\A#!|__name__ == .__main__|\b(?:import|from) (?:argparse|click|typer)\b|\b(?:sys|process)\.argv\b"
    r"|^package main\b|spf13/cobra|\bfn main\(|\bvoid main\(|\bARGV\b",
    re.MULTILINE,
)
_FUNCTION = lazy(r"\b(?:def|function|fn|void|func(?: \([^()\n]*+\))?) (\w++)")
_PRINTING_NAME = lazy(r"print|show|display|report|usage|help|dump|^_?(?:main|log|debug|echo|say|warn)", re.IGNORECASE)


def opening_with(*patterns: str) -> re.Pattern[str]:
    """Matches up to the start of a statement that opens with one of these."""
    return re.compile(rf"(?:^|(?<=[;{{:]))[ \t]*+(?=(?:{'|'.join(patterns)}))", re.MULTILINE)


def judge(change: ChangedFile) -> list[Finding]:
    name = language(change.path)
    if not (name and is_product(change.path) and change.after.exists):
        return []
    code = change.after.code
    bare = without_rust_tests(code)
    prints = opening_with(PRINTS[name])
    is_program = bool(_PROGRAM_PATH.search(change.path) or _PROGRAM_CODE.search(code.text))
    is_program = is_program or bool(prints.search(change.before.code.bare))
    functions = [(match.start(), match[1]) for match in _FUNCTION.finditer(bare)]
    suspects = {match.start() for match in re.finditer(rf"(?<![\w.])(?<!def )(?:{DEBUGGERS[name]})", bare)}
    for start, end in code.statements(match.end() for match in opening_with(PRINTS[name], LOGS).finditer(bare)):
        text = code.uncommented[start:end]
        index = bisect_right(functions, (start, ""))
        is_meant = is_program or "file=" in text or (index and _PRINTING_NAME.search(functions[index - 1][1]))
        if THROWAWAY.search(text) or (prints.match(text) and not is_meant):
            suspects.add(start)
    lines = sorted({code.line(position) for position in suspects} & change.added)
    return [finding("debug-statements", change.path, change.after.lines[n - 1], f"line {n}", n) for n in lines]
