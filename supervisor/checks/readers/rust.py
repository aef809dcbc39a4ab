"""rustc and clippy, cargo test and nextest."""

from supervisor.checks.readers.reading import Reading, blocks, first_line, tally
from supervisor.checks.signatures import assertion, symbol, without_numbers
from supervisor.lazy_regex import pattern

_LONG = pattern(r"^error(?:\[(E\d+)\])?: (.*)\n(?:(?: {2,}[^\s-].*\n){0,4}) *--> (\S+\.rs):(\d+:\d+)")
_SHORT = pattern(r"^(\S+\.rs):(\d+:\d+): error(?:\[(E\d+)\])?: (.*)")
_LABEL = pattern(r": (?!`)")
_NOT_BUILT = pattern(r"^error: could not compile `.*?(?: due to (\d+) previous errors?.*)?$")
_BUILT = pattern(r"^ +Finished (?:`\S+` profile|dev|release|test) \[")
_RESULT = pattern(r"^test (\S.*?)(?: - should panic| - compile fail)? \.\.\. (ok|FAILED|ignored)|^(\S+) --- (FAILED)$")
_NEXTEST = pattern(r"^ +(PASS|FAIL|SIGSEGV|TIMEOUT) \[ *[\d.]+s\] (?:\(.*\) )?\S+ (\S+)$")
_CAPTURED = pattern(r"^---- (.+) stdout ----$")
_NAMED = pattern(r"^failures:\n((?:    \S.*\n)+)")
_TOTAL = pattern(r"^test result: (?:ok|FAILED)\. (\d+ passed; \d+ failed)|^ +Summary \[.*\] .* tests? run: (.*)")
_DOC_LINE = pattern(r" \(line \d+\)")
PANIC = pattern(r"^ *thread '([^'\n]+)'(?: \(\d+\))? panicked at (?:'(.*)', )?(\S+\.rs):\d+:\d+:?\n?(.*)")


def rustc(text: str, reading: Reading) -> None:
    found = [(file, place, code, said) for code, said, file, place in _LONG.findall(text)] + _SHORT.findall(text)
    for file, place, code, message in found:
        # The short format adds the label after a colon.
        headline = _LABEL.split(message, 1)[0]
        reading.diagnostic(file, code, message, place, symbol(headline) if code else without_numbers(headline))
    if failed := _NOT_BUILT.search(text):
        reading.conclude(failed[0], int(failed[1] or 1))
    elif _BUILT.search(text) and "Running " not in text and "running " not in text:
        reading.conclude("", 0)


def libtest(text: str, reading: Reading) -> None:
    failed = [name.strip() for names in _NAMED.findall(text) for name in names.splitlines()]
    results = [(a or b, word or other) for a, word, b, other in _RESULT.findall(text)]
    for name, word in results + [(name, word) for word, name in _NEXTEST.findall(text)]:
        (reading.passed if word in ("ok", "PASS") else reading.skipped if word == "ignored" else failed).append(name)
    captured = {found[1]: body for found, body in blocks(_CAPTURED, text)}
    panics = {name: (file, old or new) for name, old, file, new in PANIC.findall(text)}
    for name in dict.fromkeys(failed + [name for name in captured if "successes:" not in text]):
        file, message = panics.get(name, ("", first_line(captured.get(name, ""))))
        path = reading.folder.own(file) if file and "assertion" in message else ""
        reading.test(_DOC_LINE.sub("", name), assertion(message), message, path, [file] if file else [])
    totals = [(cargo or nextest).replace(";", ",") for cargo, nextest in _TOTAL.findall(text)]
    passed, failures = (sum(tally(total, word) for total in totals) for word in ("passed", "failed"))
    if totals:
        reading.conclude(f"{passed} passed, {failures} failed", failures)
    if "error: test failed" in text and not failures:
        reading.conclude("test failed", 1, counts=False)
