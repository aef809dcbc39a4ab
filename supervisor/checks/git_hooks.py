"""The checks that git's hooks ran during a commit or a push."""

from msgspec.structs import replace

from supervisor.checks.chain import Chain
from supervisor.checks.folder import Folder
from supervisor.checks.git import hooked_verb
from supervisor.checks.hook_checks import hooks_verdict, readings_of
from supervisor.checks.hook_runs import HookRun, hook_runs
from supervisor.checks.readers import READERS, read
from supervisor.events import Check, Kind, Scope
from supervisor.lazy_regex import pattern

_COMMITTED = pattern(r"^\[[^\]\n]+ [\da-f]{7,}\] .*")
_FROM_GIT = pattern(r"^(?:\[[^\]\n]+ [\da-f]{7,}\] |[\da-f]{7,} |remote: |hint: ).*")
_STOPPED = pattern(r"^husky (?:-|>) pre-\w+ (?:script failed|hook exited|hook failed)")
_NAMED_FOR: dict[Kind, str] = {
    "type": r"mypy|pyright|tsc|type-?check|types",
    "test": r"pytest|jest|vitest|mocha|rspec|tests?(?! files| naming)",
    "build": r"build|compile",
}
_KIND = pattern("(?i)" + "|".join(rf"\b(?P<{kind}>{names})\b" for kind, names in _NAMED_FOR.items()))


def hook_checks(chain: Chain, places: list[int], *, alone: bool) -> tuple[int, list[Check], bool]:
    """The call of git that they belong to, a check of each kind, and whether a hook stopped that call.

    With `alone`, nothing but git has printed, so output that no hook manager marks is a hook's too.
    """
    commits = [at for at in places if hooked_verb(chain.programs[at]) == "commit"]
    committed = _COMMITTED.search(chain.text)
    # What follows a commit's own line comes from the push.
    pushing = committed and places[-1] not in commits and _runs(chain.text[committed.end() :], chain, places[-1], alone)
    at = places[-1] if pushing or not commits else commits[0]
    runs = pushing or _runs(chain.text, chain, at, alone)
    program, kinds = chain.programs[at], dict[Kind, list[HookRun]]()
    for run in runs:
        kinds.setdefault(_kind(run, program.folder), []).append(run)
    # Hooks see only some files. With a scope of their own, their pass clears only what they themselves reported.
    verb = hooked_verb(program)
    scope = Scope((".git/hooks",), (f"pre-{verb}",))
    checks = []
    for kind, own in kinds.items():
        check = Check(kind, "unknown", "", f"git {verb}", scope=scope)
        check = hooks_verdict(check, own, program.folder, all_shown=chain.shows_all(at))
        tools = {READERS[r.reader].tool for run in own for r in readings_of(run, program.folder) if r.reader}
        if check.outcome == "fail":
            checks.append(replace(check, tool=tools.pop() if len(tools) == 1 else ""))
        elif check.outcome == "pass" or check.cause:
            checks.append(check)
    went_through = at in chain.passed or (verb == "commit" and bool(committed))
    return at, checks, any(run.result == "fail" for run in runs) and not went_through


def _runs(text: str, chain: Chain, at: int, alone: bool) -> list[HookRun]:
    text = _FROM_GIT.sub("", text)
    runs = hook_runs(text)
    if not alone or any(run.result == "fail" for run in runs):
        return runs
    # A hook that is a plain script shows only its tools' own output.
    managed = {_kind(run, chain.programs[at].folder) for run in runs}
    for reading in read(text, chain.programs[at].folder, READERS):
        kind = READERS[reading.reader].kind
        if kind != "run" and (reading.failures or (kind == "test" and reading.counted)):
            runs.append(HookRun(READERS[reading.reader].tool or kind, "fail", text, reading.reader))
        elif reading.verdict == "pass" and reading.summary and kind not in (*managed, "run"):
            runs.append(HookRun(kind, "pass", "", reading.reader))
    if _STOPPED.search(text) and all(run.result == "pass" for run in runs) and "branch" not in text[-500:].lower():
        runs.append(HookRun("a hook", "fail", text))
    return runs


def _kind(run: HookRun, folder: Folder) -> Kind:
    """That of the tool whose output it shows, or else what its name says."""
    readers = [run.reader] if run.reader else [reading.reader for reading in readings_of(run, folder)]
    if kind := next((READERS[name].kind for name in readers if name and READERS[name].kind != "run"), None):
        return kind
    named = _KIND.search(run.name)
    return next((kind for kind in _NAMED_FOR if named and named[kind]), "lint")
