"""Where each test, and each group of tests, begins and ends. One finder for each language."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from supervisor.analysis.lexing import Code
from supervisor.lazy_regex import lazy


class Span(NamedTuple):
    start: int  # decorators and annotations included
    body: int  # just past the name
    end: int
    name: str
    is_group: bool = False


_NAME = r"""\s*+(?P<quote>["'`])(?P<name>(?>(?!(?P=quote))[^\\\n]|\\.){0,500}+)(?P=quote)"""
_TITLE = lazy(_NAME)
_JS_CALL = lazy(r"(?<![\w.$])(?:Deno\.|t\.(?=test))?[xf]?(it|test|specify|describe|context|suite)(?=[.(])")
_JS_MODIFIER = lazy(
    r"\.(only|skip|todo|fixme|fail|fails|failing|concurrent|sequential|serial|parallel|describe|ignore)\b"
    r"|\.(?:each|for|skipIf|runIf|todoIf|if)(?:<[^()\n]{0,200}>)?(?:\s*+\"[^\"]*+\"|(?P<arguments>\())"
)
# A pattern that opens with a literal is searched far faster, so what must come before it is tested after it.
_GO_TEST = lazy(r"func (?<![^\n]func )(?:\([^()\n]*+\) )?((?:Test|Fuzz|Example)(?![a-z]|Main\b)\w*+)\([^\n{]*+\{")
_GO_RUN = lazy(r"\b(?:t|s|suite)\.Run(\()(?:\w++\.(?P<field>\w++),|(?P<key>\w++),)?")
_GO_ROW = lazy(r"""(?<![\w\]})])(?:(?P<key>"[ ]*+"):\s*+)?(?P<brace>\{)\s*+(?:(?P<field>\w++):\s*+)?(?=\S)""")
_GO_NAME_FIELDS = {"name", "desc", "description", "scenario", "testName"}
_RUBY_TEST = lazy(
    r"^[ \t]*+(?:def (?P<method>test_\w*+[?!]?)|class (?P<class>[\w:]++)|(?:RSpec\.)?[xf]?(?P<group>describe|context)\b"
    r"|[xf]?(?:it|specify|test|scenario|should)[ (](?=\s*+\"))",
    re.MULTILINE,
)
_ANNOTATION = lazy(r"@[\w.]++(\()?|#(\[)")
_SPACE = lazy(r"\s*+")
_RUST_ITEM = lazy(r"(?:pub(?:\([\w ]++\))? )?(?>async |unsafe )*+(fn|mod) (\w++)[^{;]{0,2000}+\{")
_JAVA_ITEM = lazy(r"[\w<>\[\],.? \n]{0,200}?\b(?:(class) (\w++)|(\w++)\s*+(?=\())[^{;]{0,2000}+\{")
_JAVA_TEST = lazy(r"@(?:[\w.]*\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_PYTHON_ITEM = lazy(r"^[ \t]*+((?:async )?def (test\w*+)|class (Test\w*+))", re.MULTILINE)


def python_spans(code: Code, tree: ast.Module) -> Iterator[Span]:
    pending: list[ast.AST] = list(tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            is_class = isinstance(node, ast.ClassDef)
            start = code.position(min(item.lineno for item in (node, *node.decorator_list)))
            header = code.position(node.lineno)
            if is_class or (node.name.startswith("test") and "fixture" not in code.bare[start:header]):
                body = code.bare.find(f" {node.name}", header, code.line_end(header)) + 1 + len(node.name)
                end = code.line_end(code.position(node.end_lineno or node.lineno))
                yield Span(start, max(body, header), end, node.name, is_class)
            if is_class:
                pending += node.body
        elif isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            pending += ast.iter_child_nodes(node)


def _python_hunk(code: Code) -> Iterator[Span]:
    starts = {position: start for start, position in _annotated(code)}
    for match in _PYTHON_ITEM.finditer(code.bare):
        start = starts.get(match.start(1), match.start())
        if "fixture" not in code.bare[start : match.start()]:
            yield Span(start, match.end(), code.block_end(match.start()), match[2] or match[3], bool(match[3]))


def _annotated(code: Code) -> Iterator[tuple[int, int]]:
    """Where each run of annotations starts, and where the thing that they annotate does."""
    position = 0
    while first := _ANNOTATION.search(code.bare, position):
        position = first.start()
        while match := _ANNOTATION.match(code.bare, position):
            position = max(code.closing(match.end() - 1), match.end()) if match.lastindex else match.end()
            position = space.end() if (space := _SPACE.match(code.bare, position)) else position
        yield first.start(), position


def _title(code: Code, position: int) -> tuple[str, int] | None:
    """The string literal here, and where it ends."""
    match = _TITLE.match(code.uncommented, position)
    return (re.sub(r"""\\(["'`\\])""", r"\1", match["name"]), match.end()) if match else None


def _javascript(code: Code) -> Iterator[Span]:
    for match in _JS_CALL.finditer(code.bare):
        position, is_group = match.end(), match[1] in ("describe", "context", "suite")
        for _ in range(4):
            if modifier := _JS_MODIFIER.match(code.bare, position):
                position = code.closing(modifier.end() - 1) if modifier["arguments"] else modifier.end()
                is_group = is_group or modifier[1] == "describe"
        if code.bare.startswith("(", position) and (title := _title(code, position + 1)):
            yield Span(match.start(), title[1], code.closing(position), title[0], is_group)


def _go(code: Code) -> Iterator[Span]:
    for match in _GO_TEST.finditer(code.bare):
        yield Span(match.start(), match.end(1), code.closing(match.end() - 1), match[1])
    runs = list(_GO_RUN.finditer(code.bare)) if ".Run(" in code.bare else []
    for run in runs:
        if title := _title(code, run.end(1)):
            yield Span(run.start(), title[1], code.closing(run.start(1)), title[0].replace(" ", "_"))
    yield from _go_rows(code, runs)


def _go_rows(code: Code, runs: list[re.Match[str]]) -> Iterator[Span]:
    """The rows of a table of cases. A hunk may show a row without the `t.Run` that names its field."""
    fields = {run["field"] for run in runs if run["field"]}
    if not code.bare.startswith("package ") and "\npackage " not in code.bare:
        fields |= _GO_NAME_FIELDS
    has_keys = any(run["key"] for run in runs)
    if not has_keys and not any(field in code.bare for field in fields):
        return
    tables = [
        (match.end(), code.closing(end))
        for match in re.finditer(r"\[\]struct ?(\{)\s*+(\w++)", code.bare)
        if match[2] in fields and code.bare.startswith("{", end := code.closing(match.start(1)))
    ]
    done = 0
    for row in _GO_ROW.finditer(code.bare):
        while tables and tables[0][1] <= row.start():
            del tables[0]
        if row.start() < done:
            continue
        if row["key"] and has_keys and code.bare[row.start() - 1] == "\t":
            title = _title(code, row.start())
        elif row["field"] in fields or (not row["field"] and tables and tables[0][0] < row.start()):
            title = _title(code, row.end())
        else:
            continue
        if title:
            done = code.closing(row.start("brace"))
            yield Span(row.start(), title[1], done, title[0].replace(" ", "_"))


def _rust(code: Code) -> Iterator[Span]:
    for start, position in _annotated(code):
        item = _RUST_ITEM.match(code.bare, position)
        if item and re.search(
            r"#\[(?>\w++::)*+(?:test|rstest|test_case)\b|cfg\((?:all\()?test\b", code.bare[start:position]
        ):
            is_group = item[1] == "mod" or "cfg(test" in code.bare[start:position]
            yield Span(start, item.end(2), code.closing(item.end() - 1), item[2], is_group)


def _java(code: Code) -> Iterator[Span]:
    for start, position in _annotated(code):
        item = _JAVA_ITEM.match(code.bare, position)
        if item and (item[1] or _JAVA_TEST.search(code.bare, start, position)):
            group = 2 if item[1] else 3
            yield Span(start, item.end(group), code.closing(item.end() - 1), item[group], bool(item[1]))


def _ruby(code: Code) -> Iterator[Span]:
    for match in _RUBY_TEST.finditer(code.bare):
        name, body = _title(code, match.end()) or (match["method"] or match["class"] or "", match.end())
        yield Span(match.start(), body, code.block_end(match.start()), name, bool(match["class"] or match["group"]))


FINDERS: dict[str, Callable[[Code], Iterator[Span]]] = {
    "python": _python_hunk,
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "ruby": _ruby,
}


def without_rust_tests(code: Code) -> str:
    """The bare code, with the tests that live beside it blanked."""
    pieces, done = [], 0
    for span in FINDERS["rust"](code) if code.language == "rust" else ():
        if span.start >= done:
            pieces += [code.bare[done : span.start], " " * (span.end - span.start)]
            done = span.end
    return "".join([*pieces, code.bare[done:]])
