"""Before a command runs: its checks and effects, in order."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks.arguments import operands
from supervisor.checks.folder import Folder
from supervisor.checks.git import Doing, git_effects
from supervisor.checks.operations import operations, task_operation
from supervisor.checks.programs import Program, fed_by, programs, unwrapped
from supervisor.checks.runners import NODE_RUNNERS, RunnerTask, check_of_task, kind_of, possible_check, tasks_of
from supervisor.checks.scripts import run_of, script_of_tests
from supervisor.checks.shell import Simple
from supervisor.checks.tools import check_of, named_like_a_check, syntax_check, tool_of
from supervisor.checks.writes import HARMLESS, file_effects, fixes
from supervisor.events import Check, Deed, Effect, Kind, Scope
from supervisor.lazy_regex import pattern

MAX_PATHS = 200
MAX_WRAPPER_WORDS = 20
_ARTEFACTS = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules", ".git", ".turbo", ".coverage"}
)
_OUTPUT_FILE = pattern(r"(?!\.kiro/)(?:.*\.(?:txt|log|out|err|tmp|tap|json|xml)|.*(?:out|output|log))")
_ON_THE_TREE = ("write", "read", "stash", "unstash", "revert", "commit")


class Link(Struct, frozen=True):
    """One program in the command."""

    program: Program
    deeds: tuple[Deed, ...]
    maybe: Check | None = None  # the check that it is, if its output says so


class CommandPlan(Struct, frozen=True):
    links: tuple[Link, ...]
    deeds: tuple[Deed, ...]


def plan(command: str, cwd: str, root: str, configured: Mapping[str, str]) -> tuple[Deed, ...]:
    """The checks and effects of a shell command, in the order they run. Every outcome is `unknown`."""
    return planned(command, cwd, root, tuple(configured.items())).deeds


@lru_cache(maxsize=1024)
def planned(command: str, cwd: str, root: str, configured: tuple[tuple[str, str], ...]) -> CommandPlan:
    root = root.rstrip("/") or "/"
    links: list[Link] = []
    for program in programs(command, Folder(cwd or root, root)):
        before = links[-1].program if links else None
        link = _configured(program, configured) or _link(program, before)
        if program.shell.writes:
            redirects = _effects(program, [("write", program.shell.writes)], program.folder)
            link = replace(link, deeds=(*link.deeds, *_unless_output(_head_of_pipe([*links, link]), redirects)))
        if program.name == "tee":
            link = replace(link, deeds=_unless_output(_head_of_pipe([*links, link]), link.deeds))
        links.append(link)
    return CommandPlan(tuple(links), tuple(deed for link in links for deed in link.deeds))


def check_within(program: Program) -> Check | None:
    """The known tool among the arguments of what may be a wrapper: `with-env staging pytest -x`."""
    for at, word in enumerate(program.args[:MAX_WRAPPER_WORDS]):
        # `ssh host 'cd app && pytest'`
        inner = (
            programs(word, program.folder) if " " in word else [unwrapped(Simple(program.args[at:]), program.folder)]
        )
        for tool in inner:
            name, args = tool_of(tool)
            if name and (check := check_of(tool, name, args)):
                return check
    return None


def _head_of_pipe(links: list[Link]) -> Link:
    return next((link for link in reversed(links) if link.program.shell.joint != "|"), links[0])


def _unless_output(source: Link, writes: tuple[Deed, ...]) -> tuple[Deed, ...]:
    """A check's output, saved to a file to be read, is no attempt at a fix."""
    if not any(isinstance(deed, Check) for deed in source.deeds):
        return writes
    return tuple(w for w in writes if isinstance(w, Effect) and not all(map(_OUTPUT_FILE.fullmatch, w.paths)))


def _link(program: Program, before: Program | None) -> Link:
    folder = program.folder
    if program.name == "git":
        return Link(program, _effects(program, *git_effects(program)))
    if (doings := operations(program, fed_by(before, program) if before else "")) is not None:
        return Link(program, _effects(program, doings, folder))
    if program.name in HARMLESS and program.name != "docker":
        return Link(program, ())
    if check := syntax_check(program) or script_of_tests(program):
        return Link(program, (check,))
    name, args = tool_of(program)
    if name and (check := check_of(program, name, args)):
        fixed = [f"{folder.root}/{path}" if path[:1] != "/" else path for path in check.scope.paths]
        return Link(program, (*_effects(program, [("write", fixed)] if fixes(program, args) else [], folder), check))
    if (tasks := tasks_of(program)) is not None:
        return _runner(program, tasks)
    if name and program.name not in ("node", "tsx", "ruff", "black", "isort", "prettier", "cargo", "cmake"):
        return Link(program, ())
    if not name and not fixes(program, args) and (check := named_like_a_check(program)):
        return Link(program, (check,))
    return Link(program, _effects(program, file_effects(program), folder), run_of(program))


def _runner(program: Program, tasks: list[RunnerTask]) -> Link:
    deeds: list[Deed] = []
    maybe = None
    for task in tasks:
        if program.name in NODE_RUNNERS and program.name != "npm":
            # These also run the programs that packages install.
            inner = unwrapped(Simple([task.name, *task.args]), task.folder)
            if inner.name not in NODE_RUNNERS and (
                tool_of(inner)[0] or inner.name in ("turbo", "prisma", "supervisor")
            ):
                return replace(_link(inner, None), program=program)
        kind, operation = kind_of(task), task_operation(task.words)
        if operation:
            deeds += _effects(program, [(operation, [])], task.folder)
        elif not kind or "fix" in task.words or fixes(program, task.args):
            deeds += _effects(program, [("write", [])], task.folder)
        if kind:
            check = check_of_task(program, task, kind)
            if not any(isinstance(deed, Check) and deed.kind == kind for deed in deeds):
                deeds.append(check)
        elif not operation:
            maybe = possible_check(program, task)
    return Link(program, tuple(deeds), None if any(isinstance(deed, Check) for deed in deeds) else maybe)


def _configured(program: Program, configured: tuple[tuple[str, str], ...]) -> Link | None:
    """The project's own command, with or without more arguments. A known tool keeps its scope."""
    for kind, command in configured:
        for name, args in _own_programs(command):
            if program.name == name and program.args[: len(args)] == args:
                link, more = _link(program, None), program.args[len(args) :]
                known = next((deed for deed in link.deeds if isinstance(deed, Check)), None)
                if more and not known and (not args or "--help" in more) and tool_of(program)[0]:
                    return None
                scope = known.scope if known else Scope(names=tuple(operands(more)))
                tool, whole = (known.tool, known.whole) if known else ("", True)
                check = Check(cast("Kind", kind), "unknown", tool, program.text, scope=scope, whole=whole)
                effects = [deed for deed in link.deeds if known and isinstance(deed, Effect)]
                return Link(program, (*effects, check))
    return None


@lru_cache(maxsize=16)
def _own_programs(command: str) -> list[tuple[str, list[str]]]:
    found = [program for program in programs(command, Folder("/", "/")) if program.shell.joint != "|"]
    return [(p.name, p.args) for p in [p for p in found if p.name not in HARMLESS] or found[-1:]]


def _effects(program: Program, doings: list[Doing], folder: Folder) -> tuple[Effect, ...]:
    return tuple(_placed(program, doings, folder)) if doings else ()


def _placed(program: Program, doings: list[Doing], folder: Folder) -> Iterator[Effect]:
    """Drops what happens outside the tree."""
    for kind, written in doings:
        if kind not in _ON_THE_TREE:
            yield Effect(kind, program.text)
        elif not written:
            if folder.inside() or any(folder.root in arg for arg in program.args):
                yield Effect(kind, program.text)
        else:
            paths = [path for path in map(folder.relative, written[:MAX_PATHS]) if not path.startswith("/")]
            paths = [path for path in paths if _ARTEFACTS.isdisjoint(path.split("/"))]
            exact = [path for path in paths if path and not any(mark in path for mark in "$*?{`")]
            if kind == "read" and exact:
                yield Effect(kind, program.text, tuple(exact))
            elif kind != "read" and paths:
                known = len(exact) == len(paths) and len(written) <= MAX_PATHS
                yield Effect(kind, program.text, tuple(dict.fromkeys(exact)) if known else ())
