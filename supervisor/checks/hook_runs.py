"""The output of pre-commit, prek, lefthook and lint-staged, split into what each hook printed."""

from typing import Literal

from msgspec import Struct

from supervisor.checks.causes import obstacle
from supervisor.checks.readers.reading import blocks
from supervisor.lazy_regex import pattern

MAX_HOOKS = 200

_PRE_COMMIT = pattern(r"^(?:[│|] )?([^\s.].*?[^.\n])\.{3,}+(?:\([^)\n]*\))?(Passed|Failed|Skipped)$")
_LEFTHOOK_START = pattern(r"^(?:┃ +(\S.*?) ❯ *| +EXECUTE > (\S.*))$|^summary: \(")
_LEFTHOOK_RESULT = pattern(r"^(✔️|✓|🥊|✗) +(\S.*?)(?:: .*| \([\d.]+ seconds\))?$")
_STAGED_START = pattern(r"^[✖→] (\S.*?)(?::| failed without output.*)$")
_STAGED_RESULT = pattern(r"^ *(?:\[(COMPLETED|FAILED|SUCCESS)\]|([✔✖])) (\S.*?)(?: \[[A-Z\d]+\])?$")
_STAGED_OWN = pattern(
    r"Back(?:ing|ed) up|Preparing|Running tasks|Done running|Failed to run|Applying|Cleaning|Reverting|Hiding|Restoring"
    r"|Staging|Updating|Skipp|\d+ problems? |.* — \d+ files?$|.*:$|.* failed without output"
)
_GUARD = pattern(
    r"(?i)commit[ -]to[ -]branch|protect(?:ed)?[ -]branch|branch[ -](?:name|guard|protect)|commit-?lint|commit-msg"
    r"|conventional[ -](?:pre-)?commit|commitizen"
)
_REWRITES = pattern(r"(?i)format|fmt\b|prettier|\bblack\b|\bisort\b|^fix\b|fixer|trailing.whitespace|line.ending")
_MENDED = pattern(
    r"^ *(?:- files were modified by this hook|Found \d+ errors? \(\d+ fixed, 0 remaining\)|\d+ files? reformatted)"
)
_REMAINING = pattern(r"\b[1-9]\d* remaining\)|^ *Found \d+ errors?(?:\.| in )")


class HookRun(Struct, frozen=True):
    name: str
    result: Literal["pass", "fail"]
    output: str
    reader: str = ""  # where the output is shared, the one reader that speaks for this hook

    @property
    def guards(self) -> bool:
        """It objects to the branch or to the commit's message, whatever the code is like."""
        return bool(_GUARD.search(f"{self.name} {self.output[:80].partition('- exit')[0]}"))

    @property
    def mends(self) -> bool:
        """It fails in order to say that it has rewritten files. A filter may have left nothing but its name."""
        said_more = any(line.strip() and not line.startswith("- ") for line in self.output.split("\n"))
        return mended(self.output) or (not said_more and bool(_REWRITES.search(self.name)))


def mended(text: str) -> bool:
    """A tool says that it fixed what it found, and that nothing is left."""
    return bool(_MENDED.search(text)) and not _REMAINING.search(text)


def hook_runs(text: str) -> list[HookRun]:
    """Nothing if no hook manager printed this."""
    return (_pre_commit(text) or _lefthook(text) or _lint_staged(text))[:MAX_HOOKS]


def _pre_commit(text: str) -> list[HookRun]:
    if "...Passed" not in text and "...Failed" not in text and ")Skipped" not in text:
        return []
    runs = [
        HookRun(found[1], "pass" if found[2] == "Passed" else "fail", _unindented(body))
        for found, body in blocks(_PRE_COMMIT, text)
        if found[2] != "Skipped"
    ]
    # `tail` can cut a failed hook's heading off. Only a hook that failed prints anything.
    first = _PRE_COMMIT.search(text)
    above = _unindented(text[: first.start()]) if first else ""
    if mended(above) or _REMAINING.search(above) or "- exit code: " in above or obstacle(above):
        runs.insert(0, HookRun("", "fail", above))
    return runs


def _unindented(body: str) -> str:
    """prek indents what a hook prints."""
    lines = body.split("\n")
    first = next((line for line in lines if line.strip() and not line.startswith("- ")), "")
    return "\n".join(line.removeprefix("  ") for line in lines) if first.startswith("  ") else body


def _lefthook(text: str) -> list[HookRun]:
    if "summary: (done in" not in text:
        return []
    said = {found[1] or found[2]: body for found, body in blocks(_LEFTHOOK_START, text)}
    return [
        HookRun(name, "fail" if mark in "🥊✗" else "pass", said.get(name, ""))
        for mark, name in _LEFTHOOK_RESULT.findall(text.rpartition("summary: (done in")[2])
    ]


def _lint_staged(text: str) -> list[HookRun]:
    if "for staged files" not in text and "lint-staged" not in text:
        return []
    said = {found[1]: body for found, body in blocks(_STAGED_START, text)}
    failed = dict.fromkeys(said, True)
    for word, mark, name in _STAGED_RESULT.findall(text):
        if not _STAGED_OWN.match(name):
            failed.setdefault(name, word == "FAILED" or mark == "✖")
    return [HookRun(name, "fail" if failed[name] else "pass", said.get(name, "")) for name in failed]
