"""Task runners and the project's own scripts: the task's name is the only clue to what it does."""

from msgspec import Struct
from msgspec.structs import replace

from supervisor.checks.arguments import after_options, has, operands, values
from supervisor.checks.folder import Folder
from supervisor.checks.programs import SHELLS, Program
from supervisor.checks.tools import Tool, asks_for_help, scope_of
from supervisor.events import Check, Kind, Scope
from supervisor.lazy_regex import pattern, words

NODE_RUNNERS = words("npm pnpm yarn bun")
_FOLDERS = words("-C --directory --dir --cwd --prefix --cd")
_PACKAGES = words("--filter -F --workspace -pl --projects")
_VALUED = _FOLDERS | _PACKAGES | words("-f --file --justfile -j --jobs --concurrency -x -P -s --tests --loglevel")
# Each runner, and the task that it runs when it is given none.
_RUNNERS = {
    **dict.fromkeys(words("npm pnpm yarn bun just mise turbo nx lerna task poe composer mvn gradle invoke"), ""),
    "make": "build",
    "rake": "test",
    "tox": "test",
    "nox": "test",
}
_MANY_TASKS = words("make turbo mvn gradle rake")
_OWN_COMMANDS = words(
    "install i ci add remove rm uninstall update up upgrade init create link unlink list ls ll view info show why "
    "outdated audit config cache pack publish version pm dedupe prune tasks use trust which where env help search "
    "explain root bin store whoami current doctor settings require"
)
_DRY = words("-n --dry-run --just-print --dry --list -l --summary --show --listenvs")
_KINDS: tuple[tuple[Kind, frozenset[str]], ...] = (
    ("type", words("typecheck typechecks types type tsc mypy pyright typing")),
    ("lint", words("lint lints linter eslint ruff clippy vet biome shellcheck flake8 pylint rubocop checkstyle")),
    ("test", words("test tests t spec specs e2e unit unittest pytest jest vitest integration coverage cov smoke")),
    ("build", words("build compile bundle assemble package all dist")),
    ("test", words("verify ci validate qa precommit preflight check checks")),
)
_NEVER_CHECKS = words(
    "watch dev serve start clean install setup gen generate deploy publish release migrate seed ui open update"
)
_FORMATS = words("fmt format prettier spotless")
_STARTS = words("start run dev serve demo")
_EVERYTHING = words("all ci run check checks type types")
_PARTS = words("unit e2e integration smoke")
_WORD = pattern(r"[A-Z]?[a-z\d]+|[A-Z]+")
_SCRIPT = pattern(r"(?:run[-_]?)?(?:(?:all|unit)[-_])?(tests?|lint|build|check|verify|typecheck)(?:[-_]all)?(?:\.\w+)?")
_FORWARDED = Tool("test", valued="--config --reporter --timeout --project", filters="-t -k -g -run --grep --tests")


class RunnerTask(Struct, frozen=True):
    name: str
    args: list[str]
    folder: Folder
    narrowed: bool = False  # to some of the workspace's packages

    @property
    def words(self) -> frozenset[str]:
        return frozenset(word.lower() for word in _WORD.findall(self.name[:200]))


def tasks_of(program: Program) -> list[RunnerTask] | None:
    """None if the program is no task runner, or is running a command of its own."""
    name, args, folder = program.name, program.args, program.folder
    if name == "node" and args[:1] == ["--run"]:
        name, args = "npm", ["run", *args[1:]]
    if name not in _RUNNERS:
        return _script(program)
    if name == "bun" and has(args[:3], ("-e", "--eval", "-p", "--print")):
        return None
    own = args[: args.index("--")] if "--" in args else args
    if asks_for_help(own) or (name not in NODE_RUNNERS and name != "tox" and has(own, _DRY)):
        return []
    for path in values(own, _FOLDERS):
        folder = folder.enter(path)
    valued = _VALUED | {"-w"} if name == "npm" else _VALUED - {"-s"}
    narrowed = has(own, _PACKAGES)
    rest = after_options(args, valued)
    if name == "yarn" and rest[:1] == ["workspace"]:
        rest, narrowed = rest[2:], True
    if name in ("tox", "nox"):
        chosen = values(own, ("-e", "-s")) or ["test"]
        return [
            RunnerTask(env if kind_of(RunnerTask(env, [], folder)) else "test", args[len(own) :], folder)
            for env in chosen
        ]
    if rest[:1] in (["run"], ["run-script"], ["r"]):
        rest = after_options(rest[1:], valued)
    elif rest and name in (*NODE_RUNNERS, "mise", "composer") and rest[0] in _OWN_COMMANDS:
        return None
    if name in _MANY_TASKS:
        goals = [goal for goal in operands(rest, valued) if "=" not in goal and not goal.isdigit()]
        if name == "mvn":
            skips = any(arg.startswith(("-DskipTests", "-Dmaven.test.skip")) for arg in args)
            phase = "build" if skips else "test"
            goals = [phase if goal in ("install", "package", "verify") else goal for goal in goals]
        chosen = values(args, ("--tests", "-Dtest"))
        forwarded = [word for test in chosen for word in ("-t", test)]
        narrowed |= name == "make" and any("=" in arg for arg in args)
        goals = [goal for goal in goals if goal != "clean" or len(goals) == 1] or [_RUNNERS[name]]
        return [RunnerTask(goal, forwarded, folder, narrowed) for goal in goals if goal]
    if name == "bun" and rest and "." in rest[0]:
        return None
    return [RunnerTask(rest[0], rest[1:], folder, narrowed)] if rest else []


def _script(program: Program) -> list[RunnerTask] | None:
    """`./run_tests.sh`, `bash scripts/lint.sh`."""
    path, args = program.path, program.args
    if program.name in SHELLS and (rest := after_options(args)):
        path, args = rest[0], rest[1:]
    elif "/" not in path or path.startswith(("/usr/", "/bin/")):
        return None
    # mise names a task by its path under the tasks folder.
    name = path.rpartition("tasks/")[2].partition("/")[0] if "mise" in path else path.rpartition("/")[2]
    found = _SCRIPT.fullmatch(name)
    return [RunnerTask(found[1], args, program.folder)] if found and not asks_for_help(args) else None


def kind_of(task: RunnerTask) -> Kind | None:
    named = task.words
    if named & _NEVER_CHECKS:
        return None
    if named & _FORMATS:
        return "lint" if "check" in named or "--check" in task.args else None
    if {"test", "compile"} <= named:
        return "build"
    # In `test:types` the last word decides, but in `build:test` the first.
    if task.name.startswith("build"):
        return "build"
    return next((kind for kind, names in _KINDS if named & names), None)


def check_of_task(program: Program, task: RunnerTask, kind: Kind) -> Check:
    """It has no tool until its output shows one. `test:unit` is only a part of the tests."""
    scope = scope_of(_FORWARDED, task.args, task.folder)
    qualified = len(task.words - _EVERYTHING) > 1 or bool(task.words & _PARTS)
    return Check(kind, "unknown", "", program.text, scope=scope, whole=not (task.narrowed or qualified))


def possible_check(program: Program, task: RunnerTask) -> Check | None:
    """For a task whose name says nothing. A target of make is a build unless its name says otherwise."""
    if task.words & (_FORMATS | _NEVER_CHECKS | {"help", "fix"}) and not task.words & _STARTS:
        return None
    runs = task.words & _STARTS or program.name != "make"
    check = check_of_task(program, task, "run" if runs else "build")
    return replace(check, scope=Scope(names=(task.name,))) if runs else check
