"""mypy, pyright, and ruff with the linters that share its format."""

from supervisor.checks.readers.reading import Reading, blocks
from supervisor.lazy_regex import pattern

_MYPY = pattern(r"^([^\s:]+\.pyi?):(?:(\d+(?::\d+){0,3}):)? (error|note|warning): ?")
_MYPY_CODE = pattern(r"\s\[([a-z-]+)\]$")
_MYPY_END = pattern(r"^Found (\d+) errors? in \d+ files? \(.*|^Success: no issues found.*")
_PYRIGHT = pattern(r"^ *(\S+\.pyi?):(\d+:\d+) - (error|warning|information|note): (.*)")
_PYRIGHT_RULE = pattern(r" \((report\w+)\)$")
_PYRIGHT_END = pattern(r"^(\d+) errors?, \d+ warnings?, \d+ (?:information|note)s?|^ +\"errorCount\": (\d+)")
_PYRIGHT_ENTRY = pattern(r'^ +"file": "(.*)",\n +"severity": "(\w+)",\n +"message": "(.*)')
_PYRIGHT_ENTRY_RULE = pattern(r'"rule": "(\w+)"')
_CODE = r"([A-Z]{1,5}\d{1,4}|invalid-syntax|SyntaxError):? (?:\[\*\] )?(.*)"
_CONCISE = pattern(rf"^([^\s:]+\.pyi?):(\d+:\d+): {_CODE}")
_FULL = pattern(rf"^{_CODE}\n *--> ([^\s:]+):(\d+:\d+)")
_RUFF_END = pattern(r"^Found (\d+) errors?(?: \(\d+ fixed, (\d+) remaining\))?\.$|^All checks passed!")


def mypy(text: str, reading: Reading) -> None:
    for found, body in blocks(_MYPY, text):
        if found[3] == "error":
            # `--pretty` wraps the message, and the code ends it.
            code = _MYPY_CODE.search(body, 0, 1500)
            message = " ".join(body[: code.start()].split()) if code else body.partition("\n")[0]
            reading.diagnostic(found[1], code[1] if code else "", message, found[2] or "")
    for end in _MYPY_END.finditer(text):
        reading.conclude(end[0], int(end[1] or 0))


def pyright(text: str, reading: Reading) -> None:
    for found, body in blocks(_PYRIGHT, text):
        rule = _PYRIGHT_RULE.search(found[4] + body)
        code, message = rule[1] if rule else "", _PYRIGHT_RULE.sub("", found[4])
        if found[3] == "error":
            reading.diagnostic(found[1], code, message, found[2])
        elif found[3] == "warning":
            reading.warnings.append((found[1], code, message))
    for found, body in blocks(_PYRIGHT_ENTRY, text):
        if found[2] == "error":
            rule = _PYRIGHT_ENTRY_RULE.search(body)
            message = found[3].removesuffix('",').partition("\\n")[0].replace('\\"', '"')
            reading.diagnostic(found[1], rule[1] if rule else "", message, str(found.start()))
    for end in _PYRIGHT_END.finditer(text):
        reading.conclude(end[0] if end[1] else f"{end[2]} errors", int(end[1] or end[2]))


def ruff(text: str, reading: Reading) -> None:
    found = _CONCISE.findall(text) + [(file, at, code, said) for code, said, file, at in _FULL.findall(text)]
    for file, place, code, message in found:
        if code == "E902":  # the file is not there
            reading.nothing_ran(f"{file}: {message}")
        else:
            reading.diagnostic(file, code, message, place)
    if reading.verdict != "blocked" and "Checked " not in text:  # biome counts its errors in the same words
        for end in _RUFF_END.finditer(text):
            reading.conclude(end[0], int(end[2] or end[1] or 0))
