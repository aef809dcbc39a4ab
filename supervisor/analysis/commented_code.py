"""`commented-code`: added comments that are code rather than words."""

import re
from collections.abc import Iterator

from supervisor.analysis.change import ChangedFile, finding
from supervisor.analysis.lexing import Code
from supervisor.events import Finding
from supervisor.lazy_regex import lazy
from supervisor.paths import is_foreign, language

# Comments that a tool reads.
DIRECTIVE = lazy(
    r"\b(?:noqa|nosec|nolint|type: ?ignore|pragma|eslint|prettier-ignore|biome-ignore|oxlint|istanbul|go:\w+|lint:"
    r"|(?:pyright|pylint|mypy|ruff|fmt|isort|rubocop|ty|coding|frozen_string_literal|Output):)|@ts-|\+build|^#!|<reference"
)
_DOCUMENTATION = ("/**", "/*!", "///", "//!", "//\t", "#:")
_CODE = lazy(
    r"(?:(?:const|let|var|let mut|final) )?[\w.\[\]\"'@$]++(?>, \w++)*+ (?:[-+*/|:]?=) \S.*"
    r"|(?:await |return |defer |raise |throw new )?[\w.:$]++!?\(.*[(){,];?"
    r"|(?:if|elif|for|while|with|switch|match|\} else if) .*(?:[=<>(.\[].*:|\{)"
    r"|(?>(?:export|async|pub|public|private|static) )*+(?:def|class|func|fn|function|void) .*[:{]"
    r"|import \w++(?>\.\w++)*+(?: as \w++)?;?|from [\w.]++ import .+|import .* from [\"'].*|use \w++::.*;"
    r"|return [\w.]++;|(?:assert|return) .*(?:[=!<>]=|[\])]$).*"
)
_FILLER = lazy(r"[\])}]++[;,]?|\} else \{|else:?|try:|except.*:|end|pass|break;?|continue;?|return\b.*|.*[,;{(]")
_PROSE = lazy(r"(?<![\w.])(?:[A-Za-z']++,? ){3}[a-z]++|\.\.\.|\) = |[^\x00-\x7f]")
_STRING = lazy(r"\"[^\"]*+\"|'[^']*+'|`[^`]*+`")
_KEYWORD = lazy(r"\b(?:if|else|for|in|not|is|and|or|import|from|as|return|await|new|const|let|def|async|static)\b")
_INTRODUCES_EXAMPLE = lazy(r"(?:e\.g\.|[a-z] \w++:|^(?:examples?|usage):?)$", re.IGNORECASE)


def judge(change: ChangedFile) -> list[Finding]:
    if not language(change.path) or is_foreign(change.path) or not change.after.exists:
        return []
    code = change.after.code
    was_code = _code_lines(change.before.code) - _code_lines(code)
    findings = []
    for block in _blocks(code):
        new = [(number, text.strip()) for number, text in block if number in change.added]
        suspects = [(n, text) for n, text in new if text in was_code and re.search(r"\w\W*[=(.]|^\w+ \w+$", text)]
        if not suspects and new and not _is_documentation([text for _, text in block]):
            suspects = [(number, text) for number, text in new if _is_code(text)]
            if sum(_is_code(text) or bool(_FILLER.fullmatch(text)) for _, text in new) * 2 < len(new):
                continue
        findings += [finding("commented-code", change.path, text, f"line {n}", n) for n, text in suspects[:1]]
    return findings


def _is_documentation(lines: list[str]) -> bool:
    """Words that introduce an example, or that have code indented under them."""
    indents = [len(line) - len(line.lstrip()) for line in lines if _is_code(line.strip())]
    margin = min(indents, default=0)
    return any(
        _INTRODUCES_EXAMPLE.search(line.strip()) or (line[:margin].strip() and not _FILLER.fullmatch(line.strip()))
        for line in lines
        if not _is_code(line.strip())
    )


def _code_lines(code: Code) -> set[str]:
    return {line.strip() for line in code.uncommented.split("\n")}


def _is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text)) and not _PROSE.search(_KEYWORD.sub("+", _STRING.sub("0", text)))


def _blocks(code: Code) -> Iterator[list[tuple[int, str]]]:
    """Runs of comments that have their lines to themselves, as numbered text without the markers."""
    block: list[tuple[int, str]] = []
    last = 0
    for position, comment in code.comments:
        indent = code.bare[max(code.line_start(position), position - 200) : position]
        if indent.strip() or comment.startswith(_DOCUMENTATION) or DIRECTIVE.search(comment):
            continue
        if code.line(position) > last + 1:
            yield block
            block = []
        for last, line in enumerate(comment.removesuffix("*/").split("\n"), code.line(position)):
            if text := line.strip().lstrip("#/*")[:400].rstrip():
                block.append((last, text))
    yield block
