"""node --test, with its TAP and spec reporters. The TAP half reads other tools that speak it, such as bats."""

from supervisor.checks.readers.reading import Reading, blocks, first_line
from supervisor.checks.readers.stacks import ERROR, SCRIPT, failed_test
from supervisor.lazy_regex import pattern

_TAP = pattern(r"^ *(not ok|ok) \d+ (?:- )?(.*?)(?: # (?i:(SKIP|TODO)).*| # time=.*)?$")
_FIELD = pattern(r"^ +(name|error|location|failureType): (?:\|-\n +)?(.*)")
_SPEC = pattern(r"^(?:test at (\S+):\d+:\d+\n)? *([✖✔﹣]) (.*) \([\d.]+ms\)(?: # (.*))?$")
_TOTAL = pattern(r"^[#ℹ] (pass|fail|cancelled) (\d+)$")
_IS_FILE = pattern(rf"\S+{SCRIPT}")
_COMMENT = pattern(r"^# ")


def node(text: str, reading: Reading) -> None:
    failed_at = 0  # the indent of the last failure
    for found, body in blocks(_TAP, text):
        if found[3] or found[1] == "ok":
            (reading.skipped if found[3] else reading.passed).append(found[2])
            continue
        fields = {name: value.strip("'\"") for name, value in reversed(_FIELD.findall(body.partition("  ...\n")[0]))}
        # A group is reported after its tests, with less indent.
        indent = found[0].index("not ok")
        is_group, failed_at = not fields and indent < failed_at, indent
        if not is_group and fields.get("failureType") not in ("subtestsFailed", "cancelledByParent"):
            error = f"{fields.get('name', 'Error')}: {fields['error']}" if "error" in fields else ""
            stack = f"{error}\n{body.partition('stack: ')[2].partition('  ...')[0]}" if error else ""
            name = found[2]
            if name.startswith("should ") and "operator: " in body[:40]:
                # tape's stock words for an assertion: its test is named in the comment above.
                above = text[max(found.start() - 20_000, 0) : found.start()].rpartition("\n# ")
                name = f"{first_line(above[2])} > {name}" if above[1] else name
            _failed(reading, name, fields.get("location", "").partition(":")[0], stack, text, found.start())
    is_spec = "ℹ " in text or "✖" in text
    for found, body in blocks(_SPEC, text) if is_spec else ():
        if found[2] != "✖" or found[4]:
            (reading.passed if found[2] == "✔" and not found[4] else reading.skipped).append(found[3])
        elif (
            found[1] or ERROR.match(first_line(body)) or ("failing tests:" not in text and f"▶ {found[3]}" not in text)
        ):
            error = body if found[1] or ERROR.match(first_line(body)) else ""
            _failed(reading, found[3], found[1] or "", error, text, found.start())
    totals = {name: int(number) for name, number in _TOTAL.findall(text)}
    if "fail" in totals:
        failed = totals["fail"] + totals.get("cancelled", 0)
        reading.conclude(f"{totals.get('pass', 0)} passed, {failed} failed", failed)


def _failed(reading: Reading, name: str, file: str, error: str, text: str, at: int) -> None:
    if _IS_FILE.fullmatch(name):
        # The file could not be loaded, and its crash was printed above.
        file, name = name, reading.folder.relative(name)
        above = _COMMENT.sub("", text[max(at - 5000, 0) : at])
        crashes = list(ERROR.finditer(above))
        error = above[crashes[-1].start() :] if crashes else ""
    failed_test(reading, name, reading.folder.relative(file) if file else "", error)
