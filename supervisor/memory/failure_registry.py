"""The project's own failure registry: files to take care with, and patterns that no new line may match."""

import json
import math
import os
import time
from collections import Counter
from fnmatch import fnmatchcase
from typing import Literal

import msgspec
from msgspec import Struct

from supervisor.lazy_regex import lazy
from supervisor.masking import mask
from supervisor.patches import Versions
from supervisor.paths import within
from supervisor.rules.agent_messages import quote
from supervisor.text import one_line, show_path

REGISTRY = ".guardrails/failure-registry.jsonl"
MAX_BYTES, MAX_PATTERN, MAX_REPEATS = 2**20, 1000, 20_000
PER_PATTERN = 0.1  # seconds
_REPEAT = lazy(r"\{([^,{}]*)")


class Registered(Struct, frozen=True):
    failure_id: str | int
    status: str = "active"
    error_message: str | None = None
    prevention_rule: str | None = None
    affected_files: tuple[str, ...] | str | None = None
    regression_pattern: str | None = None

    @property
    def name(self) -> str:
        return quote(mask(str(self.failure_id)), 40)

    @property
    def advice(self) -> str:
        return quote(mask(self.prevention_rule or self.error_message or "no description"), 100)


class Hit(Struct, frozen=True):
    kind: Literal["pattern", "file", "unchecked"]
    text: str


class FailureRegistry:
    def __init__(self, root: str) -> None:
        self._path = os.path.join(root, REGISTRY)
        self._slow: set[str] = set()

    def exists(self) -> bool:
        return os.path.lexists(self._path)

    def check(self, files: Versions, seconds: float) -> list[Hit]:
        """What there is no time for is reported as unchecked."""
        deadline = time.monotonic() + seconds
        entries, hits = self._read()
        added = {path: _added(*versions) for path, versions in files.items() if path != REGISTRY} if entries else {}
        for entry in entries:
            if time.monotonic() > deadline:
                return [*hits, Hit("unchecked", f"{REGISTRY}: there was no time for every entry")]
            hit = self._match(entry, added) if entry.regression_pattern else None
            hits += [hit] if hit else []
            if not (hit and hit.kind == "pattern") and (path := next((p for p in added if _affects(entry, p)), None)):
                hits.append(Hit("file", f"{show_path(path)} has registered failure {entry.name}: {entry.advice}"))
        return hits

    def _read(self) -> tuple[list[Registered], list[Hit]]:
        """The file is only ever appended to, so an id's last entry holds."""
        if not self.exists():
            return [], []
        try:
            if not os.path.isfile(self._path) or os.path.getsize(self._path) > MAX_BYTES:
                return [], [Hit("unchecked", f"{REGISTRY} is not a file of at most {MAX_BYTES >> 20} MB")]
            with open(self._path, encoding="utf-8-sig", errors="replace") as file:
                lines = list(file)
        except OSError as error:
            return [], [Hit("unchecked", f"cannot read {REGISTRY}: {error.strerror}")]
        entries, problems = {}, []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip() and not line.lstrip().startswith("#"):
                    entry = msgspec.convert(json.loads(line), Registered)
                    entries[entry.failure_id] = entry
            except (ValueError, RecursionError) as error:
                problems.append(Hit("unchecked", f"{REGISTRY}, line {number}: {one_line(str(error), 80)}"))
        return [entry for entry in entries.values() if entry.status.lower() == "active"], problems[:5]

    def _match(self, entry: Registered, added: dict[str, str]) -> Hit | None:
        import regex

        source, why = entry.regression_pattern or "", "too slow"
        try:
            if source in self._slow or _too_large(source):
                raise TimeoutError
            pattern, deadline = regex.compile(source, regex.MULTILINE), time.monotonic() + PER_PATTERN
            for path, text in added.items():
                if text and pattern.search(text, timeout=max(deadline - time.monotonic(), 0.001)):
                    return Hit(
                        "pattern", f"Registered failure {entry.name} is back in {show_path(path)}: {entry.advice}"
                    )
            return None
        except (TimeoutError, MemoryError):
            self._slow.add(source)
        except Exception as error:  # the compiler raises more than its own error
            why = f"invalid ({one_line(str(error), 60)})"
        return Hit("unchecked", f"The pattern of registered failure {entry.name} is {why}, and was skipped")


def _affects(entry: Registered, path: str) -> bool:
    globs = (entry.affected_files,) if isinstance(entry.affected_files, str) else entry.affected_files or ()
    forms = (form for glob in globs if 0 < len(glob) <= MAX_PATTERN for form in (glob, glob.replace("**/", "")))
    return any(within(path, (form,)) or fnmatchcase(path, form.removeprefix("./")) for form in forms)


def _too_large(source: str) -> bool:
    """Compiling has no timeout, and writes counted repeats out in full."""
    if len(source) > MAX_PATTERN:
        return True
    counts = ("".join(filter(str.isdecimal, least)) for least in _REPEAT.findall(source))
    return math.prod(max(int(digits or 1), 1) for digits in counts) > MAX_REPEATS


def _added(before: bytes | None, after: bytes | None) -> str:
    if not after or b"\0" in after[:8000]:
        return ""
    new = Counter(after.splitlines()) - Counter((before or b"").splitlines())
    return b"\n".join(new).decode(errors="replace")
