"""Findings by file, in the layouts that linters and compilers share. One finding has one id in all of them."""

from collections.abc import Iterator

from supervisor.checks.readers.reading import Reading, blocks
from supervisor.checks.signatures import symbol, without_numbers, without_values
from supervisor.lazy_regex import pattern

_FILE = r"(?:file://)?[\w./@+-]+\.[A-Za-z]\w{0,9}|Dockerfile"
_LOCATED = pattern(
    rf"^[ \t]{{0,8}}(?:(?:ERROR|[Ee]rror|e):? +|::error [^\n]{{0,300}}?::)?({_FILE})"
    r"(:\d+(?::\d+)?(?:-[\d:]+\b)?|\(\d+(?:,\d+)?\) ?|: line \d+(?:, col \d+,?)?):? +(?:- )?(\S.*)"
)
_ANNOTATED = pattern(rf"^::error (?:title=[^,\n]*,)?file=({_FILE}),line=(\d+)[^\n]*?::(?!(?:{_FILE}):\d)(.*)")
_POINTED = pattern(
    rf"^ *(?:>> Issue: |[×x] )?(\S.*)\n(?: *(?:--> |[,╭┌][-─][\[ ])|(?:   .*\n){{0,4}}   Location: )({_FILE}):(\d+:\d+)"
)
_ABOVE = pattern(rf"^({_FILE}):(\d+) (?:at|in) .*:\n +(\S.*)")
_HEADING = pattern(rf"^(?:FILE: | +Line +)?({_FILE}):? *$")
_UNDER_HEADING = pattern(r"^ +(\d+:\d+|\d+(?= +\| [EW][A-Z]{4}))[ |]+(?:✖ +)?(\S.*)")

_ADVICE = pattern(r"(?i)\[?(?:note|info|hint|help|in)\b")
_WARNING = pattern(r"(?i)(?:\[?warn(?:ing)?\b\]?[:| ]*|[!⚠] +)|.*\[warning[\]/]")
_SEVERITY = pattern(
    r"(?i)^(?:\[?(?:error|warn(?:ing)?)\b\]?[:| -]*|[!⚠CWEFR]:? +)(?:\[(?:x| |Correctable)\] )?| \[error\]$"
)
_RULE = r"[@\w]+(?:[-/.][\w]+){1,6}|[A-Z]{1,5}\d{1,4}"
_RULE_FIRST = pattern(
    r"(?:\[([\w:/-]{3,60})\]:?|([A-Z]{1,5}\d{1,4}|[A-Z]\w+/\w+(?=:)|[\w-]+\([\w/-]+\)(?=:)):?) (?:\[\*\] )?(.+)"
)
_RULE_LAST = pattern(rf"(.*\S)(?: +[(\[](?:(?:Error|Warning)/)?({_RULE})[)\]]|  +({_RULE}))")
_UNQUOTED = str.maketrans("", "", "'`")  # with colour, some tools leave the quotes out
_LABEL = pattern(r""": (?![`'"])""")


def findings(text: str, reading: Reading, *, values: bool = False) -> None:
    """With `values`, what is quoted is a test's value, and not the name that a linter objects to."""
    for file, place, said in _placed(text):
        if reading.full:
            break
        said = said.partition("%0A")[0].strip()
        if not reading.folder.own(file) or _ADVICE.match(said) or "[Corrected]" in said:
            continue
        rule, message = _apart(_SEVERITY.sub("", said))
        if _WARNING.match(said):
            reading.warnings.append((file, rule, message))
        elif values:
            reading.diagnostic(file, "", said, place, without_values(said))
        else:
            reading.diagnostic(file, rule, message, place, _subject(rule, message))


def _subject(rule: str, message: str) -> str:
    # rubocop quotes names in some of its layouts only.
    if not rule or (rule[0].isupper() and "/" in rule):
        return without_numbers(message.partition(" Did you mean")[0].translate(_UNQUOTED))
    return symbol(_LABEL.split(message, 1)[0])  # a short layout adds the label after a colon


def _placed(text: str) -> Iterator[tuple[str, str, str]]:
    yield from _LOCATED.findall(text)
    yield from _ABOVE.findall(text)
    yield from _ANNOTATED.findall(text)
    yield from ((file, place, said) for said, file, place in _POINTED.findall(text))
    for heading, body in blocks(_HEADING, text):
        yield from ((heading[1], place, said) for place, said in _UNDER_HEADING.findall(body))


def _apart(said: str) -> tuple[str, str]:
    """The rule, if it is named before or after the message, and the message."""
    if found := _RULE_FIRST.fullmatch(said):
        return found[1] or found[2], found[3]
    if found := _RULE_LAST.fullmatch(said):
        return found[2] or found[3], found[1]
    return "", said
