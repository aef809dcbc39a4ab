"""After a command ran: the outcome of each of its checks, from their output and the exit status together."""

from collections.abc import Mapping
from itertools import zip_longest

from msgspec import Struct, field

from supervisor.checks.causes import obstacle
from supervisor.checks.chain import Chain
from supervisor.checks.ci import ci_check, view_of
from supervisor.checks.git import hooked_verb
from supervisor.checks.json_output import as_lines
from supervisor.checks.outcome import OutputEvidence, crash, verdict
from supervisor.checks.output import MAX_OUTPUT, cleaned, moved_to, runs, unprefixed
from supervisor.checks.planning import Link, planned
from supervisor.checks.readers import READERS, general, read, read_report, readers_for
from supervisor.checks.readers.reading import Reading
from supervisor.checks.recognition import CLOSING_WORDS, candidate, is_silent, recognised
from supervisor.checks.tools import HOOK_MANAGERS, TOOLS
from supervisor.checks.writes import fixes
from supervisor.events import Check, Deed, Effect

MAX_CHECKS = 40


class _Judged(Struct):
    at: int  # its program's place in the chain
    check: Check
    maybe: bool
    readings: list[Reading] = field(default_factory=list)
    own: bool = False  # its readings are from its own part of the output
    passed: bool | None = None  # by its exit status

    @property
    def shows(self) -> set[str]:
        return {reading.outcome for reading in self.readings}


def judge(
    command: str,
    cwd: str,
    root: str,
    configured: Mapping[str, str],
    output: str,
    exit_code: int | None,
    cut: bool = False,
) -> tuple[Deed, ...]:
    """The deeds of `plan` that ran, with the outcome of each check."""
    plan = planned(command, cwd, root, tuple(configured.items()))
    links, deeds = plan.links, plan.deeds
    if output and (at := candidate(links)) is not None:
        links = _with_recognised(links, at, output, exit_code)
    judged: list[_Judged] = []
    hooked, hosted = [], []
    for at, link in enumerate(links):
        for deed in (*link.deeds, link.maybe):
            if type(deed) is Check and len(judged) < MAX_CHECKS:
                judged.append(_Judged(at, deed, deed is link.maybe))
        if link.program.name == "git" and output and hooked_verb(link.program):
            hooked.append(at)
        elif link.program.name == "gh" and view_of(link.program):
            hosted.append(at)
    if not (judged or hooked or hosted) and (not exit_code or len(links) < 2 or not deeds):
        return deeds
    if "json" in command and len(output) <= MAX_OUTPUT and any(item.check.kind == "lint" for item in judged):
        output = as_lines(output)
    text, shortened = cleaned(output)
    chain = Chain([link.program for link in links], text, exit_code)
    if any(item.check.tool not in TOOLS for item in judged):
        text = unprefixed(text)
    _share_out(judged, links, text)
    _add_report(judged, links, output)
    _tell_apart(judged, chain, text)
    skipped = _settle(judged, chain, text)
    results: dict[int, Check | None] = {}
    for item in judged:
        if item.at not in skipped:
            kinds = [other.check.kind for other in judged if other.at not in skipped and not other.maybe]
            alone = len(kinds) <= 1, kinds.count(item.check.kind) <= 1
            evidence = OutputEvidence(
                text, item.readings, item.passed, exit_code, cut or shortened, *alone, chain, item.at
            )
            results[id(item.check)] = (crash if item.maybe else verdict)(item.check, evidence)
    ran = {at: _deeds(link, results) for at, link in enumerate(links) if at not in skipped}
    if hooked := [at for at in hooked if at in ran]:
        _add_hooks(ran, hooked, judged, chain)
    if (hosted := [at for at in hosted if at in ran]) and (ci := ci_check(chain, hosted, output[:MAX_OUTPUT])):
        ran[hosted[-1]].insert(0, ci)
    return tuple(deed for own in ran.values() for deed in own)


def _with_recognised(links: tuple[Link, ...], at: int, output: str, exit_code: int | None) -> tuple[Link, ...]:
    """The plan as it would have been, had we known that this program checks."""
    program = links[at].program
    text = unprefixed(cleaned(output[-2 * CLOSING_WORDS :])[0])
    passed = at in Chain([link.program for link in links], text, exit_code).passed
    if not (check := recognised(program, text, read_report(output, program.folder), passed=passed)):
        return links
    fixing = fixes(program, program.args)
    kept = [deed for deed in links[at].deeds if fixing or (isinstance(deed, Effect) and deed.paths)]
    return (*links[:at], Link(program, (*kept, check)), *links[at + 1 :])


def _add_report(judged: list[_Judged], links: tuple[Link, ...], output: str) -> None:
    """A report names the tests, unless the runner's usual output does so too."""
    tests = [item for item in judged if item.check.kind == "test"]
    if len(tests) != 1 or any(reading.counted is not None and reading.failures for reading in tests[0].readings):
        return
    # A report that contradicts the runner is left over from an earlier run.
    own = {reading.verdict for reading in tests[0].readings if reading.counted is not None}
    if (report := read_report(output, links[tests[0].at].program.folder)) and own <= {report.outcome}:
        tests[0].readings = [report]


def _add_hooks(ran: dict[int, list[Deed]], hooked: list[int], judged: list[_Judged], chain: Chain) -> None:
    from supervisor.checks.git_hooks import hook_checks

    if any(item.check.tool in HOOK_MANAGERS for item in judged):
        return  # their output cannot be told from the hooks'
    at, checks, stopped = hook_checks(chain, hooked, alone=all(map(is_silent, chain.programs)))
    ran[at] = [*checks, *([] if stopped else ran[at])]
    for later in chain.skipped_after(at) if stopped else ():
        ran.pop(later, None)


def _deeds(link: Link, results: dict[int, Check | None]) -> list[Deed]:
    deeds = [results.get(id(deed)) or deed for deed in link.deeds]
    if ran := results.get(id(link.maybe)):
        # What a failing check leaves behind is its artefact, not an attempt at a fix.
        kept = [s for s in deeds if ran.outcome != "fail" or not isinstance(s, Effect) or s.paths or s.kind != "write"]
        return [ran, *kept]
    return deeds


def _share_out(judged: list[_Judged], links: tuple[Link, ...], text: str) -> None:
    """Gives each reading to the check that printed it."""
    known = [(item, _readers(item)) for item in judged if _has_readers(item)]
    for item, names in known:
        item.readings = read(text, links[item.at].program.folder, names)
    taken = {name for _, names in known for name in names}
    others = [item for item in judged if not _has_readers(item)]
    for folder in dict.fromkeys(links[item.at].program.folder for item in others):
        here = [item for item in others if links[item.at].program.folder == folder]
        runs_only = all(item.check.kind == "run" and not item.check.scope.names for item in here)
        names = [name for name, r in READERS.items() if name not in taken and (r.kind == "run" or not runs_only)]
        moved = folder if runs_only else folder.enter(moved_to(text))
        for reading in read(text, moved if moved.inside() else folder, names):
            kind = READERS[reading.reader].kind
            fitting = [item for item in here if item.check.kind == kind]
            owners = fitting or [item for item in here if not item.maybe] or here
            # A runner's task can fail in a tool of another kind: the first that can have done so takes it.
            for item in owners if fitting else owners[:1]:
                item.readings.append(reading)


def _tell_apart(judged: list[_Judged], chain: Chain, text: str) -> None:
    """One tool that ran several times, as around `git stash`, where its output can be split between the runs."""
    groups: dict[tuple[str, ...], list[_Judged]] = {}
    for item in judged:
        groups.setdefault(tuple(reading.reader for reading in item.readings), []).append(item)
    for names, items in groups.items():
        for parts in (chain.sections([item.at for item in items]), runs(text)) if names and len(items) > 1 else ():
            each = [read(part, item.readings[0].folder, names) for item, part in zip(items, parts, strict=False)]
            # With fewer runs than checks, a failure in the last one must have ended the chain.
            rest = {item.at for item in items[len(parts) :]}
            if 0 < len(parts) <= len(items) and all(each) and rest <= set(chain.skipped_after(items[len(each) - 1].at)):
                for item, readings in zip_longest(items, each):
                    item.readings, item.own = readings or [], True
                break


def _readers(item: _Judged) -> list[str]:
    tool = TOOLS[item.check.tool]
    return readers_for(tool.reads, tool.kind)


def _has_readers(item: _Judged) -> bool:
    return not item.maybe and item.check.tool in TOOLS and bool(TOOLS[item.check.tool].reads)


def _settle(judged: list[_Judged], chain: Chain, text: str) -> set[int]:
    """Works out each check's own exit status where it can be known. Returns the programs that never ran."""
    passed, skipped = set(chain.passed), set[int]()
    for item in judged:
        if item.shows & {"pass", "fail"} and (item.own or not _shared(item, judged)):
            passed.update(chain.needed_by(item.at))
    for suspects in chain.suspects:
        culprit = _culprit([at for at in suspects if at not in passed], judged, chain, text)
        if culprit is not None:
            passed.update(chain.needed_by(culprit))
            skipped.update(chain.skipped_after(culprit))
            for item in judged:
                if item.at == culprit:
                    item.passed = False
    for item in judged:
        if item.at in passed and item.passed is None:
            item.passed = True
        elif "fail" in item.shows and item.at not in skipped and not item.maybe:
            skipped.update(chain.skipped_after(item.at))
    return skipped


def _shared(item: _Judged, judged: list[_Judged]) -> bool:
    """An earlier check can have printed all that this one is credited with."""
    earlier = {reading.reader for other in judged if other.at < item.at for reading in other.readings}
    return all(reading.reader in earlier for reading in item.readings)


def _culprit(suspects: list[int], judged: list[_Judged], chain: Chain, text: str) -> int | None:
    """Which program in a failed run of `&&` failed."""
    items = [item for item in judged if item.at in suspects]
    if failing := [item.at for item in items if item.shows & {"fail", "blocked"}]:
        return failing[0]
    cannot_run = obstacle(text)
    # Tests that failed by name ran, so the build before them passed.
    tests = [item.at for item in items if item.check.kind == "test" and not (_has_readers(item) or item.shows)]
    if tests and not cannot_run and general.failed_tests(text):
        return tests[0]
    line = cannot_run or text.rstrip().rpartition("\n")[2]
    # Of several calls of make, its last line names the target that failed.
    named = [at for at in suspects if any(f" {arg}] Error" in line for arg in chain.programs[at].args)]
    for at in named or suspects:
        if f"{chain.programs[at].name}:" in line.split() or line.endswith(f": {chain.programs[at].name}"):
            if chain.programs[at].name == "cd" and (after := [item.at for item in judged if item.at > at]):
                return after[0]  # the check could not run: that is worth showing
            return at
    cleared = {item.at for item in items if "pass" in item.shows}
    open_ = [at for at in suspects if chain.may_have_failed(at) and at not in cleared]
    if len(open_) == 1:
        return open_[0]
    checks = [item.at for item in items if not item.maybe and item.at not in cleared]
    if not open_:
        return next((at for at in reversed(suspects) if at in cleared), None)
    # A tool that we can read would have left something to read, so what came before it failed.
    if any(item.at == open_[-1] and _has_readers(item) and not item.readings for item in items) and not cannot_run:
        return open_[-2]
    # A `grep` or `git` at the end fails far more often than a check fails without a word.
    return checks[0] if checks and checks[-1] == open_[-1] and text.strip() else None
