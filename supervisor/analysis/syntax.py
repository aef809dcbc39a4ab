"""`syntax`: a Python, JSON or TOML file that no longer parses."""

import re
import sys

from supervisor.analysis.change import ChangedFile, Unreadable, Version, cached, finding
from supervisor.analysis.lexing import Code
from supervisor.analysis.parsing import Malformed, parse_json, parse_python, parse_toml
from supervisor.events import Finding
from supervisor.lazy_regex import lazy
from supervisor.paths import file_name, folders, is_sample, language, suffix

_COMMENTS_BY_NAME = lazy(
    r"\.?(?:[tj]sconfig|devcontainer|eslintrc|babelrc|jshintrc|deno|biome|turbo|nx|rush|tslint|typedoc|cspell|wrangler"
    r"|api-extractor|pyrightconfig|language-configuration|oxlintrc|markdownlint|appsettings|opencode)\b"
)
_COMMENTS_BY_FOLDER = {".vscode", ".devcontainer", ".zed", "tsconfig"}
_TEMPLATE = lazy(r"\{\{ ?[\w.]+ ?[|}]|\{%-? ?(?:if|for|raw|set)\b|<%=")
# Lines that only a later Python can parse: type parameters, freer f-strings, t-strings and bare exception lists.
_NEWER_PYTHON = {
    (3, 12): (
        r"""^\s*+(?:type \w++(?:\[| =)|(?:async def|def|class) \w++\[)"""
        r"""|\bf(["'])[^{\n]{0,200}+\{[^}]{0,200}(?:\1|\\)[^}]{0,200}+\}"""
    ),
    (3, 13): r"^\s*+(?:type|async def|def|class) \w++\[[^\]=]*+=",
    (3, 14): r"""[\s(=]t["']|^\s*+except [\w.]++(?>, [\w.]++)++:""",
}


def judge(change: ChangedFile) -> list[Finding]:
    if not change.after.exists or not (language(change.path) == "python" or suffix(change.path) in ("json", "toml")):
        return []
    try:
        _parse(change.after)
    except Malformed as error:
        doubt = _doubt(change, error.line)
        detail = (f"line {error.line}: " if error.line else "") + str(error) + (f" ({doubt})" if doubt else "")
        return [finding("syntax", change.path, detail, line=error.line, certain=not doubt)]
    return []


@cached
def _parse(version: Version) -> None:
    if language(version.path) == "python":
        parse_python(version, compiled=True)
    elif suffix(version.path) == "toml":
        parse_toml(version.text)
    elif _allows_comments(version.path):
        text = Code(version.text, "java").uncommented
        parse_json(re.sub(r",(?=\s*+[\]}])", " ", text) if text.strip() else "{}")
    else:
        parse_json(version.text)


def _allows_comments(path: str) -> bool:
    return bool(_COMMENTS_BY_NAME.match(file_name(path)) or _COMMENTS_BY_FOLDER.intersection(folders(path)))


def _doubt(change: ChangedFile, line: int) -> str:
    """Why the error may be no mistake."""
    if change.before.exists:
        try:
            _parse(change.before)
        except Unreadable:
            return "it did not parse before either"
    text = "".join(change.after.lines[line - 1 : line])[:1000]
    if not change.before.exists and (is_sample(change.path) or _TEMPLATE.search(text)):
        return "it may be a template or a sample"
    if language(change.path) == "python":
        for version, pattern in _NEWER_PYTHON.items():
            if sys.version_info < version and re.search(pattern, text):
                return f"it may need Python {version[0]}.{version[1]}"
    return ""
