"""go build, go vet, go test and golangci-lint."""

import json
import posixpath
from collections import defaultdict
from functools import lru_cache

from supervisor.checks.folder import Folder
from supervisor.checks.readers.reading import MAX_NAMES, Reading
from supervisor.checks.signatures import assertion, symbol, without_numbers
from supervisor.lazy_regex import pattern

_DIAGNOSTIC = pattern(r"^(?:vet: |[\w/.-]{1,80}: )?([^\s:]+\.go):(\d+(?::\d+)?): (.*)")
_LINTER = pattern(r" \(([a-z][a-z\d_]+|[A-Z]{1,2}\d{4})\)$")
_ISSUES = pattern(r"^(\d+) issues?[.:]$")
_CYCLE = pattern(r"^.*\bimport cycle not allowed.*")
_HEADING = pattern(r"# \[?[\w.-]+/")
_UNRESOLVED = ("missing go.sum entry", "updates to go.mod needed")

_EVENT = pattern(
    r"^ *--- (FAIL|PASS|SKIP): (\S+)|^=== (?:RUN|CONT|NAME) +(\S+)|^(ok|FAIL|\?) *\t(\S+)(.*)"
    r"|^ +(\w[\w.-]*\.go):\d+: ?(.*)|^[ \t]+Error: +\t(.*)|^(?:panic|fatal error): (.*)|^\t(\S+\.go):\d+"
    r"|^=== (FAIL): \S+ (\S+)"
)
_ASSERTS = pattern(r"(?i)\b(?:expect|want|got\b|should|must|mismatch|fail|unexpected|missing|not\b|err)")
_DEBUG = pattern(r"(?i)\W*debug")
_RUNNING = pattern(r"running tests:\n\s+(\S+)")


def go(text: str, reading: Reading) -> None:
    for file, place, message in _DIAGNOSTIC.findall(text) if ".go:" in text else ():
        if message.startswith(_UNRESOLVED):
            reading.nothing_ran(message)
        # A line with no column is a log line, unless it is the compiler's.
        elif (":" in place and not _LINTER.search(message)) or message.endswith("(typecheck)"):
            message = message.removesuffix(" (typecheck)")
            if not message.startswith((": #", "too many errors")):
                reading.diagnostic(file, "", message, place, without_numbers(message.partition(";")[0]))
    # A filter can leave only the headings, which go prints above a package's errors.
    if text.strip() and all(_HEADING.match(line) for line in text.strip().split("\n")):
        reading.conclude("", 1, counts=False)
    reading.partial |= "too many errors" in text
    if "import cycle not allowed" in text and (cycle := _CYCLE.search(text)):
        reading.test("import cycle", message=cycle[0])


def golangci(text: str, reading: Reading) -> None:
    for file, place, message in _DIAGNOSTIC.findall(text):
        if (linter := _LINTER.search(message)) and linter[1] != "typecheck":
            said = message[: linter.start()]
            reading.diagnostic(file, linter[1], said, place, symbol(said))
    for end in _ISSUES.finditer(text):
        reading.conclude(end[0].rstrip(".:"), int(end[1]))


def gotest(text: str, reading: Reading) -> None:
    if '"Action":"output"' in text:
        text = _from_json(text)
    run = _Package(reading)
    for found in _EVENT.finditer(text):
        word, name, started, status, package, rest, file, said, detail, panic, frame, _, listed = found.groups()
        if word or listed:
            run.ended(word or "FAIL", name or listed)
        elif started:
            run.current = started
        elif file:
            run.said[run.current].append((file, said))
        elif detail:
            run.said[run.current].append(("", f"expected: {detail}"))
        elif panic:
            hung = _RUNNING.search(text, found.end(), found.end() + 500)
            run.panicked(panic, hung[1] if hung else "")
        elif frame:
            run.frames.append(frame)
        else:
            run.close(status, package, rest)
            run = _Package(reading)
    run.close("", "", "")
    lines = text.split("\n")
    if "FAIL" in lines and reading.verdict != "blocked":
        reading.conclude("", 1, counts=False)
    elif "PASS" in lines and reading.verdict == "unknown" and "no tests to run" not in text:
        reading.conclude("", 0, counts=False)
    elif "[no tests to run]" in text or "[no test files]" in text:
        reading.nothing_ran("no tests to run")
        reading.partial = True  # each line speaks for one package only


class _Package:
    """The lines of one package. Its name comes last."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.current = ""
        self.failed: dict[str, None] = {}
        self.said: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.panics: dict[str, str] = {}
        self.frames: list[str] = []

    def ended(self, word: str, name: str) -> None:
        self.current = name
        if word == "FAIL" and len(self.failed) < MAX_NAMES:
            self.failed[name] = None
        elif word != "FAIL":
            (self.reading.passed if word == "PASS" else self.reading.skipped).append(name)

    def panicked(self, message: str, hung: str) -> None:
        self.panics.setdefault(hung or self.current, message.partition(" [recovered")[0])

    def close(self, status: str, package: str, rest: str) -> None:
        reading = self.reading
        folder = _folder_of(package, reading.folder)
        if status == "ok" and "no tests to run" not in rest:
            reading.conclude("ok", 0, counts=False)
            reading.passed += [folder] if folder else []
        elif status == "FAIL" and "[setup failed]" not in rest:
            reading.conclude("", 1, counts=False)
            self.failed.update(dict.fromkeys(name or package for name in self.panics))
        reading.partial |= bool(self.panics and self.failed) or "[build failed]" in rest
        parents = {name.rpartition("/")[0] for name in self.failed}
        for name in self.failed:
            if name not in parents:
                self._report(name, folder, bool(package))

    def _report(self, name: str, folder: str, located: bool) -> None:
        said = self.said.get(name, [])
        panic = self.panics.get(name) or (self.panics.get("", "") if not said else "")
        # t.Log and t.Error print alike: the last line that sounds like an assertion is the best guess.
        lines = [message for _, message in said if message and not _DEBUG.match(message)]
        asserted = [line for line in lines if _ASSERTS.search(line[:120].partition(": ")[0])]
        message = (asserted or lines or [""])[-1]
        how = assertion(message.removeprefix("expected: ")) if asserted or len(lines) == 1 else ""
        if panic:
            message, how = f"panic: {panic}", "panic " + assertion(panic.removeprefix("runtime error: "))
        root = self.reading.folder.root
        files = [posixpath.join(root, folder, file) for file, _ in said if file and located]
        self.reading.test(
            name, how, message.removeprefix("expected: "), folder, files + (self.frames[:40] if panic else [])
        )


@lru_cache(maxsize=512)
def _folder_of(package: str, folder: Folder) -> str:
    """A package's folder, from its import path. The module's own name is not printed, so this is a guess."""
    if not package or package == "command-line-arguments":
        return ""
    here, parts = folder.relative(), package.split("/")
    if here and (at := f"{package}/".find(f"/{here}/")) >= 0:
        return package[at + 1 :]
    usual = next((at for at, part in enumerate(parts) if at and part in ("cmd", "internal", "pkg")), len(parts))
    size = min(usual, 3 if parts[0] in ("github.com", "gitlab.com", "bitbucket.org") else 2 if "." in parts[0] else 1)
    return folder.relative("/".join(parts[usual if usual < len(parts) and usual <= 4 else size :]) or ".")


def _from_json(text: str) -> str:
    lines = []
    for line in text.split("\n"):
        if '"Output":' in line:
            try:
                lines.append(str(json.loads(line)["Output"]))
            except (ValueError, KeyError, TypeError, RecursionError):
                continue
    return "".join(lines)
