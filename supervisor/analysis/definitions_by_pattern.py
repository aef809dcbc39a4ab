"""Public definitions by pattern, for the languages that we have no parser for."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from supervisor.analysis.lexing import Code
from supervisor.analysis.suite_spans import FINDERS


class Definition(NamedTuple):
    name: str
    kind: str  # an "alias" only keeps a name alive: a constant, an import or a re-export
    line: int
    signature: str = ""  # as shown
    shape: str = ""  # the part of it that callers depend on


_LONGEST = 2000  # of a signature
_GENERICS = r"(?:<[^()\n]{0,200}>)?"
_JS_TOP = re.compile(
    r"^(?P<export>export (?P<default>default )?)?(?:(?:declare|abstract|async) )*+"
    r"(?:(?P<kind>function|class|interface|enum|type|const|let|var)\b[ *]*+(?P<name>[\w$]*+)"
    r"|(?P<member>(?:module\.)?exports(?:\.[\w$]++)?)(?= =))",
    re.MULTILINE,
)
_JS_LISTS = re.compile(
    r"^(?:export (?:type )?|module\.exports = )\{([^{}]*+)\}|^(?:export default|module\.exports =) ([\w$]++);?$",
    re.MULTILINE,
)
_JS_PARAMETERS = re.compile(rf"\s*+{_GENERICS}(\()")
_JS_VALUE = re.compile(
    rf"(?::[^=\n]{{0,200}}+)? =\s++(?:async\b ?)?(?:(function)\b[ *]*+[\w$]*+ ?)?{_GENERICS}(?:(\()|([\w$]++) =>)"
)
_JS_ARROW = re.compile(r"\s*+(?::[^=;]{0,300}+)?=>")
_JS_METHOD = re.compile(
    rf"^[ \t]++(?:(?:public|static|async|override|abstract|get|set) )*+\*?([A-Za-z$][\w$]*+){_GENERICS}(\()",
    re.MULTILINE,
)
_GO = re.compile(
    r"^func (?:\((?:\w++ )?\*?(?P<owner>\w++)[^()\n]*+\) )?(?P<name>[A-Z]\w*+)(?:\[[^()\n]{0,200}\])?\("
    r"|^(?:type |\t(?=\w++ ++(?:struct|interface) \{))(?P<type>[A-Z]\w*+)|^(?:var|const) (?P<value>[A-Z]\w*+)",
    re.MULTILINE,
)
_RUST = re.compile(
    r"^[ \t]*+(?:pub (?:(?:async|unsafe|const|extern \" *+\") )*"
    r"(?P<kind>fn|struct|enum|trait|type|union) (?P<name>\w++)"
    rf"|impl{_GENERICS} (?:[^{{\n]{{1,200}} for )?(?P<owner>\w++)[^{{;]{{0,500}}+\{{)",
    re.MULTILINE,
)
_JAVA = re.compile(
    r"^[ \t]*+(?:@\w++ )*+(?P<public>public )?(?:(?:private|protected|static|final|abstract|sealed|synchronized"
    r"|default) )*+"
    r"(?:(?P<kind>class|interface|enum|record) (?P<type>\w++)[^{;]{0,500}+\{"
    r"|(?(public)(?P<returns>[\w<>\[\],.?& ]{0,200}?)(?P<name>\w++)\(|(?!)))",
    re.MULTILINE,
)
_RUBY = re.compile(
    r"^[ \t]*+(?:(?P<kind>class|module) (?P<type>[A-Z][\w:]*+)|def (?:self\.)?(?P<name>[a-z]\w*+[?!=]?)"
    r"|(?P<access>private|protected|public)[ \t]*+$)",
    re.MULTILINE,
)


def _split(text: str) -> list[str]:
    """At the commas outside any bracket."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(r"[=-]>|<-|[(\[{<)\]}>,]", text):
        depth += (match[0] in "([{<") - (match[0] in ")]}>")
        if match[0] == "," and depth <= 0:
            parts.append(text[start : match.start()])
            start = match.end()
    return [" ".join(part.split()) for part in (*parts, text[start:]) if part.strip()]


def _parameters(code: Code, opening: int) -> tuple[list[str], str]:
    """The list that opens here, and what follows it up to the body."""
    end = min(code.closing(opening), opening + _LONGEST)
    rest = re.split(r"(?<!interface)(?<!struct)\{|;|\bwhere\b|\n(?!\s)", code.bare[end : end + 300], maxsplit=1)[0]
    return _split(code.bare[opening + 1 : end - 1]), " ".join(rest.split())


def _callable(
    code: Code, name: str, kind: str, position: int, shown: list[str], shape: list[str], returns: str = ""
) -> Definition:
    compact = re.sub(r"\s|,(?=\s*+[)>\]])", "", f"{','.join(shape)}:{returns}")
    return Definition(name, kind, code.line(position), f"({', '.join(shown)}) {returns}".strip(), compact)


def _js_function(code: Code, name: str, kind: str, position: int, parameters: list[str]) -> Definition:
    """Callers depend on how many arguments there are. Their names are local, and types get added and tightened."""
    shape = [
        "..." if p.startswith("...") else "?" if re.search(r"^[\w$]++\?|=(?!>)[^}]*+$", p[-200:]) else "_"
        for p in parameters
    ]
    return _callable(
        code,
        name,
        kind,
        position,
        [re.split(r"[:=]", p)[0].strip() if p[0] != "{" else "{…}" for p in parameters],
        shape,
    )


def _javascript(code: Code) -> Iterator[Definition]:
    listed = set()
    for match in _JS_LISTS.finditer(code.bare):
        for item in _split(match[1] or match[2] or ""):
            names = re.findall(r"[\w$]+", item.removeprefix("type "))[:3]
            listed.update(names)
            yield from (Definition(name, "alias", code.line(match.start())) for name in names)
    for match in _JS_TOP.finditer(code.bare):
        name = match["name"] or (match["member"] or "").rpartition("exports")[2].lstrip(".") or "default"
        if not (match["export"] or match["member"] or name in listed) or name.startswith("_"):
            continue
        kind, position, parameters = match["kind"], match.start(), None
        if kind == "function" and (opening := _JS_PARAMETERS.match(code.bare, match.end())):
            parameters = _parameters(code, opening.start(1))[0]
        elif kind != "type" and (value := _JS_VALUE.match(code.bare, match.end())):
            if value[3]:
                parameters = [value[3]]
            elif value[1] or _JS_ARROW.match(code.bare, code.closing(value.start(2))):
                parameters = _parameters(code, value.start(2))[0]
        if parameters is not None:
            yield _js_function(code, name, "function", position, parameters)
        elif kind in ("class", "interface", "enum", "type") and match["name"]:
            yield Definition(name, kind, code.line(position))
            if kind == "class":
                yield from _js_methods(code, name, match.end(), code.block_end(position))
        else:
            yield Definition(name, "alias", code.line(position))


def _js_methods(code: Code, owner: str, position: int, end: int) -> Iterator[Definition]:
    first = re.compile(r"\n([ \t]++)\S").search(code.bare, position, end)
    for match in _JS_METHOD.finditer(code.bare, position, end):
        if first and len(match[0]) - len(match[0].lstrip()) == len(first[1]):
            kind = "constructor" if match[1] == "constructor" else "method"
            yield _js_function(code, f"{owner}.{match[1]}", kind, match.start(), _parameters(code, match.start(2))[0])


def _go_types(parameters: list[str]) -> list[str]:
    """In `a, b int` both are of one type. In `int, error` nothing is named."""
    if not any(re.match(r"(?!chan |func )\w+ ", parameter) for parameter in parameters):
        return parameters
    types: list[str] = []
    for parameter in reversed(parameters):
        types.append(parameter.partition(" ")[2] or (types[-1] if types else ""))
    return [item.replace("interface{}", "any") for item in reversed(types)]


def _go(code: Code) -> Iterator[Definition]:
    group_end = 0
    groups = iter(re.finditer(r"^type (\()", code.bare, re.MULTILINE))
    group = next(groups, None)
    for match in _GO.finditer(code.bare):
        while group and group.start() < match.start():
            group_end, group = code.closing(group.start(1)), next(groups, None)
        if not match["name"]:
            if match[0][0] != "\t" or match.start() < group_end:
                kind = "type" if match["type"] else "alias"
                yield Definition(match["type"] or match["value"], kind, code.line(match.start()))
        elif not match["owner"] or match["owner"][0].isupper():
            parameters, returns = _parameters(code, match.end() - 1)
            if returns.startswith("("):
                returns = ", ".join(_go_types(_split(returns[1:-1])))
            name, kind = (
                (f"{match['owner']}.{match['name']}", "method") if match["owner"] else (match["name"], "function")
            )
            returns = returns.replace("interface{}", "any")
            yield _callable(code, name, kind, match.start(), parameters, _go_types(parameters), returns)


def without_rust_tests(code: Code) -> str:
    """The bare code, with the tests that live beside it blanked."""
    pieces, done = [], 0
    for span in FINDERS["rust"](code) if code.language == "rust" else ():
        if span.start >= done:
            pieces += [code.bare[done : span.start], " " * (span.end - span.start)]
            done = span.end
    return "".join([*pieces, code.bare[done:]])


def _rust(code: Code) -> Iterator[Definition]:
    owner, owner_end = "", 0
    for match in _RUST.finditer(without_rust_tests(code)):
        if match["owner"]:
            owner, owner_end = match["owner"], code.closing(match.end() - 1)
        elif match["kind"] != "fn":
            yield Definition(match["name"], match["kind"], code.line(match.end()))
        elif (opening := code.bare.find("(", match.end(), match.end() + 300)) > 0:
            parameters, returns = _parameters(code, opening)
            types = [parameter.partition(":")[2] or parameter.removeprefix("mut ") for parameter in parameters]
            name, kind = (
                (f"{owner}.{match['name']}", "method") if match.start() < owner_end else (match["name"], "function")
            )
            yield _callable(code, name, kind, match.end(), parameters, types, returns)


def _java(code: Code) -> Iterator[Definition]:
    owners: list[tuple[str, bool, int]] = []  # name, whether it is public, and where it ends
    for match in _JAVA.finditer(code.bare):
        while owners and owners[-1][2] <= match.start():
            owners.pop()
        owner, is_public, _ = owners[-1] if owners else ("", True, 0)
        if match["type"]:
            owners.append((match["type"], is_public and bool(match["public"]), code.closing(match.end() - 1)))
            if owners[-1][1]:
                yield Definition(match["type"], match["kind"], code.line(match.start()))
        elif is_public:
            parameters = _parameters(code, match.end() - 1)[0]
            types = [re.sub(r"@\w+|\bfinal ", "", parameter).rpartition(" ")[0] for parameter in parameters]
            # An override adds nothing to what its interface already offers.
            overrides = "@Override" in code.bare[code.line_start(max(match.start() - 1, 0)) : match.end()]
            kind = "alias" if overrides else "constructor" if match["name"] == owner else "method"
            yield _callable(code, f"{owner}.{match['name']}", kind, match.start(), parameters, types, match["returns"])


def _ruby(code: Code) -> Iterator[Definition]:
    owners = [("", len(code.bare), True)]  # name, where it ends, and whether its methods are public from here on
    for match in _RUBY.finditer(code.bare):
        while len(owners) > 1 and owners[-1][1] <= match.start():
            owners.pop()
        owner, end, is_public = owners[-1]
        rest = code.bare[match.end() : code.statement_end(match.end())]
        if match["access"]:
            owners[-1] = owner, end, match["access"] == "public"
        elif match["type"]:
            owners.append((match["type"], code.block_end(match.start()), True))
            yield Definition(match["type"], "error" if "Error" in rest else match["kind"], code.line(match.start()))
        elif is_public:
            parameters = _parameters(code, match.end())[0] if rest.startswith("(") else _split(rest.partition("=")[0])
            shape = [re.sub(r"\b\w++(?!:)|(?<=[=:]).+", "_", p) for p in parameters]
            kind = "constructor" if match["name"] == "initialize" else "method"
            yield _callable(code, f"{owner}.{match['name']}".lstrip("."), kind, match.start(), parameters, shape)


DECLARATIONS: dict[str, Callable[[Code], Iterator[Definition]]] = {
    "javascript": _javascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "ruby": _ruby,
}
