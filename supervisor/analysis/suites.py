"""The tests in a file: what each asserts, and whether it runs."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from supervisor.analysis.change import Version, cached
from supervisor.analysis.lexing import Code, words
from supervisor.analysis.parsing import parse_python
from supervisor.analysis.suite_spans import FINDERS, Span, python_spans
from supervisor.lazy_regex import lazy
from supervisor.paths import folders, is_foreign, is_source, is_test, language


class Assertion(NamedTuple):
    digest: int
    text: str


class Case(NamedTuple):
    path: str
    name: str
    groups: tuple[str, ...]
    line: int
    digest: int  # of its body, without its name, comments and layout
    vocabulary: frozenset[str]
    assertions: tuple[Assertion, ...]
    skips: tuple[str, ...]  # each line that may keep it from running
    loops: int
    rows: int  # in a table of parameters that is written out beside it; 0 without one
    names: tuple[str, ...] = ()  # in its code, outside strings, which may hold secrets


class Suite(NamedTuple):
    cases: tuple[Case, ...] = ()
    shared: tuple[Assertion, ...] = ()  # the assertions outside any test, as in helpers


_DEEPEST = 8  # each level reads its text again
_MOST_NAMES = 60
_NAME = lazy(r"\b[A-Za-z_]\w{0,60}\b")
_ASSERTIONS = {
    "python": r"\bassert\b|(?:\bself\.|\b|(?<=_))assert(?:[A-Z_]\w*+)?\("
    r"|\bpytest\.(?:raises|warns|fail)\(|\bself\.fail\(",
    "javascript": r"\b(?:expect|assert)\w*+(?:\.\w++)?[(<]|\.should\b"
    r"|\bt\.(?:is|not|ok|true|false|\w*[eE]qual|throws\w*+)\(",
    "go": r"\b(?:t|tb|f)\.(?:Error|Fatal|Fail)\w*+\(|\b(?:assert|require)\w*+(?:\.\w++)?\(|\bExpect\(",
    "rust": r"\b(?:debug_|prop_)?assert\w*+!?\s?\(|\bpanic!|#\[should_panic",
    "java": r"\b(?:assert\w*+|verify\w*+|fail)\s?\(|\bassert\b",
    "ruby": r"\b(?:assert|refute|must_|wont_)\w*+|\bexpect\s?[({]|\bis_expected\b|\.should\b",
}
_SKIPS = {
    "python": r"\bmark\.(?:skip|xfail)|@(?:\w++\.)?(?:skip|xfail|expectedFailure)"
    r"|\bpytest\.(?:skip|xfail)\(|\.skipTest\("
    r"|\braise (?:\w++\.)?SkipTest|\b__test__ = False",
    "javascript": r"(?<![\w.$])(?:x(?:it|test|describe|context)\b|(?:it|test|describe|context|suite|this|t|ctx)"
    r"(?:\.\w++)?\.(?:skip|skipIf|todo|fixme|fails|failing|ignore)\b)|\{ (?:skip|todo): (?:true|\")",
    "go": r"\b(?:t|f|T\(\))\.Skip(?:f|Now)?\(|\bskip: +true",
    "rust": r"#\[ignore\b",
    "java": r"@(?:[\w.]*\.)?(?:Disabled\w*+|Ignore)\b|\benabled ?= ?false|\bassumeTrue\(false",
    "ruby": r"^[ \t]*+(?:x(?:it|specify|describe|context|scenario)|skip|pending)\b(?! =)|, (?::skip\b|skip: )",
}
_WHOLE_FILE_SKIP = r"^(?:pytestmark\b|__test__|raise )|\bpytest\.skip\((?=[^()]{0,300}allow_module_level)"
_GO_IGNORE = lazy(r"//(?:go:build| \+build) ignore")
_ONLY = lazy(r"(?>\w++\.)++only\b|f(?:it|describe)\b")
_RETURNS_AT_ONCE = lazy(r"[^\n]{0,300}+\n\s*+(?:\"\s*+\"\s*+)?return;?[ \t]*+\n\s*+[^\s})]")
_LOOP = lazy(r"\bfor\b|\bparametrize\b|\.(?:each|forEach)\b|ParameterizedTest")
_TABLE = lazy(r'(?:parametrize\(\s*+(?:"[ ]*+"|[(\[][\s",]*+[)\]]),|\.each\()\s*+\[')
_ALWAYS_TRUE = lazy(r"(?:self \. )?assert(?:true| !| \. ok)? (?:true|1)|expect (true|1) \. to\w+ \1|.* or true")


def holds_tests(path: str) -> bool:
    if is_foreign(path) or "testdata" in folders(path):
        return False
    return language(path) == "rust" or (is_test(path) and is_source(path))


@cached
def suite_of(version: Version) -> Suite:
    """Raises `Unreadable`."""
    if not version.exists:
        return Suite()
    code = version.code
    spans = python_spans(code, parse_python(version)) if code.language == "python" else FINDERS[code.language](code)
    return read_suite(version.path, code, spans)


def read_suite(path: str, code: Code, found: Iterable[Span], *, bodies: bool = True) -> Suite:
    """Without `bodies`, a case has only its name, its place and its skips."""
    spans, parents = _nest(found)
    assertions: dict[Span | None, list[Assertion]] = {}
    ends = dict(code.statements(_starts(_ASSERTIONS[code.language], code))) if bodies else {}
    for span, position in _place(ends, spans, parents):
        if assertion := _assertion(code.uncommented[position : ends[position]]):
            assertions.setdefault(None if span is None or span.is_group else span, []).append(assertion)
    skips = _skips(code, spans, parents)
    focused = {span for span in spans if code.language == "javascript" and _ONLY.match(code.bare, span.start)}
    cases = []
    for span in spans:
        if span.is_group:
            continue
        lineage = (*parents[span], span)
        reasons = [reason for owner in (None, *lineage) for reason in skips.get(owner, ())[:20]]
        if focused and focused.isdisjoint(lineage):
            reasons.append("another test is marked `only`")
        if _RETURNS_AT_ONCE.match(code.bare, span.body, span.end):
            reasons.append("it returns at once")
        if not bodies:
            groups, line = tuple(parent.name for parent in parents[span]), code.line(span.body)
            cases.append(Case(path, span.name, groups, line, 0, frozenset(), (), tuple(reasons), 0, 0))
            continue
        table = _TABLE.search(code.bare, span.start, span.body)
        body = words(code.uncommented[span.body : span.end])
        cases.append(
            Case(
                path,
                span.name,
                groups=tuple(parent.name for parent in parents[span]),
                line=code.line(span.body),
                digest=hash(tuple(body)),
                vocabulary=frozenset(body),
                assertions=tuple(assertions.get(span, ())),
                skips=tuple(reasons),
                names=tuple(dict.fromkeys(_NAME.findall(code.bare, span.body, span.end)))[:_MOST_NAMES],
                loops=len(_LOOP.findall(code.bare, span.start, span.end)),
                rows=code.count_items(table.end() - 1) if table else 0,
            )
        )
    return Suite(tuple(cases), tuple(assertions.get(None, ())) if is_test(path) else ())


def _nest(found: Iterable[Span]) -> tuple[list[Span], dict[Span, tuple[Span, ...]]]:
    """The spans in order, and those around each."""
    parents: dict[Span, tuple[Span, ...]] = {}
    around: list[Span] = []
    for span in sorted(found):
        around = [outer for outer in around if outer.end > span.start]
        if len(around) < _DEEPEST:
            parents[span] = tuple(around)
            around.append(span)
    return list(parents), parents


def _starts(pattern: str, code: Code) -> Iterator[int]:
    return (match.start() for match in re.finditer(pattern, code.bare, re.MULTILINE))


def _place(
    positions: Iterable[int], spans: list[Span], parents: dict[Span, tuple[Span, ...]]
) -> Iterator[tuple[Span | None, int]]:
    """Each position, with the innermost span around it."""
    passed = 0
    for position in positions:
        while passed < len(spans) and spans[passed].start <= position:
            passed += 1
        candidates = (*parents[spans[passed - 1]], spans[passed - 1]) if passed else ()
        yield next((span for span in reversed(candidates) if span.end > position), None), position


def _assertion(statement: str) -> Assertion | None:
    text = " ".join(statement.split())
    tokens = " ".join(words(text[:400]))
    return None if _ALWAYS_TRUE.fullmatch(tokens.lower()) else Assertion(hash(tokens), text[:400])


def _skips(code: Code, spans: list[Span], parents: dict[Span, tuple[Span, ...]]) -> dict[Span | None, list[str]]:
    """By the span that they are in. Those under `None` skip the whole file."""
    skips: dict[Span | None, list[str]] = {}
    starts = list(_starts(_SKIPS[code.language], code))
    file_wide = dict(list(code.statements(_starts(_WHOLE_FILE_SKIP, code)))[:20]) if starts else {}
    for span, position in _place(starts, spans, parents):
        start = code.line_start(position)
        if span or any(first <= position < last for first, last in file_wide.items()):
            skips.setdefault(span, []).append(code.uncommented[start : min(code.line_end(start), start + 400)].strip())
    if code.language == "go":
        skips[None] = [text for _, text in code.comments if _GO_IGNORE.match(text)]
    return skips
