"""Tells pasted output from a person's words by its shape, whatever language the person writes in."""

import re
from functools import cache

from msgspec import Struct

MOST_LINES = 150  # at each end
LONGEST_LINE = 400
MOST_ERRORS = 12


class _Patterns(Struct, frozen=True):
    error: re.Pattern[str]
    stock: re.Pattern[str]
    command: re.Pattern[str]
    output: re.Pattern[str]
    passed: re.Pattern[str]
    document: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    return _Patterns(
        error=re.compile(
            r"(?<!\w)(?:(?:[Ee]rror|[Ff]atal|panic|[Ff]ailed)(?::|\[| TS\d| [A-Z]{1,3}\d{3})|[\w.]{1,60}(?:Error"
            r"|Exception)(?::|\]| at )"
            r"|(?:ERROR|FATAL|FAIL|FAILED|Uncaught|Unhandled)\b|ERR[_!]|Traceback \(most|panicked at|Failed to \w"
            r"|[Ee]xit(?:ed with)? (?:status|code):? [1-9]"
            r"|[45]\d\d \(?(?:Bad|Unauth|Forbid|Not Found|Internal|Service|Gateway)"
            r"|command not found|No such file or|Permission denied|Segmentation fault|Cannot (?:find|read) "
            r"|[1-9]\d{0,5} failed"
            r"|E(?:NOENT|ACCES|CONNREFUSED|CONNRESET|ADDRINUSE)\b)|^\s*[✖✗✘×❌] "
        ),
        # Lines that go with any failure, and so cannot tell one from another.
        stock=re.compile(
            r"Traceback \(most|(?:completed with|failed with|^\W*)\s?exit (?:status|code)|complete log of this run"
            r"|^\W*\d+ failed|^\W*Test(?:s| Files| Suites):? |^FAIL\s+\S+\s+[\d.]+s$|task failed$|[Bb]uild failed\W*$"
            r"|\*\*\* \["
        ),
        command=re.compile(
            r"\s*(?:[❯➜$%] |(?:\(\S{1,40}\) )?[\w.-]{1,40}@[\w.-]{1,60}[^$%#]{0,100}[$%#] |PS [A-Z]:[^>]{0,100}> )(.+)"
        ),
        output=re.compile(
            r"\s*(?:={3}|-{3} \w|\[[\w:./ -]{1,40}\] |\d{4}[-/]\d\d[-/]\d\d[T ]\d|\d\d:\d\d:\d\d"
            r"|\w{1,20}=\S+ \w{1,20}=|at \S+ \(|at \S+:\d"
            r"|File \"|\{\"\w+\":|\S{1,200}\.\w{1,5}:\d+|[│┃├└╭╰┌✓✔⎿]|(?:INFO|WARN|WARNING|DEBUG)\b)"
        ),
        passed=re.compile(r"^(?:PASS|OK)\b|^ok\s+\S+\s+[\d.]+s|\b\d+ passed\b|BUILD SUCCESS"),
        # A plan or a review lists many faults, and none of them is something that the person has just met.
        document=re.compile(
            r"^#{1,4} \S|^\s*(?:[-*]|\d+\.) \*\*"
            r"|(?P<review>\[P[0-3]\]|\b(?:High|Medium|Low)(?: Severity|:)|^Comment on lines? |^```suggestion)",
            re.MULTILINE,
        ),
    )


class Parts(Struct, frozen=True):
    words: list[str]  # the lines that the person may have typed
    output: list[str]  # the lines that a program printed
    errors: list[str]  # of those, each that says what went wrong, from where it starts to say so
    failed: bool = False
    passed: bool = False
    command: str = ""  # the first that is shown after a shell's prompt


def is_document(text: str) -> bool:
    if len(text) <= 300:
        return False
    marks = list(_patterns().document.finditer(text[:6000]))
    return len(marks) >= 3 or any(mark["review"] or mark.start() == 0 for mark in marks)


def split(text: str) -> Parts:
    patterns = _patterns()
    words: list[str] = []
    output: list[str] = []
    errors: list[str] = []
    command, previous, fenced, failed = "", "", False, False
    for line in _lines(text):
        if line.lstrip().startswith("```"):
            fenced ^= line.count("```") % 2 == 1
            line = line.strip().strip("`")
            if " " not in line:
                continue
        typed = patterns.command.match(line)
        if typed:
            command = command or typed[1]
            output.append(line)
        elif error := patterns.error.search(line):
            failed = True
            before, said = line[: error.start()], line[error.start() :]
            if not output and not fenced and not patterns.output.match(line):
                words.append(before)  # "still getting TypeError: …"
            if not patterns.stock.search(line):
                errors.append(said if len(said.split()) > 3 else line.strip())
            elif previous and output and not errors and not line.startswith("Traceback"):
                errors.append(previous.strip())  # a program's last words before its exit code
            output.append(line)
        elif fenced or patterns.output.match(line) or _is_dense(line) or (output and line.startswith(("  ", "\t"))):
            output.append(line)
        else:
            words.append(line)
        previous = "" if typed else line
    passed = not failed and any(patterns.passed.search(line) for line in output + words[1:])
    return Parts([line for line in words if line.strip()], output, errors[:MOST_ERRORS], failed, passed, command)


def _is_dense(line: str) -> bool:
    """Whether most of it is numbers, paths and punctuation, as no sentence is in any language."""
    tokens = line.split()
    return len(line) > 20 and 3 * sum(map(_is_word, tokens)) < len(tokens)


def _is_word(token: str) -> bool:
    if not token.isascii():
        return any(map(str.isalpha, token))
    return token.strip(".,:;!?()\"'`*").replace("'", "").isalpha()


def _lines(text: str) -> list[str]:
    """Only the ends of a long paste: the command and the first error are at one, and the summary at the other."""
    reach = MOST_LINES * 100
    if len(text) > 2 * reach:
        text = f"{text[:reach]}\n{text[-reach:]}"
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 2 * MOST_LINES:
        lines = lines[:MOST_LINES] + lines[-MOST_LINES:]
    half = LONGEST_LINE // 2
    return [line if len(line) <= LONGEST_LINE else f"{line[:half]} {line[-half:]}" for line in lines]
